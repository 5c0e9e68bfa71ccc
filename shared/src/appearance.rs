//! How a player looks as it moves: which way it faces, and its pose.

use std::{fmt, ops::Deref};

use arrayvec::ArrayString;
use serde::{Deserialize, Serialize};

/// The most bytes in a pose.
pub const MAX_POSE: usize = 32;

/// A short text that travels with a player's motion, such as the name of an animation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Pose(ArrayString<MAX_POSE>);

impl Pose {
    /// The pose with this text; none if that is over 32 bytes.
    pub fn new(text: &str) -> Option<Self> {
        ArrayString::from(text).ok().map(Self)
    }
}

impl Deref for Pose {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Pose {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A rotation, as a quaternion with 16 bits for each of x, y, z and w.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Facing([[u8; 2]; 4]);

impl Default for Facing {
    fn default() -> Self {
        Self([0, 0, 0, i16::MAX].map(i16::to_le_bytes))
    }
}

impl Facing {
    /// The rotation that a quaternion of any length stands for; none if it is zero or not finite.
    pub fn new(quaternion: [f64; 4]) -> Option<Self> {
        let packed = |part: f64| ((part * f64::from(i16::MAX)).round() as i16).to_le_bytes();
        unit(quaternion).map(|unit| Self(unit.map(packed)))
    }

    /// x, y, z and w, of length 1.
    pub fn quaternion(self) -> [f64; 4] {
        unit(self.0.map(|part| i16::from_le_bytes(part).into())).unwrap_or([0.0, 0.0, 0.0, 1.0])
    }

    /// The radians of the shortest turn to `other`, a little less for wide turns: 2.83 for π.
    #[inline]
    pub fn angle_to(self, other: Self) -> f64 {
        if self == other {
            return 0.0;
        }
        // Unlike `acos`, a root is the same on every platform.
        (8.0 * (1.0 - dot(self.quaternion(), other.quaternion()).abs()).max(0.0)).sqrt()
    }

    /// The rotation a `share` of the shorter way to `other`.
    pub fn towards(self, other: Self, share: f64) -> Self {
        if self == other || share >= 1.0 {
            return other;
        }
        let (from, to) = (self.quaternion(), other.quaternion());
        let weight = (1.0 - share).copysign(dot(from, to));
        Self::new(std::array::from_fn(|axis| from[axis] * weight + to[axis] * share))
            .unwrap_or(other)
    }
}

fn dot(a: [f64; 4], b: [f64; 4]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn unit(quaternion: [f64; 4]) -> Option<[f64; 4]> {
    let length = dot(quaternion, quaternion).sqrt();
    length.is_normal().then(|| quaternion.map(|part| part / length))
}

/// A facing and a pose. A player who has set neither has the default, and pays nothing for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Appearance {
    /// Which way it faces.
    pub facing: Facing,
    /// Its pose.
    pub pose: Pose,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn yaw(degrees: f64) -> Facing {
        let (sine, cosine) = (degrees.to_radians() / 2.0).sin_cos();
        Facing::new([0.0, 0.0, sine, cosine]).unwrap()
    }

    #[test]
    fn a_turn_takes_the_shorter_way_whatever_the_sign_of_the_quaternion() {
        assert!((yaw(350.0).angle_to(yaw(10.0)).to_degrees() - 20.0).abs() < 0.05);
        assert!(yaw(350.0).towards(yaw(10.0), 0.5).angle_to(Facing::default()) < 1e-3);
    }

    #[test]
    fn only_a_finite_quaternion_with_a_length_is_a_rotation() {
        assert_eq!([[0.0; 4], [f64::NAN; 4], [1e300; 4]].map(Facing::new), [None; 3]);
        assert_eq!(Facing::new([0.0, 0.0, 0.0, 7.0]), Some(Facing::default()));
        assert_eq!(Facing([[0; 2]; 4]).quaternion(), Facing::default().quaternion());
    }
}
