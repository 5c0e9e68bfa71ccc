//! How a subcommand ends badly, and the exit code for it.

use std::{
    fmt::Display,
    io::{self, Write},
    process::ExitCode,
};

use neighbourcast_sim_harness::RunError;

/// Why a subcommand stopped early.
#[derive(Debug)]
pub enum Failure {
    /// Bad arguments or input: exit 2.
    Input(String),
    /// A failure at run time: exit 1.
    Runtime(String),
    /// Whoever read standard output has gone, as after `| head`: exit 0, quietly.
    OutputClosed,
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

    /// A failure to write to standard output.
    pub fn output(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::OutputClosed,
            _ => Self::Runtime(format!("cannot write to standard output: {error}")),
        }
    }

    /// Names the cause on standard error.
    pub fn report(self) -> ExitCode {
        let (code, cause) = match self {
            Self::Input(cause) => (2, cause),
            Self::Runtime(cause) => (1, cause),
            Self::OutputClosed => return ExitCode::SUCCESS,
        };
        // With standard error closed too, the exit code is all that is left to say.
        let _ = writeln!(io::stderr(), "error: {cause}");
        ExitCode::from(code)
    }
}

impl From<RunError> for Failure {
    fn from(error: RunError) -> Self {
        if error.is_bad_input() { Self::input(error) } else { Self::runtime(error) }
    }
}
