//! What peers and shards say to the registry of objects, which the leading shard keeps.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{
    MAX_CARDS, Sighting, WireError,
    check::{at_most, numbers},
};
use crate::{
    id::WorldId,
    motion::Course,
    object::{
        Grant, Holder, MAX_OBJECT_DATA, MAX_OBJECT_KEY, MAX_OWNED, ObjectId, ObjectRefusal,
        RegistryKey, State, Traits,
    },
};

/// The most checkpoints in one message. So many of the largest fit one.
pub const MAX_CHECKPOINTS: usize = 48;
/// The longest respawn time, which is ten years.
pub const MAX_RESPAWN_MS: u64 = 3650 * 24 * 3600 * 1000;

/// From a peer to the registry.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToRegistry {
    /// Counts the peer's attachments. The registry ignores what was sent under an earlier one.
    pub attachment: u32,
    /// What it says.
    pub body: Petition,
}

/// What a peer has to say to the registry.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Petition {
    /// The first message by each new path. The registry corrects whatever it gets wrong.
    Attach {
        /// The key under which it holds these.
        key: Option<RegistryKey>,
        /// The objects that it believes it owns, and their epochs.
        held: Vec<(ObjectId, u64)>,
        /// How many objects it can afford.
        capacity: u16,
    },
    /// A numbered request. It is repeated until it is answered, and a repeat changes nothing.
    Request(u32, Request),
    /// The state of some objects that it owns, and how many it can now afford.
    Checkpoint(Vec<Checkpoint>, u16),
}

/// Something that the registry answers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {
    /// Makes an object, unless it exists.
    Spawn(ObjectId, Box<(Traits, State)>),
    /// Asks to own an object, unless it has been claimed since this epoch.
    Claim(ObjectId, u64),
    /// Removes an object, and asks for its data.
    Take(ObjectId),
    /// Offers an object to others.
    Release(ObjectId),
    /// Removes an object that the sender owns.
    Despawn(ObjectId),
    /// Reverses the request of this same number, whose sender has told its game that it failed.
    Undo(ObjectId),
    /// Gives up every object.
    Leave,
}

/// An object as its owner has it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Checkpoint {
    /// The object.
    pub object: ObjectId,
    /// What has changed.
    pub change: Change,
}

/// How much of an object a checkpoint holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Change {
    /// Only its course.
    Moved(Course),
    /// All of it.
    Whole(State),
}

/// From the registry to a peer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum FromRegistry {
    /// The peer is not attached, and should be.
    Invite,
    /// The answer to the `Attach` of this number, before its corrections.
    Attached(u32, RegistryKey),
    /// The answer to a request, after its effects. A take's holds the object's data.
    Answer(u32, Result<Bytes, ObjectRefusal>),
    /// The answer to an `Undo`.
    Undone(u32),
    /// The peer owns an object.
    Granted(Box<Granted>),
    /// No epoch of this object before this one stands any longer.
    Ended(ObjectId, u64, Fate),
    /// Peers that may see the receiver's objects, though they may not see the receiver.
    Viewers(Vec<Sighting>),
}

/// An object for its new owner.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Granted {
    /// What it shows to viewers.
    pub grant: Grant,
    /// What kind of object it is.
    pub traits: Traits,
    /// The last checkpoint. The new owner's own copy may be later.
    pub state: State,
    /// The epoch of that checkpoint.
    pub state_epoch: u64,
    /// Its age in milliseconds.
    pub age_ms: u32,
}

/// What has become of an object.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Fate {
    /// This peer owns it.
    Owned(Holder),
    /// Nobody is near it.
    Parked,
    /// It was taken or despawned.
    Removed,
}

/// Between the leading shard and one that serves peers on its behalf.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Proxied {
    /// From the leader, each second: it has objects, and wants to know where peers are.
    Wanted,
    /// Peers that have just reported.
    Reported(Vec<(WorldId, Sighting)>),
    /// A peer, and what it says.
    FromPeer(WorldId, Box<Sighting>, ToRegistry),
    /// Something for a peer.
    ToPeer(Holder, FromRegistry),
}

impl State {
    pub(super) fn check(&self) -> Result<(), WireError> {
        at_most("object", self.data.len(), MAX_OBJECT_DATA)?;
        numbers(self.course.is_valid() && self.version < 1 << 62)
    }
}

impl Traits {
    fn check(&self) -> Result<(), WireError> {
        at_most("key", self.key.as_ref().map_or(0, String::len), MAX_OBJECT_KEY)?;
        numbers(self.respawn_ms <= Some(MAX_RESPAWN_MS))
    }
}

impl ToRegistry {
    pub(super) fn check(&self) -> Result<(), WireError> {
        match &self.body {
            Petition::Attach { held, .. } => at_most("list", held.len(), 2 * MAX_OWNED),
            Petition::Request(_, Request::Spawn(_, it)) => it.0.check().and(it.1.check()),
            Petition::Request(..) => Ok(()),
            Petition::Checkpoint(all, _) => {
                at_most("list", all.len(), MAX_CHECKPOINTS)?;
                all.iter().try_for_each(|it| match &it.change {
                    Change::Moved(course) => numbers(course.is_valid()),
                    Change::Whole(state) => state.check(),
                })
            }
        }
    }
}

impl FromRegistry {
    pub(super) fn check(&self) -> Result<(), WireError> {
        match self {
            Self::Answer(_, Ok(data)) => at_most("object", data.len(), MAX_OBJECT_DATA),
            Self::Granted(it) => it.traits.check().and(it.state.check()),
            Self::Viewers(all) => {
                at_most("list of sightings", all.len(), MAX_CARDS)?;
                all.iter().try_for_each(Sighting::check)
            }
            _ => Ok(()),
        }
    }
}

impl Proxied {
    pub(super) fn check(&self) -> Result<(), WireError> {
        match self {
            Self::Wanted => Ok(()),
            Self::Reported(all) => {
                at_most("list of sightings", all.len(), MAX_CARDS)?;
                all.iter().try_for_each(|(_, peer)| peer.check())
            }
            Self::FromPeer(_, peer, message) => peer.check().and(message.check()),
            Self::ToPeer(_, message) => message.check(),
        }
    }
}
