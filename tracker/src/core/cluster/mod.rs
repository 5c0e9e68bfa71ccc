//! The other shards: who they are, whether they answer, and how loaded they are.

mod heartbeats;
mod members;
mod sibling;

pub use self::{
    heartbeats::Heartbeats,
    members::{Cluster, LinkChange},
    sibling::Sibling,
};
