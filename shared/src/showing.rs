//! When a known peer is shown. Neighbourcast's view and the harness's baselines share the rule.

use crate::meeting::{Mover, swerve};

/// A peer at rest enters within this multiple of reach.
const ENTER: f64 = 1.01;
/// A fast one enters up to here, because its last turn may still be on its way to us.
const ENTER_FAST: f64 = 1.15;
/// A peer leaves beyond this multiple of reach.
pub const LEAVE: f64 = 1.2;

impl Mover {
    /// The distance within which this peer shows `other`, given whether it does so already.
    #[inline]
    pub fn showing_distance(&self, other: &Self, is_shown: bool, rtt: f64) -> f64 {
        let reach = self.interest.reach(other.interest);
        if is_shown {
            return LEAVE * reach;
        }
        (ENTER * reach + 2.0 * other.course.speed() * swerve(rtt)).min(ENTER_FAST * reach)
    }
}
