//! What the worlds of a registry share: epochs, timers, and the changes and messages that wait for the store.

use std::{collections::BTreeSet, time::Duration};

use neighbourcast_shared::{
    id::{PeerId, WorldId},
    object::{Holder, ObjectId, Signer},
    table::Set,
    time::Time,
    wire::registry::FromRegistry,
};

use super::tuning::{LONE_OWNER_PATIENCE, REMOVAL_MEMORY};

/// A message, the peer that it is for, and the shard that serves that.
pub type Outgoing = (PeerId, Holder, FromRegistry);

pub struct Journal {
    pub now: Time,
    /// The world's clock, in milliseconds since 1970.
    pub clock_ms: u64,
    /// Whether the strategy makes sure that peers in sight of each other are in touch.
    pub finds_neighbours: bool,
    pub signer: Signer,
    pub term: u32,
    epochs: u32,
    /// When it will have run for long enough, unbroken, to forget a removal.
    pub forgets_from: u64,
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
            finds_neighbours: false,
            signer: Signer::new(seed),
            term,
            epochs: 0,
            forgets_from: clock_ms + REMOVAL_MEMORY.as_millis() as u64,
            records: 0,
            timers: BTreeSet::new(),
            changed: Set::default(),
            moved: Set::default(),
            must_confirm: false,
            outgoing: Vec::new(),
        }
    }

    pub fn set_time(&mut self, now: Time, clock_ms: u64) {
        let has_slept =
            clock_ms.saturating_sub(self.clock_ms) > LONE_OWNER_PATIENCE.as_millis() as u64;
        (self.now, self.clock_ms) = (now, clock_ms);
        if has_slept {
            self.forgets_from = self.after(REMOVAL_MEMORY);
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
