//! The perception filter, a frame for each `perceive` command.

use std::{collections::BTreeMap, time::Duration};

use neighbourcast_node::{
    Node,
    perception::{Filter, Flight},
};
use neighbourcast_shared::geometry::Vec3;
use serde_json::{Value, json};

use super::parse::{Frame, Throw};

pub struct Perception {
    filter: Filter,
    /// Those of the last frame. One that a frame leaves out is forgotten.
    flights: BTreeMap<String, Flight>,
}

impl Perception {
    pub fn new(node: &Node) -> Self {
        Self { filter: Filter::in_space(node.space(), node.up()), flights: BTreeMap::new() }
    }

    pub fn take(&mut self, Frame { elapsed, local, players, places, flights }: Frame) -> Value {
        self.filter.update(elapsed, local, players);
        let mut earlier = std::mem::take(&mut self.flights);
        let flights = flights.into_iter().map(|Throw { id, from, velocity, age }| {
            let path = |age: Duration| Vec3::from(from) + Vec3::from(velocity) * age.as_secs_f64();
            let mut flight = earlier.remove(&id).unwrap_or(Flight::new(age));
            let shown = flight.advance(elapsed, &self.filter, path);
            let at = path(shown);
            self.flights.insert(id.clone(), flight);
            json!({"id": id, "shown": shown.as_secs_f64(), "x": at.x, "y": at.y, "z": at.z})
        });
        let offsets = places.into_iter().map(|place| self.filter.offset(place).as_secs_f64());
        json!({
            "event": "perceive",
            "offsets": Value::from_iter(offsets),
            "flights": Value::from_iter(flights),
        })
    }
}
