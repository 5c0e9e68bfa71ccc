//! What is said about who may play: refusals, removals, bans, and an operator's questions.

use std::{fmt, net::SocketAddr};

use serde::{Deserialize, Serialize};

use super::{
    MAX_NAME, WireError,
    check::{at_most, numbers},
};
use crate::{
    geometry::{Vec3, is_radius},
    id::{PeerId, PlayerId, WorldId},
    motion::Course,
    pass::Holder,
};

/// The most bytes in a ticket.
pub const MAX_TICKET: usize = 4096;
/// The most bytes in a ticket's subject.
pub const MAX_SUBJECT: usize = 255;
/// The most bytes in the reason that an operator gives.
pub const MAX_REASON: usize = 200;
/// The most sessions in a `Revoked`.
pub const MAX_REVOKED: usize = 256;
/// The most entries in a list of an [`Admin`] message.
pub const MAX_ENTRIES: usize = 64;
/// The most neighbours in an [`Audit`]. So many fit a datagram.
pub const MAX_AUDITED: usize = 12;
/// Why a tracker removed a peer, or will not admit it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "u8", into = "u8")]
#[non_exhaustive]
pub enum RemovalCause {
    /// One that this version has no name for.
    Other = 0,
    /// An operator removed it. It may start again at once.
    Kicked = 1,
    /// An operator banned its key or its player.
    Banned = 2,
    /// It sent too many messages, or malformed ones. It may come back after a minute.
    Expelled = 3,
    /// Another node has joined with the same key.
    Replaced = 4,
    /// Its ticket is missing, has expired, or is not valid here.
    Ticket = 5,
    /// The tracker is being emptied. Another of its cluster may admit the peer.
    Draining = 6,
    /// It kept moving faster than the tracker allows. It may come back after a minute.
    TooFast = 7,
}

impl RemovalCause {
    /// The cause as `--stdio` spells it, such as `banned`.
    pub fn as_str(self) -> &'static str {
        ["other", "kicked", "banned", "expelled", "replaced", "ticket", "draining", "too_fast"]
            [self as usize]
    }
}

impl From<u8> for RemovalCause {
    fn from(number: u8) -> Self {
        use RemovalCause::*;
        let causes = [Kicked, Banned, Expelled, Replaced, Ticket, Draining, TooFast];
        causes.into_iter().find(|&cause| cause as u8 == number).unwrap_or(Other)
    }
}

impl From<RemovalCause> for u8 {
    fn from(cause: RemovalCause) -> Self {
        cause as u8
    }
}

/// What a peer is told when it is removed or refused.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dismissal {
    /// For the game.
    pub cause: RemovalCause,
    /// For the player.
    pub reason: String,
}

/// Whom a kick or a ban is for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Who {
    /// The holder of one key.
    Key(PeerId),
    /// All whose tickets name this player.
    Subject(String),
}

/// A ban, or the record that one was lifted. Of two for one target, the later counts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ban {
    /// Who is banned.
    pub target: Who,
    /// The key or the subject that was banned with it, and is let back with it.
    pub partner: Option<Who>,
    /// The operator's words.
    pub reason: String,
    /// When it was made or lifted, in microseconds since 1970.
    pub changed: u64,
    /// When it ends, in seconds since 1970; none if it is for good.
    pub until: Option<u64>,
    /// Whether it was lifted.
    pub is_lifted: bool,
}

/// A peer, as an operator is shown it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Online {
    /// Which.
    pub holder: Holder,
    /// Its player.
    pub player: PlayerId,
    /// Its name.
    pub name: String,
    /// The name of its world, if it has said.
    pub world_name: Option<String>,
    /// The subject of its ticket.
    pub subject: Option<String>,
    /// Where its shard sees it.
    pub addr: SocketAddr,
    /// Where it is.
    pub position: Vec3,
    /// Its round trip to its shard, in milliseconds.
    pub rtt_ms: u16,
    /// Whether it has had anything relayed lately.
    pub is_relayed: bool,
    /// Whether it hides its address from other peers.
    pub is_hidden: bool,
}

