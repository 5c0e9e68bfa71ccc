//! Carrying out a plan on all cores.

use std::{
    fs::File,
    io::{BufWriter, Write},
    path::PathBuf,
};

use rayon::{
    ThreadPoolBuilder,
    iter::{ParallelBridge, ParallelIterator},
};

use super::{Cast, Findings, Plan, Row};
use crate::{Outcome, RunError, RunOptions, Scenario, Transport, run};

/// The most cases whose replay is kept, which bounds the size of a report.
const MAX_REPLAYS: usize = 12;

/// How to run a plan, and what to keep besides the figures.
#[derive(Clone, Debug, Default)]
pub struct Extras {
    /// The most runs at once; 0 for one on each core.
    pub jobs: usize,
    /// Whether to keep replays of the first cases, at their first seed.
    pub replays: bool,
    /// Where each run writes its record; empty for none.
    pub records: Vec<PathBuf>,
}

/// Hears how the runs are getting on. Runs are numbered from 0, in the order of the findings.
pub trait Watcher: Sync {
    /// This share of a run is done.
    fn advanced(&self, run: usize, share: f64);
    /// A run is over.
    fn finished(&self, outcome: &Outcome);
}

impl Plan {
    /// Runs everything. The findings do not depend on how many runs go at once.
    pub fn run(self, extras: &Extras, watcher: &impl Watcher) -> Result<Findings, RunError> {
        // A real-time run needs the machine to itself.
        let real = self.cases.iter().any(|case| case.scenario.transport == Transport::Quic);
        let jobs = if real { 1 } else { extras.jobs };
        let pool = ThreadPoolBuilder::new().num_threads(jobs).build();
        let pool = pool.map_err(|error| RunError::Failed(format!("cannot start: {error}")))?;
        // Runs differ a hundredfold in cost, so each thread takes the next as it comes free.
        let one = |index| self.run_one(index, extras, watcher).map(|done| (index, done));
        let all = || (0..self.runs()).par_bridge().map(one).collect::<Result<Vec<_>, _>>();
        let mut done = pool.install(all)?;
        done.sort_by_key(|&(index, _)| index);
        let mut done = done.into_iter().map(|(_, done)| done);
        let rows = self.cases.into_iter().map(|case| {
            let (outcomes, casts): (_, Vec<_>) = done.by_ref().take(self.seeds).unzip();
            Row { case, outcomes, cast: casts.into_iter().flatten().next() }
        });
        Ok(Findings { swept: self.swept, rows: rows.collect() })
    }

    fn run_one(
        &self,
        index: usize,
        extras: &Extras,
        watcher: &impl Watcher,
    ) -> Result<(Outcome, Option<Cast>), RunError> {
        let (case, repeat) = (index / self.seeds, index % self.seeds);
        let first = &self.cases[case].scenario;
        let scenario = Scenario { seed: first.seed.wrapping_add(repeat as u64), ..first.clone() };
        let movement = self.traces.movement(&scenario).map_err(RunError::refused)?;
        let file = extras.records.get(index).map(File::create).transpose();
        let mut record = file.map_err(RunError::Record)?.map(BufWriter::new);
        let replay = extras.replays && repeat == 0 && case < MAX_REPLAYS;
        let progress = |share| watcher.advanced(index, share);
        let options = RunOptions {
            strategies: self.strategies.clone(),
            record: record.as_mut().map(|file| file as &mut dyn Write),
            replay,
            progress: Some(&progress),
            ..RunOptions::default()
        };
        let outcome = run(&scenario, &movement, options)?;
        record.as_mut().map_or(Ok(()), Write::flush).map_err(RunError::Record)?;
        watcher.finished(&outcome);
        let peers = movement.tracks.into_iter().map(|track| (track.name, track.sight));
        Ok((outcome, replay.then(|| Cast { world: movement.world, peers: peers.collect() })))
    }
}
