//! One picture of the world for the map page. Its shape is private to that page.

use std::{cmp::Reverse, time::Duration};

use neighbourcast_shared::{
    geometry::Rect,
    id::{PeerId, WorldId},
    table::{Set, Table},
    text::printable,
};
use serde::Serialize;

use crate::{
    core::{PeerSnapshot, Repair, ShardStats, Snapshot},
    server::{Cluster, Shards},
};

/// The most of each that a frame shows. It counts the rest.
const MAX_PEERS: usize = 20_000;
const MAX_LINKS: usize = 100_000;
const MAX_WORLDS: usize = 64;
const MAX_REPAIRS: usize = 1024;

#[derive(Serialize)]
struct Frame<'a> {
    time: f64,
    strategy: &'a str,
    etcd_away: bool,
    epoch: u64,
    zones: Vec<ZoneRow>,
    shards: Vec<ShardRow>,
    worlds: Vec<WorldRow>,
    peers: Vec<PeerRow>,
    /// Pairs of indices into `peers`.
    links: Vec<usize>,
    repairs: Vec<(usize, usize, f32)>,
    totals: Totals,
}

#[derive(Serialize)]
struct ZoneRow {
    rect: Rect,
    shard: Option<usize>,
    peers: usize,
}

#[derive(Serialize)]
struct ShardRow {
    id: String,
    port: u16,
    /// None for a shard of another process.
    peers: Option<u64>,
    leader: bool,
}

#[derive(Serialize)]
struct WorldRow {
    id: String,
    label: String,
    peers: usize,
}

/// Id, name, world, shard, x, y, velocity and sight.
type PeerRow = (String, String, usize, usize, f64, f64, f32, f32, f32);

#[derive(Serialize)]
struct Totals {
    peers: usize,
    links: usize,
    handoffs: u64,
    mst_builds: u64,
}

type Reading = (PeerId, ShardStats, Snapshot);

/// Each peer once, even in the middle of a hand-off, with the index of its shard among the members.
type Census<'a> = Table<PeerId, (usize, &'a PeerSnapshot)>;

/// The frame as JSON. Each shard is held up only while its peers are copied.
pub fn take(shards: &Shards, strategy: &str, uptime: Duration) -> String {
    let readings =
        Vec::from_iter(shards.running().map(|(id, driver)| {
            driver.with(|shard, now| (id, shard.stats(), shard.snapshot(now)))
        }));
    let cluster = shards.cluster().clone();
    let frame = Frame::new(&cluster, &readings, strategy, uptime);
    serde_json::to_string(&frame).expect("a frame is plain data")
}

impl<'a> Frame<'a> {
    fn new(cluster: &Cluster, readings: &[Reading], strategy: &'a str, uptime: Duration) -> Self {
        let members = Set::from_iter(cluster.members.iter().map(|member| member.id));
        let mut census = Census::default();
        for (id, _, snapshot) in readings {
            let Some(shard) = members.get_index_of(id) else { continue };
            census.extend(snapshot.peers.iter().map(|peer| (peer.id, (shard, peer))));
        }
        let worlds = busiest_worlds(&census);
        let shown = sample(&census, &worlds);
        let row = |&(shard, peer): &(usize, &PeerSnapshot)| {
            let world = worlds.get_index_of(&peer.world).unwrap_or_default();
            let [x, y] = [peer.position.x, peer.position.y].map(|value| rounded(value, peer.sight));
            let [vx, vy] =
                [peer.velocity.x, peer.velocity.y].map(|v| rounded(v, peer.sight) as f32);
            (
                peer.id.to_string(),
                printable(&peer.name),
                world,
                shard,
                x,
                y,
                vx,
                vy,
                peer.sight as f32,
            )
        };
        let repairs = readings.iter().flat_map(|(.., snapshot)| &snapshot.repairs);
        let sum =
            |field: fn(&ShardStats) -> u64| readings.iter().map(|(_, stats, _)| field(stats)).sum();
        Self {
            time: uptime.as_secs_f64(),
            strategy,
            etcd_away: cluster.etcd_up == Some(false),
            epoch: cluster.map.epoch(),
            zones: zone_rows(cluster, &members, &census),
            shards: shard_rows(cluster, readings),
            worlds: worlds.iter().map(world_row).collect(),
            peers: shown.values().map(row).collect(),
            links: links(&shown).take(MAX_LINKS).flatten().collect(),
            repairs: repair_rows(repairs, &shown),
            totals: Totals {
                peers: census.len(),
                links: links(&census).count(),
                handoffs: sum(|stats| stats.handoffs),
                mst_builds: sum(|stats| stats.mst_builds),
            },
        }
    }
}

/// With their populations, in an order that does not change with them: the default world first.
fn busiest_worlds(census: &Census) -> Table<WorldId, usize> {
    let mut worlds = Table::<WorldId, usize>::default();
    census.values().for_each(|(_, peer)| *worlds.entry(peer.world).or_default() += 1);
    worlds.sort_by_key(|_, &peers| Reverse(peers));
    worlds.truncate(MAX_WORLDS);
    let default = WorldId::named("");
    worlds.sort_by_key(|&world, _| (world != default, world));
    worlds
}

/// Those with the lowest ids, who are spread evenly and stay the same from frame to frame.
fn sample<'a>(census: &Census<'a>, worlds: &Table<WorldId, usize>) -> Census<'a> {
    let mut shown = census.clone();
    shown.retain(|_, (_, peer)| worlds.contains_key(&peer.world));
    if shown.len() > MAX_PEERS {
        let mut ids = Vec::from_iter(shown.keys().copied());
        let (_, &mut first_left_out, _) = ids.select_nth_unstable(MAX_PEERS);
        shown.retain(|&id, _| id < first_left_out);
    }
    shown
}

