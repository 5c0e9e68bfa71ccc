//! More to send than there is room for: tight uplinks, budgets, the relay and crowds.

use std::time::Duration;

use neighbourcast_node::{Event, Neighbour, Point, SendFailure, SendOptions, Via, core::Settings};
use neighbourcast_sim_harness::{
    net::{Conditions, Node},
    world::World,
};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{at, inbox, only_neighbour, pair};
use crate::support::outcome;

/// Peers three units apart on a line, each with this budget.
fn row(world: &mut World, count: u32, budget: Option<u32>) -> Vec<Node> {
    let add = |place| world.add(Settings { budget, ..at(3.0 * f64::from(place), 0.0) });
    let row = (0..count).map(add).collect();
    world.run_for(12.0);
    row
}

fn cast(world: &mut World, from: Node, text: &str, options: SendOptions) {
    world.peer(from, |peer, now| peer.cast(now, text.as_bytes(), options, None)).unwrap();
}

fn count(texts: &[String], start: char) -> usize {
    texts.iter().filter(|text| text.starts_with(start)).count()
}

#[test]
fn a_tight_uplink_is_found_and_kept_to() {
    for (uplink, least) in [(24_000, 0.995), (16_000, 0.98)] {
        let run = outcome(&format!("classic duration=30 uplink={uplink}"));
        let figures = (run.consistency, run.wire_bytes_per_peer_s);
        assert!(figures.0 >= least && figures.1 <= f64::from(uplink) * 0.6, "{figures:?}");
    }
}

#[test]
fn an_uplink_that_overflows_at_the_start_does_not_stay_swamped() {
    let run = outcome("game seed=2 warmup=30 duration=10 uplink=8000");
    let figures = (run.consistency, run.wire_bytes_per_peer_s);
    assert!(figures.0 > 0.9995 && figures.1 < 5200.0, "{figures:?}");
}

#[test]
fn a_flood_on_a_slow_uplink_is_cut_to_what_it_carries_and_the_limit_is_lifted_afterwards() {
    let conditions = Conditions { uplink: Some(30_000.0), ..Conditions::with_latency(20) };
    let mut world = World::new(1, conditions, World::config("predictive"), 1);
    let peers = row(&mut world, 6, None);
    world.run_for(20.0);
    world.events(peers[0]);
    let talk = |world: &mut World, frames: usize| {
        for _ in 0..frames {
            cast(world, peers[0], &"v".repeat(300), SendOptions::unreliable());
            world.run_for(0.02);
        }
        peers.iter().skip(1).map(|&peer| inbox(world, peer).len()).collect::<Vec<_>>()
    };
    talk(&mut world, 250);
    let before = world.net.sent(peers[0]);
    let heard = talk(&mut world, 500);
    let rate = (world.net.sent(peers[0]) - before) as f64 / 10.0;
    assert!((20_000.0..33_000.0).contains(&rate) && heard[0] >= 450, "{rate} {heard:?}");
    assert!(world.events(peers[0]).contains(&Event::Overloaded));
    assert_eq!(world.view(peers[5]).len(), 5);
    world.run_for(60.0);
    assert_eq!(world.peer(peers[0], |peer, _| peer.stats().upload_limit), None);
}

#[test]
fn under_a_budget_the_nearest_hear_a_voice_and_what_is_dropped_is_counted() {
    let mut world = World::simple("predictive", 5);
    let peers = row(&mut world, 8, Some(32_000));
    let before = world.net.sent(peers[0]);
    for frame in 0..500 {
        for &peer in peers.iter().skip(frame % 5).step_by(5) {
            world.peer(peer, |peer, now| peer.set_state(now, &[frame as u8; 16])).unwrap();
        }
        if frame % 2 == 0 {
            cast(&mut world, peers[0], &"v".repeat(80), SendOptions::unreliable());
        }
        world.run_for(0.01);
    }
    let rate = (world.net.sent(peers[0]) - before) as f64 / 5.0;
    assert!((25_000.0..=32_000.0).contains(&rate), "{rate}");
    world.run_for(1.0);
    let heard: Vec<_> = peers[1..].iter().map(|&peer| inbox(&mut world, peer).len()).collect();
    assert!(heard[0] == 250 && heard[6] < 100, "{heard:?}");
    let dropped = world.peer(peers[0], |peer, _| peer.stats().casts_dropped);
    assert_eq!(dropped as usize + heard.iter().sum::<usize>(), 7 * 250);
    let furthest: Vec<_> = world.peer(peers[7], |peer, now| peer.view(now).collect());
    let speaker = furthest.iter().find(|it| it.id == world.id(peers[0])).unwrap();
    assert_eq!(speaker.state.as_deref(), Some(&[495_usize as u8; 16][..]));
}

