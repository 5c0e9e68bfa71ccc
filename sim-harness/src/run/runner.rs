//! The game's side of a run: peers join, move and go on cue.

use std::{
    collections::BTreeSet,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

use neighbourcast_shared::geometry::Point;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{
    Gauges, RunError, RunOptions, faults::Faults, meter::Meter, observe::Observer, system::System,
    to_micros, to_seconds,
};
use crate::{
    Movement, Outcome, Scenario, Transport,
    net::{Node, micros, mix, queue::Queue},
    oracle::SAMPLE_RATE,
    stage::{Cluster, Counters, Stage},
};

/// The microseconds between the meter's readings, and the span in which each sample falls.
pub(super) const TICK: u64 = 1_000_000 / SAMPLE_RATE as u64;
/// The first peers start at random within this share of the warm-up.
const STAGGER: f64 = 0.2;

#[derive(Clone, Copy)]
pub(super) enum Cue {
    Join(u32),
    Leave(u32),
    /// See whether a peer that is leaving has finished.
    Reap(u32),
    /// A fault begins, or ends.
    Fault(usize, bool),
    Coordinate,
    Tick,
    Sample,
    End,
}

/// One track, as it is being played.
pub(super) struct Actor {
    /// When it starts, and when it goes.
    pub life: (u64, u64),
    /// Where the oracle last saw it.
    pub before: Point,
}

pub(super) struct Runner<'a, S> {
    pub stage: S,
    pub system: &'a System,
    pub scenario: &'a Scenario,
    pub movement: &'a Movement,
    pub cluster: Cluster,
    pub actors: Vec<Actor>,
    /// The tracks whose peers are in the world.
    pub live: BTreeSet<u32>,
    pub observer: Observer<'a>,
    pub meter: Meter,
    pub faults: Faults,
    /// The counters of peers that have stopped.
    pub retired: Counters,
    pub now: u64,
    /// When measuring starts, and ends.
    pub measured: (u64, u64),
    cues: Queue<Cue>,
    step: u64,
    lateness: u64,
    progress: Option<&'a (dyn Fn(f64) + Sync)>,
    stop: Option<&'a AtomicBool>,
    gauges: Option<&'a mut dyn FnMut(Gauges)>,
}

impl<'a, S: Stage> Runner<'a, S> {
    pub fn new<'o: 'a>(
        mut stage: S,
        system: &'a System,
        scenario: &'a Scenario,
        movement: &'a Movement,
        options: RunOptions<'o>,
    ) -> Result<Self, RunError> {
        let cluster = Cluster::new(&mut stage, system.trackers(), scenario.seed);
        let measured = (to_micros(movement.warmup), to_micros(movement.end()));
        let (mut cues, step) = (Queue::new(), micros(scenario.step()).max(1));
        let mut rng = ChaCha8Rng::seed_from_u64(mix(scenario.seed));
        let mut actors = Vec::with_capacity(movement.tracks.len());
        for (index, track) in (0..).zip(&movement.tracks) {
            stage.add(false);
            let stagger = if track.joins == 0.0 { STAGGER * movement.warmup } else { 0.0 };
            let joins = to_micros(track.joins + stagger * rng.random::<f64>());
            let life = (joins, track.leaves.map_or(u64::MAX, to_micros));
            if life.0 < life.1 {
                cues.push(joins, Cue::Join(index));
                track.leaves.inspect(|_| cues.push(life.1, Cue::Leave(index)));
            }
            actors.push(Actor { life, before: Observer::NOWHERE });
        }
        cues.push(0, Cue::Coordinate);
        cues.push(measured.0 % TICK, Cue::Tick);
        cues.push(measured.1, Cue::End);
        let record = options.record.map(|record| record as &mut dyn std::io::Write);
        Ok(Self {
            stage,
            system,
            scenario,
            movement,
            cluster,
            live: BTreeSet::new(),
            observer: Observer::new(scenario, movement, record, options.replay)?,
            meter: Meter::new(actors.len()),
            faults: Faults::new(scenario, system.trackers(), measured.0, &mut cues),
            actors,
            retired: Counters::default(),
            now: 0,
            measured,
            cues,
            step,
            lateness: 0,
            progress: options.progress,
            stop: options.stop,
            gauges: options.gauges.map(|gauges| gauges as &mut dyn FnMut(Gauges)),
        })
    }