/// A peer's account of its neighbours, for the tracker to compare with their reports.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Audit {
    /// The sender's sight, which sets how far off a place may be.
    pub sight: f32,
    /// Each neighbour's id and session, and its course by its own word.
    pub seen: Vec<(PeerId, u32, Course)>,
    /// A neighbour that the sender has just dropped, because its place was disputed time after time.
    pub dropped: Option<PeerId>,
}

impl Audit {
    pub(super) fn check(&self) -> Result<(), WireError> {
        at_most("list", self.seen.len(), MAX_AUDITED)?;
        numbers(is_radius(self.sight.into()) && self.seen.iter().all(|it| it.2.is_valid()))
    }
}

/// What shards tell each other of who may play.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Admin {
    /// These are to be removed wherever they are, and dropped by their neighbours.
    Removed(Vec<(Holder, Dismissal)>),
    /// The sender keeps out for a while the peer with this key and this subject.
    Barred(PeerId, Option<String>, Dismissal),
    /// Bans that were just made or lifted.
    Bans(Vec<Ban>),
    /// Whether the sender is being emptied.
    Draining(bool),
    /// Asks for a page of the receiver's peers, in order of id.
    Ask {
        /// Comes back in the answer.
        query: u32,
        /// Which peers, if not all.
        only: Option<Who>,
        /// The last of the page before.
        after: Option<PeerId>,
    },
    /// Part of that page.
    Peers(u32, Vec<Online>),
    /// Ends the page, and says whether there is another.
    PageEnd(u32, bool),
    /// The part of this peer's audit, in this world, that the sender could not judge.
    Audit(PeerId, WorldId, Audit),
    /// The answer for that peer.
    Disputed(PeerId, Vec<PeerId>),
    /// A referee in this world has given an order, for whichever shard serves its target.
    Kick(WorldId, Kick),
}

/// A referee's order to remove a player from its world.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kick {
    /// Whom.
    pub peer: PeerId,
    /// For the player.
    pub reason: String,
    /// Whether it is banned too, and for how many seconds, unless that is for good.
    pub ban: Option<Option<u64>>,
}

impl Kick {
    pub(super) fn check(&self) -> Result<(), WireError> {
        at_most("reason", self.reason.len(), MAX_REASON)
    }
}

impl fmt::Display for Who {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(id) => write!(f, "peer {id}"),
            Self::Subject(subject) => write!(f, "subject {subject:?}"),
        }
    }
}

fn subject(subject: Option<&String>) -> Result<(), WireError> {
    at_most("subject", subject.map_or(0, String::len), MAX_SUBJECT)
}

impl Dismissal {
    pub(super) fn check(&self) -> Result<(), WireError> {
        at_most("reason", self.reason.len(), 2 * MAX_REASON)
    }
}

impl Ban {
    /// Whether its texts keep their limits.
    pub fn check(&self) -> Result<(), WireError> {
        self.partner.iter().chain([&self.target]).try_for_each(|who| match who {
            Who::Key(_) => Ok(()),
            Who::Subject(text) => subject(Some(text)),
        })?;
        at_most("reason", self.reason.len(), MAX_REASON)
    }
}

impl Admin {
    pub(super) fn check(&self) -> Result<(), WireError> {
        let entries = |length| at_most("list", length, MAX_ENTRIES);
        match self {
            Self::Removed(all) => {
                entries(all.len()).and(all.iter().try_for_each(|(_, why)| why.check()))
            }
            Self::Barred(_, text, why) => subject(text.as_ref()).and(why.check()),
            Self::Audit(_, _, audit) => audit.check(),
            Self::Kick(_, kick) => kick.check(),
            Self::Disputed(_, all) => entries(all.len()),
            Self::Bans(all) => entries(all.len()).and(all.iter().try_for_each(Ban::check)),
            Self::Peers(_, all) => entries(all.len()).and(all.iter().try_for_each(|peer| {
                let longest = peer.name.len().max(peer.world_name.as_ref().map_or(0, String::len));
                at_most("name", longest, MAX_NAME)?;
                subject(peer.subject.as_ref()).and(numbers(peer.position.is_valid()))
            })),
            Self::Draining(_) | Self::Ask { .. } | Self::PageEnd(..) => Ok(()),
        }
    }
}
