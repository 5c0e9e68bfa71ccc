//! Any file is refused, or gives a scenario that can be written out again and set in motion.
#![no_main]

use neighbourcast_fuzz::check_movement;
use neighbourcast_sim_harness::{Movement, Scenario};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let Ok(mut scenario) = Scenario::from_toml(file) else { return };
    let written = scenario.to_toml();
    assert_eq!(Scenario::from_toml(written.as_bytes()).unwrap().to_toml(), written);

    // A few peers for a few seconds keep each try short, and no file may be opened.
    scenario.trace = None;
    scenario.peers = scenario.peers.min(8);
    scenario.spots = scenario.spots.min(8);
    scenario.warmup = scenario.warmup.min(2.0);
    scenario.duration = Some(scenario.duration.unwrap_or(10.0).min(10.0));
    let narrowest = scenario.world.min(scenario.sight).min(scenario.radius.unwrap_or(f64::MAX));
    if !(1e2..1e7).contains(&(scenario.speed / narrowest)) {
        check_movement(Movement::of(&scenario));
    }
});
