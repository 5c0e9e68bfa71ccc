//! Orders peers to the shard that owns their zone.

use std::time::Duration;

use neighbourcast_shared::{
    id::PeerId,
    time::Time,
    wire::{HandOff, Message},
};

use super::{Zones, balance::is_lopsided};
use crate::core::{Shard, Zoning};

/// How far outside its shard's zones a peer may walk, as a share of its sight.
const MARGIN: f64 = 0.5;
/// The margin is at most this share of the world's width, and at least this share of the zone's.
const MARGIN_SHARE: f64 = 1.0 / 16.0;
/// How long it must stay beyond the margin.
const DWELL: Duration = Duration::from_secs(2);
/// How long a peer stays before it is passed on for balance.
const LEAST_STAY: Duration = Duration::from_secs(1);
/// How long a peer is given to carry out an order before it may get another.
const ORDER_LIFE: Duration = Duration::from_secs(6);
/// The most hand-offs under way from one shard, since each is a handshake.
const MAX_ORDERS: usize = 512;

pub struct Order {
    shard: PeerId,
    given: Time,
}

impl Zones {
    pub fn ordered_to(&self, peer: PeerId) -> Option<PeerId> {
        self.orders.get(&peer).map(|order| order.shard)
    }

    pub fn orders_to(&self, shard: PeerId) -> u32 {
        self.orders.values().filter(|order| order.shard == shard).count() as u32
    }

    pub fn forget(&mut self, peer: PeerId) {
        self.orders.swap_remove(&peer);
    }
}

impl Shard {
    pub(super) fn expire_orders(&mut self) {
        self.zones.orders.retain(|_, order| self.now < order.given + ORDER_LIFE);
    }

    pub(in crate::core) fn consider_handoff(&mut self, id: PeerId) {
        let (now, Zones { map, orders, .. }) = (self.now, &mut self.zones);
        let staying = self.roster.residents.len() - orders.len();
        let peer = &mut self.roster.residents[&id];
        let at = peer.track.course_at(now).ground();
        let leaf = map.leaf_at(map.code_of(at));
        let owner = leaf.owner.and_then(|owner| self.cluster.siblings.get_mut(&owner));
        let Some(owner) = owner.filter(|owner| owner.is_alive(now)) else {
            peer.astray_since = None;
            return;
        };
        let widest = MARGIN_SHARE * map.world().size().x.max(map.world().size().y);
        let narrowest = widest / f64::from(1 << leaf.square.depth);
        let margin = (MARGIN * f64::from(peer.track.interest.sight)).max(narrowest).min(widest);
        let is_astray = !map.owns_near(self.id, at, margin);
        peer.astray_since = is_astray.then(|| peer.astray_since.unwrap_or(now));
        let has_dwelt = peer.astray_since.is_some_and(|since| now >= since + DWELL);
        let theirs = owner.load.peers.saturating_add(owner.promised);
        let lopsided =
            |heavy: f64, light: f64| is_lopsided(heavy, light, self.config.zone_capacity);
        let is_due = match self.config.zones {
            Zoning::Static => has_dwelt,
            // A move that left the two lopsided would be undone for balance, and so on for ever.
            Zoning::Dynamic if has_dwelt => {
                !lopsided(f64::from(theirs) + 1.0, staying as f64 - 1.0)
            }
            Zoning::Dynamic => {
                now >= peer.joined + LEAST_STAY && lopsided(staying as f64, theirs.into())
            }
        };
        let is_possible = orders.len() < MAX_ORDERS && (theirs as usize) < self.config.max_peers;
        if is_due && is_possible && !orders.contains_key(&id) && !peer.track.is_doubtful(now) {
            owner.promised += 1;
            orders.insert(id, Order { shard: owner.member.id, given: now });
            let order = HandOff { epoch: map.epoch(), shard: owner.member.card };
            self.out.reliable(peer.link, &Message::HandOff(order));
        }
    }
}
