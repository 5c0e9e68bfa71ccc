//! Gives zones of the busiest shards to the idlest.

use neighbourcast_shared::geometry::Point;

use super::{map::Square, planner::Draft};

/// Whether a shard serving `heavy` peers should pass some to one serving `light`.
///
/// The leader and the shards use the same rule, so a zone is given only if its peers will follow.
pub fn is_lopsided(heavy: f64, light: f64, zone_capacity: usize) -> bool {
    heavy > 1.25 * zone_capacity as f64 && heavy > 1.5 * light && heavy > light + 1.0
}

/// Changes owners until no two shards are lopsided, if the zones allow. Returns the zones given.
pub fn rebalance(drafts: &mut [Draft], mut served: Vec<f64>, capacity: usize) -> Vec<Square> {
    let fair = (served.iter().sum::<f64>() / served.len() as f64).max(capacity as f64);
    foresee_handoffs(drafts, &mut served, capacity);
    let (mut gifts, mut donors) = (Vec::new(), Vec::from_iter(0..served.len()));
    for _ in 0..2 * served.len() {
        let by_load = |a: &usize, b: &usize| served[*a].total_cmp(&served[*b]);
        let ends = donors.iter().copied().max_by(by_load).zip((0..served.len()).min_by(by_load));
        let Some((heavy, light)) = ends else { break };
        if !is_lopsided(served[heavy], served[light], capacity) {
            break;
        }
        let (goal, before) = (fair.min((served[heavy] + served[light]) / 2.0), gifts.len());
        for index in offered(drafts, heavy, light) {
            let (draft, peers) = (&drafts[index], drafts[index].served_by(heavy));
            let is_wanted = served[light] + peers / 2.0 < goal || gifts.len() == before;
            if is_wanted && peers < served[heavy] - served[light] {
                gifts.push(draft.square);
                drafts[index].owner = Some(light);
                served[heavy] -= peers;
                served[light] += peers;
            }
            if served[light] >= goal {
                break;
            }
        }
        if gifts.len() == before {
            donors.retain(|&donor| donor != heavy);
        }
    }
    gifts
}

/// Counts the peers that busy shards will pass on as the zones stand.
fn foresee_handoffs(drafts: &[Draft], served: &mut [f64], capacity: usize) {
    for draft in drafts {
        let Some(owner) = draft.owner else { continue };
        for &(shard, peers) in &draft.served {
            if is_lopsided(served[shard], served[owner], capacity) {
                let moving = peers.min((served[shard] - served[owner]) / 2.0);
                served[shard] -= moving;
                served[owner] += moving;
            }
        }
    }
}

/// The zones of `heavy`, nearest first to those of `light`, or else to its own outermost.
fn offered(drafts: &[Draft], heavy: usize, light: usize) -> Vec<usize> {
    let is_offered = |draft: &Draft| draft.owner == Some(heavy) && draft.served_by(heavy) > 0.0;
    let mut zones: Vec<usize> = (0..drafts.len()).filter(|&i| is_offered(&drafts[i])).collect();
    let from = |point: Point| {
        let distance = move |index: &usize| drafts[*index].centre.distance_squared(point);
        move |a: &usize, b: &usize| distance(a).total_cmp(&distance(b))
    };
    let outermost = || zones.iter().copied().max_by(from(middle(drafts, heavy)?));
    if let Some(anchor) = middle(drafts, light).or_else(|| Some(drafts[outermost()?].centre)) {
        zones.sort_by(from(anchor));
    }
    zones
}

/// The mean of the middles of a shard's zones.
fn middle(drafts: &[Draft], shard: usize) -> Option<Point> {
    let owned = drafts.iter().filter(|draft| draft.owner == Some(shard));
    let (sum, count) =
        owned.fold((Point::ZERO, 0.0), |(sum, n), draft| (sum + draft.centre, n + 1.0));
    (count > 0.0).then(|| sum * (1.0 / count))
}
