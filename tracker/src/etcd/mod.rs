//! Membership, leadership and the zone map of a cluster, kept in etcd.

mod config;
mod gateway;
mod mirror;
mod records;
mod session;

pub use self::config::Etcd;
pub(crate) use self::{
    records::{Format, Process, ShardAddress, Terms},
    session::Session,
};
use crate::core::MAX_SHARDS;

/// Why an exchange with etcd came to nothing.
#[derive(Debug, thiserror::Error)]
pub(crate) enum EtcdError {
    #[error("cannot reach etcd at {0}")]
    Unreachable(String),
    #[error("cannot read {key} in etcd: {cause}")]
    Unreadable { key: String, cause: String },
    #[error("another tracker, at {0}, is running with this key; each needs a key file of its own")]
    KeyInUse(std::net::IpAddr),
    #[error("the cluster's other trackers {0}; all must agree")]
    Disagreement(String),
    #[error("the cluster would have {0} shards, and can have {MAX_SHARDS}")]
    TooManyShards(usize),
    #[error("etcd's list of members keeps changing")]
    Contended,
}

impl EtcdError {
    /// Whether this process's settings clash with a member's.
    pub fn is_misfit(&self) -> bool {
        matches!(self, Self::KeyInUse(_) | Self::Disagreement(_) | Self::TooManyShards(_))
    }
}
