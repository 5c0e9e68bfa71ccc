//! The connection's calls about shared objects.

use godot::{global::Error, prelude::*};
use neighbourcast_node::{self as node, ObjectId, Spawn, Update};

use crate::{
    connection::Neighbourcast,
    subject::{NeighbourcastSubject, Seen},
    values::{self, Fault, flag, text},
};

#[godot_api(secondary)]
impl Neighbourcast {
    /// Makes an object and gives its id, which is empty if it is refused. `object_spawned` follows.
    ///
    /// `fields` may have `data`, `key`, `facing`, `velocity`, `persistent`, `tied`, `locked`,
    /// `access`, `editors`, and `respawn` in seconds. All who spawn one key in a world get one object.
    #[func]
    fn spawn(&mut self, at: Variant, fields: AnyDictionary) -> GString {
        let Ok(id) = self.call(|node| Ok(node.spawn(spawn(&at, &fields)?)?)) else {
            return GString::new();
        };
        if let Some(object) = self.node().and_then(|node| node.object(id)) {
            self.in_sight.enter(Seen::Object(object));
        }
        text(id)
    }

    /// Changes an object that we own. Only what differs is sent.
    ///
    /// `fields` may have `position` or `teleport`, `velocity`, `facing`, `pose`, `data` and `locked`.
    #[func]
    fn update(&mut self, object_id: GString, fields: AnyDictionary) -> Error {
        let written = self.call(|node| {
            let id = values::id(&object_id)?;
            node.update(id, update(&fields)?)?;
            Ok(node.object(id))
        });
        // The game reads its own write at once, and not only in the next frame.
        written
            .map(|it| it.map(|it| self.in_sight.update(Seen::Object(it)).is_some()))
            .err()
            .unwrap_or(Error::OK)
    }

    /// Removes an object that we own.
    #[func]
    fn despawn(&mut self, object_id: GString) -> Error {
        let removed = self.call(|node| {
            let id = values::id(&object_id)?;
            Ok(node.despawn(id).map(|()| id)?)
        });
        removed.map(|id| self.in_sight.despawned.insert(id)).err().unwrap_or(Error::OK)
    }

    /// Asks to own an object in sight. `object_claimed` follows, and exactly one who asks wins.
    ///
    /// A referee's claim with `force` wins whatever the owner has done.
    #[func]
    fn claim(&mut self, object_id: GString, #[opt(default = false)] force: bool) -> Error {
        let claim = if force { node::Node::force_claim } else { node::Node::claim };
        self.act(|node| Ok(claim(node, values::id(&object_id)?)?))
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
        self.in_sight.objects.keys().filter_map(|&id| self.present_object(id)).collect()
    }

    /// One of `get_objects()`, or null.
    #[func]
    fn get_object(&self, object_id: GString) -> Option<Gd<NeighbourcastSubject>> {
        self.present_object(values::id(&object_id).ok()?)
    }

    /// The id of the object that is spawned with this key.
    #[func]
    fn id_of_key(key: GString) -> GString {
        text(ObjectId::of_key(&key.to_string()))
    }
}

impl Neighbourcast {
    /// One that this game has just despawned is gone at once, though `object_left` is yet to come.
    fn present_object(&self, id: ObjectId) -> Option<Gd<NeighbourcastSubject>> {
        self.in_sight.objects.get(&id).filter(|_| !self.in_sight.despawned.contains(&id)).cloned()
    }
}

pub fn spawn(at: &Variant, fields: &AnyDictionary) -> Result<Spawn, Fault> {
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
            "access" => spawn.access(values::word(&name, &value)?),
            "editors" => spawn.editors(values::players(&value)?),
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
