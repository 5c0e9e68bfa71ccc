//! Frames of a run, for a report to draw.

use neighbourcast_shared::geometry::Rect;
use serde::{Deserialize, Serialize};

/// Evenly spaced frames of the measured time.
///
/// The bigger the run, the fewer the frames, so that the whole stays within a few megabytes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Replay {
    /// The frames, in order.
    pub frames: Vec<Frame>,
}

/// The world at one of the oracle's samples. Peers are named by their index among the tracks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Frame {
    /// Seconds after the warm-up.
    pub t: f64,
    /// The live peers, as index, x and y.
    pub peers: Vec<(u32, f64, f64)>,
    /// Pairs of which at least one lists the other, the lower index first.
    pub links: Vec<(u32, u32)>,
    /// The edges that MST builds ordered lately.
    pub mst: Vec<(u32, u32)>,
    /// True pairs (a, b) where a does not show b.
    pub missed: Vec<(u32, u32)>,
    /// The zones, each with the index of its shard if it has one.
    pub zones: Vec<(Rect, Option<u32>)>,
}
