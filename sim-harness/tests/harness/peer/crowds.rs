//! Crowds, whose members forward each other.

use std::collections::BTreeSet;

use neighbourcast_node::{
    Event, InputError, Point, SendOptions, core::Settings, limits::MAX_FOCUS,
};
use neighbourcast_shared::wire::{FromTracker, PeerMessage, Wire, crowd::News};
use neighbourcast_sim_harness::{Outcome, net::Node, world::World};

use super::{FRAME, at, inbox, neighbour, overhear};
use crate::support::outcome;

pub(super) const MEMBERS: usize = 104;

/// A crowd that stands in lines of ten, 3 apart, with the first and the last in opposite corners.
fn crowd_with(settings: impl Fn(usize, Settings) -> Settings) -> (World, Vec<Node>) {
    let mut world = World::simple("predictive", 20);
    let place = |it: usize| at(3.1 * (it % 10) as f64, 3.1 * (it / 10) as f64);
    let members = Vec::from_iter((0..MEMBERS).map(|it| world.add(settings(it, place(it)))));
    world.run_for(8.0);
    (world, members)
}

pub(super) fn crowd() -> (World, Vec<Node>) {
    crowd_with(|_, settings| settings)
}

/// Those to whom these viewers subscribe in the next two seconds.
fn forwarders(world: &mut World, viewers: &[Node]) -> BTreeSet<Node> {
    let viewers = viewers.to_vec();
    let heard = overhear(world, move |sent, message: PeerMessage| {
        let is_subscription = matches!(message, PeerMessage::Subscription(_));
        (is_subscription && viewers.contains(&sent.from)).then_some(sent.to)
    });
    world.run_for(2.0);
    heard.lock().unwrap().iter().copied().collect()
}

fn error(world: &mut World, viewer: Node, of: Node) -> f64 {
    let seen = neighbour(world, viewer, of).unwrap().position;
    world.position(of).distance(Point::new(seen.x, seen.y))
}

/// The far half of the crowd, but for these.
fn far_half(members: &[Node], but: &BTreeSet<Node>) -> Vec<Node> {
    members[MEMBERS / 2..].iter().copied().filter(|it| !but.contains(it)).collect()
}

#[test]
fn the_nearest_and_those_in_focus_are_direct_and_the_rest_are_forwarded() {
    let (mut world, members) = crowd();
    let viewer = members[0];
    let far = members[MEMBERS - 1];
    let far_id = world.id(far);
    for &member in &members {
        assert_eq!(world.view(member).len(), MEMBERS - 1);
        assert!(world.peer(member, |it, _| it.stats().listed) < MEMBERS / 2);
    }
    assert!(!neighbour(&mut world, viewer, members[11]).unwrap().forwarded);
    assert!(neighbour(&mut world, viewer, far).unwrap().forwarded);
    assert_eq!(error(&mut world, viewer, far), 0.0);
    let is_in_rewind = |world: &mut World| {
        let past = world.peer(viewer, |it, now| it.rewind(now, it.world_time(now)).unwrap());
        past.peers.iter().any(|it| it.0 == far_id)
    };
    assert!(!is_in_rewind(&mut world));

    world.walk(far, 2.0, 0.0);
    world.run_for(1.0);
    let mut last = neighbour(&mut world, viewer, far).unwrap().interpolated;
    for is_in_focus in [true, false] {
        match is_in_focus {
            true => world.peer(viewer, |it, _| it.focus(far_id)).unwrap(),
            false => world.peer(viewer, |it, _| it.unfocus(far_id)),
        }
        for _ in 0..300 {
            world.run_for(FRAME);
            let drawn = neighbour(&mut world, viewer, far).unwrap().interpolated;
            let speed = (drawn.position.x - last.position.x) / FRAME;
            assert!((1.0..3.2).contains(&speed), "a jump at {speed}");
            last = drawn;
        }
        assert_eq!(neighbour(&mut world, viewer, far).unwrap().forwarded, !is_in_focus);
        assert_eq!(last.delay.as_secs_f64() < 0.1, is_in_focus, "{:?}", last.delay);
        assert_eq!(is_in_rewind(&mut world), is_in_focus);
    }

    let ids = Vec::from_iter(members[1..].iter().map(|&it| world.id(it)));
    let refusal = world.peer(viewer, |it, _| ids.iter().try_for_each(|&id| it.focus(id)));
    assert!(matches!(refusal, Err(InputError::TooMany { limit: MAX_FOCUS, .. })));
}

