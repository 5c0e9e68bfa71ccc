//! Any of the cores that a host may run.

use neighbourcast_node::{Position, Velocity, core::Peer};
use neighbourcast_shared::{
    geometry::Point,
    id::PeerId,
    time::Time,
    transport::{Input, Output, Protocol},
};
use neighbourcast_tracker::core::Shard;

use super::Counters;
use crate::design::{Operator, Player};

/// What runs on a host.
pub enum Core {
    /// A Neighbourcast peer.
    Peer(Box<Peer>),
    /// A Neighbourcast tracker's shard.
    Shard(Box<Shard>),
    /// A rival design's player.
    Player(Box<dyn Player>),
    /// A rival design's operator.
    Operator(Box<dyn Operator>),
}

macro_rules! on_any {
    ($self:ident, $core:ident => $call:expr) => {
        match $self {
            Self::Peer($core) => $call,
            Self::Shard($core) => $call,
            Self::Player($core) => $call,
            Self::Operator($core) => $call,
        }
    };
}

impl Protocol for Core {
    #[inline]
    fn handle(&mut self, now: Time, input: Input) {
        on_any!(self, core => core.handle(now, input));
    }

    #[inline]
    fn handle_timeout(&mut self, now: Time) {
        on_any!(self, core => core.handle_timeout(now));
    }

    #[inline]
    fn poll_output(&mut self) -> Option<Output> {
        on_any!(self, core => core.poll_output())
    }

    #[inline]
    fn poll_timeout(&self) -> Option<Time> {
        on_any!(self, core => core.poll_timeout())
    }
}

/// Tells a peer where it is and where it is going.
#[inline]
pub(crate) fn steer(peer: &mut Peer, now: Time, at: Point, velocity: Point, jump: bool) {
    let (at, velocity) = (Position::new(at.x, at.y), Velocity::new(velocity.x, velocity.y));
    // A place out of range is refused, as it would be in a game, and the oracle counts the result.
    if jump {
        let _ = peer.teleport(now, at);
    }
    let _ = peer.move_to(now, at, Some(velocity));
}

impl Core {
    /// The peer, if that is what this is.
    pub fn peer(&mut self) -> Option<&mut Peer> {
        if let Self::Peer(peer) = self { Some(peer) } else { None }
    }

    /// The shard, if that is what this is.
    pub fn shard(&mut self) -> Option<&mut Shard> {
        if let Self::Shard(shard) = self { Some(shard) } else { None }
    }

    /// Does a frame's work: gives the position, and reads the events.
    #[inline]
    pub(crate) fn steer(&mut self, now: Time, at: Point, velocity: Point, jump: bool) {
        match self {
            Self::Peer(peer) => {
                steer(peer, now, at, velocity, jump);
                while peer.poll_event().is_some() {}
            }
            Self::Player(player) => player.steer(now, at, velocity, jump),
            Self::Shard(_) | Self::Operator(_) => {}
        }
    }

    /// Appends the list and the view.
    #[inline]
    pub(crate) fn look(
        &mut self,
        now: Time,
        listed: &mut Vec<PeerId>,
        shown: &mut Vec<(PeerId, Point)>,
    ) {
        match self {
            Self::Peer(peer) => {
                let view = peer.view(now);
                shown.extend(view.map(|it| (it.id, Point::new(it.position.x, it.position.y))));
                listed.extend(peer.list());
            }
            Self::Player(player) => {
                player.view(now, shown);
                player.list(listed);
            }
            Self::Shard(_) | Self::Operator(_) => {}
        }
    }

    pub(crate) fn leave(&mut self, now: Time) {
        match self {
            Self::Peer(peer) => peer.leave(now),
            Self::Player(player) => player.leave(now),
            Self::Shard(_) | Self::Operator(_) => {}
        }
    }

    pub(crate) fn has_left(&self) -> bool {
        match self {
            Self::Peer(peer) => peer.has_left(),
            Self::Player(player) => player.has_left(),
            Self::Shard(_) | Self::Operator(_) => false,
        }
    }

    pub(crate) fn add_counters(&self, counters: &mut Counters) {
        match self {
            Self::Peer(_) => {}
            Self::Shard(shard) => {
                let stats = shard.stats();
                counters.add(Counters::MST_BUILDS, stats.mst_builds);
                counters.add(Counters::HANDOFFS, stats.handoffs);
            }
            Self::Player(player) => player.counters(&mut |name, count| counters.add(name, count)),
            Self::Operator(it) => it.counters(&mut |name, count| counters.add(name, count)),
        }
    }
}
