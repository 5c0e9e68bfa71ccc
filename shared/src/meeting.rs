//! When two peers should be linked so that neither misses the other.
//!
//! Tracker and peers use the same rule. It holds only ratios and times, so it suits any unit of length.

use crate::{
    geometry::Point,
    motion::{Course, Interest},
};

/// Peers link within this multiple of their reach, even at rest.
pub const LINK_RATIO: f64 = 1.15;

/// Seconds from deciding to link until statuses flow: an introduction, a handshake, one repeat.
#[inline]
pub fn lead(rtt: f64) -> f64 {
    2.5 * rtt + 0.3
}

/// Seconds of travel in any direction to allow for, because a turn takes time to become known.
#[inline]
pub fn swerve(rtt: f64) -> f64 {
    0.75 * rtt + 0.02
}

/// A peer as the rule sees it, at one instant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mover {
    /// Its position and velocity.
    pub course: Course,
    /// Its sight and presence.
    pub interest: Interest,
}

impl Mover {
    /// The distance within which the two should be linked, whichever way they head.
    #[inline]
    pub fn link_distance(&self, other: &Self, rtt: f64) -> f64 {
        let speeds = self.course.speed() + other.course.speed();
        LINK_RATIO * self.interest.mutual_reach(other.interest) + speeds * swerve(rtt)
    }

    /// Seconds until the two are within `distance` on their present courses; 0 if they are now.
    #[inline]
    pub fn time_to_within(&self, other: &Self, distance: f64) -> Option<f64> {
        let closing = other.course.heading() - self.course.heading();
        time_to_within(other.course.at - self.course.at, closing, distance)
    }

    /// Seconds until the two must start to link; 0 if they should have. `None` if they will not meet.
    #[inline]
    pub fn time_to_link(&self, other: &Self, rtt: f64) -> Option<f64> {
        let meeting = self.time_to_within(other, self.link_distance(other, rtt))?;
        Some((meeting - lead(rtt)).max(0.0))
    }
}

#[inline]
fn time_to_within(offset: Point, velocity: Point, distance: f64) -> Option<f64> {
    let excess = offset.dot(offset) - distance * distance;
    if excess <= 0.0 {
        return Some(0.0);
    }
    let approach = -offset.dot(velocity);
    let discriminant = approach * approach - velocity.dot(velocity) * excess;
    (approach > 0.0 && discriminant >= 0.0).then(|| excess / (approach + discriminant.sqrt()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_courses_that_cut_the_circle_meet() {
        let offset = Point::new(300.0, 0.0);
        assert_eq!(time_to_within(offset, Point::new(-50.0, 0.0), 100.0), Some(4.0));
        assert_eq!(time_to_within(offset, Point::new(50.0, 0.0), 100.0), None);
        assert_eq!(time_to_within(offset, Point::new(-50.0, 50.0), 100.0), None);
        assert_eq!(time_to_within(offset, Point::ZERO, 100.0), None);
        assert_eq!(time_to_within(offset, Point::ZERO, 300.0), Some(0.0));
    }
}
