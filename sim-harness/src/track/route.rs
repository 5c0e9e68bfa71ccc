//! Movement before churn and faults: the routes that peers are put on.

use neighbourcast_shared::geometry::{Point, Rect};

use super::leg::Leg;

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
    pub fn after(&self, seconds: f64) -> Self {
        let first = self.legs[0];
        let waits = first.start == 0.0 && seconds > 0.0;
        let wait = waits.then(|| Leg::new(0.0, first.position_3d(0.0), Point::ZERO));
        let later = self.legs.iter().map(|&leg| Leg { start: leg.start + seconds, ..leg });
        let legs = wait.into_iter().chain(later).collect();
        Self { name: self.name.clone(), legs, ends: self.ends.map(|ends| ends + seconds) }
    }
}

/// The rectangle that holds the start of every leg.
pub(crate) fn bounds(routes: &[Route]) -> Rect {
    let corners = routes.iter().flat_map(|route| &route.legs).map(|leg| leg.from);
    Rect::bounding(corners).unwrap_or(Rect::square(0.0))
}
