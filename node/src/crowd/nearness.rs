//! How much care a subject gets in a bundle, by its distance from the viewer.
//!
//! A forwarder knows both places only roughly, and the subject is drawn most of a second later. So
//! care fades over a distance well beyond that of the viewer's nearest.

use super::tuning::{
    FAR_DISCOUNT, LEAST_RANGE, NEAR_TOLERANCE, NEAR_WEIGHT, NEAREST_SHARE, TOLERANCE,
};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ring {
    /// It has the full precision, and each snapshot goes twice.
    Nearest,
    /// It may soon be among those. No snapshot that leads up to a correction is left out.
    Near,
    Far,
}

impl Ring {
    /// `near` is the distance that the viewer has named.
    #[inline]
    pub fn of(distance: f64, near: f64) -> Self {
        match () {
            () if distance <= NEAREST_SHARE * near => Self::Nearest,
            () if distance <= near => Self::Near,
            () => Self::Far,
        }
    }

    /// The error that is allowed, as a share of the distance.
    #[inline]
    pub fn tolerance(self) -> f64 {
        match self {
            Self::Nearest => 0.0,
            Self::Near => NEAR_TOLERANCE,
            Self::Far => TOLERANCE,
        }
    }
}

/// What an error counts for when not all corrections fit. `range` is the distance as a share of the reach.
#[inline]
pub(super) fn weight(distance: f64, near: f64, range: f64) -> f64 {
    let (most, halved_at) = NEAR_WEIGHT;
    let nearness = most / (1.0 + (distance / (halved_at * near).max(f64::MIN_POSITIVE)).powi(4));
    nearness + 1.0 / (FAR_DISCOUNT * range.max(LEAST_RANGE).sqrt())
}
