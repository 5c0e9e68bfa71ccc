//! The class `Node`: who it is, where it is, and whom it sees.

use std::time::{Duration, Instant};

use neighbourcast_node::{FrameNode, PeerId, Space, Up};
use pyo3::prelude::*;

use crate::{
    arguments::{Data, Parsed, Vector, invalid},
    values::{self, Made},
};

/// One player's peer. It joins when it is made, and leaves at the end of a `with` block.
///
/// `tracker` is `[KEY@]HOST:PORT` as the tracker prints it, or a list of a cluster's trackers.
/// `discover=True` finds one on the local network instead. Most other keywords are the flags of
/// `neighbourcast node`. `secret` and `ticket` stand in for their files, and `key` is 32 random
/// bytes. `wait=False` joins in the background; see `has_joined`.
///
/// Times are in seconds. A thread of its own serves the network, and any thread may call it.
#[pyclass(frozen, subclass, weakref, module = "neighbourcast")]
pub struct Node(pub FrameNode);

/// The moment that is so many seconds from now.
#[expect(clippy::disallowed_methods, reason = "a frame is drawn in real time")]
pub fn frame_time(ahead: f64) -> PyResult<Instant> {
    if !(-1.0..=1.0).contains(&ahead) {
        return Err(invalid(format!("ahead must be from -1 to 1 seconds, not {ahead}")));
    }
    let (now, span) = (Instant::now(), Duration::from_secs_f64(ahead.abs()));
    Ok(if ahead < 0.0 { now.checked_sub(span).unwrap_or(now) } else { now + span })
}

#[pymethods]
impl Node {
    /// The id by which others know this node.
    #[getter]
    fn id(&self) -> String {
        self.0.id().to_string()
    }

    /// The UDP address that it listens on.
    #[getter]
    fn local_addr(&self) -> String {
        self.0.local_addr().to_string()
    }

    /// Whether height counts for it: "flat" or "3d".
    #[getter]
    fn space(&self) -> &'static str {
        if self.0.space() == Space::Flat { "flat" } else { "3d" }
    }

    /// Which axis is its height: "z" or "y".
    #[getter]
    fn up(&self) -> &'static str {
        if self.0.up() == Up::Y { "y" } else { "z" }
    }

    /// Whether a tracker serves it now. Without one it keeps its neighbours, and rejoins unaided.
    fn has_tracker(&self) -> bool {
        self.0.has_tracker()
    }

    /// The clock that all peers of a tracker share, in seconds since 1970.
    fn world_time(&self) -> f64 {
        self.0.world_time().as_secs_f64()
    }

    /// Its counters, and the sizes of its tables.
    fn stats<'py>(&self, py: Python<'py>) -> Made<'py> {
        values::stats(py, self.0.stats())
    }

    /// The peers in sight, as they are to be drawn `ahead` seconds from now.
    #[pyo3(signature = (ahead=0.0))]
    fn view<'py>(&self, py: Python<'py>, ahead: f64) -> PyResult<Vec<Bound<'py, PyAny>>> {
        self.0.view_at(frame_time(ahead)?).iter().map(|peer| values::neighbour(py, peer)).collect()
    }

    /// Says where the player is, as often as every frame. Without a velocity, one is estimated.
    #[pyo3(signature = (position, velocity=None))]
    fn move_to(&self, position: Vector, velocity: Option<Vector>) -> PyResult<()> {
        match velocity {
            Some(velocity) => self.0.move_with_velocity(position.0, velocity.0),
            None => self.0.move_to(position.0),
        }
        .map_err(invalid)
    }

    /// Puts the player at rest somewhere else. Others never see it slide there.
    fn teleport(&self, position: Vector) -> PyResult<()> {
        self.0.teleport(position.0).map_err(invalid)
    }

    /// Sets which way the player faces, as a quaternion: x, y, z and w.
    fn set_facing(&self, facing: [f64; 4]) -> PyResult<()> {
        self.0.set_facing(facing).map_err(invalid)
    }

    /// Sets a short text that travels with the moves, such as the name of an animation.
    fn set_pose(&self, pose: &str) -> PyResult<()> {
        self.0.set_pose(pose).map_err(invalid)
    }

    /// Sets how far this node sees.
    fn set_sight(&self, radius: f64) -> PyResult<()> {
        self.0.set_sight(radius).map_err(invalid)
    }

    /// Sets how far beyond their own sight others see this node.
    fn set_presence(&self, radius: f64) -> PyResult<()> {
        self.0.set_presence(radius).map_err(invalid)
    }

    /// Sets the node's state. All who see the node get the latest one, newcomers too.
    fn set_state(&self, data: Data) -> PyResult<()> {
        self.0.set_state(data.0).map_err(invalid)
    }

    /// Lets nothing more pass between this node and a peer.
    fn block(&self, peer: Parsed<PeerId>) -> PyResult<()> {
        self.0.block(peer.0).map_err(invalid)
    }

    /// Undoes a `block`.
    fn unblock(&self, peer: Parsed<PeerId>) {
        self.0.unblock(peer.0);
    }

    /// Replaces the ticket that is shown when the node next has to join a tracker.
    fn set_ticket(&self, ticket: &str) -> PyResult<()> {
        self.0.set_ticket(ticket).map_err(invalid)
    }

    fn __repr__(&self) -> String {
        format!("<neighbourcast.Node {} on {}>", self.0.id(), self.0.local_addr())
    }
}
