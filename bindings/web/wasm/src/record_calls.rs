//! A game's calls about records, transactions and worlds, and a referee's.

use js_sys::Array;
use neighbourcast_node::{Change, Entrance, RecordKey, Removal, Transaction};
use wasm_bindgen::prelude::*;

use crate::{
    arguments::*,
    driver::{Core, now},
    errors::{Error, Result},
    object_calls::spawn,
};

const CHANGE: [&str; 9] =
    ["record", "player", "object", "spawn", "ifVersion", "data", "remove", "access", "editors"];

fn key(name: &JsValue, options: &Options) -> Result<RecordKey> {
    let name = TEXT.read("record", name)?;
    Ok(match options.get("player", PLAYER)? {
        Some(player) => RecordKey::of(player, name),
        None => name.into(),
    })
}

fn change(given: &JsValue) -> Result<Change> {
    let fields = Options::of(given, &CHANGE)?;
    let subjects = ["record", "object", "spawn"]
        .map(|name| Some(fields.raw(name)).filter(|it| !it.is_null_or_undefined()));
    let change = match subjects {
        [Some(record), None, None] => Change::record(key(&record, &fields)?),
        [None, Some(object), None] => Change::object(id(&object)?),
        [None, None, Some(new)] => Change::spawn(spawn(&new)?),
        _ => return Err(Error::input("a change needs one of `record`, `object` and `spawn`")),
    };
    let change = match (fields.get("data", DATA)?, fields.get("remove", BOOLEAN)?) {
        (Some(_), Some(true)) => {
            return Err(Error::input("a change has either `data` or `remove`"));
        }
        (None, Some(true)) => change.remove(),
        (data, _) => data.into_iter().fold(change, Change::data),
    };
    let change = fields.apply(change, "ifVersion", VERSION, Change::if_version)?;
    let change = fields.apply(change, "access", ACCESS, Change::access)?;
    fields.apply(change, "editors", PLAYERS, Change::editors)
}

#[wasm_bindgen]
impl Core {
    pub fn player(&self) -> String {
        self.page.peer.player().to_string()
    }

    pub fn get(&mut self, record: &JsValue, options: &JsValue) -> Result<()> {
        Ok(self.page.peer.get(now(), key(record, &Options::of(options, &["player"])?)?)?)
    }

    pub fn watch(&mut self, record: &JsValue, options: &JsValue) -> Result<()> {
        Ok(self.page.peer.watch(now(), key(record, &Options::of(options, &["player"])?)?)?)
    }

    pub fn unwatch(&mut self, record: &JsValue, options: &JsValue) -> Result<()> {
        Ok(self.page.peer.unwatch(now(), key(record, &Options::of(options, &["player"])?)?)?)
    }

    /// Gives the transaction's id, as its answer has it.
    pub fn transact(&mut self, changes: &JsValue, options: &JsValue) -> Result<String> {
        let changes =
            changes.dyn_ref::<Array>().ok_or_else(|| Error::input("`changes` must be an array"))?;
        let transaction =
            Transaction::new(changes.iter().map(|it| change(&it)).collect::<Result<Vec<_>>>()?);
        let transaction =
            Options::of(options, &["tag"])?.apply(transaction, "tag", TEXT, Transaction::tag)?;
        Ok(self.page.peer.transact(now(), transaction)?.to_string())
    }

    #[wasm_bindgen(js_name = enterWorld)]
    pub fn enter_world(&mut self, world: &JsValue, options: &JsValue) -> Result<()> {
        let options = Options::of(options, &["at", "password", "listed"])?;
        let entrance = Entrance::new(TEXT.read("world", world)?, options.required("at", PLACE)?);
        let entrance = options.apply(entrance, "password", TEXT, Entrance::password)?;
        let entrance = options.apply(entrance, "listed", BOOLEAN, Entrance::listed)?;
        Ok(self.page.peer.enter_world(now(), entrance)?)
    }

    pub fn worlds(&mut self) -> Result<()> {
        Ok(self.page.peer.worlds(now())?)
    }

    pub fn kick(&mut self, peer: &JsValue, options: &JsValue) -> Result<()> {
        let reason = Options::of(options, &["reason"])?.get("reason", TEXT)?.unwrap_or_default();
        Ok(self.page.peer.remove_peer(now(), id(peer)?, Removal::Kick, &reason)?)
    }

    pub fn ban(&mut self, peer: &JsValue, options: &JsValue) -> Result<()> {
        let options = Options::of(options, &["reason", "seconds"])?;
        let reason = options.get("reason", TEXT)?.unwrap_or_default();
        let ban = Removal::Ban(options.get("seconds", SECONDS)?);
        Ok(self.page.peer.remove_peer(now(), id(peer)?, ban, &reason)?)
    }
}
