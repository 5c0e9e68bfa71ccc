//! Movement in straight stretches.

use neighbourcast_shared::geometry::Point;

/// The most legs in all tracks together, at 48 bytes each.
pub(crate) const MAX_LEGS: f64 = 12e6;

/// A stretch of movement at one velocity, which lasts until the next begins.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Leg {
    /// When it begins.
    pub start: f64,
    /// Where it begins.
    pub from: Point,
    /// Units a second.
    pub velocity: Point,
    /// Whether it begins with a teleport.
    pub jump: bool,
}

impl Leg {
    pub(crate) fn new(start: f64, from: Point, velocity: Point) -> Self {
        Self { start, from, velocity, jump: false }
    }

    /// Where this leg has led by time `t`.
    #[inline]
    pub fn position(&self, t: f64) -> Point {
        self.from + self.velocity * (t - self.start)
    }
}

/// The index of the leg that holds `t`; before the first leg, 0.
pub(crate) fn leg_index(legs: &[Leg], t: f64) -> usize {
    legs.partition_point(|leg| leg.start <= t).saturating_sub(1)
}

/// The part of `legs` between two times, with a leg that starts exactly at the first.
pub(crate) fn between(legs: &[Leg], from: f64, until: f64) -> impl Iterator<Item = Leg> {
    let first = leg_index(legs, from);
    let opening = Leg::new(from, legs[first].position(from), legs[first].velocity);
    let rest = legs[first + 1..].iter().take_while(move |leg| leg.start <= until);
    std::iter::once(opening).chain(rest.copied())
}
