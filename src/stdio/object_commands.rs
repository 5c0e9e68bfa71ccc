//! Reads the `--stdio` commands about shared objects.

use std::time::Duration;

use neighbourcast_node::{ObjectId, Spawn, Update};

use super::fields::{
    Fields, Parsed, access, any_seconds, boolean, number, players, quaternion, quote, seconds,
    text, with,
};

#[derive(Debug, PartialEq)]
pub enum ObjectCommand {
    Spawn(Spawn),
    /// A coordinate that is not given stays as it is.
    Update {
        object: ObjectId,
        to: [Option<f64>; 3],
        is_teleport: bool,
        rest: Update,
    },
    Despawn(ObjectId),
    /// The id may be any text: what names no object is simply not won.
    Race(Answer, String),
    ForceClaim(ObjectId),
    Release(ObjectId),
    Send(ObjectId, Vec<u8>),
    List {
        ahead: Duration,
    },
}

/// The name of the event that answers a request.
pub type Answer = &'static str;

impl Fields {
    /// The command of this name, if it is one about objects.
    pub fn object_command(&mut self, name: &str) -> Parsed<Option<ObjectCommand>> {
        Ok(Some(match name {
            "spawn" => ObjectCommand::Spawn(self.spawn()?),
            "update" => self.update()?,
            "despawn" => ObjectCommand::Despawn(self.object()?),
            "claim" if self.flag("force")? => ObjectCommand::ForceClaim(self.object()?),
            "claim" => ObjectCommand::Race("claimed", self.required("object", text)?),
            "take" => ObjectCommand::Race("taken", self.required("object", text)?),
            "release" => ObjectCommand::Release(self.object()?),
            "send" if self.has("object") => ObjectCommand::Send(self.object()?, self.data()?),
            "objects" => {
                ObjectCommand::List { ahead: self.optional("ahead", seconds)?.unwrap_or_default() }
            }
            _ => return Ok(None),
        }))
    }

    pub fn object(&mut self) -> Parsed<ObjectId> {
        let id = self.required("object", text)?;
        id.parse().map_err(|_| {
            format!("there is no object {}: an id is 32 hexadecimal digits", quote(&id))
        })
    }

    pub fn spawn(&mut self) -> Parsed<Spawn> {
        let spawn = Spawn::at(self.position()?)
            .velocity(self.velocity()?.unwrap_or_default())
            .data(self.optional_data()?.unwrap_or_default())
            .persistent(self.flag("persistent")?)
            .tied(self.flag("tied")?)
            .locked(self.flag("locked")?)
            .access(self.optional("access", access)?.unwrap_or_default())
            .editors(self.optional("editors", players)?.unwrap_or_default());
        let spawn = with(spawn, self.optional("facing", quaternion)?, Spawn::facing);
        let spawn = with(spawn, self.optional("key", text)?, Spawn::key);
        Ok(with(spawn, self.optional("respawn", any_seconds)?, Spawn::respawn))
    }

    fn update(&mut self) -> Parsed<ObjectCommand> {
        let (object, [x, y, z]) =
            (self.object()?, ["x", "y", "z"].map(|name| self.optional(name, number)));
        let rest = with(Update::new(), self.velocity()?, Update::velocity);
        let rest = with(rest, self.optional("facing", quaternion)?, Update::facing);
        let rest = with(rest, self.optional("pose", text)?, Update::pose);
        let rest = with(rest, self.optional_data()?, Update::data);
        let rest = with(rest, self.optional("locked", boolean)?, Update::locked);
        Ok(ObjectCommand::Update {
            object,
            to: [x?, y?, z?],
            is_teleport: self.flag("teleport")?,
            rest,
        })
    }
}
