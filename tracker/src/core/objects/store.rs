//! What the registry asks of whatever keeps its records.

use neighbourcast_shared::{id::WorldId, object::ObjectId, table::Table};

use super::record::Record;

/// One job for a store. The next comes only after this one is answered.
#[derive(Clone, Debug)]
pub enum StoreRequest {
    /// Begin a term that is later than any before and at least `least_term`, and read everything.
    Open {
        /// The seconds since 1970, which keep epochs growing even after a backup is restored.
        least_term: u32,
        /// What a store that has no seed yet keeps as its seed.
        seed: [u8; 32],
    },
    /// Make these changes durable, unless a later term has begun. They need not be atomic together.
    Write {
        /// The writer's term.
        term: u32,
        /// Each record, or none to delete it. If there are no changes, only the term is checked.
        changes: Vec<(WorldId, ObjectId, Option<Record>)>,
    },
}

/// The answer to [`StoreRequest::Open`].
#[derive(Debug)]
pub struct StoreContents {
    /// The term that has begun.
    pub term: u32,
    /// The seed of the key that signs grants.
    pub seed: [u8; 32],
    /// Every record.
    pub records: Vec<(WorldId, ObjectId, Record)>,
}

/// A store that outlives shards but not the process, for simulations.
#[derive(Debug, Default)]
pub struct MemoryStore {
    term: u32,
    seed: Option<[u8; 32]>,
    /// Every record.
    pub records: Table<(WorldId, ObjectId), Record>,
}

impl MemoryStore {
    /// Serves [`StoreRequest::Open`].
    pub fn open(&mut self, least_term: u32, seed: [u8; 32]) -> StoreContents {
        self.term = least_term.max(self.term + 1);
        let records = self.records.iter().map(|(&(world, id), record)| {
            (world, id, Record { checkpointed: None, ..record.clone() })
        });
        let seed = *self.seed.get_or_insert(seed);
        StoreContents { term: self.term, seed, records: records.collect() }
    }

    /// Serves [`StoreRequest::Write`], and says whether it wrote.
    pub fn write(&mut self, term: u32, changes: Vec<(WorldId, ObjectId, Option<Record>)>) -> bool {
        for (world, id, record) in changes.into_iter().filter(|_| term == self.term) {
            match record {
                Some(record) => self.records.insert((world, id), record),
                None => self.records.swap_remove(&(world, id)),
            };
        }
        term == self.term
    }
}
