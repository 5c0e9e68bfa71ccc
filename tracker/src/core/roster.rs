//! The peers that a shard knows: those that it serves, and border peers of other shards.

use std::{
    net::SocketAddr,
    ops::{Index, IndexMut},
    sync::Arc,
};

use neighbourcast_shared::{
    bucket::Bucket,
    id::{PeerId, ShortId, WorldId},
    motion::{Course, Estimate, Vision},
    pass::Holder,
    remote_clock::RemoteClock,
    table::Table,
    time::Time,
    transport::{Binding, LinkId},
    wire::{
        Address, ListChanges, MAX_LIST, Status,
        crowd::Seat,
        shard::{CrowdSite, MAX_ITEMS},
    },
};

use super::{
    bundle::Bundle, context::Context, crowd_site::draws, grid::Grid, limits::PeerLimits,
    patch::Cover, peer_info::PeerInfo, profile::Profile, told::Told,
};
use crate::{
    tuning::{CROWD_PASSAGE, INTRODUCTIONS, MIRROR_REFRESH},
    zones::ZoneMap,
};

/// Tells a crowd from the others of its shard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CrowdId(pub u32);

impl CrowdId {
    /// What the wire carries of it.
    pub fn tag(self) -> u8 {
        self.0 as u8
    }
}

/// A peer that this shard serves.
pub struct LocalPeer {
    pub info: PeerInfo,
    pub link: LinkId,
    /// Where it is seen, which its card may hide.
    pub addr: SocketAddr,
    pub profile: Profile,
    pub binding: Binding,
    pub status: Status,
    pub clock: RemoteClock,
    pub joined: Time,
    pub pulsed: Time,
    /// In order of id. A survey shares it rather than copying it.
    pub list: Arc<Vec<PeerId>>,
    /// The number of the last changes to that.
    pub list_number: u32,
    /// None until it names a peer whose datagrams are relayed.
    pub bundle: Option<Box<Bundle>>,
    /// Its recent introductions, in order of key.
    pub told: Vec<Told>,
    pub limits: PeerLimits,
    /// What other shards were last told to expect of it.
    pub cover: Option<Cover>,
    /// Its course and its round trip as its watchers have them.
    pub mirrored: Option<(Estimate, f64)>,
    /// The shards that had peers near it at its latest report.
    pub watchers: Vec<PeerId>,
    /// Since when it has been well outside this shard's zones.
    pub outside_since: Option<Time>,
    /// The version of the cluster's membership that it was last told of.
    pub shards_version: u32,
    /// When it last heard a tracker, until it has been sent the lines that it missed.
    pub away_since: Option<Time>,
    /// Its place in a crowd, if it is in one.
    pub seat: Option<(CrowdId, Seat)>,
    /// When it was last sent to the shard of a crowd.
    pub sent_to_crowd: Option<Time>,
}

impl LocalPeer {
    pub fn holder(&self) -> Holder {
        Holder { peer: self.info.card.id, session: self.info.card.session, world: self.info.world }
    }

    pub fn is_hidden(&self) -> bool {
        self.info.card.addr == Address::Hidden
    }

    /// Takes a course that it has given, and says whether it has kept to the speed limit.
    pub fn keeps_speed_limit(&mut self, cx: &Context, course: Course) -> bool {
        self.profile.odometer.as_mut().is_none_or(|odometer| {
            if cx.pause.has_backlog(cx.now) {
                odometer.excuse();
            }
            odometer.allows(cx.now, course)
        })
    }

    pub fn crowd(&self) -> Option<CrowdId> {
        self.seat.map(|(crowd, _)| crowd)
    }

    /// Whether it is about to be seated by another shard.
    pub fn is_on_way_to_crowd(&self, now: Time) -> bool {
        self.sent_to_crowd.is_some_and(|sent| now < sent + CROWD_PASSAGE)
    }

    pub fn lists(&self, other: PeerId) -> bool {
        self.list.binary_search(&other).is_ok()
    }

