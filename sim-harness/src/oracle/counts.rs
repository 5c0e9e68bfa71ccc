//! What is counted at each sample.

use std::iter::Sum;

/// Samples a second.
pub(crate) const SAMPLE_RATE: usize = 10;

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
