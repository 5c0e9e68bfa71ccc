//! When two peers should be linked so that neither misses the other, and when one shows the other.
//!
//! The tracker, the peers and the harness's baselines all use these rules.

use crate::{
    geometry::Vec3,
    motion::{Mover, Space},
    tuning::{
        ENTER_RATIO, FAST_ENTER_RATIO, LEAVE_RATIO, LINK_LEAD, LINK_RATIO, MARGIN_SHARE_3D,
        TURN_DELAY,
    },
};

impl Mover {
    /// The distance within which the two should be linked, whichever way they head.
    #[inline]
    pub fn link_distance(&self, other: &Self, rtt: f64) -> f64 {
        let space = self.space_with(other);
        let speeds = space.project(self.course.velocity).length()
            + space.project(other.course.velocity).length();
        let reach = self.interest.mutual_reach(other.interest);
        let flat = LINK_RATIO * reach + speeds * TURN_DELAY.at(rtt);
        if space == Space::Flat { flat } else { reach + MARGIN_SHARE_3D * (flat - reach) }
    }

    /// Seconds until the two are within `distance` on their present courses; 0 if they are now.
    #[inline]
    pub fn time_to_within(&self, other: &Self, distance: f64) -> Option<f64> {
        let offset = self.space_with(other).project(other.course.position - self.course.position);
        time_to_within(offset, self.closing(other), distance)
    }

    #[inline]
    fn closing(&self, other: &Self) -> Vec3 {
        self.space_with(other).project(other.course.velocity - self.course.velocity)
    }

    /// The least seconds in which the distance between the two could pass `limit`, in either
    /// direction, if they keep within `drift` of their present courses.
    #[inline]
    pub fn least_time_to(&self, other: &Self, limit: f64, drift: f64) -> f64 {
        let closing = self.closing(other).length();
        ((self.distance(other) - limit).abs() - drift) / closing.max(f64::MIN_POSITIVE)
    }

    /// Seconds until the two must start to link; 0 if they should have. `None` if they will not meet.
    #[inline]
    pub fn time_to_link(&self, other: &Self, rtt: f64) -> Option<f64> {
        let meeting = self.time_to_within(other, self.link_distance(other, rtt))?;
        Some((meeting - LINK_LEAD.at(rtt)).max(0.0))
    }

    /// The distance within which this peer shows `other`, given whether it does so already.
    #[inline]
    pub fn showing_distance(&self, other: &Self, is_shown: bool, rtt: f64) -> f64 {
        let reach = self.interest.reach(other.interest);
        if is_shown {
            return LEAVE_RATIO * reach;
        }
        // A peer that turns right round leaves its estimate at twice its speed.
        let unseen_travel =
            2.0 * self.interest.space.project(other.course.velocity).length() * TURN_DELAY.at(rtt);
        (ENTER_RATIO * reach + unseen_travel).min(FAST_ENTER_RATIO * reach)
    }
}

#[inline]
fn time_to_within(offset: Vec3, velocity: Vec3, distance: f64) -> Option<f64> {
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
        let offset = Vec3::new(300.0, 0.0, 0.0);
        assert_eq!(time_to_within(offset, Vec3::new(-50.0, 0.0, 0.0), 100.0), Some(4.0));
        assert_eq!(time_to_within(offset, Vec3::new(50.0, 0.0, 0.0), 100.0), None);
        assert_eq!(time_to_within(offset, Vec3::new(-50.0, 50.0, 0.0), 100.0), None);
        assert_eq!(time_to_within(offset, Vec3::ZERO, 100.0), None);
        assert_eq!(time_to_within(offset, Vec3::ZERO, 300.0), Some(0.0));
    }
}
