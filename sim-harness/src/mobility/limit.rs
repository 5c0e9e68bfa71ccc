//! The bound on the memory that a model may take.

use crate::{scenario::ScenarioError, track::MAX_LEGS};

/// Refuses movement that would take too much memory. Models call it first with an estimate.
pub(super) fn check_legs(legs: f64) -> Result<(), ScenarioError> {
    if legs <= MAX_LEGS {
        return Ok(());
    }
    Err(ScenarioError::new(format!(
        "the movement would have about {legs:.1e} changes of course, and the limit is \
         {MAX_LEGS:e}; lower the peers, the speed or the duration"
    )))
}
