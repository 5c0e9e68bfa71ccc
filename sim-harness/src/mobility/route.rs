//! Movement before churn and faults: the routes that peers are put on.

use neighbourcast_shared::geometry::{Point, Rect};

use super::{Leg, leg_index, walk::Walk};

/// A way through the world, from its first leg's start until it ends.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Route {
    pub name: Option<String>,
    pub legs: Vec<Leg>,
    pub ends: Option<f64>,
}

impl Route {
    pub fn new(legs: Vec<Leg>) -> Self {
        Self { legs, ..Self::default() }
    }

    /// This route, put off by `seconds`. If it started at 0 it still does, and waits.
    pub(super) fn after(&self, seconds: f64) -> Self {
        let first = self.legs[0];
        let waits = first.start == 0.0 && seconds > 0.0;
        let wait = waits.then(|| Leg::new(0.0, first.from, Point::ZERO));
        let later = self.legs.iter().map(|&leg| Leg { start: leg.start + seconds, ..leg });
        let legs = wait.into_iter().chain(later).collect();
        Self { name: self.name.clone(), legs, ends: self.ends.map(|ends| ends + seconds) }
    }
}

/// The rectangle that holds the start of every leg.
pub(super) fn bounds(routes: &[Route]) -> Rect {
    let corners = routes.iter().flat_map(|route| &route.legs).map(|leg| leg.from);
    Rect::bounding(corners).unwrap_or(Rect::square(0.0))
}

/// The part of `legs` between two times, with a leg that starts exactly at the first.
pub(super) fn between(legs: &[Leg], from: f64, until: f64) -> impl Iterator<Item = Leg> {
    let first = leg_index(legs, from);
    let opening = Leg::new(from, legs[first].position(from), legs[first].velocity);
    let rest = legs[first + 1..].iter().take_while(move |leg| leg.start <= until);
    std::iter::once(opening).chain(rest.copied())
}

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
