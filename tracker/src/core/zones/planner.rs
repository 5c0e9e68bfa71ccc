//! Dynamic zones: splits, merges, and an owner for each zone with peers.
//!
//! A zone goes to the shard that already serves its peers, so ownership follows a moving crowd,
//! and neither a split nor a merge need move anybody.

use std::time::Duration;

use neighbourcast_shared::{geometry::Point, id::PeerId, table::Table, time::Time};

use super::{
    balance::rebalance,
    map::{Leaf, MAX_DEPTH, MAX_ZONES, Square, ZoneMap},
};

/// How long siblings must hold no more than half a zone's capacity before they merge.
const MERGE_DWELL: Duration = Duration::from_secs(3);
/// How long a zone that was given away for balance stays given, while its peers follow.
const GIFT_DWELL: Duration = Duration::from_millis(1500);
/// A zone's owner counts this many times over, so that owners do not flap.
const INCUMBENCY: f64 = 2.0;

/// What one shard serves.
pub struct Load<'a> {
    pub shard: PeerId,
    pub peers: u32,
    /// The codes of its peers' positions, or of a sample.
    pub sample: &'a [u32],
}

/// A zone in the making. Shards are indexes into the loads.
pub struct Draft {
    pub square: Square,
    pub centre: Point,
    /// How many of its peers each shard serves, for those that serve any.
    pub served: Vec<(usize, f64)>,
    pub owner: Option<usize>,
}

impl Draft {
    pub fn served_by(&self, shard: usize) -> f64 {
        self.served.iter().find(|entry| entry.0 == shard).map_or(0.0, |entry| entry.1)
    }

    fn peers(&self) -> f64 {
        self.served.iter().map(|entry| entry.1).sum()
    }
}

/// A sampled peer.
struct Mark {
    code: u32,
    shard: usize,
    /// How many peers it stands for.
    weight: f64,
}

#[derive(Default)]
pub struct Planner {
    sparse_since: Table<Square, Time>,
    gifts: Table<Square, Time>,
}

impl Planner {
    pub fn plan(&mut self, now: Time, map: &ZoneMap, loads: &[Load], capacity: usize) -> Vec<Leaf> {
        let population: f64 = loads.iter().map(|load| f64::from(load.peers)).sum();
        // Zones finer than this would only swell the map; and a lone shard needs none.
        let finest =
            if loads.len() == 1 { population } else { population / 32.0 / loads.len() as f64 };
        let mut drafts = self.shape(now, map, &marks(loads), finest.max(capacity as f64));
        self.gifts.retain(|_, given| now < *given + GIFT_DWELL);
        self.choose_owners(&mut drafts, map, loads);
        let served = loads.iter().map(|load| load.peers.into()).collect();
        for square in rebalance(&mut drafts, served, capacity) {
            self.gifts.insert(square, now);
        }
        let owner = |draft: &Draft| draft.owner.map(|index| loads[index].shard);
        drafts.iter().map(|draft| Leaf { square: draft.square, owner: owner(draft) }).collect()
    }

    /// The zones, in Z order.
    fn shape(&mut self, now: Time, map: &ZoneMap, marks: &[Mark], capacity: f64) -> Vec<Draft> {
        let (mut drafts, mut open) = (Vec::new(), vec![(Square::ROOT, marks)]);
        let was_sparse = std::mem::take(&mut self.sparse_since);
        while let Some((square, mut marks)) = open.pop() {
            let peers: f64 = marks.iter().map(|mark| mark.weight).sum();
            let mut splits = peers > capacity;
            if !splits && map.leaf_at(square.first).square.depth > square.depth {
                let since = was_sparse.get(&square).copied().unwrap_or(now);
                let is_sparse = peers <= capacity / 2.0;
                self.sparse_since.extend(is_sparse.then_some((square, since)));
                splits = !is_sparse || peers > 0.0 && now < since + MERGE_DWELL;
            }
            if splits && square.depth < MAX_DEPTH && drafts.len() + open.len() + 4 <= MAX_ZONES {
                for child in square.children().into_iter().rev() {
                    let (rest, inside) =
                        marks.split_at(marks.partition_point(|m| !child.holds(m.code)));
                    open.push((child, inside));
                    marks = rest;
                }
                continue;
            }
            let mut served = Table::<usize, f64>::default();
            marks.iter().for_each(|mark| *served.entry(mark.shard).or_default() += mark.weight);
            let (centre, served) =
                (square.rect(map.world()).centre(), served.into_iter().collect());
            drafts.push(Draft { square, centre, served, owner: None });
        }
        drafts
    }

    /// The most one-sided zones are settled first. Contested ones favour shards that own too little.
    fn choose_owners(&self, drafts: &mut [Draft], map: &ZoneMap, loads: &[Load]) {
        let most = |draft: &Draft| draft.served.iter().map(|entry| entry.1).fold(0.0, f64::max);
        let mut occupied: Vec<&mut Draft> = drafts.iter_mut().filter(|d| most(d) > 0.0).collect();
        occupied.sort_by(|a, b| most(b).total_cmp(&most(a)));
        let mut owned = vec![0.0; loads.len()];
        for draft in occupied {
            let incumbent = map.leaf_at(draft.square.first).owner;
            let incumbent =
                incumbent.and_then(|id| loads.binary_search_by_key(&id, |l| l.shard).ok());
            let claim = |&(shard, peers): &(usize, f64)| {
                let favour = if Some(shard) == incumbent { INCUMBENCY } else { 1.0 };
                peers * favour / (0.5 + owned[shard] / f64::from(loads[shard].peers))
            };
            let strongest = draft.served.iter().max_by(|a, b| claim(a).total_cmp(&claim(b)));
            let kept = incumbent.filter(|_| self.gifts.contains_key(&draft.square));
            draft.owner = kept.or(strongest.map(|entry| entry.0));
            if let Some(owner) = draft.owner {
                owned[owner] += draft.peers();
            }
        }
    }
}

fn marks(loads: &[Load]) -> Vec<Mark> {
    let mut marks = Vec::new();
    for (shard, load) in loads.iter().enumerate().filter(|(_, load)| load.peers > 0) {
        let weight = f64::from(load.peers) / load.sample.len() as f64;
        marks.extend(load.sample.iter().map(|&code| Mark { code, shard, weight }));
    }
    marks.sort_by_key(|mark| mark.code);
    marks
}
