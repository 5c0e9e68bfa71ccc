//! Shared objects: their life, their owners, and the limits on them.

use std::time::Duration;

use neighbourcast_node::{
    Event, Object, ObjectError, ObjectId, ObjectLeftReason, ObjectRefusal, SendFailure, Spawn, Up,
    Update, core::Settings, limits,
};
use neighbourcast_shared::wire::{
    Data, Payload, PeerMessage, Wire, kind_name,
    objects::{Exchange, Item},
};
use neighbourcast_sim_harness::{
    net::{Conditions, Node},
    world::World,
};

use super::{STRATEGIES, at, lossy, overhear, pair, tap};

pub(super) fn calm() -> World {
    World::simple("predictive", 30)
}

pub(super) fn spawn(world: &mut World, node: Node, spawn: Spawn) -> ObjectId {
    world.peer(node, |peer, now| peer.spawn(now, spawn)).unwrap()
}

pub(super) fn update(world: &mut World, node: Node, id: ObjectId, update: Update) {
    world.peer(node, |peer, now| peer.update(now, id, update)).unwrap()
}

pub(super) fn object(world: &mut World, node: Node, id: ObjectId) -> Option<Object> {
    world.peer(node, |peer, now| peer.object(now, id))
}

pub(super) fn count(world: &mut World, node: Node) -> usize {
    world.peer(node, |peer, now| peer.objects(now, 0.0).len())
}

pub(super) fn owns(world: &mut World, node: Node, id: ObjectId) -> bool {
    object(world, node, id).is_some_and(|it| it.is_mine)
}

/// What `node` has heard of objects, in words.
pub(super) fn story(world: &mut World, node: Node) -> Vec<String> {
    let outcome = |what, refusal: Option<ObjectRefusal>| {
        format!("{what} {}", refusal.map_or("ok", |it| it.as_str()))
    };
    let word = |event| match event {
        Event::ObjectEntered(_) => Some("entered".into()),
        Event::ObjectChanged(it) => Some(format!("changed {}", String::from_utf8_lossy(&it.data))),
        Event::ObjectLeft { reason, .. } => Some(reason.as_str().into()),
        Event::Owner { is_mine, .. } => Some(if is_mine { "mine" } else { "theirs" }.into()),
        Event::Spawned { result, .. } => Some(outcome("spawned", result.err())),
        Event::Claimed { result, .. } => Some(outcome("claimed", result.err())),
        Event::Released { result, .. } => Some(outcome("released", result.err())),
        Event::Taken { result, .. } => Some(outcome("taken", result.err())),
        _ => None,
    };
    world.events(node).into_iter().filter_map(word).collect()
}

/// Two peers, and an object of the first that both see.
pub(super) fn pair_with(world: &mut World, object: Spawn) -> (Node, Node, ObjectId) {
    let (a, b) = pair(world);
    let id = spawn(world, a, object);
    world.run_for(2.0);
    assert_eq!(
        (story(world, a), story(world, b)),
        (vec!["entered".into(), "mine".into(), "spawned ok".into()], vec!["entered".into()])
    );
    (a, b, id)
}

pub(super) fn door() -> Spawn {
    Spawn::at((20.0, 0.0)).key("door").persistent(true).data("shut")
}

#[test]
fn an_object_enters_changes_and_leaves_under_every_strategy() {
    for strategy in STRATEGIES {
        let mut world = World::simple(strategy, 30);
        let (a, b, id) = pair_with(&mut world, Spawn::at((20.0, 0.0)).data("shut"));
        update(
            &mut world,
            a,
            id,
            Update::new().data("open").facing([0.0, 0.0, 1.0, 0.0]).pose("ajar"),
        );
        world.run_for(0.3);
        let seen = object(&mut world, b, id).unwrap();
        assert_eq!(
            (seen.owner, seen.facing, &*seen.interpolated.pose),
            (world.id(a), [0.0, 0.0, 1.0, 0.0], "ajar")
        );
        assert_eq!(
            world.peer(b, |peer, now| peer.update(now, id, Update::new())),
            Err(ObjectError::NotOwner(id))
        );
        world.peer(a, |peer, now| peer.despawn(now, id)).unwrap();
        world.run_for(0.1);
        assert_eq!(story(&mut world, b), ["changed open", "removed"]);
    }
}

