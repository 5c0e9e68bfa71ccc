//! Each frame's work: events become signals, and subjects are brought up to date.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    time::{Duration, Instant},
};

use godot::prelude::*;
use neighbourcast_node::{Event, Neighbour, ObjectId, ObjectRefusal, PeerId, Position, Via};

use crate::{
    connection::Neighbourcast,
    subject::{NeighbourcastSubject, Seen},
    values::{text, vector},
};

/// So that a flood, or a handler that causes its own event, cannot hold up a frame for ever.
const MAX_EVENTS_A_FRAME: usize = 4096;

/// What has entered and not yet left. The node bounds its size.
#[derive(Default)]
pub struct Sight {
    pub peers: BTreeMap<PeerId, Gd<NeighbourcastSubject>>,
    pub objects: BTreeMap<ObjectId, Gd<NeighbourcastSubject>>,
    /// Those that this game has despawned, until they have left.
    pub despawned: BTreeSet<ObjectId>,
    view: Vec<Neighbour>,
}

impl Sight {
    pub fn enter(&mut self, seen: Seen) -> Variant {
        let entry = |seen| Gd::from_object(NeighbourcastSubject { seen });
        match &seen {
            Seen::Peer(peer) => self.peers.entry(peer.id).or_insert(entry(seen)).to_variant(),
            Seen::Object(it) => self.objects.entry(it.id).or_insert(entry(seen)).to_variant(),
        }
    }

    /// Gives the subject, if it has entered.
    pub fn update(&mut self, seen: Seen) -> Option<&Gd<NeighbourcastSubject>> {
        let subject = match &seen {
            Seen::Peer(peer) => self.peers.get_mut(&peer.id),
            Seen::Object(object) => self.objects.get_mut(&object.id),
        }?;
        subject.bind_mut().seen = seen;
        Some(subject)
    }
}

impl Neighbourcast {
    pub(crate) fn poll(&mut self) {
        let Some(session) = &mut self.session else { return };
        if !self.has_joined {
            let was_starting = session.started().is_none();
            let outcome = session.poll().and_then(|()| {
                let fresh = self.started_node().filter(|_| was_starting);
                fresh.map_or(Ok(()), |node| self.catch_up(node)).map_err(|it| it.to_string())
            });
            if let Err(reason) = outcome {
                return self.fail(reason);
            }
        }
        for _ in 0..MAX_EVENTS_A_FRAME {
            let Some(event) = self.started_node().and_then(|it| it.poll_event()) else { break };
            if let Some((signal, arguments)) = self.apply(event) {
                self.emit(signal, &arguments);
            }
        }
        self.refresh();
    }

    #[expect(clippy::disallowed_methods, reason = "frames are timed by the real clock")]
    fn refresh(&mut self) {
        let mut view = mem::take(&mut self.in_sight.view);
        let Some(node) = self.node() else { return };
        let ahead = Duration::try_from_secs_f64(self.look_ahead.min(1.0)).unwrap_or_default();
        let frame_time = Instant::now() + ahead;
        if ahead.is_zero() {
            node.view_into(&mut view);
        } else {
            view = node.view_at(frame_time);
        }
        let objects = node.objects_at(frame_time).into_iter().map(Seen::Object);
        for seen in view.iter().cloned().map(Seen::Peer).chain(objects) {
            self.in_sight.update(seen);
        }
        self.in_sight.view = view;
        self.emit("view_updated", &[]);
    }

    pub(crate) fn empty_sight(&mut self) {
        let Sight { peers, objects, .. } = mem::take(&mut self.in_sight);
        for peer in peers.values() {
            self.emit("peer_left", vslice![peer.to_variant(), "out_of_sight"]);
        }
        for object in objects.values() {
            self.emit("object_left", vslice![object.to_variant(), "out_of_sight"]);
        }
    }

