//! Seeded randomness for movement.

use neighbourcast_shared::{
    geometry::{Disc, Point, Rect, Vec3},
    quadtree::Bounds,
};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// What randomness is for. Each use has its own stream, so that adding a fault moves nobody else.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Route,
    Spot,
    Class,
    Churn,
    Fault,
}

/// One stream of random draws.
pub(super) struct Chance(ChaCha8Rng);

impl Chance {
    pub fn new(seed: u64, purpose: Purpose, index: usize) -> Self {
        // The network seeds its generators from the same number; this keeps the two apart.
        let mut rng = ChaCha8Rng::seed_from_u64(seed ^ u64::from_be_bytes(*b"movement"));
        rng.set_stream((purpose as u64) << 48 | index as u64);
        Self(rng)
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.0.random::<f64>()
    }

    pub fn index(&mut self, count: usize) -> usize {
        self.0.random_range(0..count as u64) as usize
    }

    pub fn happens(&mut self, probability: f64) -> bool {
        self.between(0.0, 1.0) < probability
    }

    /// Seconds until the next event of a Poisson process.
    pub fn wait(&mut self, per_second: f64) -> f64 {
        -(1.0 - self.between(0.0, 1.0)).ln() / per_second
    }

    pub fn in_rect(&mut self, Rect { min, max }: Rect) -> Point {
        Point::new(self.between(min.x, max.x), self.between(min.y, max.y))
    }

    pub fn in_disc(&mut self, disc: Disc) -> Point {
        loop {
            let point = Point::new(self.between(-1.0, 1.0), self.between(-1.0, 1.0));
            if (1e-12..=1.0).contains(&point.dot(point)) {
                return disc.centre + point * disc.radius;
            }
        }
    }

    /// A flat box draws no height, so that it gives the places which its rectangle does.
    pub fn in_box(&mut self, room: Bounds) -> Vec3 {
        let ground = self.in_rect(room.ground());
        Vec3 {
            z: room.heights().map_or(room.min.z, |(low, high)| self.between(low, high)),
            ..ground.into()
        }
    }

    /// A place within `radius` of the origin: in a sphere if `room` has a height, or else in a disc.
    pub fn in_ball(&mut self, radius: f64, room: Bounds) -> Vec3 {
        let Some((low, high)) = room.heights() else {
            return self.in_disc(Disc::new(0.0, 0.0, radius)).into();
        };
        let unit = Bounds::new(Rect::square(0.0).grown(1.0), Some((-1.0, 1.0)));
        let places = std::iter::repeat_with(|| self.in_box(unit));
        let at = { places }.find(|at| (1e-6..=1.0).contains(&at.length())).unwrap_or_default();
        // It is squashed if the room is lower than it.
        Vec3::new(at.x * radius, at.y * radius, at.z * radius.min((high - low) / 2.0))
    }

    /// A vector of length 1, which is level if `room` is flat.
    pub fn heading(&mut self, room: Bounds) -> Vec3 {
        let way =
            self.in_ball(1.0, Bounds::new(room.ground(), room.heights().map(|_| (-1.0, 1.0))));
        way * (1.0 / way.length())
    }

    /// A level vector of length 1.
    pub fn direction(&mut self) -> Point {
        let point = self.in_disc(Disc::new(0.0, 0.0, 1.0));
        point * (1.0 / point.length())
    }

    /// `count` of the items, in random order.
    pub fn pick(&mut self, mut items: Vec<usize>, count: usize) -> Vec<usize> {
        for place in 0..count.min(items.len()) {
            let other = place + self.index(items.len() - place);
            items.swap(place, other);
        }
        items.truncate(count);
        items
    }
}
