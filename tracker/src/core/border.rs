//! Tells other shards of our peers that are near theirs.
//!
//! Each shard advertises patches: where its peers are, whatever the zone map says. So a peer is
//! introduced correctly by whichever shard serves it, and no hand-off is ever urgent.

use std::{ops::ControlFlow, time::Duration};

use neighbourcast_shared::{
    geometry::{MAX_COORDINATE, Point, Rect},
    id::PeerId,
    motion::Interest,
    table::Table,
    time::Time,
    wire::shard::{MAX_ITEMS, Mirrored, Patch, PatchChange, ShardMessage},
};

use super::{
    Shard,
    grid::{Grid, Search, Span, cell_of},
    introduce::News,
    limits::TotalLimits,
    roster::{DOUBTFUL, EVERYWHERE, Resident, Track, lookahead, rtt_seconds},
};

const ADVERTISE: Duration = Duration::from_secs(1);
/// Patches are made coarser until there are about this many.
const PATCHES_WANTED: usize = 128;
/// The most urgent patches between two advertisements. The rest wait for the next.
const MAX_URGENT: usize = 2048;

/// The limits within which a resident's last patch holds.
#[derive(Clone, Copy)]
pub struct Cover {
    at: Point,
    leeway: f64,
    speed: f64,
    interest: Interest,
}

impl Cover {
    fn holds(&self, now: Time, track: &Track) -> bool {
        let faster = (track.course.speed() - self.speed).max(0.0);
        track.course_at(now).ground().distance(self.at) + faster * lookahead(track.rtt)
            <= self.leeway
            && track.interest.sight <= self.interest.sight
            && track.interest.presence <= self.interest.presence
    }
}

/// A patch of one resident, which is remembered as its cover.
fn cover(now: Time, peer: &mut Resident) -> Patch {
    let (track, interest) = (&peer.track, peer.track.interest);
    let (at, speed) =
        (track.course_at(now).ground(), track.course.speed().min(MAX_COORDINATE / 2.0));
    let leeway = 1.2 * speed * ADVERTISE.as_secs_f64() + 0.2 * interest.reach(interest);
    peer.cover = Some(Cover { at, leeway, speed, interest });
    let Rect { min, max } = Rect { min: at, max: at }.grown(leeway);
    let area = Rect { min: EVERYWHERE.nearest(min), max: EVERYWHERE.nearest(max) };
    Patch {
        world: track.world,
        peers: 1,
        area,
        interest,
        speed: speed as f32,
        rtt_ms: track.rtt_ms(),
    }
}

fn merge(into: &mut Patch, patch: Patch) {
    into.peers += patch.peers;
    into.area = into.area.union(patch.area);
    into.interest.sight = into.interest.sight.max(patch.interest.sight);
    into.interest.presence = into.interest.presence.max(patch.interest.presence);
    into.speed = into.speed.max(patch.speed);
    into.rtt_ms = into.rtt_ms.max(patch.rtt_ms);
}

/// The most reports that a patch may draw, or one giant would have the whole world mirrored.
///
/// Its peers are mirrored the other way too, so those beyond the limit still learn of them.
fn allowance(patch: &Patch) -> u32 {
    patch.peers.saturating_mul(32).saturating_add(128)
}

fn patch_rtt(patch: &Patch) -> f64 {
    rtt_seconds(Duration::from_millis(patch.rtt_ms.into()))
}

/// A span about the patch's middle that covers all its peers.
fn whole_span(patch: &Patch) -> Span {
    let (span, radius) =
        (Span::new(patch.interest, patch.speed.into()), patch.area.size().length() / 2.0);
    Span { sight: span.sight + radius, presence: span.presence + radius, ..span }
}

/// Whether some peer of the patch may need an introduction to this one before its next report.
fn is_near(now: Time, patch: &Patch, track: &Track) -> bool {
    let ahead = lookahead(track.rtt.max(patch_rtt(patch)));
    let range = track.span().range(Span::new(patch.interest, patch.speed.into()), ahead);
    patch.area.distance_to(track.course_at(now).ground()) <= range
}