    /// Takes in an event, and gives the signal that tells of it.
    fn apply(&mut self, event: Event) -> Option<(&'static str, Vec<Variant>)> {
        macro_rules! signal {
            ($name:literal $(, $argument:expr)*) => { ($name, vec![$($argument.to_variant()),*]) };
        }
        let sight = &mut self.in_sight;
        Some(match event {
            Event::Joined { is_referee, .. } => {
                self.is_referee = is_referee;
                self.has_joined = true;
                signal!("joined")
            }
            // One that was never admitted is told why by `join_failed`.
            Event::Removed { cause, reason, .. } if self.has_joined => {
                self.leave();
                signal!("removed", cause.as_str(), reason)
            }
            Event::TrackerLost => signal!("tracker_lost"),
            Event::TrackerBack => signal!("tracker_back"),
            Event::Lagged => signal!("lagged"),
            Event::Overloaded => signal!("overloaded"),
            Event::Entered(peer) => signal!("peer_entered", sight.enter(Seen::Peer(peer))),
            Event::Moved(peer) => signal!("peer_moved", sight.update(Seen::Peer(peer))?),
            Event::State { peer, data, .. } => {
                let subject = sight.peers.get_mut(&peer)?;
                if let Seen::Peer(peer) = &mut subject.bind_mut().seen {
                    peer.state = Some(data.clone());
                }
                signal!("peer_state_changed", subject, packed(&data))
            }
            Event::Left { peer, reason, .. } => {
                signal!("peer_left", sight.peers.remove(&peer)?, reason.as_str())
            }
            Event::Route { peer, relayed, .. } => signal!("route_changed", text(peer), relayed),
            Event::Message { from, data, via, sent_at, .. } => {
                signal!("message_received", text(from), packed(&data), details(via, sent_at))
            }
            Event::SendFailed { id, to, reason, .. } => {
                signal!("send_failed", id.0 as i64, to.map(text).unwrap_or_default(), text(reason))
            }
            Event::ObjectEntered(it) => signal!("object_entered", sight.enter(Seen::Object(it))),
            Event::ObjectChanged(it) => signal!("object_changed", sight.update(Seen::Object(it))?),
            Event::Owner { object, .. } => {
                let now = Seen::Object(self.node()?.object(object)?);
                signal!("object_owner_changed", self.in_sight.update(now)?)
            }
            Event::ObjectLeft { object, reason, position, data, .. } => {
                sight.despawned.remove(&object);
                let mut subject = sight.objects.remove(&object)?;
                if let Seen::Object(last) = &mut subject.bind_mut().seen {
                    last.position = position;
                    last.interpolated.position = position;
                    last.data = data;
                }
                signal!("object_left", subject, reason.as_str())
            }
            Event::Spawned { object, result, .. } => {
                signal!("object_spawned", text(object), refusal(&result))
            }
            Event::Claimed { object, result, .. } => {
                signal!("object_claimed", text(object), refusal(&result))
            }
            Event::Released { object, result, .. } => {
                signal!("object_released", text(object), refusal(&result))
            }
            Event::Taken { object, result, .. } => {
                let data = packed(result.as_deref().unwrap_or_default());
                signal!("object_taken", text(object), refusal(&result), data)
            }
            Event::ObjectMessage { object, from, data, .. } => {
                signal!("object_message_received", text(object), text(from), packed(&data))
            }
            Event::Unsaved { object, .. } => signal!("object_unsaved", text(object)),
            Event::Record { name, player, result, .. } => {
                let (version, data) =
                    result.as_ref().map_or((0, None), |it| (it.version, it.data.as_deref()));
                let details: VarDictionary = vdict! { "version" => version as i64, "player" => &player.map(text).unwrap_or_default(), "refusal" => refusal(&result) };
                signal!("record_received", name, packed(data.unwrap_or_default()), details)
            }
            Event::Transacted { id, tag, result, .. } => {
                // What the transaction wrote is to be read from its handler on.
                for object in self.node()?.objects() {
                    self.in_sight.update(Seen::Object(object));
                }
                let spawned = PackedStringArray::from_iter(result.iter().flatten().map(text));
                let details: VarDictionary =
                    vdict! { "spawned" => &spawned, "tag" => tag.unwrap_or_default() };
                signal!("transacted", id.map_or(-1, |it| it.0 as i64), refusal(&result), details)
            }
            Event::WorldEntered { world, result, .. } => {
                signal!("world_entered", world, refusal(&result))
            }
            Event::Worlds { result, .. } => {
                let listed = result.iter().flatten().map(|it| -> VarDictionary {
                    vdict! { "world" => it.world.as_str(), "peers" => it.peers, "has_password" => it.has_password }
                });
                signal!(
                    "worlds_listed",
                    Array::<VarDictionary>::from_iter(listed),
                    refusal(&result)
                )
            }
            Event::SightLimited { limit, .. } => signal!("sight_limited", limit),
            _ => return None,
        })
    }
}

fn packed(data: &[u8]) -> PackedByteArray {
    data.into()
}

fn refusal<T>(result: &Result<T, ObjectRefusal>) -> &'static str {
    result.as_ref().err().map_or("", |it| it.as_str())
}

fn details(via: Via, sent_at: Duration) -> VarDictionary {
    let area = |centre: Position, radius: f64| {
        vdict! { "via" => "area", "centre" => vector(centre), "radius" => radius }
    };
    let mut details = match via {
        Via::Cast => vdict! { "via" => "cast" },
        Via::Group(group) => vdict! { "via" => "group", "group" => group },
        Via::Area(disc) => area((disc.centre.x, 0.0, disc.centre.y).into(), disc.radius),
        Via::Sphere(sphere) => area(sphere.centre, sphere.radius),
        _ => vdict! { "via" => "direct" },
    };
    details.set("sent_at", sent_at.as_secs_f64());
    details
}
