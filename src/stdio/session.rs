//! Carries out `--stdio` commands on a node.

use std::{
    collections::{BTreeMap, VecDeque},
    error::Error,
};

use neighbourcast_node::{Event, MessageId, Node, ObjectError};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::{
    object_commands::Answer,
    objects,
    parse::{Area, Command, Line, Move},
    perceive::Perception,
    records, render,
};

/// The latest tagged messages whose tags are kept, in case they fail.
const MAX_TAGS: usize = 65_536;

pub struct Session<'a> {
    node: &'a Node,
    perception: Perception,
    /// Why the tracker removed the node, once that has been told.
    pub removal: Option<String>,
    tags: BTreeMap<MessageId, Value>,
    /// The requests that are under way, and what each is about, of which the node allows only so many.
    requests: VecDeque<(Answer, String, Option<Value>)>,
}

pub enum Effect {
    None,
    Sent(MessageId),
    /// An event of this name will answer it.
    Asked(Answer, String),
    Answer(Value),
}

impl<'a> Session<'a> {
    pub fn new(node: &'a Node) -> Self {
        Self {
            node,
            perception: Perception::new(node),
            removal: None,
            tags: BTreeMap::new(),
            requests: VecDeque::new(),
        }
    }

    /// The line for an event.
    pub fn tell(&mut self, event: &Event) -> Value {
        if let Event::Removed { reason, .. } = event {
            self.removal = Some(reason.clone());
        }
        let tag = match event {
            Event::SendFailed { id, .. } => self.tags.get(id).cloned(),
            _ => answered(event).and_then(|(answer, subject)| {
                let at = self.requests.iter().position(|it| (it.0, &it.1) == (answer, &subject))?;
                self.requests.remove(at)?.2
            }),
        };
        tagged(render::event(event, self.node.up()), tag)
    }

    /// The answer to a line, if it has one.
    pub fn obey(&mut self, Line { tag, command }: Line) -> Option<Value> {
        let answer = match command
            .map_err(Into::into)
            .and_then(|command| self.run(command, tag.as_ref()))
        {
            Ok(Effect::None) => return None,
            Ok(Effect::Sent(id)) => {
                self.tags.insert(id, tag?);
                if self.tags.len() > MAX_TAGS {
                    self.tags.pop_first();
                }
                return None;
            }
            Ok(Effect::Asked(answer, object)) => {
                self.requests.push_back((answer, object, tag));
                return None;
            }
            Ok(Effect::Answer(answer)) => answer,
            Err(error) => {
                let mut line = json!({"event": "error", "message": error.to_string()});
                match error.downcast_ref() {
                    Some(ObjectError::Refused(refusal)) => line["reason"] = refusal.as_str().into(),
                    Some(ObjectError::Full) => line["reason"] = "busy".into(),
                    _ => {}
                }
                line
            }
        };
        Some(tagged(answer, tag))
    }

    fn run(&mut self, command: Command, tag: Option<&Value>) -> Result<Effect, Box<dyn Error>> {
        let node = self.node;
        match command {
            Command::Move(Move { to, velocity, facing, pose }) => {
                // The move comes last, so that any status which it calls for holds all of these.
                pose.map_or(Ok(()), |pose| node.set_pose(&pose))?;
                facing.map_or(Ok(()), |facing| node.set_facing(facing))?;
                match velocity {
                    Some(velocity) => node.move_with_velocity(to, velocity)?,
                    None => node.move_to(to)?,
                }
            }
            Command::Teleport(to) => node.teleport(to)?,
            Command::State(data) => node.set_state(data)?,
            Command::Sight(radius) => node.set_sight(radius)?,
            Command::Presence(radius) => node.set_presence(radius)?,
            Command::Subscribe(Area::Disc(disc)) => node.subscribe(disc)?,
            Command::Subscribe(Area::Sphere(sphere)) => node.subscribe_sphere(sphere)?,
            Command::Unsubscribe(Area::Disc(disc)) => node.unsubscribe(disc),
            Command::Unsubscribe(Area::Sphere(sphere)) => node.unsubscribe_sphere(sphere),
            Command::JoinGroup(name) => node.join_group(&name)?,
            Command::LeaveGroup(name) => node.leave_group(&name),
            Command::Block(peer) => node.block(peer)?,
            Command::Unblock(peer) => node.unblock(peer),
            Command::Ticket(ticket) => node.set_ticket(&ticket)?,
            Command::Send(to, data, options) => {
                return Ok(Effect::Sent(node.send_with(to, data, options)?));
            }
            Command::Publish(to, data) => return Ok(Effect::Sent(node.publish(to, data)?)),
            Command::Cast { data, options, radius } => {
                return Ok(Effect::Sent(node.cast_with(data, options, radius)?));
            }
            Command::View { ahead } => {
                let view = match ahead.is_zero() {
                    true => node.view(),
                    false => node.view_at(Instant::now().into_std() + ahead),
                };
                return Ok(Effect::Answer(render::view(&view)));
            }
            Command::Object(command) => return command.run(node),
            Command::Record(command) => return command.run(node, tag),
            Command::Perceive(frame) => return Ok(Effect::Answer(self.perception.take(frame))),
            Command::Time => return Ok(Effect::Answer(render::time(node))),
            Command::Limits => return Ok(Effect::Answer(render::limits())),
            Command::Stats => return Ok(Effect::Answer(render::stats(node))),
            Command::Quit => {}
        }
        Ok(Effect::None)
    }
}

fn answered(event: &Event) -> Option<(Answer, String)> {
    let about_object =
        objects::answered(event).map(|(answer, object, _)| (answer, object.to_string()));
    about_object.or_else(|| records::answered(event))
}

fn tagged(mut line: Value, tag: Option<Value>) -> Value {
    if let Some(tag) = tag {
        line["tag"] = tag;
    }
    line
}
