//! Tells the other shards of our load, and adds up theirs.
//!
//! The leader and bordering shards exchange heartbeats each second. In a large cluster the others
//! do so less often, and learn from the leader if one of them falls silent.

use std::cmp::Reverse;

use neighbourcast_shared::{
    id::{PeerId, WorldId},
    table::Table,
    time::Time,
    wire::MAX_ROOMS,
    wire::shard::{Heartbeat, MAX_ITEMS, ShardMessage},
};

use super::{members::Cluster, sibling::Sibling};
use crate::{
    core::{context::Context, rooms, roster::Roster},
    tuning::{DISTANT_HEARTBEATS, HEARTBEAT, LOAD_CHANGE, TICK},
    zones::ZoneMap,
};

#[derive(Default)]
pub struct Heartbeats {
    /// None if the next is due at once.
    next: Option<Time>,
    /// The load that the last one gave.
    told: u32,
    /// The load that distant shards were last told of out of turn.
    told_all: u32,
    has_belongings: bool,
    /// When each crowd that the last one named was founded.
    crowds: Vec<u64>,
    /// The worlds that the last one named, and whether each was listed.
    worlds: Table<WorldId, bool>,
    /// The peers of each world on other shards.
    elsewhere: Table<WorldId, u32>,
}

impl Heartbeats {
    /// The peers in a world, on all shards.
    pub fn population(&self, roster: &Roster, world: WorldId) -> u32 {
        let here = roster.world(world).map_or(0, |world| world.peers);
        here.saturating_add(self.elsewhere.get(&world).copied().unwrap_or(0))
    }

    pub fn send_soon(&mut self) {
        self.next = None;
    }

    pub fn is_due(&self, now: Time) -> bool {
        Some(now) >= self.next
    }

    /// Sends a heartbeat if one is due. Says whether it told that our last peer has gone.
    pub fn tick(
        &mut self,
        cx: &mut Context,
        cluster: &mut Cluster,
        roster: &Roster,
        map: &ZoneMap,
        has_belongings: bool,
    ) -> bool {
        let peers = roster.len() as u32;
        let has_changed = peers.abs_diff(self.told) > self.told / LOAD_CHANGE;
        let crowds = roster.crowd_sites().iter().map(|it| it.founded);
        if !crowds.clone().eq(self.crowds.iter().copied()) {
            self.crowds = crowds.collect();
            self.send_soon();
        }
        if !self.is_due(cx.now) && !has_changed {
            return false;
        }
        let worlds: Table<_, _> = roster.worlds().map(|(id, it)| (id, it.listers > 0)).collect();
        let has_doubled = peers.max(self.told_all) > 2 * peers.min(self.told_all);
        let is_news = has_doubled
            || self.next.is_none()
            || self.has_belongings != has_belongings
            || self.worlds != worlds;
        self.has_belongings = has_belongings;
        self.worlds = worlds;
        if self.is_due(cx.now) {
            self.next = Some(cx.now + HEARTBEAT);
        }
        self.told = peers;
        if is_news {
            self.told_all = peers;
        }
        let is_due = |it: &&Sibling| {
            is_news || cx.now + TICK >= it.beat_due || beats_between(cx, cluster, it) == 1
        };
        let due: Vec<_> = cluster.siblings().filter(is_due).map(|it| it.member.id).collect();
        self.send(cx, cluster, roster, map, &due);
        self.elsewhere.clear();
        for &(world, peers) in cluster.siblings().flat_map(|sibling| &sibling.load.worlds) {
            let sum = self.elsewhere.entry(world).or_default();
            *sum = sum.saturating_add(peers);
        }
        has_changed && peers == 0
    }

    pub fn send(
        &self,
        cx: &mut Context,
        cluster: &mut Cluster,
        roster: &Roster,
        map: &ZoneMap,
        to: &[PeerId],
    ) {
        let mut worlds: Vec<_> = roster.worlds().map(|(id, it)| (id, it.peers)).collect();
        worlds.sort_by_key(|&(_, peers)| Reverse(peers));
        worlds.truncate(MAX_ITEMS);
        let mut rooms = rooms::own(roster);
        rooms.truncate(MAX_ROOMS);
        let peers = roster.len() as u32;
        let is_silent = |it: &&Sibling| cluster.leader() == Some(cx.id) && !it.is_alive(cx.now);
        let silent: Vec<_> = cluster.siblings().filter(is_silent).map(|it| it.member.id).collect();
        for &id in to {
            let Some(next) = cluster.sibling(id).map(|it| beats_between(cx, cluster, it)) else {
                continue;
            };
            if let Some(sibling) = cluster.sibling_mut(id) {
                sibling.beat_due = cx.now + HEARTBEAT * next.into();
            }
            let leads = cluster.leader() == Some(id);
            let sample = if leads { roster.sample(cx.now, map) } else { Vec::new() };
            let beat = Heartbeat {
                peers,
                worlds: worlds.clone(),
                rooms: rooms.clone(),
                sample,
                has_belongings: self.has_belongings,
                next,
                silent: silent.clone(),
                crowds: roster.crowd_sites().to_vec(),
            };
            cluster.send(cx, id, ShardMessage::Heartbeat(beat));
        }
    }
}

/// The seconds from one heartbeat for a shard to the next.
fn beats_between(cx: &Context, cluster: &Cluster, other: &Sibling) -> u8 {
    let is_watched = match cluster.leader().and_then(|leader| cluster.sibling(leader)) {
        Some(leader) => {
            let doubts = |id| leader.load.silent.contains(id);
            leader.is_alive(cx.now)
                && leader.member.id != other.member.id
                && !doubts(&cx.id)
                && !doubts(&other.member.id)
        }
        None => false,
    };
    match is_watched && !other.is_bordering {
        true => (cluster.siblings().len() / DISTANT_HEARTBEATS).clamp(1, u8::MAX.into()) as u8,
        false => 1,
    }
}
