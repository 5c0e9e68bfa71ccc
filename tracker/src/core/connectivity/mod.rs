//! Keeps each world's overlay in one piece.
//!
//! Each shard surveys its own lists. One shard, the checker, joins the surveys, and builds an MST
//! for each world that is in pieces. Each shard then repairs the edges that its peers lack.

mod checks;
mod graph;
mod mst;
mod repair;
mod repeats;

pub use self::{checks::Connectivity, mst::minimum_spanning_tree, repair::Repairs};
