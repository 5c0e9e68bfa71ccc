//! One tracker shard, as a state machine with no socket, clock or task.
//!
//! Each part owns its state, and is lent the others that it needs. `shard` keeps
//! the parts in step as peers come, speak and go.

mod access;
mod advertising;
mod border;
mod bundle;
mod cluster;
mod config;
mod connectivity;
mod context;
mod crowd_site;
mod crowds;
pub mod grid;
mod guesses;
mod handoff;
mod introduce;
mod limits;
mod lines;
mod lobby;
mod log_limits;
mod logbook;
mod observe;
mod patch;
mod pause;
mod peer_info;
mod planning;
mod profile;
mod queries;
mod registry;
mod relay;
mod rooms;
mod roster;
mod shard;
mod speed;
mod subscribers;
mod told;

pub use self::{
    access::{Bans, Credentials, IssuerKey},
    config::{Member, ShardConfig},
    connectivity::minimum_spanning_tree,
    observe::{PeerSnapshot, REFUSALS, REMOVALS, Repair, ShardStats, Snapshot},
    planning::StaleMap,
    queries::Page,
    registry::{
        Deed, Entry, Happening, IfEmpty, Life, MemoryStore, Secrets, StoreContents, StoreRequest,
        StoredRecord, Tenure, layout,
    },
    shard::{Mark, ObjectSnapshot, Shard, WorldObjects},
};
pub use crate::{
    tuning::MAX_SHARDS,
    zones::{MapError, Zone, ZoneMap, Zoning},
};