#[derive(Default)]
pub struct Border {
    /// Other shards' patches, each with the number of reports that it may still draw.
    patches: Table<PeerId, Vec<(Patch, u32)>>,
    grid: Grid<(PeerId, u32)>,
    advertise_at: Time,
    /// A patch gathers the peers in a square of 2^this grid cells a side.
    coarseness: i32,
    /// Whether the last advertisement held anything.
    has_advertised: bool,
    /// Whether a shard may have missed earlier advertisements.
    is_owed: bool,
    urgent: Vec<Patch>,
    urgent_count: usize,
}

impl Border {
    pub fn advertise_soon(&mut self) {
        (self.advertise_at, self.is_owed) = (Time(0), true);
    }

    pub fn forget_shard(&mut self, shard: PeerId) {
        let count = self.patches.swap_remove(&shard).map_or(0, |patches| patches.len());
        (0..count).for_each(|index| self.grid.remove((shard, index as u32)));
    }

    /// The shards that have peers near this one.
    fn watchers(&mut self, now: Time, track: &Track, limits: &mut TotalLimits) -> Vec<PeerId> {
        let mut shards = Vec::new();
        if self.patches.is_empty() {
            return shards;
        }
        let (at, span) = (track.course_at(now).ground(), track.span());
        let budget = 4 * limits.search_budget(now);
        let search = Search { world: track.world, at, budget, turn: now.wire_clock() as usize };
        let range = |widest| span.range(widest, lookahead(track.rtt));
        let work = self.grid.search(search, range, |(shard, index), _| {
            if !shards.contains(&shard)
                && let (patch, allowance @ 1..) = &mut self.patches[&shard][index as usize]
                && is_near(now, patch, track)
            {
                *allowance -= 1;
                shards.push(shard);
            }
            ControlFlow::Continue(())
        });
        limits.charge_search(now, work);
        shards
    }
}

impl Shard {
    fn has_borders(&self) -> bool {
        self.config.services.introductions && !self.cluster.siblings.is_empty()
    }

    pub(super) fn tend_border(&mut self) {
        if !self.has_borders() || self.now < self.border.advertise_at {
            return;
        }
        let (border, mut patches) = (&mut self.border, Table::<_, Patch>::default());
        for peer in self.roster.residents.values_mut() {
            let (patch, level) = (cover(self.now, peer), peer.track.span().level());
            let cell = cell_of(patch.area.centre(), level + border.coarseness);
            let entry = patches.entry((patch.world, level, cell));
            entry.and_modify(|gathered| merge(gathered, patch)).or_insert(patch);
        }
        let wanted = PATCHES_WANTED + 4 * self.roster.worlds.len();
        let change = i32::from(patches.len() > wanted) - i32::from(patches.len() < wanted / 6);
        border.coarseness = (border.coarseness + change).clamp(0, 8);
        (border.advertise_at, border.urgent_count) = (self.now + ADVERTISE, 0);
        let patches: Vec<Patch> = patches.into_values().collect();
        let is_owed = std::mem::take(&mut border.is_owed);
        if std::mem::replace(&mut border.has_advertised, !patches.is_empty()) && patches.is_empty()
        {
            self.send_all(ShardMessage::Patches {
                change: PatchChange::Replace,
                patches: Vec::new(),
            });
        }
        let mut change = if is_owed { PatchChange::Urgent } else { PatchChange::Replace };
        for patches in patches.chunks(MAX_ITEMS) {
            self.send_all(ShardMessage::Patches { change, patches: patches.to_vec() });
            if change == PatchChange::Replace {
                change = PatchChange::Continue;
            }
        }
    }

    pub(super) fn send_urgent_patches(&mut self) {
        for patches in std::mem::take(&mut self.border.urgent).chunks(MAX_ITEMS) {
            let (change, patches) = (PatchChange::Urgent, patches.to_vec());
            self.send_all(ShardMessage::Patches { change, patches });
        }
    }

