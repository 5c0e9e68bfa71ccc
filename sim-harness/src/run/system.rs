//! The system under test: Neighbourcast with some strategy, or a rival design.

use std::time::Duration;

use neighbourcast_node::{
    Position, Strategies,
    core::{Peer, Settings, TrackerAddr},
};
use neighbourcast_shared::{
    geometry::{Rect, Vec3},
    id::PeerId,
    motion::Interest,
    quic::Quic,
    spec::{SpecError, StrategySpec},
    time::Time,
    wire::{Capabilities, KINDS},
};
use neighbourcast_tracker::core::{Shard, ShardConfig, Zoning};

use crate::{
    RunError, Scenario, Track, Zones, baseline,
    design::{Design, FIRST_OWN_KIND, Spawn, Start},
    stage::{Core, Role},
};

pub(super) enum System {
    Neighbourcast { peer: Box<Settings>, shard: Box<ShardConfig>, shards: usize, released: f64 },
    Rival { design: Box<dyn Design>, step: Duration, world: Rect },
}

impl System {
    pub fn new(
        scenario: &Scenario,
        world: Rect,
        peak: usize,
        strategies: &Strategies,
    ) -> Result<Self, RunError> {
        let (spec, step): (StrategySpec, _) = (scenario.strategy.parse()?, scenario.step());
        if !strategies.names().any(|name| name == spec.name()) {
            let design = baseline::design(&spec, scenario.sight, peak);
            let design = design.unwrap_or_else(|| Err(unknown(&spec, strategies)))?;
            return Ok(Self::Rival { design, step, world });
        }
        let defaults = ShardConfig::default();
        let shard = ShardConfig {
            strategy: spec.to_string(),
            services: strategies.services(&spec)?,
            step,
            world,
            zones: if scenario.zones == Zones::Static { Zoning::Static } else { Zoning::Dynamic },
            zone_capacity: scenario.zone_capacity.unwrap_or(defaults.zone_capacity),
            max_peers: defaults.max_peers.max(2 * peak),
            ..defaults
        };
        let &Scenario { sight, presence, budget, shards, released, .. } = scenario;
        let strategies = strategies.clone();
        let peer = Settings { sight, presence, step, budget, strategies, ..Settings::default() };
        peer.check().map_err(RunError::refused)?;
        Ok(Self::Neighbourcast { peer: Box::new(peer), shard: Box::new(shard), shards, released })
    }

    pub fn trackers(&self) -> usize {
        if let Self::Neighbourcast { shards, .. } = self { *shards } else { 1 }
    }

    pub fn tracker(&self, now: Time, id: PeerId, seed: u64) -> Core {
        match *self {
            Self::Neighbourcast { ref shard, .. } => {
                Role::Shard(Box::new(Shard::new(now, id, ShardConfig::clone(shard)))).into()
            }
            Self::Rival { ref design, step, world } => {
                Role::Operator(design.operator(Start { now, id, seed, step, world })).into()
            }
        }
    }

    pub fn player(
        &self,
        now: Time,
        (index, id): (u32, PeerId),
        seed: u64,
        trackers: Vec<TrackerAddr>,
        at: Vec3,
        &Track { sight, presence, .. }: &Track,
    ) -> Result<Core, RunError> {
        match *self {
            Self::Neighbourcast { ref peer, released, .. } => {
                // This spreads the share evenly over the tracks.
                let count_below = |index: u32| (f64::from(index) * released).floor();
                let is_released = count_below(index + 1) > count_below(index);
                let capabilities = if is_released { Capabilities::NONE } else { Capabilities::ALL };
                let at = Position::from(at);
                let settings =
                    Settings { at, sight, presence, capabilities, ..Settings::clone(peer) };
                let peer = Peer::new(now, &Quic, id, seed, trackers, Vec::new(), settings);
                Ok(Role::Peer(Box::new(peer.map_err(RunError::refused)?)).into())
            }
            Self::Rival { ref design, step, world } => {
                let interest = Interest::new(sight as f32, presence as f32);
                let spawn = Spawn { at, interest, operator: trackers[0].addr };
                Ok(Role::Player(design.player(Start { now, id, seed, step, world }, spawn)).into())
            }
        }
    }

    /// The name of the messages that start with this byte.
    pub fn kind_name(&self, first_byte: u8) -> &'static str {
        let name = match (self, first_byte.checked_sub(FIRST_OWN_KIND)) {
            (Self::Rival { design, .. }, Some(own)) => design.kinds().get(usize::from(own)),
            _ => KINDS.get(usize::from(first_byte)),
        };
        name.unwrap_or(&"other")
    }
}

fn unknown(spec: &StrategySpec, strategies: &Strategies) -> SpecError {
    let names: Vec<&str> = strategies.names().chain(baseline::NAMES.iter().copied()).collect();
    SpecError::new(format!(
        "there is no strategy `{}`; there are {}",
        spec.name(),
        names.join(", ")
    ))
}
