//! The error of a run, which stages raise too.

use std::io;

use neighbourcast_shared::spec::SpecError;

/// Why a run gave no outcome.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// The scenario asks for what cannot be run.
    #[error("{0}")]
    Refused(String),
    /// The record could not be written.
    #[error("cannot write the record: {0}")]
    Record(#[source] io::Error),
    /// A socket could not be opened, or a core broke the transport's rules.
    #[error("{0}")]
    Failed(String),
    /// It was told to stop.
    #[error("interrupted")]
    Stopped,
}

impl RunError {
    /// Whether the fault lies in what was asked for.
    pub fn is_bad_input(&self) -> bool {
        matches!(self, Self::Refused(_))
    }

    pub(crate) fn refused(cause: impl ToString) -> Self {
        Self::Refused(cause.to_string())
    }
}

impl From<SpecError> for RunError {
    fn from(error: SpecError) -> Self {
        Self::refused(error)
    }
}
