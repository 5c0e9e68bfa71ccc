//! Links, relays, and life without a tracker.

use std::{sync::mpsc, time::Duration};

use neighbourcast_node::{Event, core::Settings};
use neighbourcast_shared::{
    transport::Output,
    wire::{FromTracker, PeerMessage, ToTracker, Wire},
};
use neighbourcast_sim_harness::{
    net::{Conditions, Node},
    world::World,
};

use super::{STRATEGIES, at, comings_and_goings, inbox, only_neighbour, pair};

fn route_changes(world: &mut World, node: Node) -> Vec<bool> {
    let relayed = |event| match event {
        Event::Route { relayed, .. } => Some(relayed),
        _ => None,
    };
    world.events(node).into_iter().filter_map(relayed).collect()
}

#[test]
fn peers_whose_dials_all_fail_do_not_wait_for_more_before_they_relay() {
    let conditions = Conditions { unreachable: 1.0, ..Conditions::with_latency(40) };
    let mut world = World::new(1, conditions, World::config("predictive"), 1);
    let add = |place| world.add(Settings { budget: Some(12_000), ..at(f64::from(place), 0.0) });
    let peers = Vec::from_iter((0..30).map(add));
    world.run_for(6.0);
    let routes =
        peers.iter().flat_map(|&it| route_changes(&mut world, it)).filter(|&it| it).count();
    assert_eq!(routes, 30 * 29);
}

#[test]
fn peers_without_a_direct_path_use_the_relay_until_there_is_one() {
    for strategy in STRATEGIES {
        let mut world = World::simple(strategy, 20);
        let a = world.add_at(0.0, 0.0);
        let b = world.add_at(50.0, 0.0);
        world.net.paths().set_cut(a, b, true);
        world.run_for(30.0);
        assert_eq!((world.view(a), world.view(b)), (vec![b], vec![a]), "{strategy}");
        assert_eq!(route_changes(&mut world, a), [true], "{strategy}");

        let to = world.id(b);
        world.peer(a, |peer, now| peer.send(now, to, b"by relay")).unwrap();
        world.run_for(0.5);
        assert_eq!(inbox(&mut world, b), ["by relay"]);

        world.net.paths().heal();
        world.run_for(10.0);
        assert_eq!(route_changes(&mut world, a), [false], "{strategy}");
        assert_eq!(comings_and_goings(&mut world, b), [""; 0], "{strategy}");
    }
}

#[test]
fn the_delay_of_a_relayed_peer_follows_the_path_to_the_tracker() {
    let mut world = World::simple("predictive", 60);
    let a = world.add_at(0.0, 0.0);
    let b = world.add_at(50.0, 0.0);
    world.net.paths().set_cut(a, b, true);
    world.run_for(10.0);
    world.net.set_conditions(Conditions::with_latency(10));
    world.run_for(60.0);
    let delay = only_neighbour(&mut world, a).delay.as_millis();
    assert!((19..=24).contains(&delay), "{delay} ms for two legs of 10");
}

#[test]
fn a_relayed_peer_can_leave_cleanly() {
    let mut world = World::simple("predictive", 20);
    let a = world.add_at(0.0, 0.0);
    let b = world.add_at(50.0, 0.0);
    world.net.paths().set_cut(a, b, true);
    world.run_for(10.0);
    world.leave(b);
    world.run_for(0.5);
    assert_eq!(comings_and_goings(&mut world, a), ["entered", "quit"]);
}

#[test]
fn what_was_relayed_before_a_restart_is_not_taken_for_the_new_session() {
    let mut world = World::simple("predictive", 20);
    let a = world.add_at(0.0, 0.0);
    let b = world.add_at(50.0, 0.0);
    world.net.paths().set_cut(a, b, true);
    world.run_for(10.0);
    let (held, late) = mpsc::channel();
    world.net.set_tap(Some(Box::new(move |sent| {
        let is_relayed = matches!(
            FromTracker::decode(&sent.bytes),
            Ok(FromTracker::Relay(_) | FromTracker::Bundle(_))
        );
        !(is_relayed && sent.to == a && held.send((sent.link, sent.bytes.clone())).is_ok())
    })));
    world.peer(b, |peer, now| peer.set_state(now, b"old")).unwrap();
    world.leave(b);
    world.run_for(0.3);
    world.net.set_tap(None);
    world.restart(b);
    world.run_for(10.0);
    world.events(a);

    let deliver = |(link, bytes)| world.net.emit(Node(0), Output::Datagram(link, bytes));
    assert!(late.try_iter().map(deliver).count() >= 2);
    world.run_for(1.0);
    assert_eq!(comings_and_goings(&mut world, a), [""; 0]);
    assert_eq!(world.peer(a, |peer, now| peer.view(now).next().unwrap().state), None);
}

#[test]
fn a_peer_that_leaves_before_its_link_opens_is_seen_to_quit() {
    let mut world = World::simple("predictive", 100);
    let a = world.add_at(0.0, 0.0);
    world.run_for(2.0);
    let b = world.add_at(50.0, 0.0);
    world.wait_for(3.0, |world| world.view(b) == [a]).unwrap();
    world.leave(b);
    world.run_for(1.0);
    assert_eq!(comings_and_goings(&mut world, a), ["entered", "quit"]);
}

