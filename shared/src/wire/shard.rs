//! What shards say to each other.

use serde::{Deserialize, Serialize};

use super::WireError;

/// One message between shards.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ShardMessage {
    /// Opens a link between shards.
    Hello,
}

impl ShardMessage {
    pub(super) fn check(&self) -> Result<(), WireError> {
        Ok(())
    }
}
