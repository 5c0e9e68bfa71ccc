//! What `predictive` keeps about each other peer.

use neighbourcast_node::{
    PeerId,
    strategy::{Time, Told},
};

#[derive(Clone, Copy, Debug, Default)]
pub struct Pair {
    /// Since when we have wanted its statuses.
    pub wanted: Option<Time>,
    /// Until when we want them at any distance, for the overlay's sake.
    pub held_until: Option<Time>,
    pub in_ring: bool,
    /// How many more times the last change of course is to be sent.
    pub repeats: u8,
    /// What the peer believes if it missed that change.
    pub superseded: Option<Told>,
}

impl Pair {
    pub fn hold(&mut self, until: Time) {
        self.held_until = self.held_until.max(Some(until));
    }
}

/// Which of two peers dials. Each has that role for about half of its links.
pub fn dials_first(a: PeerId, b: PeerId) -> bool {
    let last_bit = |id: PeerId| <[u8; 16]>::from(id)[15] & 1;
    (a < b) == (last_bit(a) == last_bit(b))
}
