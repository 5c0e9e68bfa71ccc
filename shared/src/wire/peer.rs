//! What peers say of themselves.

use std::net::SocketAddr;

use serde::{Deserialize, Serialize};

use super::Card;
use crate::{
    id::WorldId,
    motion::{Course, Interest},
    secret::Proof,
};

/// A peer's account of itself at one instant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Status {
    /// Counts this session's statuses, and wraps.
    pub seq: u16,
    /// That instant, in wrapping milliseconds of the peer's own clock.
    pub clock: u32,
    /// Its position and velocity.
    pub course: Course,
    /// Its sight and presence.
    pub interest: Interest,
    /// Counts its teleports, and wraps.
    pub jumps: u8,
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

/// A status from its own author.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Update {
    /// The status.
    pub status: Status,
    /// How many times it may be forwarded.
    pub hops: u8,
    /// Any of [`Self::WANT`], [`Self::ASK`] and [`Self::LOST`]. Other bits are ignored.
    pub signals: u8,
    /// The next status will follow within this many tenths of a second; 0 promises none.
    pub next: u8,
}

impl Update {
    /// The sender wants the receiver's statuses.
    pub const WANT: u8 = 1;
    /// The sender wants one at once.
    pub const ASK: u8 = 2;
    /// The sender has no tracker, and wants hints in its place.
    pub const LOST: u8 = 4;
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