#[test]
fn priority_comes_before_nearness_and_no_data_starves_positions() {
    let mut world = World::simple("predictive", 5);
    let peers = row(&mut world, 4, Some(16_000));
    for frame in 0..100 {
        (0..5)
            .for_each(|_| cast(&mut world, peers[0], &"l".repeat(500), SendOptions::unreliable()));
        cast(&mut world, peers[0], "high", SendOptions::unreliable().priority(1));
        world.walk(peers[0], 0.0, if frame % 10 < 5 { 4.0 } else { -4.0 });
        world.run_for(0.1);
        let truth = world.position(peers[0]);
        let id = world.id(peers[0]);
        let seen = world.peer(peers[1], |peer, now| peer.view(now).find(|it| it.id == id)).unwrap();
        assert!((seen.position.y - truth.y).abs() < 0.2, "at frame {frame}");
    }
    world.run_for(1.0);
    let furthest = inbox(&mut world, peers[3]);
    assert_eq!((count(&furthest, 'h'), count(&furthest, 'l') < 20), (100, true));
}

#[test]
fn a_reliable_message_is_slow_rather_than_lost_unless_it_has_a_max_age() {
    let mut world = World::simple("predictive", 5);
    let peers = row(&mut world, 2, Some(8000));
    let to = world.id(peers[1]);
    let brief = SendOptions::reliable().max_age(Duration::from_secs(1));
    let mut send = |text: &str, options| {
        world.peer(peers[0], |peer, now| peer.send_with(now, to, text.as_bytes(), options)).unwrap()
    };
    (0..8).for_each(|_| _ = send(&"b".repeat(10_000), SendOptions::reliable()));
    let stale = send("stale", brief);
    let _ = send("end", SendOptions::reliable());
    world.run_for(30.0);
    let texts = inbox(&mut world, peers[1]);
    assert_eq!((count(&texts, 'b'), &texts[8..]), (8, &["end".to_string()][..]));
    let failure = |event| match event {
        Event::SendFailed { id, reason, .. } => Some((id, reason)),
        _ => None,
    };
    let failures: Vec<_> = world.events(peers[0]).into_iter().filter_map(failure).collect();
    assert_eq!(failures, [(stale, SendFailure::Expired)]);
}

#[test]
fn an_unreliable_message_reaches_its_receiver_alone_as_a_direct_one() {
    let mut world = World::simple("predictive", 5);
    let (a, b) = pair(&mut world);
    let c = world.add_at(1.0, 1.0);
    world.run_for(1.0);
    let to = world.id(b);
    world.peer(a, |peer, now| peer.send_with(now, to, b"psst", SendOptions::unreliable())).unwrap();
    assert_eq!(world.peer(a, |peer, _| peer.stats().waiting_bytes), 0);
    world.run_for(0.1);
    assert!(world.events(b).iter().any(|it| matches!(it, Event::Message { via: Via::Direct, .. })));
    assert!(inbox(&mut world, c).is_empty());
}

#[test]
fn a_caster_keeps_within_what_the_tracker_relays() {
    let conditions = Conditions { unreachable: 1.0, ..Conditions::with_latency(5) };
    let mut world = World::new(1, conditions, World::config("predictive"), 1);
    let peers = row(&mut world, 30, None);
    let shard = Node(0);
    let before = world.shard(shard, |it, _| it.stats().limited);
    for frame in 0..600 {
        cast(&mut world, peers[0], &"u".repeat(20), SendOptions::unreliable());
        if frame % 60 == 0 {
            cast(&mut world, peers[0], &"r".repeat(2000), SendOptions::reliable());
        }
        world.run_for(1.0 / 120.0);
    }
    world.run_for(5.0);
    let stats = world.shard(shard, |it, _| it.stats());
    assert_eq!((stats.expelled, stats.limited), (0, before));
    let nearest = inbox(&mut world, peers[1]);
    let furthest = inbox(&mut world, peers[29]);
    assert_eq!((count(&nearest, 'u'), count(&furthest, 'r')), (600, 10));
}

#[test]
fn data_gets_through_a_relay_that_statuses_alone_would_fill() {
    let mut config = World::config("basic");
    config.relay_rate = 2000;
    let mut world =
        World::new(1, Conditions { unreachable: 1.0, ..Conditions::with_latency(5) }, config, 1);
    let peers = row(&mut world, 3, None);
    ["one", "two"]
        .iter()
        .for_each(|text| cast(&mut world, peers[1], text, SendOptions::reliable()));
    world.run_for(10.0);
    assert_eq!(inbox(&mut world, peers[0]), ["one", "two"]);
}

#[test]
fn a_crowd_that_cannot_yet_be_linked_never_vanishes() {
    let run =
        outcome("classic peers=260 world=30 speed=2 latency=20 warmup=0 duration=9 budget=32000");
    assert!(run.handshakes < 260 * 259 / 4, "most pairs should still be unlinked");
    let shares: Vec<_> = run.series[2..].iter().map(|point| point.consistency).collect();
    assert!(shares.iter().all(|&share| share >= 0.999), "{shares:?}");
    assert!(run.upload_peak_per_s <= 32_000.0, "{}", run.upload_peak_per_s);
}

