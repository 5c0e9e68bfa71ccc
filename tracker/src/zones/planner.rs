//! Dynamic zones: splits, merges, and an owner for each zone with peers.
//!
//! A zone goes to the shard that already serves its peers, so ownership follows a moving crowd,
//! and neither a split nor a merge need move anybody.

use neighbourcast_shared::{
    quadtree::{Bounds, Cell, Node, NodeId},
    table::Table,
    time::Time,
};
use slotmap::{SecondaryMap, SlotMap};
use tracing::debug;

use super::{
    balance::rebalance,
    draft::{Draft, Load, ShardKey},
    map::{Owners, ZoneMap},
};
use crate::tuning::{
    CLAIM_DAMPING, MAX_ZONES, MERGE_DELAY, MERGE_SHARE, MIXED_SHARE, OWNER_WEIGHT, TRANSFER_HOLD,
    ZONES_PER_SHARD,
};

type Shards<'a> = SlotMap<ShardKey, Load<'a>>;

/// A sampled peer.
struct Sample {
    code: u32,
    shard: ShardKey,
    /// How many peers it stands for.
    weight: f64,
}

#[derive(Default)]
pub struct Planner {
    sparse_since: Table<Cell, Time>,
    transferred: Table<Cell, Time>,
}

impl Planner {
    /// The map after `map`, if it differs.
    pub fn plan(
        &mut self,
        now: Time,
        map: &ZoneMap,
        world: Bounds,
        loads: &[Load],
        capacity: usize,
    ) -> Option<ZoneMap> {
        let mut shards = Shards::default();
        let mut tree = Owners::new(world);
        loads.iter().for_each(|&load| _ = shards.insert(load));
        let population: f64 = loads.iter().map(|load| f64::from(load.peers)).sum();
        let finest = match loads.len() {
            1 => population,
            count => population / ZONES_PER_SHARD / count as f64,
        };
        let limit = finest.max(capacity as f64);
        let mut drafts = self.divide(now, map, &mut tree, &samples(&shards), limit);
        self.transferred.retain(|_, when| now < *when + TRANSFER_HOLD);
        self.choose_owners(&mut drafts, map, &shards);
        let served = shards.iter().map(|(key, load)| (key, load.peers.into())).collect();
        for cell in rebalance(&mut drafts, served, capacity) {
            debug!(cell.depth, cell.code, "transferring a zone for balance");
            self.transferred.insert(cell, now);
        }
        for draft in drafts {
            tree[draft.leaf].value = draft.owner.map(|key| shards[key].shard);
        }
        map.changed_to(tree)
    }

    /// Splits `tree` until no zone has more than `limit` peers. Returns the zones in Z order.
    fn divide(
        &mut self,
        now: Time,
        map: &ZoneMap,
        tree: &mut Owners,
        samples: &[Sample],
        limit: f64,
    ) -> Vec<Draft> {
        let mut drafts = Vec::new();
        let mut open = vec![(NodeId::ROOT, samples)];
        let was_sparse = std::mem::take(&mut self.sparse_since);
        while let Some((leaf, mut samples)) = open.pop() {
            let Node { cell, bounds, .. } = tree[leaf];
            let peers: f64 = samples.iter().map(|sample| sample.weight).sum();
            let was_split = map.tree.leaf_at(cell.code).cell.depth > cell.depth;
            let mut splits = peers > limit;
            if !splits && was_split {
                let since = was_sparse.get(&cell).copied().unwrap_or(now);
                let is_sparse = peers <= limit * MERGE_SHARE;
                self.sparse_since.extend(is_sparse.then_some((cell, since)));
                splits = !is_sparse || peers > 0.0 && now < since + MERGE_DELAY;
            }
            splits &=
                tree.can_split(leaf) && drafts.len() + open.len() + tree.fanout() <= MAX_ZONES;
            if splits != was_split {
                let change = if splits { "splitting a zone" } else { "merging zones" };
                debug!(cell.depth, cell.code, peers, "{change}");
            }
            if splits {
                tree.split(leaf);
                for child in tree.children(leaf).rev() {
                    let start = samples.partition_point(|it| it.code < tree[child].cell.code);
                    open.push((child, &samples[start..]));
                    samples = &samples[..start];
                }
                continue;
            }
            let mut served = Table::<_, f64>::default();
            samples.iter().for_each(|it| *served.entry(it.shard).or_default() += it.weight);
            drafts.push(Draft { leaf, cell, centre: bounds.centre(), served, owner: None });
        }
        drafts
    }

    /// The most one-sided zones are settled first. Contested ones favour shards that own too little.
    ///
    /// Where most peers must move whoever owns the zone, as after a restart, shards take runs of
    /// zones in Z order. Their borders are then short.
    fn choose_owners(&self, drafts: &mut [Draft], map: &ZoneMap, shards: &Shards) {
        let most = |draft: &Draft| draft.served.values().copied().fold(0.0, f64::max);
        let is_mixed = |draft: &Draft| most(draft) < MIXED_SHARE * draft.peers();
        let rank = |draft: &Draft| if is_mixed(draft) { 0.0 } else { most(draft) };
        let mut occupied = Vec::from_iter((0..drafts.len()).filter(|&it| most(&drafts[it]) > 0.0));
        occupied.sort_by(|&a, &b| rank(&drafts[b]).total_cmp(&rank(&drafts[a])));
        let keys: Table<_, _> = shards.iter().map(|(key, load)| (load.shard, key)).collect();
        let mut owned: SecondaryMap<_, f64> = shards.keys().map(|key| (key, 0.0)).collect();
        for index in occupied {
            let draft = &drafts[index];
            let owner = map.tree.leaf_at(draft.cell.code).value;
            let owner = owner.and_then(|id| keys.get(&id).copied());
            let weight = |shard: ShardKey| if Some(shard) == owner { OWNER_WEIGHT } else { 1.0 };
            let claim = |shard: ShardKey| {
                let settled = owned[shard] / f64::from(shards[shard].peers);
                draft.served[&shard] * weight(shard) / (CLAIM_DAMPING + settled)
            };
            let strongest = draft.served.keys().max_by(|a, b| claim(**a).total_cmp(&claim(**b)));
            let kept = owner.filter(|_| self.transferred.contains_key(&draft.cell));
            let room = |shard: &ShardKey| f64::from(shards[*shard].peers) - owned[*shard];
            let in_run = || {
                let before = index.checked_sub(1).and_then(|it| drafts[it].owner);
                let worth = |shard: &ShardKey| room(shard) * weight(*shard);
                let roomiest = || shards.keys().max_by(|a, b| worth(a).total_cmp(&worth(b)));
                let mut preferred = owner.into_iter().chain(before);
                preferred.find(|it| room(it) >= draft.peers() / 2.0).or_else(roomiest)
            };
            let chosen =
                kept.or_else(|| if is_mixed(draft) { in_run() } else { strongest.copied() });
            if let Some(owner) = chosen {
                owned[owner] += draft.peers();
            }
            drafts[index].owner = chosen;
        }
    }
}

fn samples(shards: &Shards) -> Vec<Sample> {
    let mut samples = Vec::new();
    for (shard, load) in shards.iter().filter(|(_, load)| load.peers > 0) {
        let weight = f64::from(load.peers) / load.sample.len() as f64;
        samples.extend(load.sample.iter().map(|&code| Sample { code, shard, weight }));
    }
    samples.sort_by_key(|sample| sample.code);
    samples
}
