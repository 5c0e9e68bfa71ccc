//! The game on a peer's host, which moves it along its track.

use neighbourcast_shared::{geometry::Vec3, time::Time};

use crate::Leg;

/// Gives the position as a frame loop would: each step, and at each change of course.
pub(crate) struct Game {
    /// The present leg, copied so that a step touches no other memory.
    leg: Leg,
    /// Those to come, last first.
    later: Vec<Leg>,
    /// What the host's clock would have read as the run began. It wraps.
    origin: u64,
    step: u64,
    next_step: u64,
    /// When the next leg starts.
    turn: u64,
}

impl Game {
    /// A game on a host whose clock reads `now` at `elapsed` microseconds into the run.
    ///
    /// It steps at `first_step`, and every `step` microseconds after.
    pub fn new(legs: &[Leg], now: Time, elapsed: u64, first_step: Time, step: u64) -> Self {
        let (leg, later) = (legs[0], legs[1..].iter().rev().copied().collect());
        let origin = now.0.wrapping_sub(elapsed);
        Self { leg, later, origin, step, next_step: first_step.0, turn: now.0 }
    }

    #[inline]
    pub fn deadline(&self) -> Time {
        Time(self.next_step.min(self.turn))
    }

    /// The position, the velocity and whether it jumped, if a frame is due.
    #[inline]
    pub fn frame(&mut self, now: Time) -> Option<(Vec3, Vec3, bool)> {
        if now < self.deadline() {
            return None;
        }
        let (elapsed, mut jump) = (now.0.wrapping_sub(self.origin), false);
        if now.0 >= self.turn {
            let start = |leg: &Leg| (leg.start * 1e6).round() as u64;
            while let Some(leg) = self.later.pop_if(|leg| start(leg) <= elapsed) {
                (self.leg, jump) = (leg, jump || leg.jump);
            }
            self.turn =
                self.later.last().map_or(u64::MAX, |leg| self.origin.wrapping_add(start(leg)));
        }
        if now.0 >= self.next_step {
            self.next_step += ((now.0 - self.next_step) / self.step + 1) * self.step;
        }
        Some((self.leg.position_3d(elapsed as f64 / 1e6), self.leg.velocity_3d(), jump))
    }
}
