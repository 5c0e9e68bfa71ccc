//! The node's warnings, in Python's `logging`.
//!
//! A network thread that waited for the GIL could deadlock with a caller who holds it. So warnings
//! are queued, and passed on whenever Python joins or reads events.

use std::{
    io, mem,
    sync::{Mutex, MutexGuard, Once, PoisonError},
};

use pyo3::prelude::*;
use tracing::Level;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

/// Further warnings are dropped until these have been passed on.
const MAX_QUEUED: usize = 64;

fn queued() -> MutexGuard<'static, Vec<String>> {
    static QUEUED: Mutex<Vec<String>> = Mutex::new(Vec::new());
    QUEUED.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Queue;

impl io::Write for Queue {
    fn write(&mut self, entry: &[u8]) -> io::Result<usize> {
        let mut queued = queued();
        if queued.len() < MAX_QUEUED {
            queued.push(String::from_utf8_lossy(entry).trim().into());
        }
        Ok(entry.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn start() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        let bare = fmt::layer().without_time().with_level(false).with_target(false);
        let ours = Targets::new().with_target("neighbourcast", Level::WARN);
        let _ =
            tracing_subscriber::registry().with(bare.with_writer(|| Queue)).with(ours).try_init();
    });
}

pub fn pass_on(py: Python<'_>) -> PyResult<()> {
    let warnings = mem::take(&mut *queued());
    for warning in warnings {
        let logger = py.import("logging")?.call_method1("getLogger", ("neighbourcast",))?;
        logger.call_method1("warning", (warning,))?;
    }
    Ok(())
}
