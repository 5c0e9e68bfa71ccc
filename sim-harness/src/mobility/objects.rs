//! Where a run's shared objects go while somebody simulates them.

use neighbourcast_shared::{
    geometry::{Rect, Vec3},
    quadtree::Bounds,
};

use super::{predator_prey, walk::Walk};
use crate::{
    scenario::{Mobility, Scenario, ScenarioError},
    track::{Leg, Route, Track},
};

/// Objects take routes that no peer does, however many churn brings in.
const FIRST_ROUTE: usize = 1 << 40;

/// Every second one wanders, as a character if the peers do and otherwise between waypoints.
pub(super) fn tracks(
    scenario: &Scenario,
    world: Rect,
    duration: f64,
) -> Result<Vec<Track>, ScenarioError> {
    let end = scenario.warmup + duration;
    if scenario.objects == 0 {
        return Ok(Vec::new());
    }
    if scenario.mobility == Mobility::PredatorPrey && scenario.trace.is_none() {
        let prey = predator_prey::routes(scenario, end)?.split_off(scenario.peers);
        return Ok(prey.into_iter().map(track).collect());
    }
    let is_character = scenario.mobility == Mobility::Character;
    let mobility = if is_character { Mobility::Character } else { Mobility::Waypoint };
    let size = world.size().x.max(world.size().y);
    let model = Scenario { mobility, peers: scenario.objects / 2, world: size, ..scenario.clone() };
    let walk = Walk::new(&model, duration)?.within(Bounds::new(world, scenario.room().heights()));
    let route = |index: usize| {
        let wanders = index % 2 == 1;
        let legs = walk.legs(FIRST_ROUTE + index, 0.0, if wanders { end } else { 0.0 });
        let still = || vec![Leg::new(0.0, legs[0].position_3d(0.0), Vec3::ZERO)];
        Route::new(if wanders { legs } else { still() })
    };
    Ok((0..scenario.objects).map(route).map(track).collect())
}

fn track(Route { legs, ends, .. }: Route) -> Track {
    Track { name: None, sight: 0.0, presence: 0.0, joins: 0.0, leaves: ends, crashes: false, legs }
}
