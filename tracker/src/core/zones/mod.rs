//! Which shard serves which peers: the zone map, its planning, and hand-offs.

mod balance;
mod even_grid;
mod handoff;
mod map;
mod planner;

use std::time::Duration;

use neighbourcast_shared::{
    geometry::Rect, id::PeerId, table::Table, time::Time, wire::shard::MAX_ITEMS,
};

pub use self::map::{MapError, Zone, ZoneMap};
use self::{
    handoff::Order,
    planner::{Load, Planner},
};
use super::{Shard, Zoning};

const PLAN: Duration = Duration::from_secs(1);
/// How long a new leader waits to hear from every member before it plans without some.
const ROLL_CALL: Duration = Duration::from_secs(3);

/// A map was refused, because the shard has one that is as new.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the zone map of epoch {offered} is not newer than that of epoch {held}")]
pub struct StaleMap {
    /// The epoch of the map refused.
    pub offered: u64,
    /// The epoch of the map kept.
    pub held: u64,
}

pub struct Zones {
    map: ZoneMap,
    proposal: Option<ZoneMap>,
    planner: Planner,
    plan_at: Time,
    leading_since: Time,
    /// Hand-offs under way, by peer.
    orders: Table<PeerId, Order>,
}

impl Zones {
    pub fn new(now: Time, world: Rect) -> Self {
        Self {
            map: ZoneMap::new(world),
            proposal: None,
            planner: Planner::default(),
            plan_at: now,
            leading_since: now,
            orders: Table::default(),
        }
    }

    pub fn change_leader(&mut self, now: Time) {
        (self.proposal, self.planner, self.leading_since) = (None, Planner::default(), now);
    }
}

impl Shard {
    /// The latest zone map that this shard was given.
    pub fn map(&self) -> &ZoneMap {
        &self.zones.map
    }

    /// Takes a committed map, if its epoch is later than that of the present one.
    pub fn set_map(&mut self, now: Time, map: ZoneMap) -> Result<(), StaleMap> {
        self.wake(now);
        let (offered, held) = (map.epoch(), self.zones.map.epoch());
        if offered <= held {
            return Err(StaleMap { offered, held });
        }
        (self.zones.map, self.zones.proposal) = (map, None);
        self.next_tick = now;
        Ok(())
    }

    /// The map that the leader wants for the next epoch. One that is not committed is planned again.
    pub fn take_proposal(&mut self) -> Option<ZoneMap> {
        self.zones.proposal.take()
    }

    pub(super) fn tend_zones(&mut self) {
        self.expire_orders();
        if self.now >= self.zones.plan_at {
            self.plan_zones();
        }
    }

    /// Where all our peers are, or evenly many of them.
    pub(super) fn sample(&self) -> Vec<u32> {
        let stride = self.roster.residents.len().div_ceil(MAX_ITEMS).max(1);
        let peers = self.roster.residents.values().step_by(stride);
        peers.map(|peer| self.zones.map.code_of(peer.track.course_at(self.now).ground())).collect()
    }

    pub(super) fn plan_zones(&mut self) {
        let (now, cluster) = (self.now, &self.cluster);
        if cluster.leader != Some(self.id) {
            return;
        }
        let own_sample = self.sample();
        let peers = self.roster.residents.len() as u32;
        let mut loads = vec![Load { shard: self.id, peers, sample: &own_sample }];
        for sibling in cluster.alive(now) {
            let (peers, sample) = (sibling.load.peers, &sibling.load.sample[..]);
            // Until it knows that we lead, a shard sends no sample.
            if peers == 0 || !sample.is_empty() {
                loads.push(Load { shard: sibling.member.id, peers, sample });
            }
        }
        if loads.len() <= cluster.siblings.len() && now < self.zones.leading_since + ROLL_CALL {
            return;
        }
        loads.sort_by_key(|load| load.shard);
        let Zones { map, planner, .. } = &mut self.zones;
        let leaves = match self.config.zones {
            Zoning::Dynamic => planner.plan(now, map, &loads, self.config.zone_capacity),
            Zoning::Static => even_grid::plan(map, &loads),
        };
        self.zones.proposal = map.changed_to(self.config.world, leaves);
        self.zones.plan_at = now + PLAN;
    }
}
