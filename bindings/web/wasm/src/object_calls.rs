//! A game's calls about shared objects.

use js_sys::Array;
use neighbourcast_node::{Spawn, Update};
use wasm_bindgen::prelude::*;

use crate::{
    arguments::*,
    calls::lead,
    driver::{Core, now},
    errors::Result,
    rows,
};

const SPAWN: [&str; 11] = [
    "at",
    "data",
    "velocity",
    "facing",
    "key",
    "persistent",
    "tied",
    "locked",
    "respawn",
    "access",
    "editors",
];
const UPDATE: [&str; 7] = ["at", "teleport", "velocity", "facing", "pose", "data", "locked"];

pub fn spawn(options: &JsValue) -> Result<Spawn> {
    let options = Options::of(options, &SPAWN)?;
    let spawn = Spawn::at(options.required("at", PLACE)?);
    let spawn = options.apply(spawn, "data", DATA, Spawn::data)?;
    let spawn = options.apply(spawn, "velocity", VELOCITY, Spawn::velocity)?;
    let spawn = options.apply(spawn, "facing", QUATERNION, Spawn::facing)?;
    let spawn = options.apply(spawn, "key", TEXT, Spawn::key)?;
    let spawn = options.apply(spawn, "persistent", BOOLEAN, Spawn::persistent)?;
    let spawn = options.apply(spawn, "tied", BOOLEAN, Spawn::tied)?;
    let spawn = options.apply(spawn, "locked", BOOLEAN, Spawn::locked)?;
    let spawn = options.apply(spawn, "respawn", SECONDS, Spawn::respawn)?;
    let spawn = options.apply(spawn, "access", ACCESS, Spawn::access)?;
    options.apply(spawn, "editors", PLAYERS, Spawn::editors)
}

#[wasm_bindgen]
impl Core {
    #[wasm_bindgen(unchecked_return_type = "api.SharedObject[]")]
    pub fn objects(&mut self, ahead: &JsValue) -> Result<Array> {
        Ok(rows::objects(&self.page.peer.objects(now(), lead(ahead)?)))
    }

    #[wasm_bindgen(unchecked_return_type = "api.SharedObject | undefined")]
    pub fn object(&mut self, object: &JsValue) -> Result<JsValue> {
        Ok(self.page.peer.object(now(), id(object)?).as_ref().map(rows::object).into())
    }

    pub fn spawn(&mut self, options: &JsValue) -> Result<String> {
        Ok(self.page.peer.spawn(now(), spawn(options)?)?.to_string())
    }

    pub fn update(&mut self, object: &JsValue, changes: &JsValue) -> Result<()> {
        let changes = Options::of(changes, &UPDATE)?;
        let is_teleport = changes.get("teleport", BOOLEAN)? == Some(true);
        let place = if is_teleport { Update::teleport } else { Update::position };
        let update = changes.apply(Update::new(), "at", PLACE, place)?;
        let update = changes.apply(update, "velocity", VELOCITY, Update::velocity)?;
        let update = changes.apply(update, "facing", QUATERNION, Update::facing)?;
        let update = changes.apply(update, "pose", TEXT, Update::pose)?;
        let update = changes.apply(update, "data", DATA, Update::data)?;
        let update = changes.apply(update, "locked", BOOLEAN, Update::locked)?;
        Ok(self.page.peer.update(now(), id(object)?, update)?)
    }

    pub fn despawn(&mut self, object: &JsValue) -> Result<()> {
        Ok(self.page.peer.despawn(now(), id(object)?)?)
    }

    pub fn claim(&mut self, object: &JsValue, options: &JsValue) -> Result<()> {
        let is_forced = Options::of(options, &["force"])?.get("force", BOOLEAN)? == Some(true);
        let (peer, object) = (&mut self.page.peer, id(object)?);
        Ok(if is_forced { peer.force_claim(now(), object) } else { peer.claim(now(), object) }?)
    }

    pub fn take(&mut self, object: &JsValue) -> Result<()> {
        Ok(self.page.peer.take(now(), id(object)?)?)
    }

    pub fn release(&mut self, object: &JsValue) -> Result<()> {
        Ok(self.page.peer.release(now(), id(object)?)?)
    }

    #[wasm_bindgen(js_name = sendToObject)]
    pub fn send_to_object(&mut self, object: &JsValue, data: &JsValue) -> Result<f64> {
        Ok(self.page.peer.send_to_object(now(), id(object)?, &DATA.read("data", data)?)?.0 as f64)
    }
}
