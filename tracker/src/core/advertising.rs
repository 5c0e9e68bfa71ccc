//! Tells other shards where our peers are: in detail where theirs are near, and roughly elsewhere.
//!
//! Whatever a shard was told covers all our peers. A rough patch can only make it mirror too many.

use neighbourcast_shared::{
    id::{PeerId, WorldId},
    table::Table,
    time::Time,
    wire::shard::{MAX_ITEMS, Patch, PatchChange, ShardMessage},
};

use super::{
    cluster::Cluster,
    context::Context,
    grid::cell_of,
    patch::{Cover, advertising_interval, are_near, covers, merge, range_between, rounded_out},
    roster::{LocalPeer, Roster},
};
use crate::tuning::*;

/// Other shards' patches, each with the number of reports that it may still draw in this second.
pub type TheirPatches = Table<PeerId, Vec<(Patch, u32)>>;

#[derive(Default)]
pub struct Advertiser {
    /// What each shard holds. One that is missing here is owed everything.
    told: Table<PeerId, Vec<Patch>>,
    /// None if the next advertisement is due with the next heartbeat.
    due: Option<Time>,
    /// The seconds between advertisements.
    interval: f64,
    /// A patch gathers the peers in a square of 2^this grid cells a side.
    coarseness: i32,
    urgent: Vec<Patch>,
    /// Those of this second.
    urgent_count: usize,
}

impl Advertiser {
    pub fn forget_shard(&mut self, shard: PeerId) {
        self.told.swap_remove(&shard);
    }

    /// Advertises to those whose turn it is.
    pub fn tick(
        &mut self,
        cx: &mut Context,
        cluster: &Cluster,
        roster: &mut Roster,
        theirs: &TheirPatches,
        is_beat: bool,
    ) {
        let now = cx.now;
        self.told.retain(|&shard, _| cluster.is_alive(now, shard));
        if is_beat {
            self.urgent_count = 0;
        }
        let is_owed = self.told.len() < cluster.alive(now).count();
        if !(is_owed || is_beat && Some(now + TICK) >= self.due) {
            return;
        }
        let patches = self.gather(now, roster);
        self.due = Some(now.plus_secs(self.interval));
        for sibling in cluster.alive(now) {
            let shard = sibling.member.id;
            let theirs = Neighbourhood::of(theirs.get(&shard).map_or(&[], Vec::as_slice));
            let earlier = self.told.get(&shard);
            if earlier.is_some_and(|told| still_serve(told, &patches, &theirs)) {
                continue;
            }
            let patches = outline(&patches, &theirs);
            if earlier == Some(&patches) {
                continue;
            }
            let mut chunks = patches.chunks(MAX_ITEMS).map(<[_]>::to_vec);
            // One that has missed advertisements has mirrored too few, and must catch up at once.
            let (first, rest) = match earlier {
                Some(_) => (chunks.next().unwrap_or_default(), PatchChange::Continue),
                None => (Vec::new(), PatchChange::Urgent),
            };
            sibling.send(cx, ShardMessage::Patches(PatchChange::Replace, first));
            chunks.for_each(|chunk| sibling.send(cx, ShardMessage::Patches(rest, chunk)));
            self.told.insert(shard, patches);
        }
    }

    /// Renews every peer's cover, and gathers those that are close together.
    fn gather(&mut self, now: Time, roster: &mut Roster) -> Vec<Patch> {
        let mut intervals: Vec<_> =
            roster.peers().map(|it| advertising_interval(&it.info)).collect();
        self.interval = match intervals.len() {
            0 => ADVERTISE.0,
            count => {
                intervals.select_nth_unstable_by(count / FASTEST_ONE_IN, f64::total_cmp).1.floor()
            }
        };
        let mut patches = Table::<_, Patch>::default();
        for peer in roster.peers_mut().filter(|it| !it.is_on_way_to_crowd(now)) {
            let patch = self.renew_cover(now, peer);
            let level = peer.info.span().level();
            let cell = cell_of(patch.area.centre(), level + self.coarseness);
            let entry = patches.entry((patch.world, level, cell));
            entry.and_modify(|gathered| merge(gathered, patch)).or_insert(patch);
        }
        let count = patches.len();
        let wanted = PATCHES_WANTED + PATCHES_PER_WORLD * roster.worlds().len();
        let change = i32::from(count > wanted) - i32::from(count < wanted / PATCHES_SLACK);
        self.coarseness = (self.coarseness + change).clamp(0, MAX_COARSENESS);
        if count > wanted && self.coarseness < MAX_COARSENESS {
            return self.gather(now, roster);
        }
        patches.into_values().collect()
    }