#[test]
fn a_viewer_of_the_object_need_not_see_its_owner() {
    let mut world = calm();
    let owner = world.add_at(0.0, 0.0);
    let viewer = world.add_at(600.0, 0.0);
    let id = spawn(&mut world, owner, Spawn::at((90.0, 0.0)).locked(true));
    world.walk(viewer, -50.0, 0.0);
    world.run_for(8.2);
    world.walk(viewer, 0.0, 0.0);
    assert!(object(&mut world, viewer, id).is_some(), "it is shown as it comes into sight");
    world.run_for(60.0);
    update(&mut world, owner, id, Update::new().data("late"));
    world.run_for(0.2);
    assert_eq!(
        (story(&mut world, viewer), world.view(viewer)),
        (vec!["entered".into(), "changed late".into()], vec![])
    );
}

#[test]
fn objects_share_packets_and_cost_almost_nothing_at_rest() {
    let mut world = calm();
    let (a, b) = pair(&mut world);
    let ids: Vec<_> = (0..200)
        .map(|n| spawn(&mut world, a, Spawn::at((f64::from(n) / 4.0, 5.0)).locked(true)))
        .collect();
    world.run_for(5.0);
    assert_eq!(count(&mut world, b), 200);
    let sizes = tap(&mut world, |sent| {
        let kind = kind_name(sent.bytes[0]);
        matches!(kind, Some("objects" | "motions" | "to_registry" | "from_registry"))
            .then_some(sent.bytes.len())
    });
    world.run_for(30.0);
    let at_rest: usize = sizes.lock().unwrap().drain(..).sum();
    assert!(at_rest <= 30 * 15, "{at_rest} bytes in 30 s");
    ids.iter().for_each(|&id| update(&mut world, a, id, Update::new().velocity((1.0, 0.0))));
    let sizes = overhear(&mut world, |_, message| {
        matches!(message, PeerMessage::Motions(..)).then_some(())
    });
    world.run_for(0.2);
    assert!((1..=8).contains(&sizes.lock().unwrap().len()), "{sizes:?}");
    assert_eq!(object(&mut world, b, ids[199]).unwrap().velocity.x, 1.0);
}

#[test]
fn of_those_who_race_on_any_shard_exactly_one_wins() {
    for (seed, (takes, loss)) in
        (0..).zip([(true, "taken gone"), (false, "claimed contested")].repeat(4))
    {
        let conditions = Conditions { loss: 0.1, ..Conditions::with_latency(30) };
        let mut world = World::new(seed, conditions, World::config("predictive"), 3);
        let peers: Vec<_> =
            (0..6).map(|n| world.add_at(470.0 + 12.0 * f64::from(n), 500.0)).collect();
        let id = spawn(&mut world, peers[0], Spawn::at((500.0, 500.0)));
        world.run_for(8.0);
        for &peer in &peers {
            world
                .peer(
                    peer,
                    |peer, now| if takes { peer.take(now, id) } else { peer.claim(now, id) },
                )
                .unwrap();
        }
        world.run_for(5.0);
        let words: Vec<_> = peers.iter().flat_map(|&peer| story(&mut world, peer)).collect();
        let wins = words.iter().filter(|it| *it == "taken ok" || *it == "claimed ok").count();
        assert_eq!((wins, words.iter().filter(|it| *it == loss).count()), (1, 5), "{words:?}");
        assert_eq!(
            peers.iter().filter(|&&peer| owns(&mut world, peer, id)).count(),
            usize::from(!takes)
        );
    }
}

#[test]
fn a_request_is_met_just_after_the_leaders_clock_is_put_forward() {
    const YEAR: u64 = 365 * 86_400;
    let mut world = World::new(1, Conditions::with_latency(30), World::config("predictive"), 3);
    let peers = Vec::from_iter((0..6).map(|n| world.add_at(100.0 + 150.0 * f64::from(n), 500.0)));
    world.run_for(8.0);
    for years in 60..63 {
        world.shard(Node(0), |shard, now| shard.set_clock(now, Duration::from_secs(years * YEAR)));
        world.run_for(1.0);
        for (n, &peer) in (0..).zip(&peers) {
            spawn(&mut world, peer, Spawn::at((100.0 + 150.0 * f64::from(n), 500.0)));
            let time = world.peer(peer, |peer, now| peer.world_time(now));
            assert_eq!(time.as_secs() / YEAR, years, "{peer:?}");
        }
        world.run_for(3.0);
        for &peer in &peers {
            let words = story(&mut world, peer);
            assert!(words.contains(&"spawned ok".into()), "{peer:?} in {years}: {words:?}");
        }
    }
}

