//! A number of seconds that changes gradually, so that a clock which it offsets never jumps.

use crate::{time::Time, tuning::SLEW};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Slewed {
    from: f64,
    to: f64,
    since: Time,
}

impl Slewed {
    pub fn new(now: Time, value: f64) -> Self {
        Self { from: value, to: value, since: now }
    }

    #[inline]
    pub fn at(&self, now: Time) -> f64 {
        let most = SLEW * now.secs_since(self.since).max(0.0);
        self.from + (self.to - self.from).clamp(-most, most)
    }

    pub fn aim(&mut self, now: Time, to: f64) {
        *self = Self { from: self.at(now), to, since: now };
    }
}
