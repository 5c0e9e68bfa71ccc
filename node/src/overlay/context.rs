//! What every part of a peer works with: the time, who we are, and the ways out.

use std::net::{Ipv4Addr, SocketAddr};

use neighbourcast_shared::{
    id::{PeerId, WorldId},
    motion::{Mover, Space},
    object::Holder,
    secret::{Claim, Secret},
    time::Time,
    transport::{Binding, LinkId, Transport},
    wire::{Capabilities, Fields, Greeting, Message},
    world_clock::WorldClock,
};
use rand::Rng;
use rand_chacha::ChaCha8Rng;

use super::{
    access::Access,
    events::Events,
    outbox::{Channel, Class, Outbox},
    own::Own,
};
use crate::{
    position::Up,
    tuning::{BACKOFF, BACKOFF_JITTER},
};

pub(crate) struct Context {
    pub now: Time,
    pub me: Identity,
    pub own: Own,
    /// The height among the game's axes.
    pub up: Up,
    pub clock: WorldClock,
    pub transport: &'static dyn Transport,
    pub tracker: TrackerFacts,
    pub access: Box<Access>,
    pub out: Outbox,
    pub events: Events,
    pub dropped: Dropped,
    pub jitter: ChaCha8Rng,
}

/// Who this peer is.
#[derive(Debug)]
pub(crate) struct Identity {
    pub id: PeerId,
    pub session: u32,
    pub name: String,
    pub world: WorldId,
    pub secret: Option<Secret>,
    pub is_hidden: bool,
    pub local: Vec<SocketAddr>,
    pub capabilities: Capabilities,
}

/// What is known of the tracker that serves this peer.
#[derive(Debug, Default)]
pub(crate) struct TrackerFacts {
    pub link: Option<LinkId>,
    pub addr: Option<SocketAddr>,
    /// The IPv4 address that it says it has, and where a dial wants us to show ourselves to it.
    pub ipv4: Option<Ipv4Addr>,
    pub second_path: Option<SocketAddr>,
    pub rtt: f64,
    pub heard: Option<Time>,
    /// Whether reports are going unanswered.
    pub silent: bool,
    pub population: u32,
    pub last_build: Option<Time>,
    /// What it and we both understand.
    pub capabilities: Capabilities,
}

/// Counts of received messages that were dropped.
#[derive(Debug, Default)]
pub(crate) struct Dropped {
    pub malformed: u64,
    pub over_limit: u64,
}

impl Context {
    /// This peer, now.
    #[inline]
    pub fn mover(&self) -> Mover {
        self.own.mover(self.now)
    }

    /// This run of this peer, as an owner of objects.
    pub fn holder(&self) -> Holder {
        Holder::new(self.me.id, self.me.session)
    }

    /// Opens a link to a tracker or a peer. A relayed greeting has no binding, and so no proof.
    pub fn greeting(&mut self, binding: Option<&Binding>, by_dialler: bool) -> Box<Greeting> {
        let Identity { session, name, world, secret, local, .. } = &self.me;
        let claim = binding.map(|binding| Claim { binding, world: *world, by_dialler });
        Box::new(Greeting {
            world: *world,
            proof: claim.and_then(|claim| claim.prove(secret.as_ref())),
            session: *session,
            name: name.clone(),
            local: local.clone(),
            status: self.own.status(self.now),
        })
    }

    /// What we understand. A peer with no capabilities says nothing, as the first release does.
    pub fn capabilities(&self) -> Option<Message> {
        self.capabilities_with(Fields::default())
    }

    pub fn capabilities_with(&self, fields: Fields) -> Option<Message> {
        let ours = self.me.capabilities;
        let fields = match self.own.interest.space {
            Space::Flat => fields,
            _ => fields.with(Fields::THREE_D, &()),
        };
        (ours != Capabilities::NONE).then_some(Message::Capabilities(ours, fields))
    }

    pub fn announce_capabilities(&mut self, link: LinkId) {
        let fields = self.access.shown_to_peers(Fields::default());
        if let Some(message) = self.capabilities_with(fields) {
            self.send(link, Channel::Reliable, &message);
        }
    }

    pub fn send(&mut self, link: LinkId, channel: Channel, message: &Message) {
        self.out.send(self.now, link, channel, Class::Protocol, message.encode());
    }

    pub fn send_to_tracker(&mut self, channel: Channel, message: &Message) {
        if let Some(link) = self.tracker.link {
            self.send(link, channel, message);
        }
    }

    /// How many times its usual wait to leave after so many failures in a row, up to about `most`.
    ///
    /// It is partly random, so that those who failed together do not try again together.
    pub fn backoff(&mut self, failures: u32, most: f64) -> f64 {
        let jitter = self.jitter.random_range(1.0 - BACKOFF_JITTER..1.0 + BACKOFF_JITTER);
        (0..failures.min(16)).fold(1.0, |factor, _| factor * BACKOFF).min(most) * jitter
    }

    /// Whether more than `reserve` seconds of the upload budget are at hand.
    #[inline]
    pub fn has_budget(&mut self, reserve: f64) -> bool {
        self.out.has_room(self.now, reserve)
    }
}
