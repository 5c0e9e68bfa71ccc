//! A ball in the air. Its whole path follows from the throw, so each screen can draw it in its own time.

use std::time::Duration;

use neighbourcast_node::{
    PeerId, Point,
    perception::{Filter, Flight},
};
use serde::{Deserialize, Serialize};

use crate::game::REACH;

/// How far the ball rolls past its mark.
const OVERSHOOT: f64 = 8.0;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Throw {
    /// Tells this throw from others.
    pub ball: u32,
    pub receiver: Option<PeerId>,
    pub from: Point,
    pub mark: Point,
    /// The catches so far. The longer the rally, the faster and wilder the throw.
    pub rally: u32,
}

impl Throw {
    pub fn aimed(ball: u32, receiver: Option<PeerId>, from: Point, at: Point, rally: u32) -> Self {
        let line = at - from;
        let across = Point::new(-line.y, line.x) * (1.0 / line.length().max(1.0));
        let spread = (0.3 * f64::from(rally)).min(3.0) * f64::from(ball % 628).sin();
        Self { ball, receiver, from, mark: at + across * spread, rally }
    }

    fn speed(&self) -> f64 {
        (10.0 + f64::from(self.rally)).min(26.0)
    }

    fn place(&self, age: Duration) -> Point {
        let length = self.mark.distance(self.from);
        let heading = match length > 0.01 {
            true => (self.mark - self.from) * (1.0 / length),
            false => Point::new(1.0, 0.0),
        };
        self.from + heading * (self.speed() * age.as_secs_f64())
    }
}

pub struct Ball {
    pub throw: Throw,
    flight: Flight,
    /// Where it was drawn a frame ago.
    previous: Point,
}

impl Ball {
    pub fn new(throw: Throw, age: Duration) -> Self {
        Self { throw, flight: Flight::new(age), previous: throw.from }
    }

    pub fn advance(&mut self, elapsed: Duration, filter: &Filter) {
        self.previous = self.drawn(Duration::ZERO);
        self.flight.advance(elapsed, filter, |age| self.throw.place(age));
    }

    /// Where to draw it, or a part of its tail that is `behind`.
    pub fn drawn(&self, behind: Duration) -> Point {
        self.throw.place(self.flight.shown().saturating_sub(behind))
    }

    /// Whether it came within reach of `hands` at any time in this frame.
    pub fn passed(&self, hands: Point) -> bool {
        let step = self.drawn(Duration::ZERO) - self.previous;
        let along = (hands - self.previous).dot(step) / step.dot(step).max(1e-12);
        (self.previous + step * along.clamp(0.0, 1.0)).distance(hands) <= REACH
    }

    pub fn has_rolled_away(&self) -> bool {
        let Throw { from, mark, .. } = self.throw;
        self.drawn(Duration::ZERO).distance(from) > mark.distance(from) + OVERSHOOT
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_frame_does_not_carry_the_ball_through_the_hands() {
        let throw = Throw::aimed(1, None, Point::ZERO, Point::new(10.0, 0.0), 0);
        let mut ball = Ball::new(throw, Duration::ZERO);
        ball.advance(Duration::from_secs(2), &Filter::new());
        assert!(ball.passed(Point::new(10.0, 1.0)) && ball.has_rolled_away());
        assert!(!ball.passed(Point::new(10.0, 2.0)) && !ball.passed(Point::new(25.0, 0.0)));
    }
}
