//! Models in which each peer moves on its own: waypoint, erratic, crowd, hot spots and still.

use neighbourcast_shared::geometry::{Disc, Point, Rect};

use super::{
    chance::{Chance, Purpose},
    limit::check_legs,
};
use crate::{
    scenario::{Mobility, Scenario, ScenarioError},
    track::{Leg, between, leg_index},
};

/// The share of the measured time after which a crowd leaves.
const CROWD_LEAVES: f64 = 2.0 / 3.0;
/// The cosine of the least turn that counts as sharp: 60°.
const SHARP_TURN: f64 = 0.5;

/// A model, ready to make any route.
pub(super) struct Walk {
    pub peers: usize,
    seed: u64,
    world: Rect,
    speed: f64,
    pause: f64,
    style: Style,
}

enum Style {
    Waypoint,
    Erratic,
    Still,
    Crowd { meeting: Disc, leaves: f64 },
    Hotspots { radius: f64, spots: Vec<Vec<Leg>> },
}

impl Walk {
    pub fn new(scenario: &Scenario, duration: f64) -> Result<Self, ScenarioError> {
        let Scenario { peers, seed, world: side, speed, pause, warmup, .. } = *scenario;
        let (world, end) = (Rect::square(side), warmup + duration);
        // Waypoints lie about half their area's width apart, and each may bring a pause.
        let check = |walkers: usize, width: f64, turns_a_second: f64| {
            let trips = end / (0.45 * width / speed + 0.5 * pause);
            let legs = if pause > 0.0 { 2.0 * trips } else { trips } + turns_a_second * end;
            check_legs(walkers as f64 * legs)
        };
        let style = match scenario.mobility {
            _ if speed == 0.0 => Style::Still,
            Mobility::Still => Style::Still,
            Mobility::Erratic => check_legs(peers as f64 * end * (1.0 + 2.0 * speed / side))
                .map(|()| Style::Erratic)?,
            Mobility::Crowd => {
                let width = scenario.sight.min(side);
                check(peers, width, 0.0)?;
                let meeting = Disc { centre: world.centre(), radius: width / 2.0 };
                Style::Crowd { meeting, leaves: warmup + CROWD_LEAVES * duration }
            }
            Mobility::Hotspots => Style::Still,
            _ => check(peers, side, 0.0).map(|()| Style::Waypoint)?,
        };
        let mut walk = Self { peers, seed, world, speed, pause, style };
        if scenario.mobility == Mobility::Hotspots {
            let radius = scenario.radius.unwrap_or(side / 12.0);
            if radius > side / 4.0 {
                let message = "a hot spot's radius may be at most a quarter of the world";
                return Err(ScenarioError::new(message));
            }
            check(peers + scenario.spots, 4.0 * radius, 2.5 * speed / side)?;
            // A peer's velocity is its spot's plus its own within the spot, so each gets half.
            walk.speed /= 2.0;
            let spots = (0..scenario.spots).map(|spot| walk.spot(spot, radius, end)).collect();
            walk.style = Style::Hotspots { radius, spots };
        }
        Ok(walk)
    }

    fn spot(&self, index: usize, radius: f64, end: f64) -> Vec<Leg> {
        let mut chance = Chance::new(self.seed, Purpose::Spot, index);
        let room = self.world.grown(-radius);
        let mut walker = Walker::new(0.0, chance.in_rect(room), self.speed, 0.0);
        walker.roam(&mut chance, end, |chance| chance.in_rect(room));
        walker.finish()
    }

