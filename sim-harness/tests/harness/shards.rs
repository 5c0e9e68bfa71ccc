//! Real peer cores on a sharded tracker: they must not notice the zones.

use neighbourcast_node::{Disc, Event, Target};
use neighbourcast_sim_harness::{
    net::{Conditions, Node},
    world::World,
};
use neighbourcast_tracker::core::{ShardConfig, Zoning};

use crate::support::outcome;

const STRATEGIES: [&str; 4] = ["basic", "log-ttl", "probabilistic", "predictive"];

/// Sixteen shards on an even grid of zones 250 wide.
fn grid(strategy: &str, conditions: Conditions) -> World {
    let config = ShardConfig { zones: Zoning::Static, ..World::config(strategy) };
    World::new(1, conditions, config, 16)
}

fn shard_of(world: &mut World, peer: Node) -> Node {
    let id = world.id(peer);
    world.shards().find(|&shard| world.shard(shard, |core, _| core.serves(id))).unwrap()
}

fn assert_costs_at_most(points: f64, run: &str, shards: &str) {
    let one = outcome(run);
    let many = outcome(&format!("{run} {shards}"));
    let lost = 100.0 * (one.consistency - many.consistency);
    assert!(lost <= points, "{run}: {} against {}", many.consistency, one.consistency);
    assert!(many.shards.unwrap().handoffs > 50);
}

#[test]
fn shards_cost_next_to_no_consistency() {
    let shards = "shards=8 zone-capacity=8";
    assert_costs_at_most(0.01, "classic strategy=predictive duration=40", shards);
    assert_costs_at_most(2.0, "classic strategy=basic duration=20", shards);
}

#[test]
fn sixteen_shards_cost_the_operator_less_than_twice_what_one_does() {
    let [one, many] = [1, 16].map(|shards| {
        let run = format!("town peers=1000 world=1826 warmup=12 duration=4 shards={shards}");
        outcome(&run).tracker_bytes_per_peer_s
    });
    assert!(many < 2.0 * one, "{many} against {one}");
}

#[test]
#[ignore = "takes several minutes"]
fn sixteen_shards_cost_next_to_no_consistency_with_400_peers() {
    assert_costs_at_most(0.01, "classic peers=400 world=2000 strategy=predictive", "shards=16");
    assert_costs_at_most(2.0, "classic peers=400 world=2000 strategy=basic", "shards=16");
}

#[test]
fn two_peers_cross_a_zone_corner_together_and_neither_leaves() {
    for strategy in STRATEGIES {
        let mut world = grid(strategy, Conditions::with_latency(50));
        let pair = [world.add_at(380.0, 420.0), world.add_at(420.0, 380.0)];
        world.run_for(6.0);
        let before = pair.map(|peer| shard_of(&mut world, peer));
        pair.into_iter().for_each(|peer| world.walk(peer, 25.0, 25.0));
        world.run_for(11.0);
        for (peer, before) in pair.into_iter().zip(before) {
            assert_ne!(shard_of(&mut world, peer), before);
            let mut events = world.events(peer);
            events.retain(|event| !matches!(event, Event::Moved(_) | Event::State { .. }));
            assert!(matches!(events[..], [Event::Joined { .. }, Event::Entered(_)]), "{events:?}");
        }
    }
}

#[test]
fn peers_with_empty_zones_between_them_are_connected_and_then_meet() {
    for strategy in STRATEGIES {
        let mut world = grid(strategy, Conditions::with_latency(20));
        let a = world.add_at(20.0, 20.0);
        let b = world.add_at(980.0, 980.0);
        world.run_for(5.0);
        assert_ne!(shard_of(&mut world, a), shard_of(&mut world, b));
        assert!(world.wait_for(3.0, |world| world.list(a) == [b]).is_some(), "{strategy}");
        world.walk(a, 100.0, 100.0);
        world.run_for(9.2);
        assert_eq!((world.view(a), world.view(b)), (vec![b], vec![a]), "{strategy}");
    }
}

#[test]
fn publications_cross_shards_even_between_peers_that_need_a_relay() {
    for unreachable in [0.0, 1.0] {
        let mut world =
            grid("predictive", Conditions { unreachable, ..Conditions::with_latency(20) });
        let peers = [100.0, 400.0, 650.0, 900.0].map(|x| world.add_at(x, x));
        for (peer, radius) in [(peers[1], 39.0), (peers[3], 41.0)] {
            let area = Disc::new(0.0, 50.0, radius);
            world.peer(peer, |core, now| core.subscribe(now, area)).unwrap();
        }
        world.run_for(5.0);
        let target = Target::Area(Disc::new(0.0, 0.0, 10.0));
        world.peer(peers[0], |core, now| core.publish(now, target, b"fire")).unwrap();
        world.run_for(8.0);
        let is_message = |event: &&Event| matches!(event, Event::Message { .. });
        let heard = peers.map(|peer| world.events(peer).iter().filter(is_message).count());
        assert_eq!(heard, [0, 0, 0, 1]);
    }
}

#[test]
fn losing_the_busiest_shard_loses_hardly_a_neighbour() {
    let run = outcome("classic shards=4 zone-capacity=8 duration=15 latency=20 fault=shard-down@3");
    assert!(run.consistency >= 0.999, "{}", run.consistency);
    assert!(run.series[9..].iter().all(|second| second.errors == 0));
}

#[test]
fn dynamic_zones_keep_their_shards_busy_with_fewer_hand_offs_than_static() {
    for speed in [10, 60] {
        let [fixed, dynamic] = ["static", "dynamic"].map(|zones| {
            let run = format!("predator-prey shards=16 duration=30 speed={speed} zones={zones}");
            outcome(&run).shards.unwrap()
        });
        assert!(dynamic.optimisation_factor >= fixed.optimisation_factor.max(0.99), "{dynamic:?}");
        assert!(dynamic.handoffs <= fixed.handoffs, "{dynamic:?} against {fixed:?}");
        assert!(dynamic.zones_mean > 10.0 && dynamic.shards_allocated_mean > 4.0, "{dynamic:?}");
    }
}

fn assert_hot_spots_are_shared(peers: u64, more: &str) {
    let [fixed, dynamic] = ["static", "dynamic"].map(|zones| {
        let run = format!("hotspots shards=16 peers={peers} zones={zones} {more}");
        outcome(&run).shards.unwrap().shard_load_max
    });
    assert!(dynamic <= 2 * peers / 16 && 2 * dynamic <= fixed, "{dynamic} against {fixed}");
}

#[test]
fn moving_hot_spots_are_shared_among_the_shards() {
    assert_hot_spots_are_shared(240, "zone-capacity=4 duration=10");
}

#[test]
#[ignore = "takes several minutes"]
fn two_thousand_peers_in_moving_hot_spots_are_shared_among_the_shards() {
    assert_hot_spots_are_shared(2000, "");
}