    pub fn change_list(&mut self, changes: &mut ListChanges) {
        let list = Arc::make_mut(&mut self.list);
        changes.removed.sort_unstable();
        list.retain(|other| changes.removed.binary_search(other).is_err());
        list.reserve_exact(changes.added.len().min(MAX_LIST - list.len()));
        for other in changes.added.drain(..).filter(|&other| other != self.info.card.id) {
            match list.binary_search(&other) {
                Err(gap) if list.len() < MAX_LIST => list.insert(gap, other),
                _ => {}
            }
        }
        if list.capacity() > 4 * list.len() + 16 {
            list.shrink_to(2 * list.len());
        }
    }

    /// Takes a status that arrived `now` as the latest.
    pub fn observe(&mut self, cx: &Context, status: Status) {
        let now = cx.now;
        let dated = self.clock.observe(now, status.clock).plus_secs(-self.info.rtt / 2.0);
        let mut mover = status.mover;
        mover.interest = mover.interest.vetted(self.info.card.is_referee, cx.config.max_sight);
        self.info.estimate = Estimate { mover, dated, heard: now };
        self.status = status;
    }
}

/// A peer of another shard that is near some of ours.
pub struct BorderPeer {
    /// When its shard last gave its course, and did not just confirm it.
    described: Time,
    pub info: PeerInfo,
    pub shard: PeerId,
    /// Introductions made of it here.
    introduced_as: Bucket,
}

/// A world with local peers here.
#[derive(Default)]
pub struct World {
    pub peers: u32,
    pub last_build: Option<Time>,
    /// The least distance from which any of them is seen by all who want to.
    sight_bound: Option<f32>,
    /// Its name and whether it has a password, if it has one or has been listed.
    pub room: Option<(String, bool)>,
    /// How many want it listed.
    pub listers: u32,
}

/// No peer is both a local peer and a border peer, and the grid holds both kinds.
#[derive(Default)]
pub struct Roster {
    local: Table<PeerId, Box<LocalPeer>>,
    border_peers: Table<PeerId, BorderPeer>,
    by_link: Table<LinkId, PeerId>,
    /// Peers of both kinds.
    by_short_id: Table<ShortId, PeerId>,
    worlds: Table<WorldId, World>,
    grid: Grid<PeerId>,
    /// Where this shard has crowds that other shards are to send their peers to.
    crowd_sites: Vec<CrowdSite>,
    /// The index of the last local peer that housekeeping looked at.
    swept: usize,
}

impl Index<PeerId> for Roster {
    type Output = LocalPeer;

    #[inline]
    fn index(&self, id: PeerId) -> &LocalPeer {
        &self.local[&id]
    }
}

impl IndexMut<PeerId> for Roster {
    #[inline]
    fn index_mut(&mut self, id: PeerId) -> &mut LocalPeer {
        &mut self.local[&id]
    }
}

/// Where a name does not say otherwise, it is about local peers.
impl Roster {
    pub fn len(&self) -> usize {
        self.local.len()
    }

    pub fn serves(&self, id: PeerId) -> bool {
        self.local.contains_key(&id)
    }

    #[inline]
    pub fn get(&self, id: PeerId) -> Option<&LocalPeer> {
        self.local.get(&id).map(|peer| &**peer)
    }

    #[inline]
    pub fn get_mut(&mut self, id: PeerId) -> Option<&mut LocalPeer> {
        self.local.get_mut(&id).map(|peer| &mut **peer)
    }

    #[inline]
    pub fn on_link(&self, link: LinkId) -> Option<PeerId> {
        self.by_link.get(&link).copied()
    }

    pub fn last(&self) -> Option<PeerId> {
        self.local.last().map(|(&id, _)| id)
    }

    pub fn entries(&self) -> impl Iterator<Item = (PeerId, &LocalPeer)> {
        self.local.iter().map(|(&id, peer)| (id, &**peer))
    }

    pub fn peers(&self) -> impl Iterator<Item = &LocalPeer> {
        self.local.values().map(|peer| &**peer)
    }