#[test]
fn one_who_ceases_to_be_direct_is_followed_at_once_on_its_forwarders_word() {
    let (mut world, members) = crowd();
    let viewer = members[0];
    for &far in &members[MEMBERS - 3..] {
        let far_id = world.id(far);
        world.peer(viewer, |it, _| it.focus(far_id)).unwrap();
        world.run_for(2.0);
        assert!(world.list(far).contains(&viewer));
        world.peer(viewer, |it, _| it.unfocus(far_id));
        // It zigzags, so that a status with its promise crosses the viewer's last word.
        let has_parted = (0..200).any(|step| {
            world.walk(far, 0.0, [6.0, -6.0][step % 2]);
            world.run_for(0.035);
            !world.list(far).contains(&viewer)
        });
        assert!(has_parted);
        world.walk(far, 3.0, 0.0);
        world.run_for(0.6);
        assert!(error(&mut world, viewer, far) < 0.2);
        world.walk(far, 0.0, 0.0);
    }
}

#[test]
fn a_member_tells_its_row_of_a_corner_between_two_turns() {
    const SPEED: f64 = 15.0;
    let (mut world, members) = crowd();
    let runner = members[55];
    world.walk(runner, 0.0, SPEED);
    world.run_for(0.5);
    let heard = overhear(&mut world, move |sent, message: PeerMessage| match message {
        // Only a bundle for a viewer promises another.
        PeerMessage::Bundle(it) if sent.from == runner && it.next == 0 => Some(it.snapshots),
        _ => None,
    });
    world.walk(runner, 0.0, -SPEED);
    let apex = world.position(runner).y;
    world.run_for(0.3);
    let all = heard.lock().unwrap().concat();
    let corners =
        all.iter().map(|it| it.motion.course).filter(|it| it.velocity.length() < 0.6 * SPEED);
    let misses = Vec::from_iter(corners.map(|it| (it.position.y - apex).abs()));
    assert!(misses.len() >= 3 && misses.iter().all(|&it| it < 0.25), "{misses:?}");
}

#[test]
fn states_casts_messages_blocks_and_departures_reach_those_who_are_forwarded() {
    let (mut world, members) = crowd();
    let sender = members[0];
    let far = members[MEMBERS - 1];
    let far_id = world.id(far);
    world.peer(sender, |it, now| {
        it.set_state(now, b"red hat").unwrap();
        it.cast(now, b"wave", SendOptions::unreliable(), None).unwrap();
        it.cast(now, b"hello", SendOptions::reliable(), None).unwrap();
        it.send(now, far_id, b"psst").unwrap();
    });
    world.run_for(3.0);
    for &member in &members[1..] {
        let mut texts = inbox(&mut world, member);
        texts.sort();
        let expected =
            if member == far { &["hello", "psst", "wave"][..] } else { &["hello", "wave"] };
        assert_eq!(texts, expected);
        assert_eq!(neighbour(&mut world, member, sender).unwrap().state.unwrap(), "red hat");
    }
    let newcomer = world.add_at(40.0, 40.0);
    world.run_for(2.0);
    assert_eq!(neighbour(&mut world, newcomer, sender).unwrap().state.unwrap(), "red hat");

    let blocker = members[1];
    let blocked = &members[MEMBERS - 4..];
    for is_blocked in [true, false] {
        for id in Vec::from_iter(blocked.iter().map(|&it| world.id(it))) {
            match is_blocked {
                true => world.peer(blocker, |it, now| it.block(now, id)).unwrap(),
                false => world.peer(blocker, |it, _| it.unblock(id)),
            }
        }
        world.run_for(5.0);
        for &other in blocked {
            assert_eq!(neighbour(&mut world, blocker, other).is_none(), is_blocked);
            assert_eq!(neighbour(&mut world, other, blocker).is_none(), is_blocked);
        }
    }

    world.leave(far);
    world.crash(members[MEMBERS - 2]);
    world.run_for(0.6);
    assert!(neighbour(&mut world, sender, far).is_none());
    world.run_for(4.4);
    assert_eq!(world.view(sender).len(), MEMBERS - 2);
}

