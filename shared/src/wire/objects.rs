//! What an object's owner and its viewers say to each other, all by datagram.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{
    MAX_UNRELIABLE, WireError,
    check::{at_most, numbers},
};
use crate::{
    appearance::Appearance,
    motion::{Course, Mover},
    object::{Grant, ObjectId, State},
};

/// The most items in a packet, or acknowledgements in one reply.
pub const MAX_PACKET_ITEMS: usize = 128;

/// One datagram about objects.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Exchange {
    /// From an owner: what has changed. An empty one says that nothing has.
    Packet(Packet),
    /// From a viewer: the packets that it has taken in, and where it is.
    Watch(Vec<u32>, Mover),
    /// From a viewer: it has forgotten this stream, which must begin again.
    Reset(u32),
    /// To an owner: a message for one of its objects.
    Letter(Letter),
    /// From an owner: the letters for this object have arrived, up to this one.
    LetterAck(ObjectId, u64),
}

/// Part of one owner's stream to one viewer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Packet {
    /// Grows with each stream that the owner begins. A later one takes an earlier one's place.
    pub stream: u32,
    /// Grows with each packet, from the stream's own number, and wraps.
    pub seq: u32,
    /// When it was made, in wrapping milliseconds of the owner's clock.
    pub clock: u32,
    /// Whether the owner assumes that the viewer holds earlier packets.
    pub continues: bool,
    /// Whether the viewer should acknowledge it.
    pub wants_ack: bool,
    /// Each is about the object in that slot. A stream never uses a slot twice.
    pub items: Vec<(u32, Item)>,
}

/// News of one object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Item {
    /// All that there is to know. It is repeated until it is acknowledged.
    Describe(Box<Description>),
    /// Its course, its count of teleports, and its facing and pose if it has any.
    Motion(Course, u8, Option<Appearance>),
    /// No more will be said of it here. It is out of range, or another's.
    Drop,
    /// It was despawned.
    Remove,
}

/// An object, for a viewer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Description {
    /// That the sender owns it.
    pub grant: Grant,
    /// Whether it outlives an empty area.
    pub persistent: bool,
    /// Whether it goes with its owner.
    pub tied: bool,
    /// Its state.
    pub state: State,
    /// Counts its teleports under this owner, and wraps.
    pub teleports: u8,
}

/// A message to an object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Letter {
    /// The object.
    pub object: ObjectId,
    /// Grows with each of the sender's messages.
    pub seq: u64,
    /// The `seq` of the letter to deliver before this, or 0 if none is outstanding.
    pub after: u64,
    /// The message.
    pub data: Bytes,
}

impl Exchange {
    pub(super) fn check(&self) -> Result<(), WireError> {
        match self {
            Self::Packet(packet) => {
                at_most("list", packet.items.len(), MAX_PACKET_ITEMS)?;
                packet.items.iter().try_for_each(|(_, item)| match item {
                    Item::Describe(description) => description.state.check(),
                    Item::Motion(course, ..) => numbers(course.is_valid()),
                    Item::Drop | Item::Remove => Ok(()),
                })
            }
            Self::Watch(acks, mover) => {
                at_most("list", acks.len(), MAX_PACKET_ITEMS).and(numbers(mover.is_valid()))
            }
            Self::Letter(letter) => at_most("data", letter.data.len(), MAX_UNRELIABLE),
            Self::Reset(_) | Self::LetterAck(..) => Ok(()),
        }
    }
}