#[test]
fn a_lock_holds_until_the_object_is_released() {
    let mut world = calm();
    let (a, b, id) = pair_with(&mut world, door());
    update(&mut world, a, id, Update::new().locked(true));
    world.run_for(0.1);
    world.peer(b, |peer, now| peer.claim(now, id).and(peer.take(now, id))).unwrap();
    world.run_for(0.5);
    world.peer(a, |peer, now| peer.release(now, id)).unwrap();
    world.run_for(0.5);
    assert_eq!(
        story(&mut world, b),
        ["changed shut", "claimed locked", "taken locked", "changed shut", "mine"]
    );
    assert_eq!(story(&mut world, a), ["theirs", "released ok"]);
    assert!(!object(&mut world, a, id).unwrap().locked);
}

#[test]
fn a_viewer_carries_on_when_the_owner_leaves_dies_or_walks_away() {
    type Ending = fn(&mut World, Node);
    // After a teleport, the owner has a moment to bring the object along.
    let endings: [(Ending, f64); 3] =
        [(World::leave, 0.2), (World::crash, 4.2), (|world, a| world.teleport(a, 900.0, 0.0), 2.0)];
    for (end, limit) in endings {
        let mut world = calm();
        let (a, b, id) = pair_with(&mut world, Spawn::at((20.0, 0.0)));
        update(&mut world, a, id, Update::new().velocity((2.0, 0.0)));
        world.run_for(1.0);
        update(&mut world, a, id, Update::new().data("last"));
        world.run_for(0.05);
        end(&mut world, a);
        let mut seen_at = 0.0;
        let waited = world.wait_for(limit, |world| {
            let it = object(world, b, id).expect("it never leaves the view");
            seen_at = if it.is_mine { seen_at } else { it.position.x };
            it.is_mine
        });
        let it = object(&mut world, b, id).unwrap();
        assert!(
            waited.is_some() && (it.position.x - seen_at).abs() < 0.1 && it.data == "last",
            "{waited:?} {seen_at} {it:?}"
        );
    }
}

#[test]
fn only_persistent_objects_outlive_an_empty_area_and_the_tracker() {
    let mut world = calm();
    let a = world.add_at(0.0, 0.0);
    let [door, _, _] = [door(), Spawn::at((5.0, 0.0)), Spawn::at((6.0, 0.0)).tied(true)]
        .map(|it| spawn(&mut world, a, it));
    world.run_for(2.0);
    update(&mut world, a, door, Update::new().data("open"));
    world.leave(a);
    world.run_for(2.0);
    world.restart(Node(0));
    let b = world.add_at(0.0, 0.0);
    spawn(&mut world, b, self::door());
    world.run_for(2.0);
    assert_eq!(
        (count(&mut world, b), object(&mut world, b, door).unwrap().data),
        (1, "open".into())
    );
}

#[test]
fn a_tied_object_follows_its_owner_and_goes_with_it() {
    let mut world = calm();
    let (a, b, id) = pair_with(&mut world, Spawn::at((20.0, 0.0)).tied(true));
    world.teleport(a, 900.0, 0.0);
    world.peer(b, |peer, now| peer.claim(now, id)).unwrap();
    world.run_for(20.0);
    assert!(owns(&mut world, a, id));
    world.leave(a);
    world.run_for(0.5);
    assert_eq!(story(&mut world, b), ["claimed locked", "removed"]);
}

