//! What peers and trackers say to each other.

use std::{
    net::{IpAddr, SocketAddr},
    time::Duration,
};

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{Card, Status};
use crate::{
    geometry::Disc,
    id::{GroupId, PeerId},
    secret::Proof,
};

/// A peer reports at least this often.
pub const REPORT_INTERVAL: Duration = Duration::from_secs(1);
/// A tracker forgets a peer that has been silent for this long.
pub const REPORT_PATIENCE: Duration = Duration::from_secs(4);
/// The most peers on one peer's list.
pub const MAX_LIST: usize = 1024;
/// The most areas that one peer may subscribe to.
pub const MAX_AREAS: usize = 16;
/// The most groups that one peer may be in.
pub const MAX_GROUPS: usize = 32;
/// The most subscribers that one publication reaches.
pub const MAX_AUDIENCE: usize = 256;
/// The most sightings, or shards, in one message.
pub const MAX_CARDS: usize = 256;

/// A peer's status, for the tracker: each [`REPORT_INTERVAL`], and when its course changes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// The status.
    pub status: Status,
    /// Whether a [`Pulse`] is wanted.
    pub answer: bool,
}

/// How a peer's list differs from what the tracker was last told.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ListChanges {
    /// Now listed.
    pub added: Vec<PeerId>,
    /// No longer listed.
    pub removed: Vec<PeerId>,
    /// The peer lost a link or has none, and asks for a connectivity check.
    pub check: bool,
}

/// All that a peer listens to from afar.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Subscriptions {
    /// Areas.
    pub areas: Vec<Disc>,
    /// Groups.
    pub groups: Vec<GroupId>,
}

impl Subscriptions {
    /// Whether a publication to `audience` is for this subscriber.
    pub fn include(&self, audience: Audience) -> bool {
        match audience {
            Audience::Area(area) => self.areas.iter().any(|own| own.meets(area)),
            Audience::Group(group) => self.groups.contains(&group),
        }
    }
}

/// Whom a publication is for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Audience {
    /// Those with an area that meets this one.
    Area(Disc),
    /// The members of a group.
    Group(GroupId),
}

/// Asks for the subscribers of an audience, in the asker's world, on any shard.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lookup {
    /// Comes back in the answer.
    pub ticket: u32,
    /// The audience.
    pub audience: Audience,
}

/// The answer to a [`Lookup`]. Every lookup gets one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Found {
    /// The lookup's ticket.
    pub ticket: u32,
    /// The subscribers other than the asker.
    pub subscribers: Result<Vec<Card>, LookupRefusal>,
}

/// Why a lookup was not answered with subscribers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum LookupRefusal {
    /// The asker is over its rate limit, and may ask again shortly.
    Busy,
    /// There are more than [`MAX_AUDIENCE`].
    TooMany,
}

/// A peer-to-peer message, carried by the tracker for two peers that cannot reach each other.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Relay {
    /// The receiver on the way in. The tracker puts the sender here on the way out.
    pub peer: PeerId,
    /// The sender's session, since a relayed message can arrive after its sender has restarted.
    pub session: u32,
    /// The encoded message.
    pub payload: Bytes,
}

/// A peer is admitted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Welcome {
    /// That the tracker holds the secret, if there is one.
    pub proof: Option<Proof>,
    /// The strategy that all peers here follow, as text.
    pub strategy: String,
    /// The peers in this world, on all shards.
    pub population: u32,
    /// Where the tracker sees the peer.
    pub observed: SocketAddr,
}

/// Shows that the tracker is alive.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pulse {
    /// The peers in this world, on all shards.
    pub population: u32,
    /// Milliseconds since this world's last MST build, if there was one.
    pub build_age_ms: Option<u32>,
}

/// Where to dial a shard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShardCard {
    /// The id of its key.
    pub id: PeerId,
    /// Its host; none for the host of the shard that sends this, by whichever address the peer used.
    pub host: Option<IpAddr>,
    /// Its port.
    pub port: u16,
}

/// Other shards of the cluster, sent after `Welcome` and when they change. Best fallback first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shards {
    /// The shards.
    pub cards: Vec<ShardCard>,
}

/// Orders a peer to another shard.
///
/// The peer joins there, and goes on reporting here until it is welcomed; then it closes with `Moved`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct HandOff {
    /// The zone map's epoch. A peer refuses an order older than the one that brought it here.
    pub epoch: u64,
    /// Where to.
    pub shard: ShardCard,
}
