//! How a subcommand ends badly, and the exit code for it.

use std::{
    fmt::Display,
    io::{self, Write},
};

use neighbourcast_sim_harness::{RunError, command::exit_code};
use neighbourcast_tracker::StartError;

/// Why a subcommand stopped early.
#[derive(Debug)]
pub enum Failure {
    /// Bad arguments or input: exit 2.
    Input(String),
    /// A failure at run time: exit 1.
    Runtime(String),
    /// Ctrl-C came before the work was done: exit 130.
    Interrupted,
    /// Whoever read standard output has gone, as after `| head`: exit 0, quietly.
    OutputClosed,
}

impl From<StartError> for Failure {
    fn from(error: StartError) -> Self {
        match error {
            StartError::Invalid(cause) => Self::Input(cause),
            other => Self::runtime(other),
        }
    }
}

impl Failure {
    /// Bad arguments or input.
    pub fn input(cause: impl Display) -> Self {
        Self::Input(cause.to_string())
    }

    /// A failure at run time.
    pub fn runtime(cause: impl Display) -> Self {
        Self::Runtime(cause.to_string())
    }

    /// The tracker has removed the node.
    pub fn removed(reason: &str) -> Self {
        Self::Runtime(format!("the tracker removed this node: {reason}"))
    }

    /// A failure to write to standard output.
    pub fn output(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::OutputClosed,
            _ => Self::Runtime(format!("cannot write to standard output: {error}")),
        }
    }

    /// Names the cause on standard error, and gives the exit code.
    pub fn report(self) -> u8 {
        let (code, cause) = match self {
            Self::Input(cause) => (2, cause),
            Self::Runtime(cause) => (1, cause),
            Self::Interrupted => (exit_code(&RunError::Stopped), RunError::Stopped.to_string()),
            Self::OutputClosed => return 0,
        };
        // With standard error closed too, the exit code is all that is left to say.
        let _ = writeln!(io::stderr(), "error: {cause}");
        code
    }
}

impl From<RunError> for Failure {
    fn from(error: RunError) -> Self {
        match error {
            RunError::Stopped => Self::Interrupted,
            _ if error.is_bad_input() => Self::input(error),
            _ => Self::runtime(error),
        }
    }
}
