//! Reads every list and view at one instant, for the oracle, the record and the replay.

use std::io::Write;

use neighbourcast_shared::{geometry::Point, id::PeerId};

use super::{RunError, film::Film, runner::Runner, to_seconds};
use crate::{
    Movement, Scenario,
    oracle::{Body, Oracle, Sample},
    record::{Header, Recorder},
    stage::Stage,
};

/// Stands for an id that is no peer's. It is never live.
const NOBODY: u32 = u32::MAX;

pub(super) struct Observer<'a> {
    pub oracle: Oracle,
    pub recorder: Option<Recorder<'a>>,
    pub film: Option<Film>,
    sample: Sample,
}

impl<'a> Observer<'a> {
    /// Where a peer was before it was live: in nobody's sight.
    pub const NOWHERE: Point = Point::new(f64::NAN, f64::NAN);

    pub fn new(
        scenario: &Scenario,
        movement: &Movement,
        record: Option<&'a mut dyn Write>,
        replay: bool,
    ) -> Result<Self, RunError> {
        let &Scenario { sight, presence, seed, .. } = scenario;
        let names = movement.tracks.iter().map_while(|track| track.name.as_deref()).collect();
        let header = Header { sight, presence, strategy: &scenario.strategy, seed, names };
        let recorder = record.map(|out| Recorder::new(out, &header)).transpose();
        Ok(Self {
            oracle: Oracle::new(),
            recorder: recorder.map_err(RunError::Record)?,
            film: replay.then(Film::default),
            sample: Sample::default(),
        })
    }
}

impl<S: Stage> Runner<'_, S> {
    /// Notes where all are as measuring starts, so that pairs already in sight are not taken for new.
    pub fn note_positions(&mut self) {
        for &index in self.live.iter().filter(|_| self.measured.0 > 0) {
            self.actors[index as usize].before = self.position(index);
        }
    }

    pub fn sample(&mut self) -> Result<(), RunError> {
        let (start, trackers) = (self.measured.0, self.cluster.len() as u32);
        let index_of = |stage: &S, id: PeerId| {
            stage.node_of(id).and_then(|node| node.0.checked_sub(trackers)).unwrap_or(NOBODY)
        };
        self.observer.sample.clear(to_seconds(self.now - start));
        let (mut ids, mut entries) = (Vec::new(), Vec::new());
        let (mut listed, mut shown) = (Vec::new(), Vec::new());
        for &index in &self.live {
            self.stage.with(self.node(index), |core, now| core.look(now, &mut ids, &mut entries));
            listed.extend(ids.drain(..).map(|id| index_of(&self.stage, id)));
            shown.extend(entries.drain(..).map(|(id, at)| (index_of(&self.stage, id), at)));
            let (track, at) = (&self.movement.tracks[index as usize], self.position(index));
            let before = std::mem::replace(&mut self.actors[index as usize].before, at);
            let body = Body { index, at, before, sight: track.sight, presence: track.presence };
            self.observer.sample.push(body, &mut listed, &mut shown);
        }

        let Observer { oracle, recorder, film, sample } = &mut self.observer;
        oracle.judge(sample, |index| {
            let left = self.actors.get(index as usize)?.life.1;
            (left <= self.now).then(|| to_seconds(left) - to_seconds(start))
        });
        if let Some(recorder) = recorder {
            recorder.write(sample).map_err(RunError::Record)?;
        }
        if let Some(film) = film.as_mut().filter(|film| film.wants(oracle.counts.len() - 1)) {
            let repairs = self.cluster.repairs(&mut self.stage).into_iter();
            let mst = repairs.map(|(a, b)| (index_of(&self.stage, a), index_of(&self.stage, b)));
            film.add(sample, &oracle.missed, mst, self.cluster.zones());
        }
        if self.cluster.len() > 1 {
            self.meter.add_shards(&self.cluster.loads(&mut self.stage), &self.cluster.zones());
        }
        Ok(())
    }
}
