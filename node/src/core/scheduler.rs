//! Decides which of the game's data goes next, when not all of it can go at once.
//!
//! The highest priority goes first, and within one priority the nearest receiver. States and
//! reliable messages count as nearer the longer they wait, so they are slow but never shut out.

use bytes::Bytes;
use neighbourcast_shared::{id::PeerId, time::Time};

use super::{reliable_out::ReliableOut, state::OwnState};
use crate::{
    message::SendOptions,
    overlay::{Overlay, outbox::Channel, peers::PeerHandle},
    tuning::{
        AGEING, DEFAULT_MAX_AGE, MAX_WAITING_DATAGRAMS, NEAREST_RANK, SCHEDULER_PERIOD,
        STARVED_DATA,
    },
};

/// An unreliable message for one receiver.
#[derive(Debug)]
struct Datagram {
    to: PeerId,
    /// None once it has been sent.
    bytes: Option<Bytes>,
    rank: Rank,
    expires: Time,
}

/// The least goes first: the priority negated, and then the distance.
type Rank = (i16, f64);

#[derive(Clone, Copy)]
enum Turn {
    Datagram(usize),
    State,
    Reliable,
}

#[derive(Debug, Default)]
pub(super) struct Scheduler {
    datagrams: Vec<Datagram>,
    /// When to try again, if data is waiting.
    pub due: Option<Time>,
    /// Unreliable messages that were never sent, counted for each receiver.
    pub dropped: u64,
}

fn rank(overlay: &Overlay, to: PeerHandle, priority: i8, waited: f64) -> Rank {
    let range =
        overlay.subject(to).mover(overlay.cx.now).map_or(1.0, |it| overlay.mover().range(&it));
    let priority = if waited > STARVED_DATA { i16::MAX } else { priority.into() };
    (-priority, (NEAREST_RANK + range.min(1.0)) / (1.0 + waited / AGEING))
}

fn in_order(a: &Rank, b: &Rank) -> std::cmp::Ordering {
    a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))
}

impl Scheduler {
    pub fn len(&self) -> usize {
        self.datagrams.len()
    }

    /// Sends an unreliable message at once if nothing limits its route, and queues it otherwise.
    pub fn push(&mut self, overlay: &mut Overlay, to: PeerHandle, bytes: Bytes, how: &SendOptions) {
        let route = &mut overlay.peers[to].route;
        if route.is_open() && !route.is_paced(&overlay.cx) {
            return route.send_data(&mut overlay.cx, Channel::Datagram, bytes);
        }
        if self.datagrams.len() >= MAX_WAITING_DATAGRAMS {
            // Dropping a quarter at a time keeps a flood cheap.
            self.datagrams.sort_by(|a, b| in_order(&a.rank, &b.rank));
            self.dropped += self.datagrams.drain(MAX_WAITING_DATAGRAMS / 4 * 3..).count() as u64;
        }
        self.datagrams.push(Datagram {
            to: overlay.peers[to].id,
            bytes: Some(bytes),
            rank: rank(overlay, to, how.priority, 0.0),
            expires: overlay.cx.now + how.max_age.unwrap_or(DEFAULT_MAX_AGE),
        });
    }

    /// Sends what the limits allow. While data is waiting, it acts only when it is due.
    #[inline]
    pub fn run(&mut self, overlay: &mut Overlay, state: &mut OwnState, reliable: &mut ReliableOut) {
        let now = overlay.cx.now;
        let is_idle = |it: &Self, state: &OwnState, reliable: &ReliableOut| {
            it.datagrams.is_empty() && state.waiting.is_empty() && reliable.waiting.is_empty()
        };
        if self.due > Some(now) || (self.due.is_none() && is_idle(self, state, reliable)) {
            return;
        }
        self.dropped += self.datagrams.extract_if(.., |it| it.expires < now).count() as u64;
        while overlay.cx.out.has_room_for_data(now) && self.round(overlay, state, reliable) {}
        self.due = (!is_idle(self, state, reliable)).then(|| now + SCHEDULER_PERIOD);
    }

    /// Gives one turn to everything that waits, best first. Says whether another round may help.
    fn round(
        &mut self,
        overlay: &mut Overlay,
        state: &mut OwnState,
        reliable: &mut ReliableOut,
    ) -> bool {
        let now = overlay.cx.now;
        state.waiting.retain(|&to, _| overlay.peers.find(to).is_some());
        let aged = |to: PeerId, since: Time, priority: i8, turn: Turn| {
            Some((
                rank(overlay, overlay.peers.find(to)?, priority, now.secs_since(since)),
                to,
                turn,
            ))
        };
        let datagrams = self.datagrams.iter().enumerate();
        let mut turns: Vec<_> =
            datagrams.map(|(at, it)| (it.rank, it.to, Turn::Datagram(at))).collect();
        turns.extend(
            state.waiting.iter().filter_map(|(&to, &since)| aged(to, since, 0, Turn::State)),
        );
        let queues = reliable.waiting.iter();
        turns.extend(queues.filter_map(|(&to, &(since, it))| aged(to, since, it, Turn::Reliable)));
        turns.sort_by(|a, b| in_order(&a.0, &b.0));

        let mut again = false;
        for (rank, to, turn) in turns {
            let Some(handle) = overlay.peers.find(to) else { continue };
            let route = &mut overlay.peers[handle].route;
            if !overlay.cx.out.has_room_for_data(now) {
                break;
            }
            if !route.is_direct() && !overlay.cx.out.has_room_to_relay_data(now) {
                continue;
            }
            match turn {
                Turn::Datagram(at) => {
                    if let Some(bytes) = self.datagrams[at].bytes.take_if(|_| route.is_open()) {
                        route.send_data(&mut overlay.cx, Channel::Datagram, bytes);
                    }
                }
                Turn::State => state.take_turn(overlay, handle),
                Turn::Reliable => {
                    reliable.take_turn(overlay, to);
                    again |= reliable.waiting.contains_key(&to);
                    // The rest of its queue goes before whatever has less priority.
                    if again && (1..=i8::MAX.into()).contains(&-rank.0) {
                        break;
                    }
                }
            }
        }
        self.datagrams.retain(|it| it.bytes.is_some());
        again
    }
}