#[test]
fn a_direct_path_that_breaks_gives_way_to_the_relay_without_a_left() {
    let mut world = World::simple("predictive", 20);
    let (a, b) = pair(&mut world);
    world.net.paths().set_cut(a, b, true);
    world.run_for(15.0);
    assert!(world.peer(a, |peer, now| peer.view(now).next().unwrap().relayed));
    assert_eq!(comings_and_goings(&mut world, a), [""; 0]);
}

#[test]
fn crossed_dials_leave_one_link() {
    for strategy in STRATEGIES {
        let mut world = World::simple(strategy, 50);
        let (a, b) = pair(&mut world);
        assert_eq!(
            [a, b].map(|node| world.peer(node, |peer, _| peer.stats().links)),
            [1, 1],
            "{strategy}"
        );
    }
}

#[test]
fn the_cache_of_idle_links_is_reused_and_bounded() {
    let mut world = World::simple("predictive", 1);
    let traveller = world.add_at(0.0, 0.0);
    for n in 0..200 {
        world.add_at(f64::from(n) * 150.0, 50.0);
    }
    world.run_for(3.0);
    world.walk(traveller, 500.0, 0.0);
    world.run_for(60.0);
    world.walk(traveller, 0.0, 0.0);
    world.run_for(6.0);
    let stats = world.peer(traveller, |peer, _| peer.stats());
    assert_eq!(stats.links - stats.listed, 128);

    let before = world.net.traffic().handshakes;
    world.walk(traveller, -500.0, 0.0);
    world.run_for(10.0);
    assert!(world.net.traffic().handshakes - before <= 3);
}

#[test]
fn a_peer_that_loses_its_tracker_keeps_its_neighbours_and_rejoins() {
    for strategy in STRATEGIES {
        let mut world = World::simple(strategy, 20);
        let (a, b) = pair(&mut world);
        let tracker = world.shards().next().unwrap();
        world.crash(tracker);
        world.run_for(20.0);
        world.restart(tracker);
        let c = world.add_at(20.0, 20.0);
        world.walk(c, 1.0, 0.0);
        world.run_for(3.0);
        assert_eq!(world.view(c), [a, b], "{strategy}");
        let events = world.events(a);
        let notices =
            events.iter().filter(|it| matches!(it, Event::TrackerLost | Event::TrackerBack));
        assert!(notices.eq(&[Event::TrackerLost, Event::TrackerBack]), "{strategy}");
        assert!(!events.iter().any(|event| matches!(event, Event::Left { .. })));
    }
}

#[test]
fn without_a_tracker_a_teleporter_is_passed_along_to_its_new_neighbours() {
    let mut world = World::simple("predictive", 20);
    let row: Vec<_> =
        (0..12).map(|n| world.add_at(f64::from(n) * 200.0, f64::from(n % 2) * 90.0)).collect();
    world.run_for(5.0);
    let tracker = world.shards().next().unwrap();
    world.crash(tracker);
    world.run_for(3.0);
    world.teleport(row[0], 2150.0, 90.0);
    assert!(world.wait_for(8.0, |world| world.view(row[11]) == [row[0]]).is_some());
}

#[test]
fn a_link_that_routers_have_forgotten_is_soon_replaced() {
    let mut world = World::simple("predictive", 20);
    let (a, b) = pair(&mut world);
    world.add_at(500.0, 0.0);
    let links = super::tap(&mut world, move |sent| {
        [(a, b), (b, a)].contains(&(sent.from, sent.to)).then_some((sent.from, sent.link))
    });
    world.teleport(b, 1000.0, 0.0);
    world.run_for(45.0);
    let forgotten = links.lock().unwrap().clone();
    world.net.set_tap(Some(Box::new(move |sent| !forgotten.contains(&(sent.from, sent.link)))));
    let to = world.id(b);
    world.peer(a, |peer, now| peer.send(now, to, b"still there?")).unwrap();
    world.run_for(0.6);
    assert_eq!(super::inbox(&mut world, b), ["still there?"]);
}

#[test]
fn a_relayed_peer_that_has_forgotten_us_gets_our_state_though_its_greeting_is_lost() {
    let mut world = World::simple("predictive", 20);
    let [a, b] = [0.0, 50.0].map(|x| world.add(Settings { is_hidden: true, ..at(x, 0.0) }));
    world.run_for(5.0);
    world.peer(b, |peer, now| peer.set_state(now, b"kept")).unwrap();
    world.run_for(1.0);
    // All that `a` says to `b` is lost, up to and with its first answer to a greeting.
    let (lost, losses) = mpsc::channel();
    let mut is_cut = true;
    world.net.set_tap(Some(Box::new(move |sent| {
        let was_cut = is_cut;
        match ToTracker::decode(&sent.bytes) {
            _ if sent.from != a => return true,
            Ok(ToTracker::Relay(relay)) => {
                let is_hello =
                    matches!(PeerMessage::decode(&relay.payload), Ok(PeerMessage::Hello(_)));
                if is_cut && is_hello && sent.reliable {
                    is_cut = false;
                    lost.send(()).unwrap();
                }
            }
            Ok(ToTracker::Multicasts(_)) => {}
            _ => return true,
        }
        !was_cut
    })));
    world.net.skew_clock(a, Duration::from_secs(3600), 0);
    world.run_for(15.0);
    assert_eq!(losses.try_iter().count(), 1);
    assert_eq!(only_neighbour(&mut world, a).state.as_deref(), Some(&b"kept"[..]));
}
