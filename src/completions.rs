//! `neighbourcast completions`.

use crate::{failure::Failure, process::print_line};

/// Print a script that completes commands and flags in a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(neighbourcast completions bash)")]
pub struct Args {
    /// The shell
    shell: clap_complete::Shell,
}

pub fn run(args: Args, mut command: clap::Command) -> Result<(), Failure> {
    // The generator panics if it cannot write, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "neighbourcast", &mut script);
    print_line(String::from_utf8_lossy(&script).trim_end())
}
