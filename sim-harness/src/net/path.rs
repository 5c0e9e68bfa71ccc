//! What becomes of a packet between two hosts. Virtual and real packets pass through this alike.

use std::{collections::BTreeSet, time::Duration};

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{Node, micros};

/// The longest that a packet waits for an uplink before it is dropped.
const UPLINK_QUEUE: u64 = 250_000;
/// A reordered packet is held back by up to this: two steps, so that statuses overtake it.
const HELD_BACK: u64 = 200_000;

/// The quality of every path. The default is instant and perfect.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Conditions {
    /// The delay one way.
    pub latency: Duration,
    /// Each packet's delay differs from that by up to this much, either way.
    pub jitter: Duration,
    /// The share of packets lost, each on its own.
    pub loss: f64,
    /// The share of time for which all that a peer sends or is sent is lost.
    pub burst_loss: f64,
    /// How long each such burst lasts.
    pub burst_length: Duration,
    /// The share of packets that arrive twice.
    pub duplication: f64,
    /// The share of packets that are held back.
    pub reordering: f64,
    /// The bytes a second that a peer can send. Trackers have no limit.
    pub uplink: Option<f64>,
    /// The share of pairs of peers that cannot reach each other directly.
    pub unreachable: f64,
}

impl Conditions {
    /// A perfect network with this latency in milliseconds.
    pub fn with_latency(milliseconds: u64) -> Self {
        Self { latency: Duration::from_millis(milliseconds), ..Self::default() }
    }
}

#[derive(Clone, Copy, Default)]
struct Port {
    is_tracker: bool,
    side: u8,
    busy_until: u64,
}

/// All paths between the hosts.
pub struct Paths {
    conditions: Conditions,
    latency: u64,
    jitter: u64,
    burst_length: u64,
    /// Every packet takes exactly the latency, which spares a look at the ports.
    perfect: bool,
    ports: Vec<Port>,
    apart: usize,
    cuts: BTreeSet<(Node, Node)>,
    seed: u64,
    rng: ChaCha8Rng,
}

impl Paths {
    pub(crate) fn new(seed: u64, conditions: Conditions) -> Self {
        let mut paths = Self {
            conditions,
            latency: 0,
            jitter: 0,
            burst_length: 0,
            perfect: false,
            ports: Vec::new(),
            apart: 0,
            cuts: BTreeSet::new(),
            seed,
            rng: ChaCha8Rng::seed_from_u64(seed),
        };
        paths.set_conditions(conditions);
        paths
    }

    pub(crate) fn add(&mut self, is_tracker: bool) {
        self.ports.push(Port { is_tracker, ..Port::default() });
    }

    pub(crate) fn set_conditions(&mut self, conditions: Conditions) {
        self.conditions = conditions;
        self.latency = micros(conditions.latency);
        self.jitter = micros(conditions.jitter);
        self.burst_length = micros(conditions.burst_length).max(1);
        self.review();
    }

    /// Moves a host to one side of a partition. Only hosts on one side reach each other; all start on 0.
    pub fn set_side(&mut self, node: Node, side: u8) {
        let port = &mut self.ports[node.index()];
        self.apart = self.apart + usize::from(side != 0) - usize::from(port.side != 0);
        port.side = side;
        self.review();
    }

    /// Drops all packets between two hosts, both ways, or lets them pass again.
    pub fn set_cut(&mut self, a: Node, b: Node, cut: bool) {
        let pair = (a.min(b), a.max(b));
        match cut {
            true => self.cuts.insert(pair),
            false => self.cuts.remove(&pair),
        };
        self.review();
    }

    /// Ends every partition and cut.
    pub fn heal(&mut self) {
        self.ports.iter_mut().for_each(|port| port.side = 0);
        self.apart = 0;
        self.cuts.clear();
        self.review();
    }

    /// The side of the partition on which a host is.
    pub fn side(&self, node: Node) -> u8 {
        self.ports[node.index()].side
    }

    fn review(&mut self) {
        let Conditions { latency, burst_length, .. } = self.conditions;
        let perfect = Conditions { latency, burst_length, ..Conditions::default() };
        self.perfect = self.conditions == perfect && self.apart == 0 && self.cuts.is_empty();
    }

    #[inline]
    pub(crate) fn latency(&self) -> u64 {
        self.latency
    }

    pub(crate) fn jitter(&self) -> u64 {
        self.jitter
    }

    /// When a packet sent now arrives, if it does.
    #[inline]
    pub(crate) fn carry(&mut self, now: u64, from: Node, to: Node, bytes: u32) -> Option<u64> {
        if self.perfect { Some(now + self.latency) } else { self.carry_badly(now, from, to, bytes) }
    }

    /// When a second copy arrives of the packet that arrives at `first`, if one does.
    #[inline]
    pub(crate) fn copy(&mut self, first: u64) -> Option<u64> {
        self.chance(self.conditions.duplication)
            .then(|| first + self.rng.random_range(0..=self.latency + self.jitter))
    }

    fn carry_badly(&mut self, now: u64, from: Node, to: Node, bytes: u32) -> Option<u64> {
        let mut leaves = now;
        let port = &mut self.ports[from.index()];
        if let Some(rate) = self.conditions.uplink.filter(|_| !port.is_tracker) {
            if port.busy_until > now + UPLINK_QUEUE {
                return None;
            }
            leaves = port.busy_until.max(now) + (f64::from(bytes) * 1e6 / rate).ceil() as u64;
            port.busy_until = leaves;
        }
        let dark = self.in_burst(from, now) || self.in_burst(to, now);
        if dark || !self.is_open(from, to) || self.chance(self.conditions.loss) {
            return None;
        }
        let mut delay = self.latency;
        if self.jitter > 0 {
            delay = (delay + self.rng.random_range(0..=2 * self.jitter)).saturating_sub(self.jitter);
        }
        if self.chance(self.conditions.reordering) {
            delay += self.rng.random_range(0..=HELD_BACK);
        }
        Some(leaves + delay)
    }

    /// Whether packets can pass between two hosts at all.
    pub fn is_open(&self, a: Node, b: Node) -> bool {
        let pair = (a.min(b), a.max(b));
        let (first, second) = (self.ports[a.index()], self.ports[b.index()]);
        let walled = self.conditions.unreachable > 0.0
            && !(first.is_tracker || second.is_tracker)
            && self.draw(pair.0, u64::from(pair.1.0) << 1) < self.conditions.unreachable;
        first.side == second.side && !walled && !self.cuts.contains(&pair)
    }

    fn in_burst(&self, node: Node, now: u64) -> bool {
        if self.conditions.burst_loss == 0.0 || self.ports[node.index()].is_tracker {
            return false;
        }
        let phase = (self.draw(node, u64::MAX) * self.burst_length as f64) as u64;
        self.draw(node, ((now + phase) / self.burst_length) << 1 | 1) < self.conditions.burst_loss
    }

    /// A number in 0..1 that depends on no traffic, so that every strategy meets the same bad luck.
    fn draw(&self, node: Node, key: u64) -> f64 {
        let bits = mix(mix(mix(self.seed) ^ u64::from(node.0)) ^ key);
        (bits >> 11) as f64 / (1u64 << 53) as f64
    }

    #[inline]
    fn chance(&mut self, probability: f64) -> bool {
        probability > 0.0 && self.rng.random::<f64>() < probability
    }
}

/// SplitMix64's step: a bijection that scatters its input.
pub(crate) fn mix(bits: u64) -> u64 {
    let bits = bits.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}
