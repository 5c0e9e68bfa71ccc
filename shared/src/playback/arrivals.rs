//! When one sender's statuses were made, and how late they come.

use crate::{time::Time, tuning::*};

/// Dates statuses by their mean time of arrival, since the round trip that we know is a mean too.
#[derive(Clone, Copy, Debug, Default)]
pub struct Arrivals {
    /// The last stamp, and when it would have arrived on average.
    mean: Option<(u32, Time)>,
    count: u32,
    /// The mean deviation from that, in seconds.
    jitter: f64,
    one_way: f64,
}

impl Arrivals {
    /// When a status stamped `stamp` was made. It came `now`, and could have come at `best`.
    pub fn observe(&mut self, now: Time, best: Time, stamp: u32, rtt: f64) -> Time {
        self.count = (self.count + 1).min(ARRIVALS_AVERAGED);
        let gain = 1.0 / f64::from(self.count);
        let expected = self.mean.map_or(now, |(last, then)| {
            then.plus_secs(f64::from(stamp.wrapping_sub(last) as i32) * 1e-3)
        });
        let late = now.secs_since(expected).clamp(-MOST_LATENESS, MOST_LATENESS);
        let mean = expected.plus_secs(gain * late).clamp(best, best.plus_secs(MOST_LATENESS));
        self.jitter += gain * (late.abs() - self.jitter);
        self.one_way += gain.max(DELAY_GAIN) * (rtt / 2.0 - self.one_way);
        self.mean = Some((stamp, mean));
        mean.plus_secs(-self.one_way)
    }

    /// The delay in seconds at which to draw this sender.
    pub fn delay(&self) -> f64 {
        (self.one_way + PLAYBACK_JITTERS * self.jitter + PLAYBACK_MARGIN)
            .min(LONGEST_PLAYBACK_DELAY)
    }
}