    fn renew_cover(&self, now: Time, peer: &mut LocalPeer) -> Patch {
        let cover = Cover::of(now, &peer.info, self.interval.max(ADVERTISE.0));
        peer.cover.insert(cover).patch(&peer.info)
    }

    /// Notes a peer that may have left what other shards were told to expect.
    pub fn check_cover(&mut self, now: Time, cluster: &mut Cluster, peer: &mut LocalPeer) {
        if peer.cover.is_some_and(|cover| cover.holds(now, &peer.info)) {
            return;
        }
        if self.urgent_count >= MAX_URGENT {
            self.due = None;
            return;
        }
        self.urgent_count += 1;
        let can_wait = peer.cover.is_some_and(|cover| cover.nearly_holds(now, &peer.info));
        let patch = self.renew_cover(now, peer);
        self.urgent.push(patch);
        if !can_wait {
            cluster.flush_soon(now);
        }
    }

    /// Sends each urgent patch to the shards that hold none which covers it.
    pub fn flush(&mut self, cx: &mut Context, cluster: &Cluster) {
        let urgent = std::mem::take(&mut self.urgent);
        for (&shard, told) in &mut self.told {
            let is_news = |patch: &&Patch| !told.iter().any(|it| covers(it, patch));
            let news: Vec<_> = urgent.iter().filter(is_news).copied().collect();
            for chunk in news.chunks(MAX_ITEMS) {
                cluster.send(cx, shard, ShardMessage::Patches(PatchChange::Urgent, chunk.to_vec()));
            }
            told.extend(news);
            if told.len() > 2 * PATCHES_WANTED {
                self.due = None;
            }
        }
    }
}

/// One other shard's patches, by world.
struct Neighbourhood<'a>(Table<WorldId, Vec<&'a Patch>>);

impl<'a> Neighbourhood<'a> {
    fn of(theirs: &'a [(Patch, u32)]) -> Self {
        let mut by_world = Table::<WorldId, Vec<&Patch>>::default();
        theirs.iter().for_each(|(it, _)| by_world.entry(it.world).or_default().push(it));
        Self(by_world)
    }

    fn is_far(&self, patch: &Patch) -> bool {
        self.0.get(&patch.world).is_none_or(|all| !all.iter().any(|it| are_near(it, patch)))
    }
}

/// Whether the few patches that a distant shard holds cover ours, and still make it mirror nobody.
fn still_serve(told: &[Patch], ours: &[Patch], theirs: &Neighbourhood) -> bool {
    told.len() <= MOST_PATCHES_LEFT_STANDING
        && told.iter().all(|it| theirs.is_far(it))
        && ours.iter().all(|patch| told.iter().any(|it| covers(it, patch)))
}

/// Our patches as one shard needs them: those far from its own are merged and widened, and stay far.
fn outline(ours: &[Patch], theirs: &Neighbourhood) -> Vec<Patch> {
    let is_far = |patch: &Patch| theirs.is_far(patch);
    let (far, mut outline): (Vec<Patch>, Vec<Patch>) = ours.iter().partition(|it| is_far(it));
    let mut merged = Table::<WorldId, Vec<Patch>>::default();
    for patch in far {
        let groups = merged.entry(patch.world).or_default();
        let has_joined = groups.iter_mut().rev().take(MERGES_TRIED).any(|group| {
            let mut both = *group;
            merge(&mut both, patch);
            is_far(&both).then(|| *group = both).is_some()
        });
        groups.extend((!has_joined).then_some(patch));
    }
    for patch in merged.into_values().flatten() {
        let range = range_between(&patch, &patch);
        let widened =
            |margin: &f64| Patch { area: rounded_out(patch.area.grown(margin * range)), ..patch };
        outline.push(DISTANT_MARGINS.iter().map(widened).find(is_far).unwrap_or(patch));
    }
    outline
}
