//! The log, on standard error.

use std::io;

use tracing::level_filters::LevelFilter;
use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::{
    filter::Targets,
    fmt::{self, writer::BoxMakeWriter},
    prelude::*,
};

/// The entries that wait for a slow reader of a server's log. Further ones are dropped.
const QUEUED_ENTRIES: usize = 8192;

/// The least grave kind of entry to log.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Level {
    Off,
    Warn,
    Info,
    Debug,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

/// Sends `tracing` events to standard error. A server never waits for the reader of its log, and
/// dropping what this gives writes out the rest.
pub fn start(level: Level, format: Format, is_server: bool) -> Option<WorkerGuard> {
    let level = match level {
        Level::Off => LevelFilter::OFF,
        Level::Warn => LevelFilter::WARN,
        Level::Info => LevelFilter::INFO,
        Level::Debug => LevelFilter::DEBUG,
    };
    let queue =
        || NonBlockingBuilder::default().buffered_lines_limit(QUEUED_ENTRIES).finish(io::stderr());
    let (queued, guard) = is_server.then(queue).unzip();
    let writer = queued.map_or(BoxMakeWriter::new(io::stderr), BoxMakeWriter::new);
    let log = fmt::layer().with_writer(writer).with_target(false).log_internal_errors(false);
    let log = match format {
        Format::Text => log.boxed(),
        Format::Json => log.json().flatten_event(true).boxed(),
    };
    // Libraries log each stranger's bad packet, which would let anyone fill the log.
    let ours = Targets::new().with_target("neighbourcast", level);
    tracing_subscriber::registry().with(log).with(ours).init();
    guard
}
