//! The commands `sim` and `compare`. They live here so that anyone's own strategy can have them.

mod compare;
mod flags;
mod interrupt;
mod keep;
mod output;
mod progress;
mod repeat;
mod sim;

use std::{env, path::PathBuf, process::ExitCode};

use clap::Parser;
use neighbourcast_node::Strategies;

pub use self::{compare::Compare, sim::Sim};
use crate::RunError;
pub use crate::study::digest::set_build_file;

#[derive(Parser)]
#[command(about = "Compare strategies on the same movement and faults", max_term_width = 100)]
struct Program {
    #[command(flatten)]
    compare: Compare,
}

impl Compare {
    /// Reads flags as `compare` takes them, after a program's name.
    pub fn from_words(words: impl IntoIterator<Item = String>) -> Result<Self, clap::Error> {
        Program::try_parse_from(words).map(|program| program.compare)
    }
}

/// 2 for bad input, the shell's own 130 after Ctrl-C, and otherwise 1.
pub fn exit_code(error: &RunError) -> u8 {
    match error {
        RunError::Stopped => 130,
        _ if error.is_bad_input() => 2,
        _ => 1,
    }
}

/// Makes a program of `neighbourcast compare`, with all its flags, that knows these strategies.
///
/// Strategies of your own are compared by default, beside the built-in ones.
///
/// ```no_run
/// use neighbourcast_node::Strategies;
///
/// fn main() -> std::process::ExitCode {
///     let strategies = Strategies::default(); // .with("mine", …)
///     neighbourcast_sim_harness::compare_main(strategies)
/// }
/// ```
pub fn compare_main(strategies: Strategies) -> ExitCode {
    let mut compare = Program::parse().compare;
    let path = PathBuf::from(env::args_os().next().unwrap_or_default());
    compare.program = path.file_name().map(|name| name.to_string_lossy().into_owned());
    let printed = compare.run(strategies).and_then(|text| output::print(&text));
    printed.map_or_else(
        |error| {
            progress::tell(&format!("error: {error}"));
            ExitCode::from(exit_code(&error))
        },
        |()| ExitCode::SUCCESS,
    )
}