#[test]
fn a_taken_key_stays_taken_until_its_respawn() {
    let mut world = calm();
    let (a, b, id) = pair_with(&mut world, door().respawn(Duration::from_secs(20)));
    update(&mut world, a, id, Update::new().data("rifled"));
    world.run_for(0.5);
    world.peer(b, |peer, now| peer.take(now, id)).unwrap();
    world.run_for(1.0);
    assert!(
        world
            .events(b)
            .iter()
            .any(|it| matches!(it, Event::Taken { result: Ok(data), .. } if data == "rifled"))
    );
    spawn(&mut world, a, door());
    world.run_for(18.0);
    assert_eq!(count(&mut world, a), 0);
    world.run_for(2.0);
    assert_eq!([a, b].map(|it| object(&mut world, it, id).unwrap().data), ["shut"; 2]);
}

#[test]
fn without_a_tracker_owners_carry_on_and_a_take_fails_for_good() {
    let mut world = calm();
    let (a, b, id) = pair_with(&mut world, door());
    world.net.pause(Node(0));
    world.peer(b, |peer, now| peer.take(now, id)).unwrap();
    world.run_for(12.0);
    update(&mut world, a, id, Update::new().data("open"));
    world.run_for(1.0);
    assert_eq!(story(&mut world, b), ["changed open"]);
    world.net.resume(Node(0));
    world.run_for(10.0);
    assert!(story(&mut world, b).contains(&"taken no_tracker".into()));
    assert_eq!([a, b].map(|it| count(&mut world, it)), [1, 1]);
}

#[test]
fn a_paused_owner_is_fenced() {
    let mut world = calm();
    let (a, b, id) = pair_with(&mut world, door());
    let c = world.add_at(30.0, 10.0);
    world.run_for(2.0);
    world.net.pause(a);
    world.run_for(6.0);
    world.net.paths().set_cut(a, Node(0), true);
    world.net.resume(a);
    let _ = world.peer(a, |peer, now| peer.update(now, id, Update::new().data("stale")));
    world.run_for(5.0);
    assert_eq!([b, c].map(|it| object(&mut world, it, id).unwrap().data), ["shut"; 2]);
}

#[test]
fn a_description_with_anothers_grant_is_ignored() {
    let mut world = calm();
    let (a, b, id) = pair_with(&mut world, door());
    let c = world.add_at(30.0, 10.0);
    let own = spawn(&mut world, c, Spawn::at((30.0, 0.0)).data("forged"));
    world.net.set_tap(Some(Box::new(move |sent| {
        if let Ok(mut message) = PeerMessage::decode(&sent.bytes)
            && let PeerMessage::Data(Data::Reliable { payload, .. }) = &mut message
            && let Payload::Objects(Exchange::Packet(packet)) = payload
        {
            for (_, item) in packet.items.iter_mut().filter(|_| sent.from == c) {
                if let Item::Describe(it) = item {
                    it.grant.object = id;
                    it.grant.epoch = u64::MAX;
                }
            }
            sent.bytes = message.encode();
        }
        true
    })));
    world.run_for(5.0);
    assert!(owns(&mut world, a, id) && object(&mut world, b, own).is_none());
    assert_eq!(object(&mut world, b, id).unwrap().data, "shut");
}

#[test]
fn messages_reach_whoever_owns_the_object_in_order() {
    let mut world = lossy("predictive", 0.2, 3);
    let [a, b, c] = [0.0, 25.0, 90.0].map(|x| world.add_at(x, 0.0));
    let id = spawn(&mut world, a, door());
    world.run_for(10.0);
    let send = |world: &mut World, number: u8| {
        world.peer(c, |peer, now| peer.send_to_object(now, id, &[number; 1024])).unwrap()
    };
    let inbox = |world: &mut World, node| {
        let number = |event| {
            if let Event::ObjectMessage { data, .. } = event { Some(data[0]) } else { None }
        };
        Vec::from_iter(world.events(node).into_iter().filter_map(number))
    };
    (0..40).for_each(|number| _ = send(&mut world, number));
    world.run_for(9.0);
    assert_eq!(inbox(&mut world, a), Vec::from_iter(0..40));
    world.crash(a);
    // The dead owner may have acted on it, so it must not reach the next.
    let doubtful = send(&mut world, 40);
    world.run_for(12.0);
    assert!(
        world
            .events(c)
            .iter()
            .any(|it| matches!(it, Event::SendFailed { id, .. } if *id == doubtful))
    );
    send(&mut world, 41);
    world.run_for(5.0);
    assert_eq!(inbox(&mut world, b), [41]);
    world.peer(b, |peer, now| peer.despawn(now, id)).unwrap();
    let lost = send(&mut world, 42);
    world.run_for(3.0);
    assert!(world.events(c).iter().any(|it| matches!(it, Event::SendFailed { id, reason: SendFailure::ReceiverLeft, .. } if *id == lost)));
}

