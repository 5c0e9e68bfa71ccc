//! Carries out the `--stdio` commands about shared objects, and makes the lines that answer them.

use std::error::Error;

use neighbourcast_node::{Event, Node, Object, ObjectId, ObjectRefusal, Position};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::{
    object_commands::{Answer, ObjectCommand},
    render::{interpolated, with_data},
    session::Effect,
};

impl ObjectCommand {
    pub fn run(self, node: &Node) -> Result<Effect, Box<dyn Error>> {
        Ok(match self {
            Self::Spawn(spawn) => Effect::Asked("spawned", node.spawn(spawn)?.to_string()),
            Self::ForceClaim(object) => {
                node.force_claim(object).map(|()| Effect::Asked("claimed", object.to_string()))?
            }
            Self::Update { object, to: [None, None, None], rest, .. } => {
                node.update(object, rest).map(|()| Effect::None)?
            }
            Self::Update { object, to: [x, y, z], is_teleport, rest } => {
                let at = node.object(object).map(|it| it.position).unwrap_or_default();
                let to =
                    Position { x: x.unwrap_or(at.x), y: y.unwrap_or(at.y), z: z.unwrap_or(at.z) };
                node.update(
                    object,
                    if is_teleport { rest.teleport(to) } else { rest.position(to) },
                )?;
                Effect::None
            }
            Self::Despawn(object) => node.despawn(object).map(|()| Effect::None)?,
            Self::Race(answer, id) => match id.parse() {
                Ok(object) if answer == "taken" => {
                    node.take(object).map(|()| Effect::Asked(answer, object.to_string()))?
                }
                Ok(object) => {
                    node.claim(object).map(|()| Effect::Asked(answer, object.to_string()))?
                }
                Err(_) => Effect::Answer(race(answer, &id, Some(ObjectRefusal::Gone))),
            },
            Self::Release(object) => {
                node.release(object).map(|()| Effect::Asked("released", object.to_string()))?
            }
            Self::Send(object, data) => Effect::Sent(node.send_to_object(object, data)?),
            Self::List { ahead } => {
                let objects = node.objects_at(Instant::now().into_std() + ahead);
                Effect::Answer(
                    json!({"event": "objects", "objects": Value::from_iter(objects.iter().map(entry))}),
                )
            }
        })
    }
}

/// The request that an event answers, and why it was refused, if it was.
pub fn answered(event: &Event) -> Option<(Answer, ObjectId, Option<ObjectRefusal>)> {
    Some(match event {
        Event::Spawned { object, result, .. } => ("spawned", *object, result.err()),
        Event::Released { object, result, .. } => ("released", *object, result.err()),
        Event::Claimed { object, result, .. } => ("claimed", *object, result.err()),
        Event::Taken { object, result, .. } => ("taken", *object, result.as_ref().err().copied()),
        _ => return None,
    })
}

fn race(answer: Answer, object: &str, refusal: Option<ObjectRefusal>) -> Value {
    let mut line = json!({"event": answer, "object": object, "won": refusal.is_none()});
    if let Some(refusal) = refusal {
        line["reason"] = refusal.as_str().into();
    }
    line
}

/// The line for an event, if it is one about objects.
pub fn event(event: &Event) -> Option<Value> {
    let named = |name: &str, mut line: Value| {
        line["event"] = name.into();
        line
    };
    Some(match event {
        Event::ObjectEntered(object) => named("object_entered", entry(object)),
        Event::ObjectChanged(object) => named("object_changed", entry(object)),
        Event::ObjectLeft { object, reason, position: Position { x, y, z }, data, .. } => {
            let line = json!({"object": object.to_string(), "reason": reason.as_str(), "x": x, "y": y, "z": z});
            named("object_left", with_data(line, data))
        }
        Event::Unsaved { object, .. } => json!({
            "event": "error",
            "message": "a change to the object was accepted, and is not known to be stored",
            "object": object.to_string(),
            "reason": "unsaved",
        }),
        Event::Owner { object, owner, is_mine, .. } => {
            json!({"event": "owner", "object": object.to_string(), "owner": owner.to_string(), "mine": is_mine})
        }
        Event::ObjectMessage { object, from, data, .. } => {
            let line = json!({"event": "object_message", "object": object.to_string(), "from": from.to_string()});
            with_data(line, data)
        }
        Event::Taken { object, result: Ok(data), .. } => {
            with_data(race("taken", &object.to_string(), None), data)
        }
        _ => match answered(event)? {
            (answer @ ("claimed" | "taken"), object, refusal) => {
                race(answer, &object.to_string(), refusal)
            }
            // A level spawns its keys at every start, so one that has been taken is no error.
            (answer @ "spawned", object, refusal @ (None | Some(ObjectRefusal::Gone))) => {
                race(answer, &object.to_string(), refusal)
            }
            (answer, object, None) => json!({"event": answer, "object": object.to_string()}),
            (answer, object, Some(refusal)) => json!({
                "event": "error",
                "message": format!("the object was not {answer}: {refusal}"),
                "object": object.to_string(),
                "reason": refusal.as_str(),
            }),
        },
    })
}

fn entry(object: &Object) -> Value {
    let Object { position: at, velocity, .. } = object;
    let line = json!({
        "object": object.id.to_string(),
        "owner": object.owner.to_string(),
        "mine": object.is_mine,
        "x": at.x, "y": at.y, "z": at.z,
        "vx": velocity.x, "vy": velocity.y, "vz": velocity.z,
        "interpolated": interpolated(&object.interpolated),
        "facing": object.facing,
        "pose": &*object.pose,
        "teleports": object.teleports,
        "persistent": object.persistent,
        "tied": object.tied,
        "locked": object.locked,
        "version": object.version,
        "creator": object.creator.map(|it| it.to_string()),
        "access": object.access.as_str(),
        "editors": Value::from_iter(object.editors.iter().map(ToString::to_string)),
    });
    with_data(line, &object.data)
}