#[test]
fn a_forwarder_that_dies_or_drops_a_member_is_replaced() {
    let (mut world, members) = crowd();
    let viewer = members[0];
    let first = forwarders(&mut world, &[viewer]);
    assert_eq!(first.len(), 7);
    first.iter().for_each(|&it| world.crash(it));
    let far = far_half(&members, &first);
    far.iter().for_each(|&it| world.walk(it, 0.0, 2.0));
    world.run_for(2.0);
    assert!(far.iter().all(|&it| error(&mut world, viewer, it) < 0.5));

    // Those whom a member blocks have nothing of it to forward.
    let second = forwarders(&mut world, &[viewer]);
    let droppers = Vec::from_iter(second.iter().map(|&it| world.id(it)));
    let dropped = Vec::from_iter(far.iter().copied().filter(|it| !second.contains(it)).take(3));
    for &member in &dropped {
        world
            .peer(member, |it, now| droppers.iter().try_for_each(|&id| it.block(now, id)))
            .unwrap();
    }
    world.run_for(3.0);
    dropped.iter().for_each(|&it| world.walk(it, 2.0, 0.0));
    world.run_for(2.0);
    assert!(dropped.iter().any(|&it| error(&mut world, viewer, it) > 3.0));
    world.run_for(8.0);
    assert!(dropped.iter().all(|&it| error(&mut world, viewer, it) < 0.5));
}

#[test]
fn the_hidden_and_the_weak_see_and_are_seen_but_forward_nothing() {
    let (mut world, members) = crowd_with(|index, settings| match index % 11 {
        0 => Settings { is_hidden: true, ..settings },
        1 => Settings { budget: Some(20_000), ..settings },
        _ => settings,
    });
    let unable = Vec::from_iter(members.chunks(11).flat_map(|it| it[..2].to_vec()));
    members.iter().for_each(|&it| world.walk(it, 1.0, 0.0));
    world.run_for(4.0);
    let asked = forwarders(&mut world, &members);
    assert!(asked.len() > MEMBERS / 2 && unable.iter().all(|it| !asked.contains(it)));
    let far = members[MEMBERS - 1];
    for member in [members[0], members[1]] {
        assert!(error(&mut world, member, far) < 0.5 && error(&mut world, far, member) < 0.5);
    }
}

#[test]
fn nobody_leaves_the_view_when_the_tracker_restarts_or_the_crowd_ends() {
    let (mut world, members) = crowd();
    let viewer = members[0];
    let stayers = Vec::from_iter(members.iter().copied().step_by(3));
    let far = stayers[stayers.len() - 1];
    world.events(viewer);
    world.restart(Node(0));
    world.walk(far, 1.0, 0.0);
    world.run_for(14.0);
    assert!(neighbour(&mut world, viewer, far).unwrap().forwarded);
    assert!(!world.events(viewer).iter().any(|it| matches!(it, Event::Left { .. })));

    members.iter().filter(|it| !stayers.contains(it)).for_each(|&it| world.leave(it));
    world.walk(far, 0.0, 1.0);
    world.run_for(8.0);
    let left = world.events(viewer).into_iter().filter(|it| matches!(it, Event::Left { .. }));
    assert_eq!(left.count(), MEMBERS - stayers.len());
    let view = world.peer(viewer, |it, now| it.view(now).collect::<Vec<_>>());
    assert!(view.len() == stayers.len() - 1 && view.iter().all(|it| !it.forwarded));
    assert!(error(&mut world, viewer, far) < 0.1);
}

#[test]
fn a_member_that_no_route_reaches_is_still_shown_on_its_forwarders_word() {
    let (mut world, members) = crowd();
    let [viewer, far] = [members[0], members[MEMBERS - 1]];
    let ids = [viewer, far].map(|it| world.id(it));
    world.net.set_tap(Some(Box::new(move |sent| {
        let is_between = [(viewer, far), (far, viewer)].contains(&(sent.from, sent.to));
        let is_relayed = matches!(FromTracker::decode(&sent.bytes), Ok(FromTracker::Relay(it)) if ids.contains(&it.peer));
        !is_between && !is_relayed
    })));
    world.peer(viewer, |it, _| it.focus(ids[1])).unwrap();
    world.run_for(15.0);
    assert!(neighbour(&mut world, viewer, far).unwrap().forwarded);
    assert!(neighbour(&mut world, far, viewer).unwrap().forwarded);
}

#[test]
fn a_forwarder_goes_on_serving_a_viewer_that_it_has_lost_track_of() {
    let (mut world, members) = crowd();
    let viewer = members[0];
    let before = forwarders(&mut world, &[viewer]);
    world.net.set_tap(Some(Box::new(move |sent| {
        sent.from != viewer
            || !matches!(PeerMessage::decode(&sent.bytes), Ok(PeerMessage::Bundle(_)))
    })));
    world.run_for(18.0);
    assert!(before.iter().any(|&it| neighbour(&mut world, it, viewer).is_none()));
    assert_eq!(forwarders(&mut world, &[viewer]), before);
}

