//! A chain that bends into a ring, so that two peers many hops apart come into sight.

use std::f64::consts::TAU;

use neighbourcast_shared::geometry::Point;

use super::limit::check_legs;
use crate::{
    scenario::{Scenario, ScenarioError},
    track::{Leg, Route},
};

/// The legs into which the bending is cut.
const STAGES: usize = 48;

/// The chain lies still through the warm-up, and then bends with its ends at about `speed`.
///
/// A chain too long to close in a third of the measured time starts partly bent, though always with
/// its ends well out of sight. So the ring closes at any length without anyone moving faster.
pub(super) fn routes(scenario: &Scenario, duration: f64) -> Result<Vec<Route>, ScenarioError> {
    let Scenario { peers, spacing, speed, sight, warmup, .. } = *scenario;
    check_legs((peers * STAGES) as f64)?;
    let middle = (peers - 1) as f64 / 2.0;
    let closed = TAU / peers as f64;
    // How far an end travels, at most, for each radian by which every joint bends.
    let lever = spacing * middle * middle / 2.0;
    let travel = (closed * lever).min((speed * duration / 3.0).max(3.0 * sight));
    let bends = travel > 0.0 && (travel / speed).is_finite();
    let open = if travel > 0.0 { closed - travel / lever } else { 0.0 };
    let route = |peer: usize| {
        let place = |stage: usize| {
            let angle = open + (closed - open) * stage as f64 / STAGES as f64;
            on_arc(peer as f64 - middle, angle, spacing)
        };
        let mut legs = vec![Leg::new(0.0, place(0), Point::ZERO)];
        if bends {
            let seconds = travel / speed / STAGES as f64;
            legs.pop_if(|_| warmup == 0.0);
            legs.extend((0..=STAGES).map(|stage| {
                let velocity = (place((stage + 1).min(STAGES)) - place(stage)) * (1.0 / seconds);
                Leg::new(warmup + stage as f64 * seconds, place(stage), velocity)
            }));
        }
        Route::new(legs)
    };
    Ok((0..peers).map(route).collect())
}

/// The place `joints` from the middle of a chain whose every joint bends by `angle`.
fn on_arc(joints: f64, angle: f64, spacing: f64) -> Point {
    if angle < 1e-12 {
        return Point::new(joints * spacing, 0.0);
    }
    let radius = spacing / (2.0 * (angle / 2.0).sin());
    let (sin, cos) = (joints * angle).sin_cos();
    Point::new(sin, 1.0 - cos) * radius
}
