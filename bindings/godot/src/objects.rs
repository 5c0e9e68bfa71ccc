//! The connection's calls about shared objects.

use godot::{global::Error, prelude::*};
use neighbourcast_node::{ObjectId, Spawn, Update};

use crate::{
    connection::Neighbourcast,
    subject::NeighbourcastSubject,
    values::{self, Fault, flag, text},
};

#[godot_api(secondary)]
impl Neighbourcast {
    /// Makes an object and gives its id, which is empty if it is refused. `object_spawned` follows.
    ///
    /// `fields` may have `data`, `key`, `facing`, `velocity`, `persistent`, `tied`, `locked`, and
    /// `respawn` in seconds. All who spawn one key in a world get one object.
    #[func]
    fn spawn(&mut self, at: Variant, fields: AnyDictionary) -> GString {
        self.call(|node| Ok(node.spawn(spawn(&at, &fields)?)?)).map(text).unwrap_or_default()
    }

    /// Changes an object that we own. Only what differs is sent.
    ///
    /// `fields` may have `position` or `teleport`, `velocity`, `facing`, `pose`, `data` and `locked`.
    #[func]
    fn update(&mut self, object_id: GString, fields: AnyDictionary) -> Error {
        self.act(|node| Ok(node.update(values::id(&object_id)?, update(&fields)?)?))
    }

    /// Removes an object that we own.
    #[func]
    fn despawn(&mut self, object_id: GString) -> Error {
        self.act(|node| Ok(node.despawn(values::id(&object_id)?)?))
    }

    /// Asks to own an object in sight. `object_claimed` follows, and exactly one who asks wins.
    #[func]
    fn claim(&mut self, object_id: GString) -> Error {
        self.act(|node| Ok(node.claim(values::id(&object_id)?)?))
    }

    /// Asks to pick up an object in sight. `object_taken` follows, and exactly one who asks wins.
    #[func]
    fn take(&mut self, object_id: GString) -> Error {
        self.act(|node| Ok(node.take(values::id(&object_id)?)?))
    }

    /// Hands an object that we own to another peer near it. `object_released` follows.
    #[func]
    fn release(&mut self, object_id: GString) -> Error {
        self.act(|node| Ok(node.release(values::id(&object_id)?)?))
    }

    /// Sends to whoever owns an object in sight. It gives what `send()` gives.
    #[func]
    fn send_to_object(&mut self, object_id: GString, data: Variant) -> i64 {
        self.post(|node| Ok(node.send_to_object(values::id(&object_id)?, values::bytes(&data)?)?))
    }

    /// The objects in sight, and any others that we own.
    #[func]
    fn get_objects(&self) -> Array<Gd<NeighbourcastSubject>> {
        self.in_sight.objects.values().cloned().collect()
    }

    /// One of `get_objects()`, or null.
    #[func]
    fn get_object(&self, object_id: GString) -> Option<Gd<NeighbourcastSubject>> {
        self.in_sight.objects.get(&values::id(&object_id).ok()?).cloned()
    }

    /// The id of the object that is spawned with this key.
    #[func]
    fn id_of_key(key: GString) -> GString {
        text(ObjectId::of_key(&key.to_string()))
    }
}

fn spawn(at: &Variant, fields: &AnyDictionary) -> Result<Spawn, Fault> {
    let first = Spawn::at(values::position("a position", at)?);
    fields.iter_shared().try_fold(first, |spawn, (name, value)| {
        let name = name.to_string();
        Ok(match name.as_str() {
            "data" => spawn.data(values::bytes(&value)?),
            "key" => spawn.key(values::string("a key", &value)?),
            "facing" => spawn.facing(values::facing(&value)?),
            "velocity" => spawn.velocity(values::position("a velocity", &value)?),
            "persistent" => spawn.persistent(flag(&name, &value)?),
            "tied" => spawn.tied(flag(&name, &value)?),
            "locked" => spawn.locked(flag(&name, &value)?),
            "respawn" => spawn.respawn(values::seconds(&name, values::number(&name, &value)?)?),
            _ => return Err(Fault::invalid(format!("spawn() has no field {name:?}"))),
        })
    })
}

fn update(fields: &AnyDictionary) -> Result<Update, Fault> {
    fields.iter_shared().try_fold(Update::new(), |update, (name, value)| {
        let name = name.to_string();
        Ok(match name.as_str() {
            "position" => update.position(values::position("a position", &value)?),
            "teleport" => update.teleport(values::position("a position", &value)?),
            "velocity" => update.velocity(values::position("a velocity", &value)?),
            "facing" => update.facing(values::facing(&value)?),
            "pose" => update.pose(values::string("a pose", &value)?),
            "data" => update.data(values::bytes(&value)?),
            "locked" => update.locked(flag(&name, &value)?),
            _ => return Err(Fault::invalid(format!("update() has no field {name:?}"))),
        })
    })
}
