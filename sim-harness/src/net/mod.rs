//! A deterministic network that drives protocol cores and charges what QUIC costs.

mod clock;
pub(crate) mod cost;
mod fabric;
mod handshake;
mod lane;
mod network;
mod path;
pub(crate) mod queue;
mod receive;
mod recover;
mod send;
mod state;
mod traffic;
mod window;

use std::time::Duration;

pub(crate) use self::path::mix;
pub use self::{
    fabric::{Sent, Tap},
    network::Network,
    path::{Conditions, Paths},
    traffic::Traffic,
};

/// A host, numbered in the order of adding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(pub u32);

impl Node {
    /// The number, as an index.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[inline]
pub(crate) const fn micros(span: Duration) -> u64 {
    span.as_micros() as u64
}
