//! A host's own clock, which has its own origin and may run fast or slow.

use neighbourcast_shared::time::Time;

const MILLION: i128 = 1_000_000;

/// Converts between the network's microseconds and one host's.
#[derive(Clone, Copy, Debug)]
pub(super) struct Clock {
    /// What it would have read at the network's time 0. It may wrap below zero.
    origin: u64,
    parts_per_million: i32,
}

impl Clock {
    /// A clock that reads `reading` at `now` and gains this much; within ±500,000.
    pub fn new(now: u64, reading: Time, parts_per_million: i32) -> Self {
        let parts_per_million = parts_per_million.clamp(-500_000, 500_000);
        let from_zero = Self { origin: 0, parts_per_million }.read(now);
        Self { origin: reading.0.wrapping_sub(from_zero.0), parts_per_million }
    }

    #[inline]
    pub fn read(self, now: u64) -> Time {
        let elapsed = match self.parts_per_million {
            0 => now,
            gain => (i128::from(now) * (MILLION + i128::from(gain)) / MILLION) as u64,
        };
        Time(self.origin.wrapping_add(elapsed))
    }

    /// The first instant from `now` on at which it reads `deadline` or more.
    #[inline]
    pub fn reaches(self, deadline: Time, now: u64) -> u64 {
        if deadline <= self.read(now) {
            return now;
        }
        let elapsed = deadline.0.wrapping_sub(self.origin);
        match self.parts_per_million {
            _ if deadline.0 > u64::MAX / 4 => u64::MAX,
            0 => elapsed,
            gain => {
                let rate = (MILLION + i128::from(gain)) as u128;
                (u128::from(elapsed) * MILLION as u128).div_ceil(rate) as u64
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_deadline_is_reached_neither_early_nor_late() {
        for gain in [0, 1, -1, 333, -20_000] {
            let clock = Clock::new(5_000_000_000, Time::START, gain);
            assert_eq!(clock.read(5_000_000_000), Time::START);
            for wait in [1, 999, 100_000, 77_777_777] {
                let deadline = Time(Time::START.0 + wait);
                let at = clock.reaches(deadline, 5_000_000_000);
                assert!(clock.read(at) >= deadline && clock.read(at - 1) < deadline);
            }
        }
    }
}
