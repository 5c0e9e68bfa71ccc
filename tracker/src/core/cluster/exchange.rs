//! Messages to and from other shards.

use std::{cmp::Reverse, time::Duration};

use bytes::Bytes;
use neighbourcast_shared::{
    id::PeerId,
    time::Time,
    transport::{CloseCode, Output},
    wire::{
        Message,
        shard::{Heartbeat, MAX_ITEMS, MAX_SIGHTINGS, ShardMessage},
    },
};

use super::Cluster;
use crate::core::Shard;

const HEARTBEAT: Duration = Duration::from_secs(1);
/// How long border news waits for more to share its packet.
const GATHER: Duration = Duration::from_millis(15);
/// The most bytes of bulk messages that wait for one shard. Past it, the link starts afresh.
const MAX_QUEUED: usize = 128 << 20;

fn encode(message: ShardMessage) -> Bytes {
    Message::Shard(Box::new(message)).encode()
}

impl Cluster {
    pub fn flush_soon(&mut self, now: Time) {
        self.flush_at = self.flush_at.min(now + GATHER);
    }
}

impl Shard {
    pub(in crate::core) fn on_sibling_message(
        &mut self,
        id: PeerId,
        message: ShardMessage,
        reliable: bool,
    ) {
        if self.cluster.ready_link(id).is_none() {
            if let ShardMessage::Hello(proof) = message {
                self.on_hello(id, proof);
            }
            return;
        }
        let (now, sibling) = (self.now, &mut self.cluster.siblings[&id]);
        let delay = sibling.rtt / 2;
        sibling.heard = now;
        match message {
            ShardMessage::Hello(_) => self.stats.dropped += 1,
            ShardMessage::Heartbeat(load) => {
                let is_deserted = sibling.load.peers > 0 && load.peers == 0;
                (sibling.load, sibling.promised) = (load, self.zones.orders_to(id));
                if is_deserted {
                    self.plan_zones();
                }
            }
            ShardMessage::Patches { change, patches } => self.on_patches(id, change, patches),
            ShardMessage::Border(peers) => self.on_border(id, peers, delay),
            ShardMessage::Gone(peers) => {
                peers.into_iter().for_each(|peer| self.roster.forget_visitor(peer, id));
            }
            ShardMessage::SurveyWanted => self.on_survey_wanted(),
            ShardMessage::Survey(part) => self.on_survey(id, part),
            ShardMessage::SurveyEnd { asked } => self.on_survey_end(id, asked),
            ShardMessage::Tree { world, edges } => self.on_tree(world, edges),
            ShardMessage::Offers(offers) => self.on_offers(offers, delay),
            ShardMessage::Subscribed(subscriber) => {
                let shards = self.cluster.siblings.len() + 1;
                if self.subscribers.len() / shards <= self.config.max_peers {
                    self.subscribers.set(id, subscriber);
                }
            }
            ShardMessage::Unsubscribed { peer, moved } => {
                self.subscribers.withdraw(now, peer, id, moved);
            }
            ShardMessage::Forward(forward) => self.on_forward(id, forward, reliable),
            ShardMessage::Serving(peer) => self.routes.learn(now, peer, id),
        }
    }

    /// Sends at once, if there is a link.
    pub(in crate::core) fn send_sibling(&mut self, id: PeerId, message: ShardMessage) {
        if let Some(link) = self.cluster.ready_link(id) {
            self.out.0.push_back(Output::Message(link, encode(message)));
        }
    }

    /// Sends at once to every shard that answers.
    pub(in crate::core) fn send_all(&mut self, message: ShardMessage) {
        let bytes = encode(message);
        for link in self.cluster.alive(self.now).filter_map(|sibling| sibling.link_id()) {
            self.out.0.push_back(Output::Message(link, bytes.clone()));
        }
    }

    /// Sends in order with other bulk messages, as the pace allows.
    pub(in crate::core) fn queue_for(&mut self, id: PeerId, message: ShardMessage) {
        self.queue_bytes(id, encode(message));
    }