/// Each pair in which either lists the other, once.
fn links<'a>(peers: &'a Census) -> impl Iterator<Item = [usize; 2]> + 'a {
    peers.values().enumerate().flat_map(move |(a, (_, peer))| {
        peer.list.iter().filter_map(move |id| {
            let (b, _, (_, other)) = peers.get_full(id)?;
            let is_new = a < b || other.list.binary_search(&peer.id).is_err();
            (is_new && other.world == peer.world).then_some([a, b])
        })
    })
}

fn repair_rows<'a>(
    repairs: impl Iterator<Item = &'a Repair>,
    shown: &Census,
) -> Vec<(usize, usize, f32)> {
    let mut rows = Vec::from_iter(repairs.filter_map(|repair| {
        let [a, b] = repair.ends.map(|id| shown.get_index_of(&id));
        Some((a?, b?, repair.age.as_secs_f32()))
    }));
    rows.sort_by(|a, b| a.2.total_cmp(&b.2));
    rows.truncate(MAX_REPAIRS);
    rows
}

fn zone_rows(cluster: &Cluster, members: &Set<PeerId>, census: &Census) -> Vec<ZoneRow> {
    let corner = |rect: Rect| [rect.min.x, rect.min.y].map(f64::to_bits);
    let mut counts = Table::<_, usize>::default();
    for (_, peer) in census.values() {
        *counts.entry(corner(cluster.map.zone_at(peer.position).rect)).or_default() += 1;
    }
    Vec::from_iter(cluster.map.zones().map(|zone| ZoneRow {
        rect: zone.rect,
        shard: zone.owner.and_then(|owner| members.get_index_of(&owner)),
        peers: counts.get(&corner(zone.rect)).copied().unwrap_or(0),
    }))
}

fn shard_rows(cluster: &Cluster, readings: &[Reading]) -> Vec<ShardRow> {
    Vec::from_iter(cluster.members.iter().map(|member| ShardRow {
        id: member.id.to_string(),
        port: member.card.port,
        peers: readings.iter().find(|(id, ..)| *id == member.id).map(|(_, stats, _)| stats.peers),
        leader: cluster.leader == Some(member.id),
    }))
}

/// Peers send only a hash of their world's name.
fn world_row((&world, &peers): (&WorldId, &usize)) -> WorldRow {
    let id = format!("{:016x}", u64::from_be_bytes(world.0));
    let label = if world == WorldId::named("") {
        "Default world".into()
    } else {
        format!("World {}", &id[..8])
    };
    WorldRow { id, label, peers }
}

/// Drops the digits below a thousandth of a sight, which would be half of a frame's bytes.
fn rounded(value: f64, sight: f64) -> f64 {
    let scale = 10_f64.powf((3.0 - sight.log10()).ceil().clamp(0.0, 15.0));
    (value * scale).round() / scale
}

#[cfg(test)]
mod tests {
    use neighbourcast_shared::{geometry::Point, wire::ShardCard};

    use super::*;
    use crate::core::{Member, ZoneMap};

    fn id(number: usize) -> PeerId {
        (number as u128).to_be_bytes().into()
    }

    fn peer(number: usize, world: &str, list: impl IntoIterator<Item = usize>) -> PeerSnapshot {
        PeerSnapshot {
            id: id(number),
            name: String::new(),
            world: WorldId::named(world),
            position: Point::new(1.23456, -1e12),
            velocity: Point::ZERO,
            sight: 100.0,
            presence: 0.0,
            rtt: Duration::ZERO,
            list: list.into_iter().map(id).collect(),
        }
    }

    fn frame(shards: Vec<Vec<PeerSnapshot>>) -> Frame<'static> {
        let member = |id| Member {
            id,
            addr: ([127, 0, 0, 1], 1).into(),
            card: ShardCard { id, host: None, port: 1 },
        };
        let members = (0..shards.len()).map(id).map(member).collect();
        let cluster =
            Cluster { members, leader: None, map: ZoneMap::new(Rect::square(9.0)), etcd_up: None };
        let reading =
            |(n, peers)| (id(n), ShardStats::default(), Snapshot { peers, repairs: Vec::new() });
        Frame::new(
            &cluster,
            &Vec::from_iter(shards.into_iter().enumerate().map(reading)),
            "",
            Duration::ZERO,
        )
    }

    #[test]
    fn a_peer_in_hand_off_and_a_two_sided_link_each_count_once() {
        let first = vec![peer(0, "", [1]), peer(1, "", [0, 7])];
        let frame = frame(vec![first, vec![peer(1, "", [0]), peer(2, "", [0]), peer(3, "b", [0])]]);
        assert_eq!(frame.links, [0, 1, 2, 0]);
        assert_eq!((frame.totals.peers, frame.totals.links, frame.zones[0].peers), (4, 2, 4));
        assert_eq!((frame.peers[0].4, frame.peers[0].5), (1.2, -1e12));
        assert_eq!(
            Vec::from_iter(frame.worlds.iter().map(|w| &w.label)),
            ["Default world", "World 3e23e816"]
        );
    }

    #[test]
    fn a_frame_is_bounded_and_counts_what_it_leaves_out() {
        let crowd = (0..30_000).map(|n| peer(n, "", n + 1..n + 7));
        let hermits = (40_000..40_100).map(|n| peer(n, &n.to_string(), []));
        let frame = frame(vec![hermits.chain(crowd).collect()]);
        assert_eq!((frame.peers.len(), frame.links.len()), (MAX_PEERS, 2 * MAX_LINKS));
        assert_eq!(frame.worlds.len(), MAX_WORLDS);
        assert_eq!((frame.totals.peers, frame.totals.links), (30_100, 6 * 30_000 - 21));
    }
}
