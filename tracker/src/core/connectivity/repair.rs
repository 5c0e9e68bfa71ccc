//! Tells both ends of each missing MST edge to list each other.

use std::time::Duration;

use neighbourcast_shared::{
    id::{PeerId, WorldId},
    table::Table,
    time::Time,
    wire::{
        MAX_CARDS, Message, Sighting,
        shard::{MAX_SIGHTINGS, Mirrored, ShardMessage, TreeEdge},
    },
};

use crate::core::{
    Repair, Shard,
    roster::{Resident, Track},
};

/// How many edges are dealt with at a time, and the time between, in which peers are served.
const BATCH: usize = 256;
const BREATHER: Duration = Duration::from_millis(1);
const REPAIRS_KEPT: usize = 1024;

/// Orders that are about to be sent, by receiver.
type Orders = Table<PeerId, Vec<Sighting>>;

impl Shard {
    pub(in crate::core) fn on_tree(&mut self, world: WorldId, edges: Vec<TreeEdge>) {
        let Some(known) = self.roster.worlds.get_mut(&world) else { return };
        known.last_build = Some(self.now);
        let state = &mut self.connectivity;
        if state.unrepaired.len() < self.roster.worlds.len() + self.config.max_peers / 64 + 16 {
            state.unrepaired.push_back((world, edges));
            state.repair_at = state.repair_at.min(self.now);
        }
    }

    pub(in crate::core) fn repair_some(&mut self) {
        if self.now < self.connectivity.repair_at {
            return;
        }
        let (mut orders, mut offers) = (Orders::default(), Table::<_, Vec<_>>::default());
        let mut done = 0;
        while done < BATCH
            && let Some((world, mut edges)) = self.connectivity.unrepaired.pop_front()
        {
            if edges.len() > BATCH {
                self.connectivity.unrepaired.push_front((world, edges.split_off(BATCH)));
            }
            done += edges.len() + 1;
            for TreeEdge { near, far, far_shard } in edges {
                let Some(peer) = self.lacking(world, near, far) else { continue };
                if let Some(shard) = far_shard {
                    offers.entry(shard).or_default().push((peer.track.mirrored(self.now), far));
                } else if let Some(other) = self.lacking(world, far, near) {
                    self.order(&mut orders, &peer.track, &other.track);
                    self.order(&mut orders, &other.track, &peer.track);
                    self.record(self.repair_between(&peer.track, &other.track));
                }
            }
        }
        self.send_orders(orders);
        for (shard, offers) in offers {
            for offers in offers.chunks(MAX_SIGHTINGS) {
                self.send_sibling(shard, ShardMessage::Offers(offers.to_vec()));
            }
        }
        let state = &mut self.connectivity;
        state.repair_at =
            if state.unrepaired.is_empty() { Time::NEVER } else { self.now + BREATHER };
    }

    /// Each shard offers its end if that lacks the other, so orders go out only if both do.
    pub(in crate::core) fn on_offers(&mut self, offers: Vec<(Mirrored, PeerId)>, delay: Duration) {
        let mut orders = Orders::default();
        for (offered, id) in offers {
            let other = Track::of_mirrored(offered, self.now, delay);
            let Some(peer) = self.lacking(other.world, id, other.card.id) else { continue };
            self.order(&mut orders, &peer.track, &other);
            if id < other.card.id {
                self.record(self.repair_between(&peer.track, &other));
            }
        }
        self.send_orders(orders);
    }

    /// The resident `id`, if it is in `world` and does not list `other`.
    fn lacking(&self, world: WorldId, id: PeerId, other: PeerId) -> Option<&Resident> {
        let peer = self.roster.residents.get(&id)?;
        (peer.track.world == world && !peer.lists(other)).then_some(peer)
    }

    fn order(&self, orders: &mut Orders, receiver: &Track, other: &Track) {
        orders.entry(receiver.card.id).or_default().extend(other.sighting_for(self.now, receiver));
    }

    fn send_orders(&mut self, orders: Orders) {
        for (id, mut sightings) in orders.into_iter().filter(|(_, all)| !all.is_empty()) {
            sightings.truncate(MAX_CARDS);
            self.out.reliable(self.roster.residents[&id].link, &Message::Connect(sightings));
        }
    }

    fn repair_between(&self, a: &Track, b: &Track) -> Repair {
        let positions = [a, b].map(|end| end.course_at(self.now).ground());
        Repair { world: a.world, ends: [a.card.id, b.card.id], positions, age: Duration::ZERO }
    }

    fn record(&mut self, repair: Repair) {
        self.stats.repairs += 1;
        let repairs = &mut self.connectivity.repairs;
        if repairs.len() == REPAIRS_KEPT {
            repairs.pop_front();
        }
        repairs.push_back((self.now, repair));
    }
}