#[test]
fn a_crowd_that_forms_around_one_at_its_edge_seats_the_far_side_at_once() {
    let mut world = World::simple("predictive", 20);
    let far = world.add_at(125.0, 0.0);
    (0..94).for_each(|it| _ = world.add_at(40.0 + f64::from(it) / 2.0, 0.0));
    world.run_for(1.5);
    let seated = overhear(&mut world, |sent, message: FromTracker| {
        matches!(message, FromTracker::Crowd(news) if matches!(news[0], News::Begun { .. }))
            .then_some(sent.to)
    });
    // These two make 96 within their own sight, but do not see the far one.
    (0..2).for_each(|it| _ = world.add_at(0.0, f64::from(it)));
    world.wait_for(2.0, |_| !seated.lock().unwrap().is_empty()).unwrap();
    assert!(seated.lock().unwrap().contains(&far));
}

#[test]
fn one_who_strays_and_comes_back_at_once_links_to_no_more_than_before() {
    let (mut world, members) = crowd();
    let stray = members[0];
    let listed = |world: &mut World| world.peer(stray, |it, _| it.stats().listed);
    world.teleport(stray, 900.0, 900.0);
    world.run_for(2.0);
    world.teleport(stray, 0.0, 0.0);
    world.run_for(10.0);
    assert_eq!(world.view(stray).len(), MEMBERS - 1);
    assert!(listed(&mut world) < MEMBERS / 3, "{}", listed(&mut world));
}

fn errors(run: &Outcome) -> (f64, f64) {
    (run.draw_error_nearest_p99.unwrap(), run.draw_error_p99.unwrap())
}

#[test]
fn a_plaza_is_drawn_well_within_a_budget() {
    let run = outcome("plaza peers=110 duration=3 budget=64000");
    let (nearest, all) = errors(&run);
    assert!(run.consistency >= 0.999 && nearest <= 0.12 && all <= 1.0, "{run:?}");
    assert!(
        run.draw_delay_mean.unwrap() <= 0.3 && run.tracker_bytes_per_peer_s <= 500.0,
        "{run:?}"
    );
    assert!(run.upload_peak_per_s <= 64_000.0, "{}", run.upload_peak_per_s);
}

#[test]
fn a_plaza_with_objects_is_drawn_well_within_a_budget() {
    let run = outcome("plaza peers=110 objects=40 duration=3 budget=64000");
    let objects = run.objects.as_ref().unwrap();
    assert!(run.consistency >= 0.999 && errors(&run).1 <= 0.3, "{run:?}");
    assert!(objects.object_consistency >= 0.999 && objects.object_draw_error_p99 <= 0.3, "{run:?}");
    assert!(run.tracker_bytes_per_peer_s <= 500.0 && run.upload_peak_per_s <= 64_000.0, "{run:?}");
}

#[test]
fn a_plaza_with_a_third_on_weak_uplinks_is_soon_drawn_well() {
    let run = outcome("plaza peers=110 weak=0.333 duration=2");
    assert!(run.consistency >= 0.999 && errors(&run).1 <= 0.3, "{:?}", errors(&run));
}

#[test]
fn a_plaza_that_a_cluster_would_divide_is_one_crowd_on_one_shard() {
    let run = outcome("plaza peers=130 shards=4 zone-capacity=16 duration=2");
    assert!(run.consistency >= 0.999 && errors(&run).1 <= 0.3, "{:?}", errors(&run));
    assert!(run.tracker_bytes_per_peer_s <= 1000.0, "{}", run.tracker_bytes_per_peer_s);
}

#[test]
fn forwarders_that_lie_are_found_out() {
    let [before, after] = [2.5, 14.0].map(|warmup| {
        errors(&outcome(&format!("plaza peers=110 liars=0.1 warmup={warmup} duration=1")))
    });
    assert!(before.1 > 9.0 && after.1 < 1.0, "{before:?} {after:?}");
}

#[test]
fn those_who_keep_their_course_cost_little() {
    let run = outcome("town peers=110 world=70 speed=3 pause=0 warmup=8 duration=3");
    assert!(run.wire_bytes_per_peer_s < 10_000.0 && errors(&run).0 < 0.1, "{run:?}");
}
