//! Judges every view against the truth.

mod histogram;
mod recovery;
mod sample;
mod truth;

use std::{collections::BTreeMap, iter::Sum};

use self::{histogram::Histogram, truth::Grid};
pub(crate) use self::{recovery::recoveries, sample::Sample, truth::Body};
use crate::Outcome;

/// Samples a second.
pub(crate) const SAMPLE_RATE: usize = 10;
/// A fresh entry is shown within this share of the viewer's sight of where it is.
const FRESH: f64 = 0.1;
/// A ghost is shown though it is beyond this multiple of the distance of sight.
const GHOST: f64 = 1.25;

/// The counts of one sample, or the sum of several.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Counts {
    /// The time of the first.
    pub t: f64,
    pub peers: u64,
    pub true_pairs: u64,
    pub errors: u64,
    pub fresh: u64,
    pub entries: u64,
    pub ghosts: u64,
    pub one_sided: u64,
}

impl Counts {
    pub fn consistency(&self) -> f64 {
        share(self.true_pairs - self.errors, self.true_pairs, 1.0)
    }

    pub fn fresh_share(&self) -> f64 {
        share(self.fresh, self.true_pairs, 1.0)
    }

    pub fn ghost_share(&self) -> f64 {
        share(self.ghosts, self.entries, 0.0)
    }
}

fn share(part: u64, whole: u64, of_nothing: f64) -> f64 {
    if whole == 0 { of_nothing } else { part as f64 / whole as f64 }
}

impl<'a> Sum<&'a Counts> for Counts {
    fn sum<I: Iterator<Item = &'a Self>>(samples: I) -> Self {
        let add = |a: Self, b: Self| Self {
            t: a.t,
            peers: a.peers + b.peers,
            true_pairs: a.true_pairs + b.true_pairs,
            errors: a.errors + b.errors,
            fresh: a.fresh + b.fresh,
            entries: a.entries + b.entries,
            ghosts: a.ghosts + b.ghosts,
            one_sided: a.one_sided + b.one_sided,
        };
        samples.copied().reduce(add).unwrap_or_default()
    }
}

/// What all samples so far have shown.
pub(crate) struct Oracle {
    /// One for each sample.
    pub counts: Vec<Counts>,
    /// The true pairs that the last sample did not show.
    pub missed: Vec<(u32, u32)>,
    grid: Grid,
    drift: Histogram,
    discovery: Histogram,
    /// True pairs that have never been shown, and since when they are true.
    undiscovered: BTreeMap<(u32, u32), f64>,
    linger: f64,
}

impl Oracle {
    pub fn new() -> Self {
        Self {
            counts: Vec::new(),
            missed: Vec::new(),
            grid: Grid::default(),
            drift: Histogram::new(),
            discovery: Histogram::new(),
            undiscovered: BTreeMap::new(),
            linger: 0.0,
        }
    }

    /// Takes a sample. `left_at` gives the time at which a peer that is not live left.
    pub fn judge(&mut self, sample: &Sample, left_at: impl Fn(u32) -> Option<f64>) {
        self.grid.rebuild(&sample.bodies);
        self.missed.clear();
        let mut counts = Counts {
            t: sample.t,
            peers: sample.bodies.len() as u64,
            one_sided: sample.one_sided_entries(),
            ..Counts::default()
        };
        let (mut undiscovered, mut found_at_once) = (BTreeMap::new(), 0);
        for (place, viewer) in sample.bodies.iter().enumerate() {
            let view = sample.view(place);
            let mut rightly_shown = 0;
            self.grid.seen_by(viewer, |other| {
                counts.true_pairs += 1;
                let pair = (viewer.index, other.index);
                if let Some((_, at)) = find(view, other.index) {
                    let drift = at.distance(other.at);
                    self.drift.add(drift);
                    counts.fresh += u64::from(drift <= FRESH * viewer.sight);
                    rightly_shown += 1;
                    found_at_once += u64::from(!viewer.saw(other));
                    return;
                }
                self.missed.push(pair);
                let is_new = !viewer.saw(other);
                let since = self.undiscovered.remove(&pair).or(is_new.then_some(sample.t));
                undiscovered.extend(since.map(|since| (pair, since)));
            });
            counts.entries += view.len() as u64;
            for &(index, _) in view.iter().filter(|_| rightly_shown < view.len()) {
                let other = sample.place(index).map(|place| &sample.bodies[place]);
                let near = |other: &Body| {
                    viewer.at.distance(other.at) <= GHOST * viewer.reach(other)
                        && other.index != viewer.index
                };
                counts.ghosts += u64::from(!other.is_some_and(near));
                if let Some(left) = other.is_none().then(|| left_at(index)).flatten() {
                    self.linger = self.linger.max(sample.t - left);
                }
            }
        }
        self.discovery.add_zeros(found_at_once);
        self.close_waits(sample.t);
        self.undiscovered = undiscovered;
        counts.errors = self.missed.len() as u64;
        self.counts.push(counts);
    }

    /// Those still waiting have been shown by now, or are no longer in sight.
    fn close_waits(&mut self, t: f64) {
        self.undiscovered.values().for_each(|since| self.discovery.add((t - since).max(0.0)));
    }

    /// Fills in the figures of quality.
    pub fn conclude(mut self, outcome: &mut Outcome) {
        self.close_waits(outcome.duration);
        let all: Counts = self.counts.iter().sum();
        outcome.true_pairs = all.true_pairs;
        outcome.consistency = all.consistency();
        outcome.fresh = all.fresh_share();
        outcome.errors = all.errors;
        outcome.inconsistencies = all.one_sided;
        outcome.ghosts = all.ghost_share();
        outcome.drift_mean = self.drift.mean();
        outcome.drift_p99 = self.drift.percentile(0.99);
        outcome.discovery_delay_mean = self.discovery.mean();
        outcome.discovery_delay_p99 = self.discovery.percentile(0.99);
        outcome.linger_max = self.linger;
    }
}

#[inline]
fn find<T>(sorted: &[(u32, T)], index: u32) -> Option<&(u32, T)> {
    sorted.binary_search_by_key(&index, |(index, _)| *index).ok().map(|place| &sorted[place])
}
