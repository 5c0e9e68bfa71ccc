//! Runs Neighbourcast peers and trackers by the hundred and measures what they see.

#[doc(hidden)]
pub mod baseline;
#[doc(hidden)]
pub mod design;
mod mobility;
#[doc(hidden)]
pub mod net;
mod outcome;
mod replay;
mod scenario;
mod text_file;

pub use self::{
    mobility::{Leg, Movement, Track},
    outcome::{Outcome, Recovery, Second, ShardFigures},
    replay::{Frame, Replay},
    scenario::{Class, Fault, Mobility, Network, Scenario, ScenarioError, Transport, Zones},
};
