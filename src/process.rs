//! What every subcommand needs of its process: output, a runtime and signals.

use std::{
    fmt::Display,
    io::{self, Write},
};

use tokio::runtime::{Builder, Runtime};

use crate::failure::Failure;

/// Writes a line to standard output and flushes it. Unlike `println!`, it never panics.
pub fn print_line(line: impl Display) -> Result<(), Failure> {
    let mut out = io::stdout().lock();
    writeln!(out, "{line}").and_then(|()| out.flush()).map_err(Failure::output)
}

/// Runs a subcommand on a runtime with a thread for each core.
pub fn block_on<T>(task: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    finish(Builder::new_multi_thread().enable_all().build(), task)
}

/// Runs a subcommand on this thread alone.
pub fn block_on_this_thread<T>(
    task: impl Future<Output = Result<T, Failure>>,
) -> Result<T, Failure> {
    finish(Builder::new_current_thread().enable_all().build(), task)
}

fn finish<T>(
    runtime: io::Result<Runtime>,
    task: impl Future<Output = Result<T, Failure>>,
) -> Result<T, Failure> {
    let runtime = runtime.map_err(|error| Failure::runtime(format!("cannot start: {error}")))?;
    let result = runtime.block_on(task);
    // A blocked read or name lookup must not hold up the exit.
    runtime.shutdown_background();
    result
}

/// Resolves on Ctrl-C or SIGTERM. It listens from this call on, so call it before printing "ready".
#[cfg(unix)]
pub fn stop_requested() -> Result<impl Future<Output = ()>, Failure> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt()).map_err(no_signals)?;
    let mut terminate = signal(SignalKind::terminate()).map_err(no_signals)?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

/// Resolves on Ctrl-C, Ctrl-Break, or the closing of the console or the system. It listens from
/// this call on, so call it before printing "ready".
#[cfg(windows)]
pub fn stop_requested() -> Result<impl Future<Output = ()>, Failure> {
    use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close, ctrl_shutdown};
    let mut interrupt = ctrl_c().map_err(no_signals)?;
    let mut terminate = ctrl_break().map_err(no_signals)?;
    let mut close = ctrl_close().map_err(no_signals)?;
    let mut shutdown = ctrl_shutdown().map_err(no_signals)?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = close.recv() => {}
            _ = shutdown.recv() => {}
        }
    })
}

/// Calls `reload` on each SIGHUP, for ever. It listens from this call on.
#[cfg(unix)]
pub fn on_hangup(mut reload: impl FnMut()) -> Result<impl Future<Output = ()>, Failure> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut hangup = signal(SignalKind::hangup()).map_err(no_signals)?;
    Ok(async move {
        while hangup.recv().await.is_some() {
            reload();
        }
    })
}

/// Windows has no such signal.
#[cfg(windows)]
pub fn on_hangup(_reload: impl FnMut()) -> Result<impl Future<Output = ()>, Failure> {
    Ok(std::future::pending())
}

fn no_signals(error: io::Error) -> Failure {
    Failure::runtime(format!("cannot listen for Ctrl-C: {error}"))
}
