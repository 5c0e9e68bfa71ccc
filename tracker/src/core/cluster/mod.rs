//! The other shards: who they are, whether they answer, and how loaded they are.

mod exchange;
mod links;

use std::{collections::VecDeque, time::Duration};

use bytes::Bytes;
use neighbourcast_shared::{
    bucket::Bucket,
    id::{PeerId, WorldId},
    table::{Set, Table},
    time::Time,
    transport::{Binding, CloseCode, LinkId},
    wire::{Message, Shards, shard::Heartbeat},
};

use super::{MAX_SHARDS, Member, Shard};

/// A shard that has missed two heartbeats is given no peers, zones or messages.
const SUSPECT: Duration = Duration::from_millis(2500);
/// How many other shards a peer is told of.
const FALLBACKS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum LinkState {
    Down { retry_at: Time },
    Dialling(LinkId),
    Greeting(LinkId, Binding),
    Ready(LinkId),
}

/// Another shard.
pub struct Sibling {
    pub member: Member,
    link: LinkState,
    heard: Time,
    pub rtt: Duration,
    /// Its last heartbeat.
    pub load: Heartbeat,
    /// Peers that we have ordered there and that its last heartbeat may not count.
    pub promised: u32,
    /// Border news for the next flush.
    pub seen: Set<PeerId>,
    pub gone: Vec<PeerId>,
    /// Bulk messages, paced so that they neither overflow the link nor hold up border news.
    queue: VecDeque<Bytes>,
    queued_bytes: usize,
    pace: Bucket,
}

impl Sibling {
    fn new(member: Member) -> Self {
        Self {
            member,
            link: LinkState::Down { retry_at: Time(0) },
            heard: Time(0),
            rtt: Duration::ZERO,
            load: Heartbeat::default(),
            promised: 0,
            seen: Set::default(),
            gone: Vec::new(),
            queue: VecDeque::new(),
            queued_bytes: 0,
            pace: Bucket::new(4e6, 256e3),
        }
    }

    fn link_id(&self) -> Option<LinkId> {
        match self.link {
            LinkState::Down { .. } => None,
            LinkState::Dialling(link) | LinkState::Greeting(link, _) | LinkState::Ready(link) => {
                Some(link)
            }
        }
    }

    pub fn is_alive(&self, now: Time) -> bool {
        matches!(self.link, LinkState::Ready(_)) && now <= self.heard + SUSPECT
    }
}

pub struct Cluster {
    own_id: PeerId,
    own_member: Option<Member>,
    pub leader: Option<PeerId>,
    /// In order of id.
    pub siblings: Table<PeerId, Sibling>,
    by_link: Table<LinkId, PeerId>,
    dials: u64,
    /// Counts changes of membership; 0 for a shard that has always been alone.
    pub version: u32,
    /// The peers of each world on other shards.
    elsewhere: Table<WorldId, u32>,
    /// When the last heartbeat was sent, and the load that it gave.
    last_beat: (Time, u32),
    pub flush_at: Time,
}

impl Cluster {
    pub fn new(own_id: PeerId) -> Self {
        Self {
            own_id,
            own_member: None,
            leader: Some(own_id),
            siblings: Table::default(),
            by_link: Table::default(),
            dials: 0,
            version: 0,
            elsewhere: Table::default(),
            last_beat: (Time(0), 0),
            flush_at: Time::NEVER,
        }
    }

    pub fn has(&self, id: PeerId) -> bool {
        self.siblings.contains_key(&id)
    }

    pub fn on_link(&mut self, link: LinkId) -> Option<&mut Sibling> {
        self.siblings.get_mut(self.by_link.get(&link)?)
    }

    pub fn ready_link(&self, id: PeerId) -> Option<LinkId> {
        let sibling = self.siblings.get(&id)?;
        sibling.link_id().filter(|&link| sibling.link == LinkState::Ready(link))
    }

    pub fn is_alive(&self, now: Time, id: PeerId) -> bool {
        self.siblings.get(&id).is_some_and(|sibling| sibling.is_alive(now))
    }

    pub fn alive(&self, now: Time) -> impl Iterator<Item = &Sibling> {
        self.siblings.values().filter(move |sibling| sibling.is_alive(now))
    }

    pub fn alive_ids(&self, now: Time) -> Vec<PeerId> {
        self.alive(now).map(|sibling| sibling.member.id).collect()
    }

    /// Who checks connectivity: the leader, or the least id while no leader answers.
    pub fn checker(&self, now: Time) -> PeerId {
        let leader = self.leader.filter(|&id| id == self.own_id || self.is_alive(now, id));
        leader.unwrap_or_else(|| self.alive_ids(now).into_iter().fold(self.own_id, PeerId::min))
    }

    pub fn elsewhere(&self, world: WorldId) -> u32 {
        self.elsewhere.get(&world).copied().unwrap_or(0)
    }

    pub fn excuse_silence(&mut self, now: Time) {
        self.siblings.values_mut().for_each(|sibling| sibling.heard = now);
    }
}

impl Shard {
    /// Says who is in the cluster and who leads it. `members` may include this shard.
    ///
    /// Only a member's key is accepted as a shard's.
    pub fn set_cluster(&mut self, now: Time, mut members: Vec<Member>, leader: Option<PeerId>) {
        self.wake(now);
        members.sort_by_key(|member| member.id);
        members.dedup_by_key(|member| member.id);
        members.truncate(MAX_SHARDS);
        self.cluster.own_member = members.iter().find(|member| member.id == self.id).copied();
        members.retain(|member| member.id != self.id && !self.stopped);
        if std::mem::replace(&mut self.cluster.leader, leader) != leader {
            self.cluster.last_beat.0 = Time(0);
            self.zones.change_leader(now);
        }
        let known: Vec<Member> = self.cluster.siblings.values().map(|other| other.member).collect();
        if known == members {
            return;
        }
        for member in known.iter().filter(|member| !members.contains(member)) {
            self.drop_link(member.id, Some(CloseCode::Left));
            self.cluster.siblings.shift_remove(&member.id);
        }
        for member in members {
            self.cluster.siblings.entry(member.id).or_insert_with(|| Sibling::new(member));
        }
        self.cluster.siblings.sort_keys();
        self.cluster.version += 1;
        self.next_tick = now;
    }

    /// Tells a resident which shards to fall back on, unless it knows.
    pub(super) fn tell_of_shards(&mut self, id: PeerId) {
        let (peer, cluster) = (&mut self.roster.residents[&id], &self.cluster);
        if std::mem::replace(&mut peer.shards_version, cluster.version) == cluster.version {
            return;
        }
        // Each peer starts at another shard, so that ours would spread out if we failed.
        let mut others: Vec<&Sibling> = cluster.siblings.values().collect();
        let start = usize::from(<[u8; 16]>::from(id)[15]) % others.len().max(1);
        others.rotate_left(start);
        // Shards on one host fail together, so hosts take turns, and ours comes last.
        let mut turns: Table<_, u32> =
            cluster.own_member.iter().map(|m| (m.addr.ip(), 1)).collect();
        others.sort_by_cached_key(|other| {
            let turn = turns.entry(other.member.addr.ip()).or_default();
            *turn += 1;
            (!other.is_alive(self.now), *turn)
        });
        let cards = others.iter().take(FALLBACKS).map(|other| other.member.card).collect();
        self.out.reliable(peer.link, &Message::Shards(Shards { cards }));
    }
}
