//! The routes of a run, made on demand or fixed beforehand.

use super::walk::Walk;
use crate::track::{Leg, Route, between};

/// Where routes come from.
pub(super) enum Routes {
    /// Peers ignore each other, so a new route can be made for any number at any time.
    Walked(Walk),
    /// Peers move as a whole, so there are only these routes.
    Scripted(Vec<Route>),
}

impl Routes {
    /// How many routes have a peer without churn.
    pub fn count(&self) -> usize {
        match self {
            Self::Walked(walk) => walk.peers,
            Self::Scripted(routes) => routes.len(),
        }
    }

    pub fn scripted(&self, route: usize) -> Option<&Route> {
        match self {
            Self::Walked(_) => None,
            Self::Scripted(routes) => Some(&routes[route]),
        }
    }

    pub fn legs(&self, route: usize, from: f64, until: f64) -> Vec<Leg> {
        match self {
            Self::Walked(walk) => walk.legs(route, from, until),
            Self::Scripted(routes) => between(&routes[route].legs, from, until).collect(),
        }
    }
}