#[test]
#[ignore = "takes a minute"]
fn among_five_hundred_on_one_spot_all_are_shown_and_the_nearest_are_fresh() {
    let mut world = World::simple("predictive", 20);
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut place = || Point::new(rng.random_range(0.0..30.0), rng.random_range(0.0..30.0));
    let spots = [(); 500].map(|()| place());
    let peers = spots.map(|it| world.add(Settings { budget: Some(64_000), ..at(it.x, it.y) }));
    for second in 1..=10 {
        for peer in peers {
            let way = (place() - world.position(peer)) * 0.1;
            world.walk(peer, way.x, way.y);
        }
        world.run_for(1.0);
        let mut shown = 0;
        let mut fresh = 0;
        let mut exact = 0;
        for peer in peers {
            let own = world.position(peer);
            let view = world.peer(peer, |it, now| it.view(now).collect::<Vec<_>>());
            let judge = |it: &Neighbour| {
                let truth = world.position(world.node(it.id));
                (own.distance(truth), truth.distance(Point::new(it.position.x, it.position.y)))
            };
            let mut errors: Vec<_> = view.iter().map(judge).collect();
            errors.sort_by(|a, b| a.0.total_cmp(&b.0));
            shown += view.len();
            fresh += errors.iter().take(32).filter(|it| it.1 <= 10.0).count();
            exact += errors.iter().take(32).filter(|it| it.1 <= 0.5).count();
        }
        let shares = [shown as f64 / 249_500.0, fresh as f64 / 16_000.0, exact as f64 / 16_000.0];
        println!("{second} s: {shares:?}");
        assert!(
            second <= 4 || shares[0] >= 0.99 && shares[1] >= 0.99 && shares[2] >= 0.8,
            "{shares:?}"
        );
    }
}

#[test]
fn a_position_is_exact_at_rest_and_far_from_the_origin() {
    for start in [0.1, 1e12 + 0.1] {
        let mut world = World::simple("predictive", 5);
        let a = world.add_at(start, 0.0);
        let b = world.add_at(start, 5.0);
        world.run_for(5.0);
        assert_eq!(only_neighbour(&mut world, b).position.x, start);
        world.walk(a, 1.0, 0.0);
        world.run_for(1.0);
        assert!((only_neighbour(&mut world, b).position.x - world.position(a).x).abs() < 0.01);
    }
}

#[test]
fn a_crowd_on_a_short_uplink_gives_up_far_precision_before_near() {
    let crowd = "game peers=16 world=60 warmup=12 duration=6";
    let [free, budget, uplink] = ["", "budget=14000", "uplink=14000"].map(|limit| {
        let mut runs = [1, 2, 3].map(|seed| outcome(&format!("{crowd} seed={seed} {limit}")));
        runs.sort_by(|a, b| a.draw_error_near_p99.partial_cmp(&b.draw_error_near_p99).unwrap());
        let [_, run, _] = runs;
        (run.wire_bytes_per_peer_s, run.draw_error_near_p99.unwrap(), run.draw_error_p99.unwrap())
    });
    assert!(budget.1 < 0.15 && budget.2 > 1.5 * free.2, "{budget:?} against {free:?}");
    assert!(uplink.0 > 0.8 * free.0 && uplink.1 < 0.6, "{uplink:?} against {free:?}");
}

#[test]
fn handshakes_and_heartbeats_that_fill_a_budget_do_not_hold_up_near_viewers() {
    let run = outcome("game warmup=30 duration=20 budget=8000");
    let errors = (run.draw_error_near_p99.unwrap(), run.draw_error_p99.unwrap());
    assert!(errors.0 < 0.5 && errors.1 > 2.0, "{errors:?}");
}

#[test]
fn casts_that_do_not_fit_leave_positions_as_they_were() {
    let error = |casts: usize| {
        let mut world = World::simple("predictive", 5);
        let peers = row(&mut world, 8, Some(12_000));
        let id = world.id(peers[0]);
        let mut total = 0.0;
        for frame in 0..300 {
            (0..casts).for_each(|_| {
                cast(&mut world, peers[0], &"l".repeat(200), SendOptions::unreliable())
            });
            let (sine, cosine) = (f64::from(frame) / 20.0).sin_cos();
            world.walk(peers[0], 6.0 * sine, 6.0 * cosine);
            world.run_for(0.02);
            let truth = world.position(peers[0]);
            for &viewer in &peers[1..] {
                let seen =
                    world.peer(viewer, |it, now| it.view(now).find(|it| it.id == id)).unwrap();
                total += truth.distance(Point::new(seen.position.x, seen.position.y));
            }
        }
        total
    };
    let errors = [0, 2].map(error);
    assert!(errors[1] < 1.1 * errors[0], "{errors:?}");
}
