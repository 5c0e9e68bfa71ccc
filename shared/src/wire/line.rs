//! Publications to groups too large to reach directly, which the tracker carries.

use std::time::Duration;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::id::{GroupId, PeerId, WorldId};

/// The most members that a line reaches.
pub const MAX_GROUP: usize = 10_000;
/// The most bytes in a line.
pub const MAX_LINE: usize = 1024;
/// How long every shard keeps a line, for members that are away.
pub const LINE_LIFE: Duration = Duration::from_secs(30);

/// A short publication to a large group.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    /// Who published it. The tracker takes this from the link, whatever the peer says.
    pub author: Author,
    /// Grows with each of the author's messages. A repeat has the same.
    pub id: u64,
    /// The group.
    pub group: GroupId,
    /// The world's clock in microseconds when the game sent it.
    pub sent_at: u64,
    /// The milliseconds for which it has waited on its way, which depend on nobody's clock being right.
    pub waited_ms: u32,
    /// The message.
    pub data: Bytes,
}

impl Line {
    /// The copy that is passed on after a further wait.
    pub fn after(&self, wait: Duration) -> Box<Self> {
        let wait = u32::try_from(wait.as_millis()).unwrap_or(u32::MAX);
        Box::new(Self { waited_ms: self.waited_ms.saturating_add(wait), ..self.clone() })
    }
}

/// One run of one peer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Author {
    /// Its world.
    pub world: WorldId,
    /// Its id.
    pub peer: PeerId,
    /// Its session.
    pub session: u32,
}

/// What became of a line.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    /// The line's author.
    pub author: Author,
    /// The line's id.
    pub id: u64,
    /// What became of it.
    pub outcome: LineOutcome,
}

/// Each line gets one of the first three. A taken one may get the last later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum LineOutcome {
    /// It is on its way to every member.
    Taken,
    /// A rate limit was reached, and it may be sent again shortly.
    Busy,
    /// The group has more than [`MAX_GROUP`] members, or the tracker carries nothing.
    Refused,
    /// This member stayed away. One with none stands for all further ones.
    Missed(Option<PeerId>),
}
