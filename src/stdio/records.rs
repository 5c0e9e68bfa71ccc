//! Carries out the `--stdio` commands about records, transactions and worlds, and tells their events.

use std::error::Error;

use neighbourcast_node::{Event, Node, ObjectRefusal, Transaction};
use serde_json::{Value, json};

use super::{fields::with, record_commands::RecordCommand, render::with_data, session::Effect};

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
