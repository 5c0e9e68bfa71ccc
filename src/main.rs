//! The `neighbourcast` command.

use std::{env, process::ExitCode};

fn main() -> ExitCode {
    neighbourcast::run(env::args_os()).into()
}