    pub fn peers_mut(&mut self) -> impl Iterator<Item = &mut LocalPeer> {
        self.local.values_mut().map(|peer| &mut **peer)
    }

    pub fn border_peer(&self, id: PeerId) -> Option<&BorderPeer> {
        self.border_peers.get(&id)
    }

    pub fn border_peer_count(&self) -> usize {
        self.border_peers.len()
    }

    pub fn world(&self, id: WorldId) -> Option<&World> {
        self.worlds.get(&id)
    }

    pub fn worlds(&self) -> impl ExactSizeIterator<Item = (WorldId, &World)> {
        self.worlds.iter().map(|(&id, world)| (id, world))
    }

    /// Where peers of both kinds last were.
    pub fn grid(&self) -> &Grid<PeerId> {
        &self.grid
    }

    /// Takes a peer's latest status.
    #[inline]
    pub fn observe(&mut self, cx: &Context, id: PeerId, status: Status) {
        let peer = &mut self.local[&id];
        peer.observe(cx, status);
        place(&mut self.grid, &peer.info);
    }

    /// Says whether the world has peers here.
    pub fn note_build(&mut self, now: Time, world: WorldId) -> bool {
        self.worlds.get_mut(&world).map(|world| world.last_build = Some(now)).is_some()
    }

    /// Lowers the bound of a peer's world to how far that peer is seen, and gives it.
    pub fn note_sight_bound(&mut self, id: PeerId) -> f32 {
        let info = &self.local[&id].info;
        let interest = info.estimate.mover.interest;
        let bound = self.worlds[&info.world].sight_bound.get_or_insert(f32::MAX);
        if interest.vision != Vision::Unseen {
            *bound = bound.min(interest.seen_within());
        }
        *bound
    }

    /// Counts an introduction of a peer of either kind, if its limit allows one.
    pub fn may_introduce(&mut self, now: Time, id: PeerId) -> bool {
        let own = self.local.get_mut(&id).map(|peer| &mut peer.limits.introduced_as);
        own.unwrap_or_else(|| &mut self.border_peers[&id].introduced_as).take(now, 1.0)
    }

    pub fn crowd_sites(&self) -> &[CrowdSite] {
        &self.crowd_sites
    }

    pub fn set_crowd_sites(&mut self, sites: Vec<CrowdSite>) {
        self.crowd_sites = sites;
    }

    /// Whether a border peer is about to be sent here, to be seated.
    pub fn awaits_in_crowd(&self, now: Time, id: PeerId) -> bool {
        self.crowd_sites
            .iter()
            .any(|site| self.border_peer(id).is_some_and(|it| draws(site, now, &it.info)))
    }

    /// Whether a peer is in one crowd with another, so that each hears of the other without a link.
    #[inline]
    pub fn shares_crowd(&self, peer: &LocalPeer, other: PeerId) -> bool {
        peer.seat.is_some() && self.get(other).is_some_and(|it| it.crowd() == peer.crowd())
    }

    /// Of a peer of either kind.
    pub fn info(&self, id: PeerId) -> Option<&PeerInfo> {
        let local = self.local.get(&id).map(|peer| &peer.info);
        local.or_else(|| self.border_peers.get(&id).map(|peer| &peer.info))
    }

    /// Of a peer of either kind.
    pub fn by_short_id(&self, short: ShortId) -> Option<&PeerInfo> {
        self.info(*self.by_short_id.get(&short)?)
    }

    /// Takes a shard's word that a border peer of its was on course at `heard`. Says whether
    /// it is one, and its description can still be trusted.
    pub fn confirm_border_peer(
        &mut self,
        now: Time,
        short: ShortId,
        shard: PeerId,
        heard: Time,
    ) -> bool {
        let known = self.by_short_id.get(&short).and_then(|id| self.border_peers.get_mut(id));
        let Some(BorderPeer { info, described, .. }) = known.filter(|it| it.shard == shard) else {
            return false;
        };
        info.estimate = Estimate { mover: info.at(now), dated: now, heard };
        place(&mut self.grid, info);
        now - *described < MIRROR_REFRESH
    }

