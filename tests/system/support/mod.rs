//! Runs the binary as a user would, and waits for what it says.

mod node;
mod process;
mod tracker;

use std::{
    process::Command,
    thread,
    time::{Duration, Instant},
};

pub use self::{node::*, process::*, tracker::*};

/// How long to wait for what should happen at once. Only a failing test waits it out.
pub const PATIENCE: Duration = Duration::from_secs(30);

/// The path of the binary under test.
pub const BINARY: &str = env!("CARGO_BIN_EXE_neighbourcast");

/// The binary with these arguments.
pub fn neighbourcast(args: &[&str]) -> Command {
    let mut command = Command::new(BINARY);
    command.args(args);
    command
}

/// Runs the binary to its end.
pub fn run(args: &[&str]) -> Exit {
    Process::spawn(neighbourcast(args)).wait()
}

#[expect(clippy::disallowed_methods, reason = "these tests run in real time")]
pub fn now() -> Instant {
    Instant::now()
}

/// Tries until `attempt` succeeds. After `limit` the test fails with its last complaint.
#[track_caller]
pub fn within<T>(limit: Duration, mut attempt: impl FnMut() -> Result<T, String>) -> T {
    let start = now();
    loop {
        match attempt() {
            Ok(value) => return value,
            Err(complaint) => assert!(start.elapsed() < limit, "after {limit:?}: {complaint}"),
        }
        thread::sleep(Duration::from_millis(40));
    }
}
