//! Runs Neighbourcast peers and trackers by the hundred and measures what they see.

#[doc(hidden)]
pub mod design;
mod outcome;
mod replay;

pub use self::{
    outcome::{Outcome, Recovery, Second, ShardFigures},
    replay::{Frame, Replay},
};
