//! Opens the registry while this shard leads, and holds its messages back until the store has written.

use neighbourcast_shared::time::Time;

use super::{
    journal::Outgoing,
    registry::Registry,
    store::{StoreContents, StoreRequest},
    tuning::{MAX_HELD, REOPEN_DELAY},
};

pub struct Keeper {
    pub registry: Option<Registry>,
    /// Whether a driver serves the store. If not, records live only as long as this shard leads.
    pub has_store: bool,
    pub seed: [u8; 32],
    /// The job that the driver has yet to take.
    pub request: Option<StoreRequest>,
    /// Whether a job is waiting or under way.
    is_busy: bool,
    /// Whether we have ceased to lead since that job was made, so that its answer means nothing.
    is_void: bool,
    reopen_at: Time,
    /// Messages that wait for the job under way.
    held: Vec<Outgoing>,
    /// Messages that may go.
    pub released: Vec<Outgoing>,
}

impl Keeper {
    pub fn new(now: Time, seed: [u8; 32]) -> Self {
        Self {
            registry: None,
            has_store: false,
            seed,
            request: None,
            is_busy: false,
            is_void: false,
            reopen_at: now,
            held: Vec::new(),
            released: Vec::new(),
        }
    }

    /// Forgets all that is not in the store.
    pub fn close(&mut self) {
        self.is_busy &= self.request.take().is_none();
        (self.registry, self.is_void) = (None, self.is_busy);
        self.held.clear();
    }

    /// The registry, set to the present, if this shard leads and has it open.
    pub fn at(&mut self, now: Time, clock_ms: u64, leads: bool) -> Option<&mut Registry> {
        let is_stuck =
            |it: &Registry| it.journal.is_spent() || it.journal.outgoing.len() > MAX_HELD;
        if !leads || (self.has_store && self.registry.as_ref().is_some_and(is_stuck)) {
            self.close();
        } else if self.registry.is_none() && !self.is_busy && now >= self.reopen_at {
            let least_term = (clock_ms / 1000) as u32;
            if self.has_store {
                (self.request, self.is_busy) =
                    (Some(StoreRequest::Open { least_term, seed: self.seed }), true);
            } else {
                // A new key tells owners that their objects must be spawned again.
                self.seed.iter_mut().zip(now.0.to_le_bytes()).for_each(|(byte, it)| *byte ^= it);
                let contents =
                    StoreContents { term: least_term, seed: self.seed, records: Vec::new() };
                self.registry = Some(Registry::new(now, clock_ms, contents));
            }
        }
        let registry = self.registry.as_mut()?;
        registry.journal.set_time(now, clock_ms);
        Some(registry)
    }

    /// Starts the next write if one is needed, and otherwise lets the waiting messages go.
    pub fn commit(&mut self) {
        let Some(registry) = self.registry.as_mut().filter(|_| !self.is_busy) else { return };
        if !self.has_store {
            registry.journal.changed.clear();
        } else if let Some(changes) = registry.take_changes() {
            self.request = Some(StoreRequest::Write { term: registry.journal.term, changes });
            self.is_busy = true;
            return self.held.append(&mut registry.journal.outgoing);
        }
        self.released.append(&mut registry.journal.outgoing);
    }

    /// Ends the job under way, and says whether it both succeeded and still counts.
    fn finish(&mut self, now: Time, has_succeeded: bool) -> bool {
        let counts = std::mem::take(&mut self.is_busy) && !std::mem::take(&mut self.is_void);
        if counts && !has_succeeded {
            self.close();
            self.reopen_at = now + REOPEN_DELAY;
        }
        counts && has_succeeded
    }

    pub fn on_opened(&mut self, now: Time, clock_ms: u64, contents: Option<StoreContents>) {
        if self.finish(now, contents.is_some()) {
            self.registry = contents.map(|contents| Registry::new(now, clock_ms, contents));
        }
    }

    pub fn on_written(&mut self, now: Time, has_succeeded: bool) {
        if self.finish(now, has_succeeded) {
            self.released.append(&mut self.held);
        }
    }
}
