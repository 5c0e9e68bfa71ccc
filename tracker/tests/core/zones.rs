//! Splits, merges, hand-offs and balance.

use neighbourcast_shared::{geometry::Point, transport::CloseCode, wire::FromTracker};
use neighbourcast_tracker::core::{ShardConfig, Zoning};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::rig::{Puppet, Rig, basic, member};

fn dynamic(shards: usize, zone_capacity: usize) -> Rig {
    Rig::cluster(shards, ShardConfig { zone_capacity, ..basic() })
}

fn grid(shards: usize) -> Rig {
    let mut rig = Rig::cluster(shards, ShardConfig { zones: Zoning::Static, ..basic() });
    rig.run(1.0);
    rig
}

fn scatter(rig: &mut Rig, peers: usize, size: f64) {
    let mut rng = ChaCha8Rng::seed_from_u64(4);
    for _ in 0..peers {
        rig.join(Puppet::at(rng.random_range(0.0..size), rng.random_range(0.0..size)).obedient());
    }
}

fn is_with_its_owner(rig: &Rig, peer: usize) -> bool {
    let peer = &rig.peers[peer];
    rig.map.zone_at(peer.position(rig.now)).owner == Some(member(peer.shard).id)
}

#[test]
fn static_zones_are_an_even_grid_that_allocates_every_shard() {
    for (shards, zones) in [(1, 1), (2, 4), (3, 16), (4, 4), (16, 16), (7, 64)] {
        let map = grid(shards).map;
        assert_eq!((map.zones().len(), map.owners().len()), (zones, shards));
        let share = |id| map.zones().filter(|zone| zone.owner == Some(id)).count();
        assert!(map.owners().into_iter().all(|id| share(id).abs_diff(zones / shards) <= 1));
    }
}

#[test]
fn a_zone_splits_over_its_capacity_and_merges_only_well_below_it() {
    let mut rig = dynamic(4, 8);
    assert_eq!((rig.map.zones().len(), rig.map.owners()), (1, vec![]));
    (0..8).for_each(|index| _ = rig.join(Puppet::at(100.0 + 110.0 * f64::from(index), 100.0)));
    rig.run(3.0);
    assert_eq!((rig.map.zones().len(), rig.map.owners().len()), (1, 1));
    rig.join(Puppet::at(900.0, 100.0));
    rig.run(2.0);
    let owned = rig.map.zones().map(|zone| zone.owner.is_some());
    assert_eq!(owned.collect::<Vec<_>>(), [true, true, false, false]);
    (2..6).for_each(|peer| rig.close(peer, CloseCode::Left));
    rig.run(10.0);
    rig.close(6, CloseCode::Left);
    rig.run(2.5);
    assert_eq!(rig.map.zones().len(), 4);
    rig.run(2.5);
    assert_eq!((rig.map.zones().len(), rig.total(|stats| stats.handoffs)), (1, 0));
}

#[test]
fn a_crowd_on_one_spot_stops_at_the_depth_limit_and_stays_put() {
    let mut rig = dynamic(4, 8);
    (0..100).for_each(|_| _ = rig.join(Puppet::at(123.0, 456.0)));
    rig.run(10.0);
    assert_eq!(rig.map.zones().map(|zone| zone.depth).max(), Some(16));
    assert_eq!((rig.map.owners().len(), rig.total(|stats| stats.handoffs)), (1, 0));
}

#[test]
fn a_border_walker_stays_and_one_that_walks_on_is_handed_off_once() {
    let mut rig = grid(4);
    let peer = rig.join(Puppet::at(440.0, 100.0));
    rig.run(3.0);
    let before = rig.total(|stats| stats.handoffs);
    // Each swing ends 80 beyond the border: past the margin, but not for the dwell time.
    for swing in 0..20 {
        rig.turn(peer, if swing % 2 == 0 { 70.0 } else { -70.0 }, 0.0);
        rig.run(2.0);
    }
    rig.teleport(peer, 540.0, 100.0);
    rig.run(10.0);
    assert_eq!(rig.total(|stats| stats.handoffs), before);
    rig.teleport(peer, 1e9, -1e9);
    rig.run(10.0);
    assert_eq!(rig.total(|stats| stats.handoffs), before + 1);
    assert!(is_with_its_owner(&rig, peer));
}

#[test]
fn a_peer_that_ignores_its_order_is_still_served_and_is_ordered_again() {
    let mut rig = grid(4);
    let owner = rig.map.zone_at(Point::new(900.0, 900.0)).owner;
    let wrong = (0..4).find(|&shard| Some(member(shard).id) != owner).unwrap();
    let peer = rig.join(Puppet::at(900.0, 900.0).on(wrong));
    rig.peers[peer].is_silent = true;
    for _ in 0..10 {
        rig.report(peer, false);
        rig.run(1.0);
    }
    let orders =
        rig.peers[peer].received(|m| if let FromTracker::HandOff(o) = m { Some(*o) } else { None });
    let orders: Vec<_> = orders.iter().map(|order| (order.epoch, Some(order.shard.id))).collect();
    assert_eq!(orders, [(rig.map.epoch(), owner); 2]);
    assert_eq!(rig.loads()[wrong], 1);
}

#[test]
fn peers_that_all_join_one_shard_are_spread_and_then_left_in_peace() {
    let mut rig = dynamic(8, 16);
    scatter(&mut rig, 800, 300.0);
    rig.run(4.0);
    assert!(rig.loads().iter().all(|load| (60..=150).contains(load)), "{:?}", rig.loads());
    rig.run(10.0);
    let settled = (rig.map.epoch(), rig.total(|stats| stats.handoffs));
    rig.run(10.0);
    assert_eq!((rig.map.epoch(), rig.total(|stats| stats.handoffs)), settled);
    assert!(settled.1 < 900, "{settled:?}");
    assert!((0..800).filter(|&peer| is_with_its_owner(&rig, peer)).count() > 700);
}

#[test]
fn a_new_shard_takes_load() {
    let mut rig = Rig::apart(vec![ShardConfig { zone_capacity: 8, ..basic() }; 9]);
    rig.halted.push(8);
    rig.enrol(0..8);
    scatter(&mut rig, 400, 1000.0);
    rig.run(8.0);
    rig.halted.clear();
    rig.enrol(0..9);
    rig.run(8.0);
    assert!(rig.loads()[8] >= 30, "{:?}", rig.loads());
}

#[test]
fn while_no_map_can_be_committed_peers_are_served_on_the_last() {
    let mut rig = Rig::cluster(4, ShardConfig { zone_capacity: 8, ..Default::default() });
    scatter(&mut rig, 60, 400.0);
    rig.run(5.0);
    rig.commits = false;
    let far = (1..60).find(|&peer| rig.peers[peer].shard != rig.peers[0].shard).unwrap();
    rig.set_list(0, Vec::new());
    [0, far].into_iter().for_each(|peer| rig.teleport(peer, 950.0, 950.0));
    rig.run(30.0);
    assert!(rig.peers[0].list.contains(&rig.id(far)));
    assert_eq!(
        (rig.total(|stats| stats.peers), rig.map.zone_at(Point::new(950.0, 950.0)).owner),
        (60, None)
    );
    rig.commits = true;
    rig.run(4.0);
    assert!(is_with_its_owner(&rig, 0) && is_with_its_owner(&rig, far));
}
