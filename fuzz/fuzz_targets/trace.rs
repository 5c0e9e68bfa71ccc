//! Any file is refused in plain text, or gives movement that the engine can rely on.
#![no_main]

use neighbourcast_fuzz::check_movement;
use neighbourcast_sim_harness::{Movement, Scenario, Trace};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    for columns in ["none", "t,_,id,x,y"] {
        let mut scenario = Scenario::default();
        scenario.set("columns", columns).unwrap();
        let trace = Trace::from_bytes(file, &scenario);
        check_movement(trace.and_then(|trace| Movement::of_trace(&scenario, &trace)));
    }
});
