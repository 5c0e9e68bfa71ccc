//! The registry of objects, which says who owns each. It carries no motion.
//!
//! The leading shard keeps it, and the others pass on what their peers say. Each decision is written
//! to the store before any peer hears of it, so a new leader carries on where the last one stopped.

mod checkpoints;
mod client;
mod handover;
mod journal;
mod keeper;
mod proxy;
mod realm;
mod record;
mod registry;
mod requests;
mod store;
mod tuning;

pub(super) use self::{
    keeper::Keeper,
    proxy::{Proxy, ProxyState},
};
pub use self::{
    record::{Record, RequestId, Tenure},
    store::{MemoryStore, StoreContents, StoreRequest},
};
