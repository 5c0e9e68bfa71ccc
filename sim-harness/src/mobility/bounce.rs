//! Equal discs that collide elastically, each collision worked out at its exact time.

use std::{cmp::Reverse, collections::BinaryHeap};

use neighbourcast_shared::geometry::{Point, Rect};

use super::{
    chance::{Chance, Purpose},
    limit::check_legs,
    pairs::close_pairs,
    walk::next_wall,
};
use crate::{
    scenario::{Scenario, ScenarioError},
    track::{Leg, Route},
};

/// A collision foreseen. It is void if either disc has begun a new leg since.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Collision {
    /// The bits of a time, which sort as the time does since it is not negative.
    time: u64,
    /// A disc, and the number of legs that it had.
    disc: (usize, usize),
    /// The same for the other disc; `None` for a wall.
    other: Option<(usize, usize)>,
}

struct Table {
    radius: f64,
    /// Where a disc's centre can be.
    room: Rect,
    legs: Vec<Vec<Leg>>,
    /// For each disc, those that it could reach in the present window of time.
    near: Vec<Vec<usize>>,
    coming: BinaryHeap<Reverse<Collision>>,
}

pub(super) fn routes(scenario: &Scenario, end: f64) -> Result<Vec<Route>, ScenarioError> {
    let Scenario { peers, world, speed, .. } = *scenario;
    let radius = scenario.radius.unwrap_or(scenario.sight / 10.0);
    let across = (peers as f64).sqrt().ceil();
    let cell = world / across;
    if cell < 3.0 * radius {
        return Err(ScenarioError::new(format!(
            "{peers} discs of radius {radius} need a world of at least {}",
            3.0 * radius * across
        )));
    }
    let hits_a_unit = 8.0 * radius * peers as f64 / (world * world) + 2.0 / (world - 2.0 * radius);
    // The second term bounds the windows, of which a sparse table has many for each collision.
    check_legs(peers as f64 * speed * end * hits_a_unit.max(0.1 / cell))?;

    // Each disc starts in a cell of its own, so none overlap.
    let mut chance = Chance::new(scenario.seed, Purpose::Route, 0);
    let cells = chance.pick((0..(across * across) as usize).collect(), peers);
    let start = |index: usize| {
        let corner = Point::new(index as f64 % across, (index as f64 / across).floor()) * cell;
        let at = corner + chance.in_rect(Rect::square(cell).grown(-radius));
        vec![Leg::new(0.0, at, chance.direction() * speed)]
    };
    let mut table = Table {
        radius,
        room: Rect::square(world).grown(-radius),
        legs: cells.into_iter().map(start).collect(),
        near: vec![Vec::new(); peers],
        coming: BinaryHeap::new(),
    };
    let mut now = 0.0;
    while now < end && speed > 0.0 {
        now = table.run_window(now, end, cell / 2.0);
    }
    Ok(table.legs.into_iter().map(Route::new).collect())
}

impl Table {
    fn leg(&self, disc: usize) -> Leg {
        self.legs[disc][self.legs[disc].len() - 1]
    }

    /// Runs for as long as no disc can travel more than `reach`, and returns the time then.
    fn run_window(&mut self, from: f64, end: f64, reach: f64) -> f64 {
        let discs = 0..self.legs.len();
        let fastest =
            discs.clone().map(|disc| self.leg(disc).velocity.length()).fold(0.0, f64::max);
        // A collision can make a disc faster than any was, but hardly twice as fast.
        let until = end.min(from + reach / (2.0 * fastest));
        let places: Vec<_> = discs.clone().map(|disc| self.leg(disc).position(from)).collect();
        self.near.iter_mut().for_each(Vec::clear);
        close_pairs(&places, 2.0 * (self.radius + reach), |a, b| {
            self.near[a].push(b);
            self.near[b].push(a);
        });
        discs.for_each(|disc| self.foresee(disc, from, until));
        while let Some(Reverse(Collision { time, disc, other })) = self.coming.pop() {
            let struck = || std::iter::once(disc).chain(other);
            if struck().all(|(disc, legs)| self.legs[disc].len() == legs) {
                let now = f64::from_bits(time);
                self.collide(now, disc.0, other.map(|(other, _)| other));
                struck().for_each(|(disc, _)| self.foresee(disc, now, until));
            }
        }
        until
    }

    fn foresee(&mut self, disc: usize, now: f64, until: f64) {
        let leg = self.leg(disc);
        let at = leg.position(now);
        let wall = (next_wall(at, leg.velocity, self.room).0, None);
        let others = self.near[disc].iter().filter_map(|&other| {
            let theirs = self.leg(other);
            let (gap, closing) = (theirs.position(now) - at, theirs.velocity - leg.velocity);
            let approach = -gap.dot(closing);
            let excess = (gap.dot(gap) - 4.0 * self.radius * self.radius).max(0.0);
            let discriminant = approach * approach - closing.dot(closing) * excess;
            // Two discs that only graze would otherwise collide for ever, to no effect.
            let meets = approach > 1e-9 * self.radius * closing.length() && discriminant > 0.0;
            meets.then(|| (excess / (approach + discriminant.sqrt()), Some(other)))
        });
        let stamp = |disc: usize| (disc, self.legs[disc].len());
        let due = others.chain([wall]).filter(|(seconds, _)| now + seconds < until);
        let due = due.map(|(seconds, other)| {
            let time = (now + seconds).to_bits();
            Reverse(Collision { time, disc: stamp(disc), other: other.map(stamp) })
        });
        let due: Vec<_> = due.collect();
        self.coming.extend(due);
    }

    fn collide(&mut self, now: f64, disc: usize, other: Option<usize>) {
        let (at, velocity) = (self.leg(disc).position(now), self.leg(disc).velocity);
        let Some(other) = other else {
            let (_, mirror) = next_wall(at, velocity, self.room);
            let velocity = Point::new(velocity.x * mirror.x, velocity.y * mirror.y);
            return self.legs[disc].push(Leg::new(now, at, velocity));
        };
        let (there, theirs) = (self.leg(other).position(now), self.leg(other).velocity);
        let line = there - at;
        let exchanged = line * ((velocity - theirs).dot(line) / line.dot(line));
        self.legs[disc].push(Leg::new(now, at, velocity - exchanged));
        self.legs[other].push(Leg::new(now, there, theirs + exchanged));
    }
}
