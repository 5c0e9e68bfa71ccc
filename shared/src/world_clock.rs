//! The clock that all peers of a tracker share. Each reads the tracker's, as NTP would.

use std::{collections::VecDeque, time::Duration};

use crate::{
    slew::Slewed,
    time::Time,
    tuning::{
        CLOCK_STEP, FIRST_READINGS, MOST_EARLY_READINGS, PROMPT_READING, READING_INTERVAL,
        READINGS_KEPT, SLOWEST_READING, SURE_READINGS,
    },
};

/// The time since 1970 on the clock of a cluster's leading shard.
#[derive(Clone, Debug)]
pub struct WorldClock {
    /// Seconds by which it is ahead of our monotonic clock.
    offset: Slewed,
    /// The round trip and the offset of each recent reading, oldest first.
    readings: VecDeque<(Duration, f64)>,
    requests: usize,
    next_request: Time,
}

impl WorldClock {
    /// A clock that reads `time` at `now`, until a reading says otherwise.
    pub fn new(now: Time, time: Duration) -> Self {
        let offset = Slewed::new(now, time.as_secs_f64() - seconds(now));
        Self { offset, readings: VecDeque::new(), requests: 0, next_request: now }
    }

    /// What it reads at `now`, in whole microseconds.
    pub fn at(&self, now: Time) -> Duration {
        Duration::from_micros(now.plus_secs(self.offset.at(now)).0)
    }

    /// The number of a request for a reading, if one is due. After the first few, they wait until `is_convenient`.
    pub fn request(&mut self, now: Time, is_convenient: bool) -> Option<u32> {
        // Readings that queued are made up for, since a peer's first seconds are often its busiest.
        let is_unsure =
            || self.requests < MOST_EARLY_READINGS && self.prompt().count() < SURE_READINGS;
        let is_due = self.requests < FIRST_READINGS
            || is_convenient && (now >= self.next_request || is_unsure());
        is_due.then(|| {
            self.requests = self.requests.saturating_add(1);
            self.next_request = now + READING_INTERVAL;
            now.wire_micros()
        })
    }

    /// Has readings follow each other at once again.
    pub fn doubt(&mut self) {
        self.requests = 0;
    }

    /// The readings that met no queue, as far as the quickest shows.
    fn prompt(&self) -> impl Iterator<Item = (Duration, f64)> {
        let least = self.readings.iter().map(|(rtt, _)| rtt.as_secs_f64()).fold(f64::MAX, f64::min);
        self.readings
            .iter()
            .copied()
            .filter(move |it| it.0.as_secs_f64() <= PROMPT_READING.at(least))
    }

    /// What it reads, as the wire carries it.
    pub fn micros(&self, now: Time) -> u64 {
        self.at(now).as_micros() as u64
    }

    /// Takes the time in a welcome, which stands until there are readings.
    pub fn on_welcome(&mut self, now: Time, rtt: Duration, micros: u64) {
        let time = Duration::from_micros(micros) + rtt / 2;
        if self.readings.is_empty() || time.abs_diff(self.at(now)) > SLOWEST_READING {
            *self = Self::new(now, time);
        }
    }

    /// Takes the answer to a request of ours.
    pub fn on_reply(&mut self, now: Time, asked: u32, micros: u64) {
        let rtt = Duration::from_micros(now.wire_micros().wrapping_sub(asked).into());
        if rtt > SLOWEST_READING {
            return;
        }
        let offset = seconds(Time(micros)) + rtt.as_secs_f64() / 2.0 - seconds(now);
        // No delay explains this, so it is another clock: a tracker that has moved, or we have slept.
        if (offset - self.offset.at(now)).abs() > rtt.as_secs_f64() + CLOCK_STEP
            && !self.readings.is_empty()
        {
            self.readings = VecDeque::new();
            self.requests = 0;
        }
        self.readings.push_back((rtt, offset));
        if self.readings.len() > READINGS_KEPT {
            self.readings.pop_front();
        }
        let mut quickest = Vec::from_iter(self.prompt());
        quickest.sort_by_key(|(rtt, _)| *rtt);
        quickest.truncate(quickest.len() - quickest.len() / 4);
        let mean = offset
            + quickest.iter().map(|reading| reading.1 - offset).sum::<f64>()
                / quickest.len() as f64;
        if (mean - self.offset.at(now)).abs() > CLOCK_STEP {
            tracing::debug!(seconds = mean - self.offset.at(now), "setting the world's clock");
            self.offset = Slewed::new(now, mean);
        }
        self.offset.aim(now, mean);
    }
}

fn seconds(time: Time) -> f64 {
    time.0 as f64 * 1e-6
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn it_follows_a_drifting_clock_through_jitter_and_a_change_of_tracker() {
        let mut rng = ChaCha8Rng::seed_from_u64(3);
        let mut clock = WorldClock::new(Time::START, Duration::ZERO);
        let mut last = Duration::ZERO;
        for tick in 0..1200 {
            let t = f64::from(tick) / 10.0;
            let truth = |t: f64| 1.7e9 + t * (1.0 + 5e-5) + if tick < 600 { 0.0 } else { 90.0 };
            let now = Time::START.plus_secs(t);
            if tick % 600 > 50 {
                assert!((clock.at(now).as_secs_f64() - truth(t)).abs() < 0.005, "at {t} s");
            }
            assert!(std::mem::replace(&mut last, clock.at(now)) <= last);
            if let Some(asked) = clock.request(now, true) {
                let [there, back] = [(); 2].map(|()| rng.random_range(0.03..0.05));
                clock.on_reply(now.plus_secs(there + back), asked, (truth(t + there) * 1e6) as u64);
            }
        }
    }
}
