//! Where a peer is, where it is going, and how far it sees.

use serde::{Deserialize, Serialize};

use crate::geometry::{MAX_COORDINATE, Point, is_coordinate, is_radius};

/// A position and a velocity in units a second, at some instant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "PackedCourse", into = "PackedCourse")]
pub struct Course {
    /// The place on the ground plane.
    pub at: Point,
    /// The height, which is carried along and decides nothing.
    pub z: f64,
    /// The velocity along x, y and z.
    pub velocity: [f32; 3],
}

impl Course {
    /// A course at height 0.
    #[inline]
    pub fn flat(at: Point, velocity: Point) -> Self {
        Self { at, z: 0.0, velocity: [velocity.x as f32, velocity.y as f32, 0.0] }
    }

    /// The velocity on the ground plane.
    #[inline]
    pub fn heading(&self) -> Point {
        Point::new(self.velocity[0].into(), self.velocity[1].into())
    }

    /// The speed on the ground plane.
    #[inline]
    pub fn speed(&self) -> f64 {
        self.heading().length()
    }

    /// The same course, `seconds` later. It stops at the limit of coordinates, and so stays valid.
    #[inline]
    pub fn after(&self, seconds: f64) -> Self {
        let along = |start: f64, axis: usize| {
            (start + f64::from(self.velocity[axis]) * seconds)
                .clamp(-MAX_COORDINATE, MAX_COORDINATE)
        };
        let at = Point::new(along(self.at.x, 0), along(self.at.y, 1));
        Self { at, z: along(self.z, 2), velocity: self.velocity }
    }

    /// Whether every number is finite and in range.
    #[inline]
    pub fn is_valid(&self) -> bool {
        self.at.is_valid()
            && is_coordinate(self.z)
            && self.velocity.iter().all(|&speed| is_coordinate(speed.into()))
    }
}

/// Peers at rest, and worlds without height, do not pay for the zeros.
#[derive(Serialize, Deserialize)]
struct PackedCourse(Point, Option<(f32, f32)>, Option<(f64, f32)>);

impl From<Course> for PackedCourse {
    fn from(Course { at, z, velocity: [vx, vy, vz] }: Course) -> Self {
        let ground = (vx != 0.0 || vy != 0.0).then_some((vx, vy));
        Self(at, ground, (z != 0.0 || vz != 0.0).then_some((z, vz)))
    }
}

impl From<PackedCourse> for Course {
    fn from(PackedCourse(at, ground, height): PackedCourse) -> Self {
        let ((vx, vy), (z, vz)) = (ground.unwrap_or_default(), height.unwrap_or_default());
        Self { at, z, velocity: [vx, vy, vz] }
    }
}

/// How far a peer sees, and how far out it can be seen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Interest {
    /// The radius of its focus.
    pub sight: f32,
    /// The radius of its nimbus.
    pub presence: f32,
}

impl Interest {
    /// The distance within which this peer sees `other`.
    #[inline]
    pub fn reach(self, other: Self) -> f64 {
        f64::from(self.sight) + f64::from(other.presence)
    }

    /// The distance within which either sees the other.
    #[inline]
    pub fn mutual_reach(self, other: Self) -> f64 {
        self.reach(other).max(other.reach(self))
    }

    /// Whether both radii are finite and in range.
    #[inline]
    pub fn is_valid(self) -> bool {
        is_radius(self.sight.into()) && is_radius(self.presence.into())
    }
}
