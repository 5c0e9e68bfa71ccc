//! A peer's movement from joining to leaving.

use neighbourcast_shared::geometry::{Point, Vec3};

use super::leg::{Leg, leg_index};

/// The most tracks, counting those that churn brings in.
pub(crate) const MAX_TRACKS: f64 = 1e6;

/// One peer's life.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Track {
    /// Its id in a trace.
    pub name: Option<String>,
    /// How far it sees.
    pub sight: f64,
    /// How far out it can be seen.
    pub presence: f64,
    /// When it joins.
    pub joins: f64,
    /// When it goes, if before the end.
    pub leaves: Option<f64>,
    /// Whether it goes without saying goodbye.
    pub crashes: bool,
    /// Its movement, in order. The first leg starts as it joins, and the last never ends.
    pub legs: Vec<Leg>,
}

impl Track {
    /// The leg at time `t`.
    pub fn leg_at(&self, t: f64) -> &Leg {
        &self.legs[leg_index(&self.legs, t)]
    }

    /// The position at time `t`, on the ground plane.
    pub fn position(&self, t: f64) -> Point {
        self.leg_at(t).position(t.max(self.joins))
    }

    /// The position at time `t`, with the height.
    pub fn position_3d(&self, t: f64) -> Vec3 {
        self.leg_at(t).position_3d(t.max(self.joins))
    }

    /// Whether it has joined and not yet gone.
    pub fn is_live(&self, t: f64) -> bool {
        self.joins <= t && self.leaves.is_none_or(|leaves| t < leaves)
    }
}
