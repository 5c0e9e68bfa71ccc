//! The node's events, as instances of the classes in `events.py`.

use neighbourcast_node::{Event, ObjectRefusal, SendFailure, Via};
use pyo3::prelude::*;

use crate::values::{Made, ids, make, neighbour, object, vector};

pub fn event(py: Python<'_>, event: Event) -> Made<'_> {
    match event {
        Event::Joined { id, player, is_referee, .. } => {
            make!(py, "Joined", id.to_string(), player.to_string(), is_referee)
        }
        Event::Entered(peer) => make!(py, "Entered", neighbour(py, &peer)?),
        Event::Moved(peer) => make!(py, "Moved", neighbour(py, &peer)?),
        Event::State { peer, data, .. } => make!(py, "State", peer.to_string(), &*data),
        Event::Left { peer, name, reason, .. } => {
            make!(py, "Left", peer.to_string(), &*name, reason.as_str())
        }
        Event::Message { from, data, via, sent_at, .. } => {
            let (via, group, area) = addressing(py, via)?;
            make!(py, "Message", from.to_string(), &*data, via, group, area, sent_at.as_secs_f64())
        }
        Event::SendFailed { id, to, reason, .. } => {
            make!(py, "SendFailed", id.0, to.map(|to| to.to_string()), failure(reason))
        }
        Event::Route { peer, relayed, .. } => make!(py, "Route", peer.to_string(), relayed),
        Event::TrackerLost => make!(py, "TrackerLost"),
        Event::TrackerBack => make!(py, "TrackerBack"),
        Event::Lagged => make!(py, "Lagged"),
        Event::Overloaded => make!(py, "Overloaded"),
        Event::Removed { cause, reason, .. } => make!(py, "Removed", cause.as_str(), reason),
        Event::ObjectEntered(it) => make!(py, "ObjectEntered", object(py, &it)?),
        Event::ObjectChanged(it) => make!(py, "ObjectChanged", object(py, &it)?),
        Event::ObjectLeft { object, reason, position, data, .. } => {
            make!(
                py,
                "ObjectLeft",
                object.to_string(),
                reason.as_str(),
                vector(py, position)?,
                &*data
            )
        }
        Event::Owner { object, owner, is_mine, .. } => {
            make!(py, "Owner", object.to_string(), owner.to_string(), is_mine)
        }
        Event::Spawned { object, result, .. } => {
            make!(py, "Spawned", object.to_string(), refusal(&result))
        }
        Event::Claimed { object, result, .. } => {
            make!(py, "Claimed", object.to_string(), result.is_ok(), refusal(&result))
        }
        Event::Taken { object, result, .. } => {
            let data = result.as_deref().ok();
            make!(py, "Taken", object.to_string(), result.is_ok(), data, refusal(&result))
        }
        Event::Released { object, result, .. } => {
            make!(py, "Released", object.to_string(), refusal(&result))
        }
        Event::ObjectMessage { object, from, data, .. } => {
            make!(py, "ObjectMessage", object.to_string(), from.to_string(), &*data)
        }
        Event::Unsaved { object, .. } => make!(py, "Unsaved", object.to_string()),
        Event::Record { name, player, result, .. } => {
            let (version, data) =
                result.as_ref().map_or((0, None), |it| (it.version, it.data.as_deref()));
            make!(
                py,
                "Record",
                name,
                version,
                data,
                player.map(|it| it.to_string()),
                refusal(&result)
            )
        }
        Event::Transacted { id, tag, result, .. } => {
            let spawned = ids(py, result.as_deref().unwrap_or_default())?;
            make!(
                py,
                "Transacted",
                id.map(|it| it.0),
                result.is_ok(),
                refusal(&result),
                spawned,
                tag
            )
        }
        Event::WorldEntered { world, result, .. } => {
            make!(py, "WorldEntered", world, refusal(&result))
        }
        Event::Worlds { result, .. } => {
            let listed = result
                .iter()
                .flatten()
                .map(|it| make!(py, "World", &it.world, it.peers, it.has_password));
            make!(py, "Worlds", listed.collect::<PyResult<Vec<_>>>()?, refusal(&result))
        }
        Event::SightLimited { limit, .. } => make!(py, "SightLimited", limit),
        _ => make!(py, "Event"),
    }
}

type Addressing<'py> = (&'static str, Option<String>, Option<Bound<'py, PyAny>>);

fn addressing(py: Python<'_>, via: Via) -> PyResult<Addressing<'_>> {
    let area = |centre, radius: f64| make!(py, "Area", Bound::into_any(centre), radius).map(Some);
    Ok(match via {
        Via::Direct => ("direct", None, None),
        Via::Cast => ("cast", None, None),
        Via::Group(name) => ("group", Some(name), None),
        Via::Area(disc) => {
            let centre = (disc.centre.x, disc.centre.y).into_pyobject(py)?.into_any();
            ("area", None, area(centre, disc.radius)?)
        }
        Via::Sphere(sphere) => ("area", None, area(vector(py, sphere.centre)?, sphere.radius)?),
        _ => ("other", None, None),
    })
}

fn refusal<T>(result: &Result<T, ObjectRefusal>) -> Option<&'static str> {
    result.as_ref().err().map(|refusal| refusal.as_str())
}

fn failure(reason: SendFailure) -> &'static str {
    match reason {
        SendFailure::Unreachable => "unreachable",
        SendFailure::ReceiverLeft => "receiver_left",
        SendFailure::Full => "full",
        SendFailure::NoTracker => "no_tracker",
        SendFailure::TooManySubscribers => "too_many_subscribers",
        SendFailure::SenderLeft => "sender_left",
        SendFailure::Expired => "expired",
        _ => "other",
    }
}