    pub(in crate::core) fn queue_for_all(&mut self, message: ShardMessage) {
        let bytes = encode(message);
        for index in 0..self.cluster.siblings.len() {
            self.queue_bytes(self.cluster.siblings[index].member.id, bytes.clone());
        }
    }

    fn queue_bytes(&mut self, id: PeerId, bytes: Bytes) {
        if self.cluster.ready_link(id).is_none() {
            return;
        }
        let sibling = &mut self.cluster.siblings[&id];
        sibling.queued_bytes += bytes.len();
        sibling.queue.push_back(bytes);
        if sibling.queued_bytes > MAX_QUEUED {
            self.drop_link(id, Some(CloseCode::Full));
        }
        self.drain_queue(id);
    }

    fn drain_queue(&mut self, id: PeerId) {
        let Some(link) = self.cluster.ready_link(id) else { return };
        let sibling = &mut self.cluster.siblings[&id];
        while sibling.pace.available(self.now) > 0.0
            && let Some(bytes) = sibling.queue.pop_front()
        {
            sibling.pace.charge(self.now, bytes.len() as f64);
            sibling.queued_bytes -= bytes.len();
            self.out.0.push_back(Output::Message(link, bytes));
        }
        if !sibling.queue.is_empty() {
            self.cluster.flush_soon(self.now);
        }
    }

    pub(in crate::core) fn flush_siblings_if_due(&mut self) {
        if self.now < self.cluster.flush_at {
            return;
        }
        self.cluster.flush_at = Time::NEVER;
        self.send_urgent_patches();
        for index in 0..self.cluster.siblings.len() {
            let sibling = &mut self.cluster.siblings[index];
            let id = sibling.member.id;
            let (gone, seen) =
                (std::mem::take(&mut sibling.gone), std::mem::take(&mut sibling.seen));
            for gone in gone.chunks(MAX_ITEMS) {
                self.send_sibling(id, ShardMessage::Gone(gone.to_vec()));
            }
            let peers = seen.iter().filter_map(|peer| self.roster.residents.get(peer));
            let seen: Vec<_> = peers.map(|peer| peer.track.mirrored(self.now)).collect();
            let mut seen = seen.into_iter();
            while seen.len() > 0 {
                let batch = seen.by_ref().take(MAX_SIGHTINGS).collect();
                self.send_sibling(id, ShardMessage::Border(batch));
            }
            self.drain_queue(id);
        }
    }

    pub(in crate::core) fn tend_cluster(&mut self) {
        self.tend_links();
        let ((sent, told), peers) = (self.cluster.last_beat, self.roster.residents.len() as u32);
        let has_changed = peers.abs_diff(told) > told / 8;
        if self.now < sent + HEARTBEAT && !has_changed {
            return;
        }
        self.cluster.last_beat = (self.now, peers);
        let all: Vec<PeerId> = self.cluster.siblings.keys().copied().collect();
        self.send_heartbeat(&all);
        let Cluster { siblings, elsewhere, .. } = &mut self.cluster;
        elsewhere.clear();
        for &(world, peers) in siblings.values().flat_map(|sibling| &sibling.load.worlds) {
            let sum = elsewhere.entry(world).or_default();
            *sum = sum.saturating_add(peers);
        }
        if has_changed && peers == 0 {
            self.plan_zones();
        }
    }

    pub(super) fn send_heartbeat(&mut self, receivers: &[PeerId]) {
        let mut worlds: Vec<_> =
            self.roster.worlds.iter().map(|(&id, world)| (id, world.residents)).collect();
        worlds.sort_by_key(|&(_, residents)| Reverse(residents));
        worlds.truncate(MAX_ITEMS);
        let peers = self.roster.residents.len() as u32;
        for &id in receivers {
            let sample = if self.cluster.leader == Some(id) { self.sample() } else { Vec::new() };
            let beat = Heartbeat { peers, worlds: worlds.clone(), sample };
            self.send_sibling(id, ShardMessage::Heartbeat(beat));
        }
    }
}
