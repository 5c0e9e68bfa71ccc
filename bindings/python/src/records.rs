//! A node's calls for records, transactions and worlds, and a referee's.

use neighbourcast_node::{
    Change, Entrance, ObjectId, PeerId, PlayerId, RecordKey, Removal, Spawn, Transaction,
};
use pyo3::prelude::*;

use crate::{
    arguments::{Data, Given, Parsed, Seconds, Vector, access_of, invalid},
    errors,
    node::Node,
};

type Player = Parsed<PlayerId>;

fn key(record: String, player: Option<Player>) -> RecordKey {
    match player {
        Some(player) => RecordKey::of(player.0, record),
        None => record.into(),
    }
}

/// The fields of the class `Change`.
#[derive(FromPyObject)]
struct Edit {
    record: Option<String>,
    player: Option<Player>,
    object: Option<Parsed<ObjectId>>,
    if_version: Option<u64>,
    data: Option<Data>,
    remove: bool,
    access: Option<String>,
    editors: Option<Vec<Player>>,
}

/// The fields of the class `NewObject`.
#[derive(FromPyObject)]
struct NewObject {
    position: Vector,
    data: Option<Data>,
    velocity: Option<Vector>,
    facing: Option<[f64; 4]>,
    key: Option<String>,
    persistent: bool,
    tied: bool,
    locked: bool,
    respawn: Option<Seconds>,
    access: String,
    editors: Vec<Player>,
}

fn change(given: &Bound<'_, PyAny>) -> PyResult<Change> {
    if given.hasattr("position")? {
        let new: NewObject = given.extract()?;
        let spawn = Spawn::at(new.position.0)
            .persistent(new.persistent)
            .tied(new.tied)
            .locked(new.locked)
            .access(access_of(&new.access)?)
            .editors(new.editors.into_iter().map(|it| it.0))
            .given(new.data.map(|data| data.0), Spawn::data)
            .given(new.velocity.map(|velocity| velocity.0), Spawn::velocity)
            .given(new.facing, Spawn::facing)
            .given(new.key, Spawn::key)
            .given(new.respawn.map(|after| after.0), Spawn::respawn);
        return Ok(Change::spawn(spawn));
    }
    let edit: Edit = given.extract()?;
    let change = match (edit.record, edit.object) {
        (Some(record), None) => Change::record(key(record, edit.player)),
        (None, Some(object)) => Change::object(object.0),
        _ => return Err(invalid("a change needs either a record or an object")),
    };
    let change = match (edit.data, edit.remove) {
        (Some(_), true) => return Err(invalid("a change has either data or remove")),
        (None, true) => change.remove(),
        (data, false) => change.given(data.map(|data| data.0), Change::data),
    };
    Ok(change
        .given(edit.if_version, Change::if_version)
        .given(edit.access.as_deref().map(access_of).transpose()?, Change::access)
        .given(edit.editors.map(|all| all.into_iter().map(|it| it.0)), Change::editors))
}

#[pymethods]
impl Node {
    /// This node's player, which is the same each time for one ticket subject, or else for one key.
    #[getter]
    fn player(&self) -> String {
        self.0.player().to_string()
    }

    /// Asks for a record. `Record` follows. Only a referee may name a `player`.
    #[pyo3(signature = (record, *, player=None))]
    fn get(&self, record: String, player: Option<Player>) -> PyResult<()> {
        self.0.get(key(record, player)).map_err(errors::of_object)
    }

    /// As `get`, and the event comes again at each change.
    #[pyo3(signature = (record, *, player=None))]
    fn watch(&self, record: String, player: Option<Player>) -> PyResult<()> {
        self.0.watch(key(record, player)).map_err(errors::of_object)
    }

    /// Undoes a `watch`.
    #[pyo3(signature = (record, *, player=None))]
    fn unwatch(&self, record: String, player: Option<Player>) -> PyResult<()> {
        self.0.unwatch(key(record, player)).map_err(errors::of_object)
    }

    /// Replaces a record's data. It is a transaction with one change, and gives that one's id.
    #[pyo3(signature = (record, data, *, if_version=None, player=None))]
    fn put(
        &self,
        record: String,
        data: Data,
        if_version: Option<u64>,
        player: Option<Player>,
    ) -> PyResult<u64> {
        let change =
            Change::record(key(record, player)).data(data.0).given(if_version, Change::if_version);
        self.0.transact(Transaction::new([change])).map(|id| id.0).map_err(errors::of_object)
    }

    /// Makes up to 16 of `Change` and `NewObject`, all or none. `Transacted` follows, with the id
    /// that this gives. The `tag` comes back even to a later session of this player.
    #[pyo3(signature = (changes, *, tag=None))]
    fn transact(&self, changes: Vec<Bound<'_, PyAny>>, tag: Option<String>) -> PyResult<u64> {
        let changes = changes.iter().map(change).collect::<PyResult<Vec<_>>>()?;
        let transaction = Transaction::new(changes).given(tag, Transaction::tag);
        self.0.transact(transaction).map(|id| id.0).map_err(errors::of_object)
    }

    /// Goes to another world, with tied objects and parties. `WorldEntered` follows.
    #[pyo3(signature = (world, at, *, password=None, listed=false))]
    fn enter_world(
        &self,
        world: String,
        at: Vector,
        password: Option<String>,
        listed: bool,
    ) -> PyResult<()> {
        let entrance =
            Entrance::new(world, at.0).listed(listed).given(password, Entrance::password);
        self.0.enter_world(entrance).map_err(errors::of_object)
    }

    /// Asks for the listed worlds. `Worlds` follows.
    fn worlds(&self) -> PyResult<()> {
        self.0.worlds().map_err(errors::of_object)
    }

    /// As a referee, removes a peer of this world. It may come back at once.
    #[pyo3(signature = (peer, reason=""))]
    fn kick(&self, peer: Parsed<PeerId>, reason: &str) -> PyResult<()> {
        self.0.remove_peer(peer.0, Removal::Kick, reason).map_err(errors::of_object)
    }

    /// As a referee, removes a peer and keeps its player out for `seconds`, or for good.
    #[pyo3(signature = (peer, reason="", *, seconds=None))]
    fn ban(&self, peer: Parsed<PeerId>, reason: &str, seconds: Option<Seconds>) -> PyResult<()> {
        self.0
            .remove_peer(peer.0, Removal::Ban(seconds.map(|it| it.0)), reason)
            .map_err(errors::of_object)
    }
}
