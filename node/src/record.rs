//! Records and transactions, as a game gives and gets them.

use std::fmt;

use bytes::Bytes;
use neighbourcast_shared::{
    id::PlayerId,
    object::{Access, ObjectId},
    record::RecordName,
    wire::registry::Effect,
};

use crate::object::Spawn;

/// Names a record, which is data with no place. Any text converts into one.
///
/// | A name that starts with | Is read by | And written by |
/// |---|---|---|
/// | `player/` | That player, in every world | That player |
/// | `world/` | All in that world | All in that world |
/// | `player/referee/`, `world/referee/` | The same | Referees only |
#[derive(Clone, Debug, PartialEq)]
pub struct RecordKey(pub(crate) RecordName);

impl RecordKey {
    /// Another player's record of this name, which only a referee may read or write.
    pub fn of(player: PlayerId, name: impl Into<String>) -> Self {
        Self(RecordName { name: name.into(), player: Some(player) })
    }
}

impl<T: Into<String>> From<T> for RecordKey {
    fn from(name: T) -> Self {
        Self(RecordName { name: name.into(), player: None })
    }
}

/// A record as it was read.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Record {
    /// Counts its changes. A missing record has version 0.
    pub version: u64,
    /// Its data; none if there is no such record.
    pub data: Option<Bytes>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Subject {
    Record(RecordKey),
    Object(ObjectId),
    Spawn(Box<Spawn>),
}

/// One part of a [`Transaction`]. With only a version, it changes nothing but must still hold.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Change {
    pub(crate) subject: Subject,
    pub(crate) if_version: Option<u64>,
    pub(crate) effect: Effect,
    pub(crate) access: Option<Access>,
    pub(crate) editors: Option<Vec<PlayerId>>,
}

impl Change {
    fn to(subject: Subject) -> Self {
        Self { subject, if_version: None, effect: Effect::Keep, access: None, editors: None }
    }

    /// A change to a record.
    pub fn record(record: impl Into<RecordKey>) -> Self {
        Self::to(Subject::Record(record.into()))
    }

    /// A change to an object in sight, whoever owns it.
    pub fn object(object: ObjectId) -> Self {
        Self::to(Subject::Object(object))
    }

    /// A new object. The transaction fails if its key is in the world already.
    pub fn spawn(spawn: Spawn) -> Self {
        Self::to(Subject::Spawn(Box::new(spawn)))
    }

    /// Makes the transaction fail unless the record or the object has this version.
    pub fn if_version(self, version: u64) -> Self {
        Self { if_version: Some(version), ..self }
    }

    /// Replaces its data.
    pub fn data(self, data: impl AsRef<[u8]>) -> Self {
        Self { effect: Effect::Set(Bytes::copy_from_slice(data.as_ref())), ..self }
    }

    /// Removes it. For an object that counts as a take.
    pub fn remove(self) -> Self {
        Self { effect: Effect::Remove, ..self }
    }

    /// Sets an object's access, which its creator and referees may do.
    pub fn access(self, access: Access) -> Self {
        Self { access: Some(access), ..self }
    }

    /// Replaces an object's editors, likewise.
    pub fn editors(self, editors: impl IntoIterator<Item = PlayerId>) -> Self {
        Self { editors: Some(editors.into_iter().collect()), ..self }
    }
}

/// Up to 16 changes, of which the tracker makes and stores all or none.
///
/// ```
/// # use neighbourcast_node::{Change, ObjectId, Transaction};
/// # let (chest, chest_version, purse_version) = (ObjectId::of_key("chest"), 4, 9);
/// let withdrawal = Transaction::new([
///     Change::object(chest).if_version(chest_version).data("90"),
///     Change::record("player/purse").if_version(purse_version).data("10"),
/// ]);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Transaction {
    pub(crate) changes: Vec<Change>,
    pub(crate) tag: Option<String>,
}

impl Transaction {
    /// The transaction that makes these changes.
    pub fn new(changes: impl IntoIterator<Item = Change>) -> Self {
        Self { changes: changes.into_iter().collect(), tag: None }
    }

    /// Up to 128 bytes that come back in the answer, even if that is given to a later session.
    pub fn tag(self, tag: impl Into<String>) -> Self {
        Self { tag: Some(tag.into()), ..self }
    }
}

/// Names a transaction in [`Event::Transacted`](crate::Event::Transacted).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TransactionId(pub u64);

impl fmt::Display for TransactionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
