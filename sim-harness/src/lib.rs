//! Runs Neighbourcast peers and trackers by the hundred and measures what they see.

#[doc(hidden)]
pub mod baseline;
#[doc(hidden)]
pub mod command;
#[doc(hidden)]
pub mod design;
mod mobility;
#[doc(hidden)]
pub mod net;
mod oracle;
mod outcome;
mod record;
mod replay;
#[doc(hidden)]
pub mod report;
mod run;
mod run_error;
mod scenario;
mod stage;
#[doc(hidden)]
pub mod study;
mod text_file;
mod trace;
mod track;
#[doc(hidden)]
pub mod trade;
#[doc(hidden)]
pub mod world;

pub use self::{
    command::compare_main,
    mobility::Movement,
    outcome::{ObjectFigures, Outcome, Recovery, Second, ShardFigures, TradeFigures},
    replay::{Frame, Replay},
    run::{Gauges, RunOptions, check_run, run},
    run_error::RunError,
    scenario::{
        Axis, Class, Fault, Mobility, Network, Scenario, ScenarioError, Space, Transport, Zones,
    },
    trace::Trace,
    track::{Leg, Track},
};
