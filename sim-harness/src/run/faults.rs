//! The faults that are not already in the tracks: partitions, and trackers that die.

use std::collections::BTreeMap;

use rand::{SeedableRng, seq::IteratorRandom};
use rand_chacha::ChaCha8Rng;

use super::{
    RunError,
    runner::{Cue, Runner},
    to_micros,
};
use crate::{
    Fault, Scenario,
    net::{mix, queue::Queue},
    stage::Stage,
};

/// Faults may overlap, and each lifts only what it caused.
pub(super) struct Faults {
    /// The shards or tracks that each fault struck.
    victims: Vec<Vec<u32>>,
    /// How many faults keep each shard down.
    downs: Vec<u32>,
    /// For each track that is cut off, a bit for each partition that does it.
    sides: BTreeMap<u32, u8>,
}

impl Faults {
    pub fn new(scenario: &Scenario, shards: usize, warmup: u64, cues: &mut Queue<Cue>) -> Self {
        for (index, fault) in scenario.faults.iter().enumerate() {
            cues.push(warmup + to_micros(fault.start()), Cue::Fault(index, true));
            if let Some(end) = fault.end() {
                cues.push(warmup + to_micros(end), Cue::Fault(index, false));
            }
        }
        let victims = vec![Vec::new(); scenario.faults.len()];
        Self { victims, downs: vec![0; shards], sides: BTreeMap::new() }
    }
}

impl<S: Stage> Runner<'_, S> {
    pub fn switch_fault(&mut self, index: usize, begins: bool) -> Result<(), RunError> {
        let fault = self.scenario.faults[index];
        if begins {
            self.faults.victims[index] = self.victims_of(fault, index);
        }
        for victim in self.faults.victims[index].clone() {
            if let Fault::Partition { .. } = fault {
                let side = self.faults.sides.entry(victim).or_default();
                *side ^= 1 << (index % 8);
                let side = *side;
                self.stage.set_side(self.node(victim), side);
                continue;
            }
            let (shard, downs) = (victim as usize, &mut self.faults.downs[victim as usize]);
            *downs = if begins { *downs + 1 } else { *downs - 1 };
            match *downs {
                0 => self.start_tracker(shard)?,
                _ => self.cluster.crash(&mut self.stage, shard),
            }
        }
        Ok(())
    }

    fn victims_of(&mut self, fault: Fault, index: usize) -> Vec<u32> {
        let shards = 0..self.cluster.len() as u32;
        match fault {
            Fault::TrackerDown { .. } => shards.collect(),
            // One that serves nobody would not be missed.
            Fault::ShardDown { .. } => {
                let loads = self.cluster.loads(&mut self.stage);
                shards.max_by_key(|&shard| loads[shard as usize]).into_iter().collect()
            }
            Fault::Partition { .. } => {
                let mut rng =
                    ChaCha8Rng::seed_from_u64(mix(self.scenario.seed) ^ mix(index as u64));
                self.live.iter().copied().choose_multiple(&mut rng, self.live.len() / 2)
            }
            Fault::Crash { .. } | Fault::Teleport { .. } => Vec::new(),
        }
    }
}