    /// The legs of a route that starts at a random place at time `from`.
    pub fn legs(&self, route: usize, from: f64, until: f64) -> Vec<Leg> {
        let chance = &mut Chance::new(self.seed, Purpose::Route, route);
        let anywhere = |chance: &mut Chance| chance.in_rect(self.world);
        let mut walker = Walker::new(from, anywhere(chance), self.speed, self.pause);
        match self.style {
            Style::Still => {}
            Style::Waypoint => walker.roam(chance, until, anywhere),
            Style::Erratic => walker.dart(chance, until, self.world),
            Style::Crowd { meeting, leaves } => {
                walker.roam(chance, until.min(leaves), |chance| chance.in_disc(meeting));
                walker.roam(chance, until, anywhere);
            }
            Style::Hotspots { radius, ref spots } => {
                let within = Disc::new(0.0, 0.0, radius);
                walker.at = chance.in_disc(within);
                walker.roam(chance, until, |chance| chance.in_disc(within));
                let spot: Vec<_> = between(&spots[route % spots.len()], from, until).collect();
                return sum(&spot, &walker.finish());
            }
        }
        walker.finish()
    }
}

/// Two movements at once.
fn sum(a: &[Leg], b: &[Leg]) -> Vec<Leg> {
    let mut starts: Vec<_> = a.iter().chain(b).map(|leg| leg.start).collect();
    starts.sort_by(f64::total_cmp);
    starts.dedup();
    let leg = |t| {
        let (a, b) = (a[leg_index(a, t)], b[leg_index(b, t)]);
        Leg::new(t, a.position(t) + b.position(t), a.velocity + b.velocity)
    };
    starts.into_iter().map(leg).collect()
}

/// Lays down legs one after another.
struct Walker {
    now: f64,
    at: Point,
    speed: f64,
    pause: f64,
    legs: Vec<Leg>,
}

impl Walker {
    fn new(now: f64, at: Point, speed: f64, pause: f64) -> Self {
        Self { now, at, speed, pause, legs: Vec::new() }
    }

    fn glide(&mut self, velocity: Point, seconds: f64, until: f64) {
        let ends = (self.now + seconds).min(until);
        if ends > self.now {
            let leg = Leg::new(self.now, self.at, velocity);
            (self.now, self.at) = (ends, leg.position(ends));
            self.legs.push(leg);
        }
    }

    /// Random waypoint, among the places that `place` draws.
    fn roam(&mut self, chance: &mut Chance, until: f64, place: impl Fn(&mut Chance) -> Point) {
        while self.now < until {
            let way = place(chance) - self.at;
            let seconds = way.length() / self.speed;
            self.glide(way * (1.0 / seconds), seconds, until);
            self.glide(Point::ZERO, chance.between(0.0, self.pause), until);
        }
    }

    /// Turns by 60° or more every 0.5 to 1.5 s, and rebounds from the walls.
    fn dart(&mut self, chance: &mut Chance, until: f64, world: Rect) {
        let mut heading = chance.direction();
        while self.now < until {
            let turns = until.min(self.now + chance.between(0.5, 1.5));
            while self.now < turns {
                let velocity = heading * self.speed;
                let (seconds, mirror) = next_wall(self.at, velocity, world);
                if self.now + seconds < turns {
                    heading = Point::new(heading.x * mirror.x, heading.y * mirror.y);
                }
                self.glide(velocity, seconds, turns);
            }
            let before = heading;
            while heading.dot(before) > SHARP_TURN {
                heading = chance.direction();
            }
        }
    }

    fn finish(mut self) -> Vec<Leg> {
        if self.legs.is_empty() {
            self.legs.push(Leg::new(self.now, self.at, Point::ZERO));
        }
        self.legs
    }
}

/// Seconds until a point meets a wall of `room`, and the signs by which that turns its velocity.
pub(super) fn next_wall(at: Point, velocity: Point, room: Rect) -> (f64, Point) {
    let along = |at: f64, speed: f64, low: f64, high: f64| match speed {
        0.0 => f64::INFINITY,
        _ => ((if speed > 0.0 { high } else { low } - at) / speed).max(0.0),
    };
    let x = along(at.x, velocity.x, room.min.x, room.max.x);
    let y = along(at.y, velocity.y, room.min.y, room.max.y);
    if x <= y { (x, Point::new(-1.0, 1.0)) } else { (y, Point::new(1.0, -1.0)) }
}
