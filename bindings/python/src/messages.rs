//! A node's calls for messages, groups and areas.

use neighbourcast_node::{PeerId, SendOptions};
use pyo3::prelude::*;

use crate::{
    arguments::{Area, Audience, Data, Given, Parsed, Seconds, invalid},
    errors,
    node::Node,
};

fn options(reliable: bool, priority: i8, max_age: Option<Seconds>) -> SendOptions {
    let options = if reliable { SendOptions::reliable() } else { SendOptions::unreliable() };
    options.priority(priority).given(max_age.map(|age| age.0), SendOptions::max_age)
}

#[pymethods]
impl Node {
    /// Sends to one peer, and gives the message's id.
    ///
    /// A reliable message arrives once and in order, or `SendFailed` names it. When not all can go
    /// at once, the higher `priority` (-128 to 127) goes first, and none waits past its `max_age`.
    #[pyo3(signature = (to, data, *, reliable=true, priority=0, max_age=None))]
    fn send(
        &self,
        to: Parsed<PeerId>,
        data: Data,
        reliable: bool,
        priority: i8,
        max_age: Option<Seconds>,
    ) -> PyResult<u64> {
        let sent = self.0.send_with(to.0, data.0, options(reliable, priority, max_age));
        sent.map(|id| id.0).map_err(errors::of_send)
    }

    /// As `send`, to all who see this node, or to those of them within `radius`.
    #[pyo3(signature = (data, *, radius=None, reliable=true, priority=0, max_age=None))]
    fn cast(
        &self,
        data: Data,
        radius: Option<f64>,
        reliable: bool,
        priority: i8,
        max_age: Option<Seconds>,
    ) -> PyResult<u64> {
        let sent = self.0.cast_with(data.0, options(reliable, priority, max_age), radius);
        sent.map(|id| id.0).map_err(errors::of_send)
    }

    /// Sends reliably, at any distance, to the group of this name or to an `Area`'s subscribers.
    fn publish(&self, to: Audience, data: Data) -> PyResult<u64> {
        self.0.publish(to.0, data.0).map(|id| id.0).map_err(errors::of_send)
    }

    /// Listens for publications to areas that meet this one, however far away.
    fn subscribe(&self, area: Area) -> PyResult<()> {
        match area {
            Area::Disc(disc) => self.0.subscribe(disc),
            Area::Sphere(sphere) => self.0.subscribe_sphere(sphere),
        }
        .map_err(invalid)
    }

    /// Undoes a `subscribe` with the same area.
    fn unsubscribe(&self, area: Area) {
        match area {
            Area::Disc(disc) => self.0.unsubscribe(disc),
            Area::Sphere(sphere) => self.0.unsubscribe_sphere(sphere),
        }
    }

    /// Listens for publications to a group. Anyone in the world may join any group.
    fn join_group(&self, name: &str) -> PyResult<()> {
        self.0.join_group(name).map_err(invalid)
    }

    /// Undoes a `join_group`.
    fn leave_group(&self, name: &str) {
        self.0.leave_group(name);
    }
}
