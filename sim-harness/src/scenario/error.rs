//! The refusal of a scenario.

/// Why a scenario, or the movement it asks for, was refused. The message names the cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ScenarioError(String);

impl ScenarioError {
    pub(crate) fn new(message: impl AsRef<str>) -> Self {
        Self(neighbourcast_shared::text::printable(message.as_ref()))
    }
}
