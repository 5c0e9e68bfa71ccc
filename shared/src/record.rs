//! Records: data with no place, such as a player's inventory or a world's boss flag.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::id::PlayerId;

/// The most bytes in a record's name.
pub const MAX_RECORD_NAME: usize = 128;
/// The most bytes of data in a record.
pub const MAX_RECORD_DATA: usize = 16 * 1024;
/// The most changes in one transaction.
pub const MAX_CHANGES: usize = 16;
/// The most bytes in a transaction's tag.
pub const MAX_TAG: usize = 128;
/// The most records that one peer watches.
pub const MAX_WATCHES: usize = 1024;
/// The most bytes of records that one player has been the last to write.
pub const RECORD_QUOTA: u64 = 16 << 20;

/// A record as a peer names it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RecordName {
    /// It starts with `player/` or `world/`.
    pub name: String,
    /// Whose it is, if a referee means another player's.
    pub player: Option<PlayerId>,
}

/// Whom a record belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// One player, in every world.
    Player,
    /// All who are in one world.
    World,
}

impl Scope {
    /// The scope that a name starts with, and whether only referees may write there.
    pub fn of(name: &str) -> Option<(Self, bool)> {
        let (scope, rest) = match name.split_once('/')? {
            ("player", rest) => (Self::Player, rest),
            ("world", rest) => (Self::World, rest),
            _ => return None,
        };
        Some((scope, rest.starts_with("referee/")))
    }
}

/// A record's data, and the version that counts its changes. A missing one has version 0.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Versioned {
    /// Its version.
    pub version: u64,
    /// Its data; none if there is no such record.
    pub data: Option<Bytes>,
}
