//! Two released peers and two current ones, which do together all that peers can do.

use std::time::Duration;

use serde_json::{Value, json};

use super::site::{
    SEATS, Server, Site,
    Version::{self, Current, Released},
};
use crate::{
    lan::relayed,
    scrape::equal,
    support::{Node, PATIENCE, Place, now, settle, within},
};

/// In this order each version is a newcomer to the other, and either half holds both.
const VERSIONS: [Version; SEATS] = [Released, Current, Current, Released];
/// All in sight of each other, and each in its own quarter of the tracker's world.
const PLACES: [Place; SEATS] = [(480.0, 480.0), (520.0, 480.0), (480.0, 520.0), (520.0, 520.0)];
/// Where the first two go to be out of everybody's sight.
const FAR_PLACES: [Place; 2] = [(900.0, 900.0), (100.0, 900.0)];

/// More than the 32 malformed messages after which a release cuts the sender off.
const ROUNDS: usize = 40;
/// A release counts an announcement of capabilities as malformed, and one comes with each new link
/// or relayed route. A peer gets a few for each of the others, and for each shard that serves it.
const ANNOUNCEMENTS_TO_A_PEER: u64 = 16;

pub struct Crowd {
    nodes: Vec<Node>,
}

fn name(seat: usize) -> String {
    format!("{:?} {seat}", VERSIONS[seat])
}

/// Whether `event` has all the fields of `wanted`.
fn matches(event: &Value, wanted: &Value) -> bool {
    wanted.as_object().unwrap().iter().all(|(key, value)| event[key] == *value)
}

impl Crowd {
    /// They join, with flags that name a tracker, and see each other enter.
    pub fn enter(site: &Site, flags: &[&str]) -> Self {
        let nodes = (0..SEATS).map(|seat| {
            let name = name(seat);
            site.node(seat, VERSIONS[seat], PLACES[seat], &[flags, &["--name", &name]].concat())
        });
        let mut crowd = Self { nodes: nodes.collect() };
        crowd.await_from_each(
            |seat, id| json!({"event": "entered", "peer": id, "name": name(seat), "sight": 100.0}),
        );
        settle(&mut crowd.nodes, PATIENCE);
        crowd
    }

    pub fn enter_through(site: &Site, server: &Server) -> Self {
        Self::enter(site, &["--tracker", &server.tracker.pinned()])
    }

    /// Waits until each peer reaches this many of the others by relay.
    pub fn await_relayed(&mut self, count: usize) {
        within(PATIENCE, || {
            equal("relayed", Vec::from_iter(self.nodes.iter_mut().map(relayed)), vec![count; SEATS])
        });
    }

    /// Everything between entering and quitting.
    pub fn play(&mut self) {
        self.each_sends(|_| json!({"cmd": "join_group", "group": "guild"}));
        self.each_sends(|_| json!({"cmd": "subscribe", "x": 50, "y": 60, "radius": 10}));
        self.walk();
        self.share_states();
        self.cast();
        self.send_letters();
        self.publish("from near");
        self.part();
        self.publish("from afar");
        self.reunite();
    }

    fn walk(&mut self) {
        for (node, (x, y)) in self.nodes.iter_mut().zip(PLACES) {
            node.send(json!({"cmd": "move", "x": x, "y": y, "z": 7, "vx": 0.5, "vy": -0.25}));
        }
        self.await_from_each(
            |_, id| json!({"event": "moved", "peer": id, "z": 7.0, "vx": 0.5, "vy": -0.25}),
        );
        for (node, (x, y)) in self.nodes.iter_mut().zip(PLACES) {
            node.teleport((x + 5.0, y - 3.0));
        }
        self.await_from_each(|_, id| json!({"event": "moved", "peer": id, "teleports": 1}));
        settle(&mut self.nodes, PATIENCE);
    }

    fn share_states(&mut self) {
        for round in 0..ROUNDS {
            let data = |seat| format!("state {round} of {seat}");
            self.each_sends(|seat| json!({"cmd": "state", "data": data(seat)}));
            self.await_from_each(
                |seat, id| json!({"event": "state", "peer": id, "data": data(seat)}),
            );
        }
    }

    fn cast(&mut self) {
        let heard = |data: &'static str| move |_, id: &str| json!({"event": "message", "from": id, "via": "cast", "data": data});
        self.each_sends(|_| json!({"cmd": "cast", "data": "shout"}));
        self.await_from_each(heard("shout"));
        self.repeat_until(
            &json!({"cmd": "cast", "data": "step", "reliable": false}),
            heard("step"),
        );
    }

    /// Each writes to each, and the letters must arrive once and in order. The last fills many packets.
    fn send_letters(&mut self) {
        let mut letters = Vec::from_iter((0..ROUNDS).map(|round| format!("letter {round}")));
        letters.push("é".repeat(5000));
        for (from, to) in pairs() {
            let to = self.nodes[to].id.clone();
            for letter in &letters {
                self.nodes[from].send(json!({"cmd": "send", "to": to, "data": letter}));
            }
        }
        let last = &letters[ROUNDS];
        self.await_from_each(|_, id| json!({"event": "message", "from": id, "data": last}));
        for (from, to) in pairs() {
            let wanted = json!({"event": "message", "from": self.nodes[from].id, "via": "direct"});
            let arrived = self.nodes[to].events.iter().filter(|event| matches(event, &wanted));
            let arrived = Vec::from_iter(arrived.map(|event| event["data"].as_str().unwrap()));
            assert_eq!(arrived, letters, "from {} to {}", name(from), name(to));
        }
    }

