//! Places and velocities, as a game gives and gets them.

use neighbourcast_shared::{
    geometry::{Point, Vec3},
    motion::Course,
};

/// A place in world units. Sight uses `x` and `y`; the height `z` is carried along.
///
/// Pairs and triples convert: `(1.0, 2.0).into()`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Position {
    /// The first ground coordinate.
    pub x: f64,
    /// The second ground coordinate.
    pub y: f64,
    /// The height.
    pub z: f64,
}

/// World units a second along each axis.
pub type Velocity = Position;

impl Position {
    /// The place at `x`, `y` and height 0.
    pub const fn new(x: f64, y: f64) -> Self {
        Self { x, y, z: 0.0 }
    }

    /// The distance to `other` on the ground plane.
    pub fn distance(self, other: Self) -> f64 {
        self.ground().distance(other.ground())
    }

    pub(crate) fn ground(self) -> Point {
        Point::new(self.x, self.y)
    }

    pub(crate) fn moving(self, velocity: Velocity) -> Course {
        Course::new(self, velocity)
    }

    /// `self + other × factor`.
    pub(crate) fn plus(self, other: Self, factor: f64) -> Self {
        Self {
            x: self.x + other.x * factor,
            y: self.y + other.y * factor,
            z: self.z + other.z * factor,
        }
    }
}

impl From<(f64, f64)> for Position {
    fn from((x, y): (f64, f64)) -> Self {
        Self::new(x, y)
    }
}

impl From<(f64, f64, f64)> for Position {
    fn from((x, y, z): (f64, f64, f64)) -> Self {
        Self { x, y, z }
    }
}

impl From<Point> for Position {
    fn from(point: Point) -> Self {
        Self::new(point.x, point.y)
    }
}

impl From<[f64; 2]> for Position {
    fn from([x, y]: [f64; 2]) -> Self {
        Self::new(x, y)
    }
}

impl From<[f64; 3]> for Position {
    fn from([x, y, z]: [f64; 3]) -> Self {
        Self { x, y, z }
    }
}

impl From<Position> for Point {
    fn from(position: Position) -> Self {
        position.ground()
    }
}

impl From<Vec3> for Position {
    fn from(Vec3 { x, y, z }: Vec3) -> Self {
        Self { x, y, z }
    }
}

impl From<Position> for Vec3 {
    fn from(Position { x, y, z }: Position) -> Self {
        Self::new(x, y, z)
    }
}
