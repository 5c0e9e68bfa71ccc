//! The fields of a scenario, and their defaults.

use std::{path::PathBuf, time::Duration};

use super::{
    class::Class,
    fault::Fault,
    value::{self, choice},
};

/// Everything that decides a run. The default is the built-in scenario `classic`.
///
/// Each field is a flag of `sim` and a key of a scenario file. Lengths are in world units and
/// times in seconds, unless stated.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scenario {
    /// What tables and reports call it.
    pub name: String,
    /// The strategy, as `name` or `name:key=value`.
    pub strategy: String,
    /// Decides the movement, the faults' victims and the network's luck.
    pub seed: u64,
    /// The measured time. Unless given it is 60, or a trace's whole length.
    pub duration: Option<f64>,
    /// The time before measuring starts.
    pub warmup: f64,
    /// What carries the messages.
    pub transport: Transport,
    /// How many peers there are at the start.
    pub peers: usize,
    /// How far a peer sees.
    pub sight: f64,
    /// How far out a peer can be seen.
    pub presence: f64,
    /// Shares of the peers that have another sight or presence.
    pub classes: Vec<Class>,
    /// Steps a second.
    pub step_rate: f64,
    /// The bytes a second that a peer allows itself to send.
    pub budget: Option<u32>,
    /// The share of peers that have only the first release's capabilities.
    pub released: f64,
    /// How peers move, unless there is a trace.
    pub mobility: Mobility,
    /// The side of the square world.
    pub world: f64,
    /// Units a second.
    pub speed: f64,
    /// The longest pause at a waypoint.
    pub pause: f64,
    /// The distance between neighbours in a horseshoe.
    pub spacing: f64,
    /// The share of predators among predators and prey.
    pub predators: f64,
    /// The number of hot spots.
    pub spots: usize,
    /// The radius of a hot spot, or of a bouncing disc; each model has its own default.
    pub radius: Option<f64>,
    /// A file of recorded movement, which replaces the model.
    pub trace: Option<PathBuf>,
    /// The order of a table's columns, such as `t,id,x,y`.
    pub columns: Option<String>,
    /// Seconds in one unit of a trace's time.
    pub time_scale: Option<f64>,
    /// The speed above which a move in a trace is a teleport; unless given, it is inferred.
    pub max_speed: Option<f64>,
    /// The virtual network.
    pub network: Network,
    /// The number of tracker shards.
    pub shards: usize,
    /// How the world is divided among the shards.
    pub zones: Zones,
    /// The peers in a zone above which it splits; unless given, the tracker's default.
    pub zone_capacity: Option<usize>,
    /// The share of peers that are replaced each second after the warm-up.
    pub churn: f64,
    /// The share of those who crash rather than say goodbye.
    pub churn_crashes: f64,
    /// What goes wrong, and when.
    pub faults: Vec<Fault>,
}

/// The virtual network's faults and delays.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Network {
    /// Milliseconds one way.
    pub latency: f64,
    /// Milliseconds by which a packet's delay varies.
    pub jitter: f64,
    /// The share of packets lost.
    pub loss: f64,
    /// The mean number of packets in a run of losses; at 1 losses are independent.
    pub burst: f64,
    /// The share of packets that arrive twice.
    pub duplication: f64,
    /// The share of packets that are held back, so that later ones overtake them.
    pub reordering: f64,
    /// The bytes a second that a peer's uplink carries.
    pub uplink: Option<u32>,
    /// The share of pairs of peers that cannot reach each other directly.
    pub unreachable: f64,
}

choice! {
    /// What carries the messages.
    Transport {
        /// A deterministic model of QUIC, in virtual time.
        Virtual = "virtual",
        /// Real endpoints on loopback, in real time.
        Quic = "quic",
    }
}

choice! {
    /// How the world is divided among the shards.
    Zones {
        /// A quadtree that splits and merges with the load.
        Dynamic = "dynamic",
        /// An even grid, with every shard always allocated.
        Static = "static",
    }
}

choice! {
    /// A model of movement.
    Mobility {
        /// Straight to a random place, a pause, and again.
        Waypoint = "waypoint",
        /// A sharp turn about once a second.
        Erratic = "erratic",
        /// A chain that bends into a ring and stays.
        Horseshoe = "horseshoe",
        /// Everyone gathers within one sight, mills about and leaves.
        Crowd = "crowd",
        /// Flocking prey, and predators who catch them.
        PredatorPrey = "predator-prey",
        /// Equal discs that collide elastically with each other and the walls.
        Bounce = "bounce",
        /// A few crowded spots that wander.
        Hotspots = "hotspots",
        /// Nobody moves.
        Still = "still",
    }
}

impl Default for Network {
    fn default() -> Self {
        Self {
            latency: 100.0,
            jitter: 0.0,
            loss: 0.0,
            burst: 1.0,
            duplication: 0.0,
            reordering: 0.0,
            uplink: None,
            unreachable: 0.0,
        }
    }
}

impl Default for Scenario {
    fn default() -> Self {
        Self {
            name: "classic".into(),
            strategy: "predictive".into(),
            seed: 1,
            duration: None,
            warmup: 5.0,
            transport: Transport::Virtual,
            peers: 100,
            sight: 100.0,
            presence: 0.0,
            classes: Vec::new(),
            step_rate: 10.0,
            budget: None,
            released: 0.0,
            mobility: Mobility::Waypoint,
            world: 1000.0,
            speed: 50.0,
            pause: 0.0,
            spacing: 80.0,
            predators: 0.1,
            spots: 4,
            radius: None,
            trace: None,
            columns: None,
            time_scale: None,
            max_speed: None,
            network: Network::default(),
            shards: 1,
            zones: Zones::Dynamic,
            zone_capacity: None,
            churn: 0.0,
            churn_crashes: 0.0,
            faults: Vec::new(),
        }
    }
}

impl Scenario {
    /// The length of a step.
    pub fn step(&self) -> Duration {
        Duration::from_micros((1e6 / self.step_rate).round() as u64)
    }
}
