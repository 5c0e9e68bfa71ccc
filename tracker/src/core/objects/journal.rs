//! What the worlds of a registry share: epochs, timers, and the changes and messages that wait for the store.

use std::{collections::BTreeSet, time::Duration};

use neighbourcast_shared::{
    id::{PeerId, WorldId},
    object::{Holder, ObjectId, Signer},
    table::Set,
    time::Time,
    wire::registry::FromRegistry,
};

/// A message, the peer that it is for, and the shard that serves that.
pub type Outgoing = (PeerId, Holder, FromRegistry);

pub struct Journal {
    pub now: Time,
    /// The world's clock, in milliseconds since 1970.
    pub clock_ms: u64,
    pub signer: Signer,
    pub term: u32,
    epochs: u32,
    /// The records of all worlds.
    pub records: usize,
    /// Each record that has a `due`.
    pub timers: BTreeSet<(u64, WorldId, ObjectId)>,
    pub changed: Set<(WorldId, ObjectId)>,
    /// Persistent objects that have only moved.
    pub moved: Set<(WorldId, ObjectId)>,
    /// Whether the store must confirm that we still lead, even if nothing has changed.
    pub must_confirm: bool,
    /// They go once all that has changed so far is written.
    pub outgoing: Vec<Outgoing>,
}

impl Journal {
    pub fn new(now: Time, clock_ms: u64, term: u32, seed: &[u8; 32]) -> Self {
        Self {
            now,
            clock_ms,
            signer: Signer::new(seed),
            term,
            epochs: 0,
            records: 0,
            timers: BTreeSet::new(),
            changed: Set::default(),
            moved: Set::default(),
            must_confirm: false,
            outgoing: Vec::new(),
        }
    }

    /// An epoch that is later than any that this or an earlier leader gave.
    pub fn next_epoch(&mut self) -> u64 {
        self.epochs += 1;
        u64::from(self.term) << 32 | u64::from(self.epochs)
    }

    /// Whether a new term must begin before this one's epochs run out.
    pub fn is_spent(&self) -> bool {
        self.epochs > u32::MAX / 2
    }

    pub fn after(&self, delay: Duration) -> u64 {
        self.clock_ms + delay.as_millis() as u64
    }
}