    fn publish(&mut self, data: &str) {
        self.repeat_until(
            &json!({"cmd": "publish", "group": "guild", "data": data}),
            |_, id| json!({"from": id, "via": "group", "group": "guild", "data": data}),
        );
        self.repeat_until(
            &json!({"cmd": "publish", "x": 55, "y": 65, "radius": 3, "data": data}),
            |_, id| json!({"from": id, "via": "area", "x": 55.0, "radius": 3.0, "data": data}),
        );
    }

    fn part(&mut self) {
        self.nodes.iter_mut().zip(FAR_PLACES).for_each(|(node, place)| node.teleport(place));
        settle(&mut self.nodes, PATIENCE);
        for (gone, watcher) in pairs().filter(|&(gone, _)| gone < FAR_PLACES.len()) {
            let left =
                json!({"event": "left", "peer": self.nodes[gone].id, "reason": "out_of_sight"});
            within(PATIENCE, || self.has_seen(watcher, &left));
        }
    }

    fn reunite(&mut self) {
        self.nodes.iter_mut().zip(PLACES).for_each(|(node, place)| node.teleport(place));
        settle(&mut self.nodes, PATIENCE);
    }

    /// Nobody was banned or expelled, and no message was refused but for announcements.
    pub fn assert_welcome(&mut self, servers: &[&Server]) {
        for (seat, node) in self.nodes.iter_mut().enumerate() {
            let (stats, name) = (node.ask("stats"), name(seat));
            let allowed = if VERSIONS[seat] == Released { ANNOUNCEMENTS_TO_A_PEER } else { 0 };
            assert!(stats["malformed"].as_u64().unwrap() <= allowed, "{name}: {stats}");
            assert_eq!(stats["over_limit"], 0, "{name}: {stats}");
            for event in &node.events {
                let cut_off = event["event"] == "left" && event["reason"] != "out_of_sight";
                let failed = event["event"] == "error" || event["event"] == "tracker_lost";
                assert!(!cut_off && !failed, "{name}: {event}");
            }
        }
        for server in servers {
            let version = server.version;
            assert_eq!(server.metric("expulsions_total"), 0, "on the {version:?} tracker");
            let malformed = server.metric("malformed_messages_total");
            let links = server.metric("joins_total") + servers.len() as u64 - 1;
            let allowed = if version == Released { links } else { 0 };
            assert!(malformed <= allowed, "{malformed} malformed on the {version:?} tracker");
        }
    }

    /// One of each version quits, and the other two see it.
    pub fn quit(mut self) {
        for (gone, watchers) in [(0, 1..SEATS), (1, 2..SEATS)] {
            self.nodes[gone].send(json!({"cmd": "quit"}));
            let left = json!({"event": "left", "peer": self.nodes[gone].id, "reason": "quit"});
            watchers.for_each(|watcher| within(PATIENCE, || self.has_seen(watcher, &left)));
            self.nodes[gone].process.wait().assert(0, "");
        }
    }

    fn each_sends(&mut self, command: impl Fn(usize) -> Value) {
        self.nodes.iter_mut().enumerate().for_each(|(seat, node)| node.send(command(seat)));
    }

    fn has_seen(&mut self, seat: usize, wanted: &Value) -> Result<(), String> {
        let node = &mut self.nodes[seat];
        let found = |node: &Node| node.events.iter().any(|event| matches(event, wanted));
        if found(node) {
            return Ok(());
        }
        // Asking reads the events that have come since.
        let stats = node.ask("stats");
        found(node).then_some(()).ok_or_else(|| format!("{} lacks {wanted}; {stats}", name(seat)))
    }

    /// Whether each peer has had, from each other, the event made of that one's seat and id.
    fn heard_from_each(&mut self, event: impl Fn(usize, &str) -> Value) -> Result<(), String> {
        pairs().try_for_each(|(from, to)| {
            let wanted = event(from, &self.nodes[from].id);
            self.has_seen(to, &wanted).map_err(|lack| format!("from {}, {lack}", name(from)))
        })
    }

    #[track_caller]
    fn await_from_each(&mut self, event: impl Fn(usize, &str) -> Value) {
        within(PATIENCE, || self.heard_from_each(&event));
    }

    /// For what may rightly miss: a datagram, or a publication that overtakes a subscription.
    #[track_caller]
    fn repeat_until(&mut self, command: &Value, event: impl Fn(usize, &str) -> Value) {
        let mut due = now();
        within(PATIENCE, || {
            if now() >= due {
                due = now() + Duration::from_secs(1);
                self.each_sends(|_| command.clone());
            }
            self.heard_from_each(&event)
        });
    }
}

/// Every two seats, both ways round.
fn pairs() -> impl Iterator<Item = (usize, usize)> {
    (0..SEATS).flat_map(|a| (0..SEATS).map(move |b| (a, b))).filter(|(a, b)| a != b)
}