    /// The host of a track. The trackers come first.
    #[inline]
    pub fn node(&self, index: u32) -> Node {
        Node(self.cluster.len() as u32 + index)
    }

    pub fn run(mut self) -> Result<Outcome, RunError> {
        (0..self.cluster.len()).try_for_each(|shard| self.start_tracker(shard))?;
        while let Some((at, cue)) = self.cues.pop(self.measured.1) {
            self.now = micros(self.stage.run_until(Duration::from_micros(at)));
            if at >= self.measured.0 {
                self.lateness = self.lateness.max(self.now - at);
            }
            match cue {
                Cue::Join(index) => self.join(index)?,
                Cue::Leave(index) => self.leave(index, at),
                Cue::Reap(index) => self.reap(index, at),
                Cue::Fault(fault, begins) => self.switch_fault(fault, begins)?,
                Cue::Coordinate => {
                    self.cluster.coordinate(&mut self.stage, Duration::from_micros(self.now));
                    self.cues.push(at + micros(Cluster::POLL), Cue::Coordinate);
                }
                Cue::Tick => self.tick(at)?,
                Cue::Sample => self.sample()?,
                Cue::End => break,
            }
        }
        self.stage.check()?;
        self.read_meter();
        self.progress.inspect(|progress| progress(1.0));
        let is_real = self.scenario.transport == Transport::Quic;
        let lateness_max = is_real.then_some(to_seconds(self.lateness));
        Ok(Outcome { lateness_max, ..self.conclude()? })
    }

    pub fn start_tracker(&mut self, shard: usize) -> Result<(), RunError> {
        let (system, seed) = (self.system, self.fresh_seed(Node(shard as u32)));
        self.cluster.start(&mut self.stage, shard, |now, id| system.tracker(now, id, seed))
    }

    fn fresh_seed(&self, node: Node) -> u64 {
        mix(mix(self.scenario.seed ^ self.now) ^ u64::from(node.0))
    }

    fn join(&mut self, index: u32) -> Result<(), RunError> {
        let (node, track) = (self.node(index), &self.movement.tracks[index as usize]);
        let (id, seed) = (self.stage.id(node), self.fresh_seed(node));
        let trackers = self.cluster.addresses(&self.stage, index as usize);
        let (system, step) = (self.system, self.step);
        self.stage.start(node, |now, elapsed| {
            let place = track.position(elapsed.as_secs_f64());
            let player = system.player(now, id, seed, trackers, place, track)?;
            Ok(player.following(&track.legs, now, micros(elapsed), step))
        })?;
        self.live.insert(index);
        Ok(())
    }

    fn leave(&mut self, index: u32, at: u64) {
        self.live.remove(&index);
        if self.movement.tracks[index as usize].crashes {
            return self.stop(index, false);
        }
        self.stage.with(self.node(index), |core, now| core.leave(now));
        self.reap(index, at);
    }

    fn reap(&mut self, index: u32, at: u64) {
        match self.stage.with(self.node(index), |core, _| core.has_left()) {
            Some(false) => self.cues.push(at + TICK, Cue::Reap(index)),
            _ => self.stop(index, true),
        }
    }

    fn stop(&mut self, index: u32, cleanly: bool) {
        let node = self.node(index);
        self.stage.with(node, |core, _| core.add_counters(&mut self.retired));
        self.stage.stop(node, cleanly);
    }

    fn tick(&mut self, at: u64) -> Result<(), RunError> {
        if self.stop.is_some_and(|stop| stop.load(Relaxed)) {
            return Err(RunError::Stopped);
        }
        let (start, end) = self.measured;
        self.cues.push(at + TICK, Cue::Tick);
        self.progress.inspect(|progress| progress(at as f64 / end as f64));
        self.read_uploads();
        if at == start {
            self.note_positions();
        }
        if at < start || at >= end {
            return self.stage.check();
        }
        let offset = mix(mix(self.scenario.seed) ^ at) % TICK.min(end - at);
        self.cues.push(at + offset, Cue::Sample);
        if (at - start).is_multiple_of(1_000_000) {
            self.read_meter();
            if let Some(gauges) = &mut self.gauges {
                let (links, tasks) = self.stage.links_and_tasks();
                gauges(Gauges { t: to_seconds(at - start), peers: self.live.len(), links, tasks });
            }
        }
        self.stage.check()
    }
}
