//! What peers say of themselves.

use std::net::SocketAddr;

use serde::{Deserialize, Serialize};

use super::Card;
use crate::{id::WorldId, motion::Mover, secret::Proof};

/// A peer's account of itself at one instant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Status {
    /// Counts this session's statuses, and wraps.
    pub seq: u16,
    /// That instant, in wrapping milliseconds of the peer's own clock.
    pub clock: u32,
    /// Its course and interest.
    pub mover: Mover,
    /// Counts its teleports, and wraps.
    pub teleports: u8,
}

impl Status {
    /// Whether this was made after `other`, in the same session.
    ///
    /// The clock decides first: a link can idle through any number of sequence numbers.
    #[inline]
    pub fn is_newer_than(&self, other: &Self) -> bool {
        let later = self.clock.wrapping_sub(other.clock) as i32;
        later > 0 || later == 0 && self.seq.wrapping_sub(other.seq) as i16 > 0
    }
}

/// Whether a count that wraps is past another.
#[inline]
pub fn is_later(count: u32, other: u32) -> bool {
    count.wrapping_sub(other) as i32 > 0
}

/// A status from its own author, with what it asks of the receiver and promises it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct StatusMessage {
    /// The status.
    pub status: Status,
    /// How many times it may be forwarded.
    pub hops: u8,
    /// What the sender asks of the receiver.
    pub signals: Signals,
    /// The next status will follow within this many tenths of a second; 0 promises none.
    pub next: u8,
}

/// What a status asks of its receiver.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signals(u8);

impl Signals {
    /// Nothing is asked.
    pub const NONE: Self = Self(0);
    /// The sender wants the receiver's statuses.
    pub const WANT: Self = Self(1);
    /// The sender wants one at once.
    pub const ASK: Self = Self(2);
    /// The sender has no tracker, and wants hints in its place.
    pub const LOST: Self = Self(4);

    /// Whether `signal` is among these.
    #[inline]
    pub fn has(self, signal: Self) -> bool {
        self.0 & signal.0 != 0
    }

    /// These, with `signal` set or cleared.
    #[inline]
    #[must_use]
    pub fn with(self, signal: Self, set: bool) -> Self {
        Self(if set { self.0 | signal.0 } else { self.0 & !signal.0 })
    }
}

/// Somebody else's status, passed on. It is a hint: nothing proves that its author said it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Forwarded {
    /// The status.
    pub status: Status,
    /// Its author.
    pub card: Card,
    /// How many more times it may be forwarded.
    pub hops: u8,
    /// Milliseconds since it was made, as the forwarder reckons.
    pub age_ms: u16,
}

/// How a peer opens a link, to a tracker or to another peer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Greeting {
    /// The world that it belongs to.
    pub world: WorldId,
    /// That it holds the secret, if there is one.
    pub proof: Option<Proof>,
    /// Drawn at random each time it starts.
    pub session: u32,
    /// Its name.
    pub name: String,
    /// The addresses of its own interfaces.
    pub local: Vec<SocketAddr>,
    /// Its status.
    pub status: Status,
}
