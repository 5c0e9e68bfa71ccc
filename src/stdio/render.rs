//! The lines that `node --stdio` writes.

use base64::{Engine, prelude::BASE64_STANDARD};
use neighbourcast_node::{Event, Interpolated, Neighbour, Node, Sphere, Up, Via, limits};
use serde_json::{Value, json};

use super::{objects, parse::MAX_LINE, records};

pub fn event(event: &Event, up: Up) -> Value {
    if let Some(line) = objects::event(event).or_else(|| records::event(event)) {
        return line;
    }
    let (name, mut line) = match event {
        Event::Joined { id, player, is_referee, .. } => (
            "joined",
            json!({"id": id.to_string(), "player": player.to_string(), "referee": is_referee}),
        ),
        Event::SightLimited { limit, .. } => ("sight_limited", json!({"limit": limit})),
        Event::Entered(peer) => ("entered", neighbour(peer)),
        Event::Moved(peer) => ("moved", neighbour(peer)),
        Event::State { peer, data, .. } => {
            ("state", with_data(json!({"peer": peer.to_string()}), data))
        }
        Event::Left { peer, reason, .. } => {
            ("left", json!({"peer": peer.to_string(), "reason": reason.as_str()}))
        }
        Event::Message { from, data, via, sent_at, .. } => {
            let mut line = with_data(addressing(via, up), data);
            line["sent_at"] = sent_at.as_secs_f64().into();
            line["from"] = from.to_string().into();
            ("message", line)
        }
        // An error, so that a client that knows only the basic events still hears of it.
        Event::SendFailed { to, reason, .. } => {
            let message = format!("a message was not delivered: {reason}");
            let to = to.map(|to| to.to_string());
            ("error", json!({"message": message, "undelivered": true, "to": to}))
        }
        Event::Route { peer, relayed, .. } => {
            ("route", json!({"peer": peer.to_string(), "relayed": relayed}))
        }
        Event::Removed { cause, reason, .. } => {
            ("removed", json!({"cause": cause.as_str(), "reason": reason}))
        }
        Event::TrackerLost => ("tracker_lost", json!({})),
        Event::TrackerBack => ("tracker_back", json!({})),
        Event::Lagged => ("lagged", json!({})),
        Event::Overloaded => ("overloaded", json!({})),
        other => ("other", json!({"message": format!("{other:?}")})),
    };
    line["event"] = name.into();
    line
}

pub fn view(view: &[Neighbour]) -> Value {
    let entry = |peer: &Neighbour| match &peer.state {
        Some(state) => with_data(neighbour(peer), state),
        None => neighbour(peer),
    };
    json!({"event": "view", "peers": Value::from_iter(view.iter().map(entry))})
}

pub fn time(node: &Node) -> Value {
    json!({"event": "time", "now": node.world_time().as_secs_f64()})
}

pub fn limits() -> Value {
    let mut line = json!({"event": "limits", "line": MAX_LINE});
    for &(name, limit) in limits::BY_NAME {
        line[name] = limit.into();
    }
    line
}

pub fn stats(node: &Node) -> Value {
    let stats = node.stats();
    json!({
        "event": "stats",
        "addr": node.local_addr(),
        "has_tracker": node.has_tracker(),
        "population": stats.population,
        "contacts": stats.contacts,
        "links": stats.links,
        "listed": stats.listed,
        "events": stats.events,
        "waiting_bytes": stats.waiting_bytes,
        "malformed": stats.malformed,
        "over_limit": stats.over_limit,
        "bytes_sent": stats.bytes_sent,
        "bytes_received": stats.bytes_received,
        "casts_dropped": stats.casts_dropped,
        "upload_limit": stats.upload_limit,
    })
}

fn neighbour(peer: &Neighbour) -> Value {
    let Neighbour { position: at, smoothed, velocity, .. } = peer;
    json!({
        "peer": peer.id.to_string(),
        "player": peer.player.to_string(),
        "name": peer.name,
        "x": at.x, "y": at.y, "z": at.z,
        "vx": velocity.x, "vy": velocity.y, "vz": velocity.z,
        "smoothed": {"x": smoothed.x, "y": smoothed.y, "z": smoothed.z},
        "interpolated": interpolated(&peer.interpolated),
        "facing": peer.facing,
        "pose": &*peer.pose,
        "sight": peer.sight,
        "presence": peer.presence,
        "delay": peer.delay.as_secs_f64(),
        "teleports": peer.teleports,
        "relayed": peer.relayed,
    })
}

pub fn interpolated(drawn: &Interpolated) -> Value {
    let Interpolated { position: at, velocity, .. } = drawn;
    json!({
        "x": at.x, "y": at.y, "z": at.z,
        "vx": velocity.x, "vy": velocity.y, "vz": velocity.z,
        "facing": drawn.facing,
        "pose": &*drawn.pose,
        "delay": drawn.delay.as_secs_f64(),
    })
}

fn addressing(via: &Via, up: Up) -> Value {
    match via {
        Via::Direct => json!({"via": "direct"}),
        Via::Cast => json!({"via": "cast"}),
        Via::Group(name) => json!({"via": "group", "group": name}),
        Via::Area(area) => {
            let across = if up == Up::Y { "z" } else { "y" };
            json!({"via": "area", "x": area.centre.x, across: area.centre.y, "radius": area.radius})
        }
        Via::Sphere(Sphere { centre: at, radius }) => {
            json!({"via": "area", "x": at.x, "y": at.y, "z": at.z, "radius": radius})
        }
        _ => json!({"via": "other"}),
    }
}

/// `data` is always there. Bytes that are not UTF-8 come exactly in `base64` as well.
pub fn with_data(mut line: Value, data: &[u8]) -> Value {
    line["data"] = String::from_utf8_lossy(data).into();
    if str::from_utf8(data).is_err() {
        line["base64"] = BASE64_STANDARD.encode(data).into();
    }
    line
}
