//! One place in a trace.

use neighbourcast_shared::{geometry::Vec3, table::Table};

/// One entity's place at one time.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sample {
    pub t: f64,
    pub at: Vec3,
    pub line: usize,
}

/// Each entity's samples, by its name.
pub(super) type Entities = Table<String, Vec<Sample>>;
