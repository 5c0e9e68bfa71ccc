//! Events, as plain JavaScript objects.

use std::fmt::Display;

use js_sys::{Array, Object, Reflect};
use neighbourcast_node::{Event, ObjectRefusal, Via};
use wasm_bindgen::prelude::*;

use crate::rows::{neighbour, object, payload};

/// An object with these properties.
macro_rules! record {
    ($($name:ident: $value:expr),* $(,)?) => {
        $crate::records::assign(js_sys::Object::new().into(), &[$((stringify!($name), $value.into())),*])
    };
}
pub(crate) use record;

pub fn assign(object: JsValue, properties: &[(&str, JsValue)]) -> JsValue {
    for (name, value) in properties {
        // It fails only on a frozen object.
        let _ = Reflect::set(&object, &JsValue::from_str(name), value);
    }
    object
}

fn with_payload(record: JsValue, bytes: &[u8]) -> JsValue {
    Object::assign(record.unchecked_ref::<Object>(), payload(bytes).unchecked_ref::<Object>())
        .into()
}

fn text(value: &dyn Display) -> JsValue {
    value.to_string().into()
}

/// The answer to a request, which `src/requests.ts` knows by its subject.
fn answer(subject: &dyn Display, refusal: Option<ObjectRefusal>) -> JsValue {
    let refusal = refusal.map(|it| record! { reason: it.as_str(), message: text(&it) });
    record! { id: text(subject), refusal: refusal }
}

fn addressing(via: &Via) -> JsValue {
    let area = |at: &[f64], radius: f64| {
        let at = Array::from_iter(at.iter().map(|&it| JsValue::from(it)));
        record! { via: "area", area: record! { at: at, radius: radius } }
    };
    match via {
        Via::Cast => record! { via: "cast" },
        Via::Group(name) => record! { via: "group", group: name },
        Via::Area(disc) => area(&[disc.centre.x, disc.centre.y], disc.radius),
        Via::Sphere(it) => area(&[it.centre.x, it.centre.y, it.centre.z], it.radius),
        _ => record! { via: "direct" },
    }
}

/// An event's name and content. `Joined` has none, since `join` answers that.
pub fn event(event: &Event) -> Option<(&'static str, JsValue)> {
    Some(match event {
        Event::Entered(peer) => ("entered", neighbour(peer)),
        Event::Moved(peer) => ("moved", neighbour(peer)),
        Event::State { peer, data, .. } => {
            ("state", with_payload(record! { id: text(peer) }, data))
        }
        Event::Left { peer, name, reason, .. } => {
            ("left", record! { id: text(peer), name: &**name, reason: reason.as_str() })
        }
        Event::Message { from, data, via, sent_at, .. } => {
            let rest = [("from", text(from)), ("sentAt", sent_at.as_secs_f64().into())];
            ("message", with_payload(assign(addressing(via), &rest), data))
        }
        Event::SendFailed { id, to, reason, .. } => {
            let to = to.map_or(JsValue::NULL, |to| text(&to));
            ("send_failed", record! { message: id.0 as f64, to: to, reason: text(reason) })
        }
        Event::Route { peer, relayed, .. } => {
            ("route", record! { id: text(peer), relayed: *relayed })
        }
        Event::TrackerLost => ("tracker_lost", JsValue::UNDEFINED),
        Event::TrackerBack => ("tracker_back", JsValue::UNDEFINED),
        Event::Lagged => ("lagged", JsValue::UNDEFINED),
        Event::Overloaded => ("overloaded", JsValue::UNDEFINED),
        Event::Removed { cause, reason, .. } => {
            ("removed", record! { cause: cause.as_str(), reason: reason })
        }
        Event::ObjectEntered(it) => ("object_entered", object(it)),
        Event::ObjectChanged(it) => ("object_changed", object(it)),
        Event::ObjectLeft { object, reason, position: at, data, .. } => (
            "object_left",
            with_payload(
                record! { id: text(object), reason: reason.as_str(), x: at.x, y: at.y, z: at.z },
                data,
            ),
        ),
        Event::Owner { object, owner, is_mine, .. } => {
            ("owner", record! { id: text(object), owner: text(owner), mine: *is_mine })
        }
        Event::ObjectMessage { object, from, data, .. } => {
            ("object_message", with_payload(record! { id: text(object), from: text(from) }, data))
        }
        Event::Spawned { object, result, .. } => ("spawned", answer(object, result.err())),
        Event::Claimed { object, result, .. } => ("claimed", answer(object, result.err())),
        Event::Released { object, result, .. } => ("released", answer(object, result.err())),
        Event::Taken { object, result, .. } => {
            let data = result.as_deref().map_or(JsValue::UNDEFINED, payload);
            ("taken", assign(answer(object, result.as_ref().err().copied()), &[("payload", data)]))
        }
        Event::Unsaved { object, .. } => ("unsaved", record! { id: text(object) }),
        Event::Record { name, player, result, .. } => {
            let player = player.map(|it| it.to_string());
            let value = result.as_ref().ok().map(|it| {
                let record = record! { record: name, player: player.clone(), version: it.version as f64, data: JsValue::NULL, bytes: JsValue::NULL };
                it.data.iter().fold(record, |record, data| with_payload(record, data))
            });
            let answer = answer(
                &format!("{}:{name}", player.unwrap_or_default()),
                result.as_ref().err().copied(),
            );
            ("record_read", assign(answer, &[("value", value.into())]))
        }
        Event::Transacted { id, tag, result, .. } => {
            let spawned = Array::from_iter(result.iter().flatten().map(|it| text(it)));
            let answer = answer(
                &id.map(|it| it.to_string()).unwrap_or_default(),
                result.as_ref().err().copied(),
            );
            (
                "transacted",
                assign(answer, &[("value", record! { spawned: spawned, tag: tag.clone() })]),
            )
        }
        Event::WorldEntered { result, .. } => ("world_entered", answer(&"", result.err())),
        Event::Worlds { result, .. } => {
            let listed = result.iter().flatten().map(
                |it| record! { world: &it.world, peers: it.peers, hasPassword: it.has_password },
            );
            (
                "worlds",
                assign(
                    answer(&"", result.as_ref().err().copied()),
                    &[("value", Array::from_iter(listed).into())],
                ),
            )
        }
        Event::SightLimited { limit, .. } => ("sight_limited", record! { limit: *limit }),
        _ => return None,
    })
}
