//! Orders peers to the shard that owns their zone, or that serves their crowd.

use neighbourcast_shared::{
    id::PeerId,
    table::Table,
    time::Time,
    wire::{FromTracker, HandOff},
};

use super::{
    cluster::{Cluster, Sibling},
    context::Context,
    roster::{LocalPeer, Roster},
};
use crate::{
    tuning::{
        HANDOFF_DELAY, HANDOFF_MARGIN, HANDOFF_MARGIN_SHARE, HANDOFF_TIMEOUT, LEAST_STAY,
        MAX_HANDOFFS,
    },
    zones::{ZoneMap, Zoning, is_imbalanced},
};

/// The hand-offs under way: for each peer, the shard that it was ordered to, and when.
#[derive(Default)]
pub struct Handoffs(Table<PeerId, (PeerId, Time)>);

impl Handoffs {
    pub fn count_to(&self, shard: PeerId) -> u32 {
        self.0.values().filter(|order| order.0 == shard).count() as u32
    }

    /// Forgets a peer's order, and says where to it was.
    pub fn take(&mut self, peer: PeerId) -> Option<PeerId> {
        self.0.swap_remove(&peer).map(|(shard, _)| shard)
    }

    pub fn expire(&mut self, now: Time) {
        self.0.retain(|_, (_, given)| now < *given + HANDOFF_TIMEOUT);
    }

    /// Orders a peer to the owner of its zone, if that is due.
    pub fn consider(
        &mut self,
        cx: &mut Context,
        cluster: &mut Cluster,
        roster: &mut Roster,
        map: &ZoneMap,
        id: PeerId,
    ) {
        let now = cx.now;
        let staying = (roster.len() - self.0.len()) as f64;
        let peer = &mut roster[id];
        let mover = peer.info.at(now);
        let zone = map.zone_at(mover.course.position);
        let takes_peers = |it: &&Sibling| it.is_alive(now) && !it.is_draining;

        let is_draining = cluster.is_draining();
        let idlest = || cluster.siblings().filter(takes_peers).min_by_key(|it| it.expected_peers());
        let owner = zone.owner.and_then(|owner| cluster.sibling(owner)).filter(takes_peers);
        let owner = owner.or_else(|| is_draining.then(idlest)?).map(|it| it.member.id);
        let Some(owner) = owner.and_then(|owner| cluster.sibling_mut(owner)) else {
            peer.outside_since = None;
            return;
        };
        let widest = HANDOFF_MARGIN_SHARE * map.world().size().x.max(map.world().size().y);
        let narrowest = widest / f64::from(1 << zone.depth);
        let margin = (HANDOFF_MARGIN * f64::from(mover.interest.sight)).max(narrowest).min(widest);
        let is_outside = !map.owns_near(cx.id, mover.course.position, margin);
        peer.outside_since = is_outside.then(|| peer.outside_since.unwrap_or(now));
        let has_left = peer.outside_since.is_some_and(|since| now >= since + HANDOFF_DELAY);
        let theirs = f64::from(owner.expected_peers());
        let imbalanced = |heavy, light| is_imbalanced(heavy, light, cx.config.zone_capacity);
        let is_due = match cx.config.zones {
            _ if is_draining => true,
            _ if peer.seat.is_some() => false,
            Zoning::Static => has_left,
            // A move that upset the balance would be undone for its sake, and so on for ever.
            Zoning::Dynamic if has_left => !imbalanced(theirs + 1.0, staying - 1.0),
            Zoning::Dynamic => now >= peer.joined + LEAST_STAY && imbalanced(staying, theirs),
        };
        if is_due {
            self.order(cx, map, peer, owner);
        }
    }

    /// Orders a peer to a shard, if there is room on the way and there. Says whether it did.
    pub fn order(
        &mut self,
        cx: &mut Context,
        map: &ZoneMap,
        peer: &LocalPeer,
        to: &mut Sibling,
    ) -> bool {
        let id = peer.info.card.id;
        let is_possible = self.0.len() < MAX_HANDOFFS
            && (to.expected_peers() as usize) < cx.config.max_peers
            && !self.0.contains_key(&id)
            && !peer.info.is_stale(cx.now);
        if is_possible {
            tracing::debug!(peer = %id.short(), to = %to.member.id.short(), "handing a peer off");
            to.promised += 1;
            self.0.insert(id, (to.member.id, cx.now));
            let order = HandOff { epoch: map.epoch(), shard: to.member.card };
            cx.out.reliable(peer.link, &FromTracker::HandOff(order));
        }
        is_possible
    }
}
