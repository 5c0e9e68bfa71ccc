//! A node's calls about records, transactions and worlds, and those of a referee.

use super::node::Node;
use crate::{
    Change, Entrance, ObjectError, ObjectId, PeerId, PlayerId, RecordKey, Removal, Transaction,
    TransactionId,
};

/// Records and transactions. What has value goes through these, since the tracker stores each
/// change before it answers.
///
/// ```no_run
/// use neighbourcast_node::{Change, Config, Event, FrameNode, Transaction};
///
/// let node = FrameNode::join(Config::new("192.168.1.10:4000").key_file("ada.key"))?;
/// node.watch("player/purse")?;
/// // Each frame:
/// while let Some(event) = node.poll_event() {
///     if let Event::Record { result: Ok(purse), .. } = event
///         && purse.data.is_none()
///     {
///         let gift = Change::record("player/purse").if_version(purse.version).data("10");
///         node.transact(Transaction::new([gift]))?;
///     }
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
impl Node {
    /// This node's player, which is the same each time for one ticket subject, or else for one key.
    pub fn player(&self) -> PlayerId {
        self.call(|peer, _| peer.player())
    }

    /// Asks for a record. [`Event::Record`](crate::Event::Record) follows.
    pub fn get(&self, record: impl Into<RecordKey>) -> Result<(), ObjectError> {
        self.call(|peer, now| peer.get(now, record.into()))
    }

    /// The same, and the event comes again at each change.
    pub fn watch(&self, record: impl Into<RecordKey>) -> Result<(), ObjectError> {
        self.call(|peer, now| peer.watch(now, record.into()))
    }

    /// Undoes a [`Self::watch`].
    pub fn unwatch(&self, record: impl Into<RecordKey>) -> Result<(), ObjectError> {
        self.call(|peer, now| peer.unwatch(now, record.into()))
    }

    /// Replaces a record's data, whatever its version. It is a transaction with one change.
    pub fn put(
        &self,
        record: impl Into<RecordKey>,
        data: impl AsRef<[u8]>,
    ) -> Result<TransactionId, ObjectError> {
        self.transact(Transaction::new([Change::record(record).data(data)]))
    }

    /// Makes all of the changes or none. [`Event::Transacted`](crate::Event::Transacted) follows.
    pub fn transact(&self, transaction: Transaction) -> Result<TransactionId, ObjectError> {
        self.call(|peer, now| peer.transact(now, transaction))
    }
}

/// Worlds, and what only a referee may do.
impl Node {
    /// Goes to another world. [`Event::WorldEntered`](crate::Event::WorldEntered) follows.
    ///
    /// Tied objects, parties and watches of players' records come along. Other objects are handed back.
    pub fn enter_world(&self, entrance: Entrance) -> Result<(), ObjectError> {
        self.call(|peer, now| peer.enter_world(now, entrance))
    }

    /// Asks for the listed worlds. [`Event::Worlds`](crate::Event::Worlds) follows.
    pub fn worlds(&self) -> Result<(), ObjectError> {
        self.call(|peer, now| peer.worlds(now))
    }

    /// As a referee, claims an object whatever its owner has done.
    pub fn force_claim(&self, object: ObjectId) -> Result<(), ObjectError> {
        self.call(|peer, now| peer.force_claim(now, object))
    }

    /// As a referee, kicks or bans a peer of this world, and tells it `reason`.
    pub fn remove_peer(&self, peer: PeerId, how: Removal, reason: &str) -> Result<(), ObjectError> {
        self.call(|node, now| node.remove_peer(now, peer, how, reason))
    }
}