    pub(super) fn on_patches(&mut self, shard: PeerId, change: PatchChange, patches: Vec<Patch>) {
        if change == PatchChange::Replace {
            self.border.forget_shard(shard);
        }
        for patch in patches {
            let known = self.border.patches.entry(shard).or_default();
            if known.len() / 2 >= self.config.max_peers.max(MAX_URGENT) {
                break;
            }
            let key = (shard, known.len() as u32);
            self.border.grid.put(key, patch.world, patch.area.centre(), whole_span(&patch));
            known.push((patch, allowance(&patch)));
            if change == PatchChange::Urgent {
                self.mirror_those_near(shard, &patch);
            }
        }
    }

    fn mirror_those_near(&mut self, shard: PeerId, patch: &Patch) {
        let (now, span, mut near) = (self.now, whole_span(patch), Vec::new());
        let budget = self.limits.search_budget(now);
        let search =
            Search { world: patch.world, at: patch.area.centre(), budget, turn: now.0 as usize };
        let range =
            |widest| span.range(widest, lookahead(patch_rtt(patch)) + DOUBTFUL.as_secs_f64());
        let work = self.roster.grid.search(search, range, |id, _| {
            let track = self.roster.residents.get(&id).map(|peer| &peer.track);
            near.extend(track.filter(|track| is_near(now, patch, track)).map(|_| id));
            ControlFlow::Continue(())
        });
        self.limits.charge_search(now, work + 8 * near.len());
        for id in near.into_iter().take(allowance(patch) as usize) {
            let peer = &mut self.roster.residents[&id];
            if !peer.watchers.contains(&shard) {
                peer.watchers.push(shard);
                self.send_mirrored(id, &[shard]);
            }
        }
    }

    /// Passes on fresh news of a resident. Shards that it has just moved away from hear it too.
    pub(super) fn mirror(&mut self, id: PeerId) {
        if !self.has_borders() {
            return;
        }
        let (now, peer, border) = (self.now, &mut self.roster.residents[&id], &mut self.border);
        let is_covered = peer.cover.is_some_and(|cover| cover.holds(now, &peer.track));
        if !is_covered && border.urgent_count < MAX_URGENT {
            border.urgent_count += 1;
            border.urgent.push(cover(now, peer));
            self.cluster.flush_soon(now);
        }
        let watchers = border.watchers(now, &peer.track, &mut self.limits);
        let mut shards = std::mem::replace(&mut peer.watchers, watchers);
        shards.retain(|shard| !peer.watchers.contains(shard));
        shards.extend(&peer.watchers);
        self.send_mirrored(id, &shards);
    }

    fn send_mirrored(&mut self, id: PeerId, shards: &[PeerId]) {
        for shard in shards {
            let sibling = self.cluster.siblings.get_mut(shard);
            if let Some(sibling) = sibling.filter(|sibling| sibling.is_alive(self.now)) {
                sibling.seen.insert(id);
                self.stats.mirrored += 1;
                self.cluster.flush_soon(self.now);
            }
        }
    }

    pub(super) fn mirror_departure(&mut self, peer: &Resident) {
        for shard in &peer.watchers {
            if let Some(sibling) = self.cluster.siblings.get_mut(shard) {
                sibling.gone.push(peer.track.card.id);
                self.cluster.flush_soon(self.now);
            }
        }
    }

    pub(super) fn on_border(&mut self, shard: PeerId, peers: Vec<Mirrored>, delay: Duration) {
        for peer in peers {
            let track = Track::of_mirrored(peer, self.now, delay);
            let id = track.card.id;
            let known = self.roster.visitors.get(&id);
            let news = known.map_or(News::Moved, |known| News::of(&known.track, &track.course));
            if self.roster.host(track, shard, self.config.max_peers) {
                self.introduce(id, news);
            }
        }
    }
}