    /// Adds a peer that is not a local peer yet.
    pub fn admit(&mut self, peer: Box<LocalPeer>) {
        let id = peer.info.card.id;
        self.border_peers.swap_remove(&id);
        self.by_link.insert(peer.link, id);
        self.by_short_id.insert(id.into(), id);
        let world = self.worlds.entry(peer.info.world).or_default();
        let Profile { world_name, has_password, is_listed, .. } = &peer.profile;
        world.peers += 1;
        world.listers += u32::from(*is_listed);
        if *has_password || *is_listed {
            world.room = world_name.clone().map(|name| (name, *has_password));
        }
        place(&mut self.grid, &peer.info);
        self.local.insert(id, peer);
    }

    pub fn remove(&mut self, id: PeerId) -> Option<Box<LocalPeer>> {
        let peer = self.local.swap_remove(&id)?;
        self.by_link.swap_remove(&peer.link);
        self.by_short_id.swap_remove(&ShortId::from(id));
        self.grid.remove(id);
        let world = &mut self.worlds[&peer.info.world];
        world.peers -= 1;
        world.listers -= u32::from(peer.profile.is_listed);
        if world.peers == 0 {
            self.worlds.swap_remove(&peer.info.world);
        }
        Some(peer)
    }

    /// Adds or updates a border peer, unless it is a local peer or is new when there are `limit` already.
    pub fn add_border_peer(&mut self, info: PeerInfo, shard: PeerId, limit: usize) -> bool {
        let id = info.card.id;
        let known = self.border_peers.get(&id).map(|border_peer| border_peer.introduced_as);
        let has_room = self.border_peers.len() < limit || known.is_some();
        let added = has_room && !self.local.contains_key(&id);
        if added {
            place(&mut self.grid, &info);
            let introduced_as = known.unwrap_or(INTRODUCTIONS);
            self.by_short_id.insert(id.into(), id);
            self.border_peers.insert(
                id,
                BorderPeer { described: info.estimate.dated, info, shard, introduced_as },
            );
        }
        added
    }

    /// Keeps a peer that has moved to another shard. What that one said of it meanwhile was not taken.
    pub fn keep_as_border_peer(&mut self, info: PeerInfo, shard: PeerId, limit: usize) {
        let id = info.card.id;
        if self.add_border_peer(info, shard, limit) {
            self.border_peers[&id].described = Time::EARLIEST;
        }
    }

    /// Forgets a border peer, if it was `shard` that last spoke of it.
    pub fn forget_border_peer(&mut self, id: PeerId, shard: PeerId) {
        if self.border_peers.get(&id).is_some_and(|border_peer| border_peer.shard == shard) {
            self.border_peers.swap_remove(&id);
            self.by_short_id.swap_remove(&ShortId::from(id));
            self.grid.remove(id);
        }
    }

    /// The next local peer for housekeeping. It goes downwards, since a removal fills its gap from the top.
    pub fn next_to_sweep(&mut self) -> Option<&LocalPeer> {
        self.swept = self.swept.wrapping_sub(1).min(self.local.len().saturating_sub(1));
        self.local.get_index(self.swept).map(|(_, peer)| &**peer)
    }

    /// The Z-order codes of where all local peers are, or evenly many of them.
    pub fn sample(&self, now: Time, map: &ZoneMap) -> Vec<u32> {
        let peers = self.local.values().step_by(self.local.len().div_ceil(MAX_ITEMS).max(1));
        peers.map(|peer| map.code_of(peer.info.at(now).course.position)).collect()
    }

    pub fn expire_border_peers(&mut self, now: Time) {
        for index in (0..self.border_peers.len()).rev() {
            let BorderPeer { info, shard, .. } = &self.border_peers[index];
            if info.is_stale(now) {
                self.forget_border_peer(info.card.id, *shard);
            }
        }
    }
}

fn place(grid: &mut Grid<PeerId>, info: &PeerInfo) {
    grid.put(info.card.id, info.world, info.estimate.mover.course.ground(), info.span());
}
