//! The zone map, and how the next one is planned from the shards' loads.

mod balance;
mod draft;
mod even_grid;
mod map;
mod planner;

use serde::{Deserialize, Serialize};

pub use self::{
    balance::is_imbalanced,
    draft::Load,
    even_grid::plan_even_grid,
    map::{MapError, Zone, ZoneMap},
    planner::Planner,
};

/// How the world is divided among shards.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Zoning {
    /// Zones split, merge and change owner with the load; an empty zone has no owner.
    #[default]
    Dynamic,
    /// An even grid, in which every shard always owns its part.
    Static,
}
