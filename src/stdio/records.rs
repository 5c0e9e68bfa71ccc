//! The `--stdio` commands and events about records, transactions and worlds, and a referee's.

use std::error::Error;

use neighbourcast_node::{
    Change, Entrance, Event, Node, ObjectRefusal, PeerId, RecordKey, Removal, Transaction,
};
use serde_json::{Value, json};

use super::{
    fields::{
        Fields, Parsed, access, any_seconds, boolean, peer, player, players, text, version, with,
    },
    render::with_data,
    session::Effect,
};

#[derive(Debug, PartialEq)]
pub enum RecordCommand {
    /// The record, how the answer names it, and whether it is to be watched.
    Get(RecordKey, String, bool),
    Unwatch(RecordKey),
    Transact(Transaction),
    Enter(Entrance),
    Worlds,
    Remove(PeerId, Removal, String),
}

impl Fields {
    /// The command of this name, if it is one of these.
    pub fn record_command(&mut self, name: &str) -> Parsed<Option<RecordCommand>> {
        Ok(Some(match name {
            "get" | "watch" => {
                let (key, record) = self.record()?;
                RecordCommand::Get(key, record, name == "watch")
            }
            "unwatch" => RecordCommand::Unwatch(self.record()?.0),
            "put" => {
                let change = Change::record(self.record()?.0).data(self.data()?);
                let change =
                    with(change, self.optional("if_version", version)?, Change::if_version);
                RecordCommand::Transact(Transaction::new([change]))
            }
            "transact" => {
                RecordCommand::Transact(Transaction::new(self.list("changes", Self::change)?))
            }
            "enter_world" => {
                let entrance = Entrance::new(self.required("world", text)?, self.position()?)
                    .listed(self.flag("listed")?);
                RecordCommand::Enter(with(
                    entrance,
                    self.optional("password", text)?,
                    Entrance::password,
                ))
            }
            "worlds" => RecordCommand::Worlds,
            "kick" | "ban" => {
                let how = if name == "ban" {
                    Removal::Ban(self.optional("seconds", any_seconds)?)
                } else {
                    Removal::Kick
                };
                RecordCommand::Remove(
                    self.required("peer", peer)?,
                    how,
                    self.optional("reason", text)?.unwrap_or_default(),
                )
            }
            _ => return Ok(None),
        }))
    }

    fn record(&mut self) -> Parsed<(RecordKey, String)> {
        let name = self.required("record", text)?;
        let key = self
            .optional("player", player)?
            .map_or(name.clone().into(), |it| RecordKey::of(it, &name));
        Ok((key, name))
    }

    fn change(&mut self) -> Parsed<Change> {
        let change = match ["record", "object", "spawn"].map(|name| self.has(name)) {
            [true, false, false] => Change::record(self.record()?.0),
            [false, true, false] => Change::object(self.object()?),
            [false, false, true] => {
                Change::spawn(Self::read(self.required("spawn", Ok)?, "\"spawn\"", Self::spawn)?)
            }
            _ => return Err("give one of \"record\", \"object\" and \"spawn\"".into()),
        };
        let change = match (self.optional_data()?, self.optional("remove", boolean)?) {
            (Some(_), Some(true)) => return Err("give either data or \"remove\"".into()),
            (None, Some(true)) => change.remove(),
            (data, _) => with(change, data, Change::data),
        };
        let change = with(change, self.optional("if_version", version)?, Change::if_version);
        let change = with(change, self.optional("access", access)?, Change::access);
        Ok(with(change, self.optional("editors", players)?, Change::editors))
    }
}

impl RecordCommand {
    /// A transaction's tag goes to the tracker, so that it comes back even to a later session.
    pub fn run(self, node: &Node, tag: Option<&Value>) -> Result<Effect, Box<dyn Error>> {
        Ok(match self {
            Self::Get(key, name, false) => node.get(key).map(|()| Effect::Asked("record", name))?,
            Self::Get(key, name, true) => {
                node.watch(key).map(|()| Effect::Asked("record", name))?
            }
            Self::Unwatch(key) => node.unwatch(key).map(|()| Effect::None)?,
            Self::Transact(transaction) => {
                node.transact(with(transaction, tag.map(Value::to_string), Transaction::tag))?;
                Effect::None
            }
            Self::Enter(entrance) => node
                .enter_world(entrance)
                .map(|()| Effect::Asked("world_entered", String::new()))?,
            Self::Worlds => node.worlds().map(|()| Effect::Asked("worlds", String::new()))?,
            Self::Remove(peer, how, reason) => {
                node.remove_peer(peer, how, &reason).map(|()| Effect::None)?
            }
        })
    }
}

/// Which request an event answers, if it is one of these.
pub fn answered(event: &Event) -> Option<(&'static str, String)> {
    match event {
        Event::Record { name, .. } => Some(("record", name.clone())),
        Event::WorldEntered { .. } => Some(("world_entered", String::new())),
        Event::Worlds { .. } => Some(("worlds", String::new())),
        _ => None,
    }
}

fn refused(what: &str, refusal: ObjectRefusal) -> Value {
    json!({"event": "error", "message": format!("{what}: {refusal}"), "reason": refusal.as_str()})
}

/// The line for an event, if it is one of these.
pub fn event(event: &Event) -> Option<Value> {
    let mut line;
    match event {
        Event::Record { name, player, result, .. } => {
            line = match result {
                Ok(record) => {
                    let line = json!({"event": "record", "version": record.version, "data": null});
                    record.data.iter().fold(line, |line, data| with_data(line, data))
                }
                Err(refusal) => refused("the record was not read", *refusal),
            };
            line["record"] = name.as_str().into();
            player.iter().for_each(|player| line["player"] = player.to_string().into());
        }
        Event::Transacted { id, tag, result, .. } => {
            line = json!({"event": "transacted", "won": result.is_ok()});
            match result {
                Ok(spawned) if spawned.is_empty() => {}
                Ok(spawned) => line["spawned"] = spawned.iter().map(ToString::to_string).collect(),
                Err(refusal) => line["reason"] = refusal.as_str().into(),
            }
            tag.iter().for_each(|tag| {
                line["tag"] = serde_json::from_str(tag).unwrap_or(tag.as_str().into())
            });
            if id.is_none() {
                line["earlier"] = true.into();
            }
        }
        Event::WorldEntered { world, result, .. } => {
            line = result.map_or_else(
                |it| refused("the world was not entered", it),
                |()| json!({"event": "world_entered"}),
            );
            line["world"] = world.as_str().into();
        }
        Event::Worlds { result: Ok(worlds), .. } => {
            let worlds = worlds.iter().map(
                |it| json!({"world": it.world, "peers": it.peers, "has_password": it.has_password}),
            );
            line = json!({"event": "worlds", "worlds": Value::from_iter(worlds)});
        }
        Event::Worlds { result: Err(refusal), .. } => {
            line = refused("the worlds were not listed", *refusal)
        }
        _ => return None,
    }
    Some(line)
}