#[test]
fn ownership_spreads_over_those_who_can_afford_it() {
    let mut world = calm();
    let [a, b] = [0.0, 10.0].map(|x| world.add_at(x, 0.0));
    let poor = world.add(Settings { budget: Some(8000), ..at(5.0, 5.0) });
    let ids: Vec<_> =
        (0..300).map(|n| spawn(&mut world, a, Spawn::at((f64::from(n) / 30.0, 0.0)))).collect();
    world.run_for(30.0);
    let owned =
        [a, b, poor].map(|peer| ids.iter().filter(|&&id| owns(&mut world, peer, id)).count());
    assert!(owned[1] >= 90 && owned[2] <= 16 && owned.iter().sum::<usize>() == 300, "{owned:?}");
    assert_eq!([a, b, poor].map(|peer| count(&mut world, peer)), [300; 3]);
}

#[test]
fn limits_are_refused_by_name() {
    let mut world = calm();
    let (a, b) = pair(&mut world);
    let refusal = |world: &mut World, it: Spawn| {
        world.peer(a, |peer, now| peer.spawn(now, it)).unwrap_err().to_string()
    };
    assert!(
        refusal(&mut world, door().data([0; limits::MAX_OBJECT_DATA + 1]))
            .contains("the limit is 16384")
    );
    assert!(
        refusal(&mut world, door().key("k".repeat(limits::MAX_OBJECT_KEY + 1)))
            .contains("the limit is 64")
    );
    assert!(refusal(&mut world, Spawn::at((f64::NAN, 0.0))).contains("finite"));
    assert!(refusal(&mut world, door().tied(true)).contains("not both"));
    (0..limits::MAX_OWNED)
        .for_each(|_| _ = spawn(&mut world, a, Spawn::at((20.0, 0.0)).tied(true)));
    assert!(refusal(&mut world, Spawn::at((0.0, 0.0))).contains("own at most 1024"));
    world.run_for(5.0);
    world.events(b);
    spawn(&mut world, b, Spawn::at((900.0, 0.0)).key("far").locked(true));
    world.peer(b, |peer, now| peer.take(now, ObjectId::of_key("nothing"))).unwrap();
    world.run_for(0.2);
    assert_eq!(
        (story(&mut world, b), count(&mut world, b)),
        (vec!["spawned too_far".into(), "taken gone".into()], 1024)
    );
}

#[test]
fn objects_pass_by_relay_and_in_each_games_own_axes() {
    let mut world = calm();
    let a = world.add_at(0.0, 0.0);
    let b = world.add(Settings { up: Up::Y, ..at(0.0, 0.0) });
    world.net.paths().set_cut(a, b, true);
    let id = spawn(&mut world, a, Spawn::at((1.0, 2.0, 3.0)).data([7; limits::MAX_OBJECT_DATA]));
    world.run_for(8.0);
    assert_eq!(object(&mut world, b, id).unwrap().position, (1.0, 3.0, 2.0).into());
    world.teleport(b, 900.0, 0.0);
    world.run_for(0.2);
    assert!(
        world
            .events(b)
            .iter()
            .any(|it| matches!(it, Event::ObjectLeft { reason: ObjectLeftReason::OutOfSight, .. }))
    );
}

#[test]
fn a_second_block_counts_though_the_registry_has_yet_to_answer_the_first() {
    let mut world = calm();
    let (owner, viewer, id) = pair_with(&mut world, door().locked(true));
    let other = world.add_at(50.0, 10.0);
    world.run_for(2.0);
    for blocked in [other, owner].map(|it| world.id(it)) {
        world.peer(viewer, |it, now| it.block(now, blocked)).unwrap();
        world.run_for(0.02);
    }
    update(&mut world, owner, id, Update::new().data("open"));
    world.run_for(10.0);
    assert_eq!(object(&mut world, viewer, id).unwrap().data, "open");
}
