//! What has value is never lost or doubled: hand-overs, saving, records and transactions.

use neighbourcast_node::{
    Change, Event, ObjectError, ObjectId, ObjectRefusal, Record, Spawn, Transaction, Update,
    core::Settings, limits,
};
use neighbourcast_shared::id::WorldId;
use neighbourcast_sim_harness::{net::Node, world::World};

use super::{
    at,
    objects::{calm, count, door, object, owns, pair_with, spawn, story, update},
    pair,
};

/// Makes a transaction, and waits for its answer.
pub(super) fn transact(
    world: &mut World,
    node: Node,
    changes: impl IntoIterator<Item = Change>,
) -> Result<Vec<ObjectId>, ObjectRefusal> {
    match world.peer(node, |peer, now| peer.transact(now, Transaction::new(changes))) {
        Err(ObjectError::Refused(refusal)) => return Err(refusal),
        asked => _ = asked.unwrap(),
    }
    answer(world, node, |event| {
        if let Event::Transacted { result, .. } = event { Some(result) } else { None }
    })
}

pub(super) fn get(
    world: &mut World,
    node: Node,
    record: impl Into<neighbourcast_node::RecordKey>,
) -> Result<Record, ObjectRefusal> {
    match world.peer(node, |peer, now| peer.get(now, record.into())) {
        Err(ObjectError::Refused(refusal)) => return Err(refusal),
        asked => asked.unwrap(),
    }
    answer(
        world,
        node,
        |event| if let Event::Record { result, .. } = event { Some(result) } else { None },
    )
}

/// Waits for the first event that `pick` accepts, and discards the others.
#[track_caller]
pub(super) fn answer<T>(world: &mut World, node: Node, pick: impl Fn(Event) -> Option<T>) -> T {
    let mut found = None;
    world.wait_for(15.0, |world| {
        found = world.events(node).into_iter().find_map(&pick);
        found.is_some()
    });
    found.expect("an answer")
}

fn stored(world: &World, id: ObjectId) -> Option<String> {
    let entry = world.store().object(WorldId::named(""), id).filter(|it| !it.is_removed())?;
    Some(String::from_utf8_lossy(&entry.state.data).into())
}

#[test]
fn a_hand_over_keeps_the_last_write_that_was_accepted() {
    type HandOver = fn(&mut World, Node, Node, ObjectId);
    let hand_overs: [HandOver; 3] = [
        |world, _, b, id| world.peer(b, |peer, now| peer.claim(now, id)).unwrap(),
        |world, a, _, id| world.peer(a, |peer, now| peer.release(now, id)).unwrap(),
        |world, a, _, _| world.leave(a),
    ];
    for hand_over in hand_overs {
        let mut world = calm();
        let (a, b, id) = pair_with(&mut world, door());
        let write = |world: &mut World, number: u32| {
            let throw = Update::new().data(number.to_string()).velocity((1.0, 0.0)).pose("thrown");
            world.is_running(a) && world.peer(a, |peer, now| peer.update(now, id, throw)).is_ok()
        };
        assert!(write(&mut world, 0));
        hand_over(&mut world, a, b, id);
        let mut last = 0;
        for number in 1..80 {
            last = if write(&mut world, number) { number } else { last };
            world.run_for(0.005);
        }
        let it = object(&mut world, b, id).unwrap();
        assert!(it.is_mine && last < 40, "{last} {it:?}");
        assert_eq!((it.data, it.velocity.x, &*it.pose), (last.to_string().into(), 1.0, "thrown"));
    }
}

#[test]
fn a_take_gives_what_the_owner_last_wrote() {
    let mut world = calm();
    let (a, b, id) = pair_with(&mut world, door());
    world.peer(b, |peer, now| peer.take(now, id)).unwrap();
    world.run_for(0.04);
    update(&mut world, a, id, Update::new().data("emptied"));
    let taken = answer(&mut world, b, |it| {
        if let Event::Taken { result, .. } = it { Some(result) } else { None }
    });
    assert_eq!(taken, Ok("emptied".into()));
}

#[test]
fn a_take_whose_taker_dies_is_told_to_the_player_on_its_return() {
    let mut world = calm();
    let (_, b, id) = pair_with(&mut world, door());
    world.set_reading(b, false);
    world.peer(b, |peer, now| peer.take(now, id)).unwrap();
    world.run_for(1.0);
    world.restart(b);
    world.set_reading(b, true);
    world.run_for(3.0);
    assert_eq!((story(&mut world, b), stored(&world, id)), (vec!["taken ok".into()], None));
}

#[test]
fn what_an_owner_carries_survives_a_teleport_and_a_restart_of_the_tracker() {
    let mut world = calm();
    let (a, _, id) = pair_with(&mut world, door());
    update(&mut world, a, id, Update::new().locked(true).teleport((905.0, 0.0)));
    world.teleport(a, 900.0, 0.0);
    world.run_for(3.0);
    assert!(owns(&mut world, a, id));
    world.crash(Node(0));
    update(&mut world, a, id, Update::new().data("far").teleport((5005.0, 0.0)));
    world.teleport(a, 5000.0, 0.0);
    world.run_for(20.0);
    world.restart(Node(0));
    world.run_for(10.0);
    assert!(owns(&mut world, a, id));
    assert_eq!(stored(&world, id).as_deref(), Some("far"));
}

#[test]
fn viewers_learn_the_last_place_and_data_of_what_goes() {
    let mut world = calm();
    let (a, b, id) = pair_with(&mut world, Spawn::at((20.0, 0.0)));
    update(&mut world, a, id, Update::new().teleport((40.0, 0.0)).data("hit"));
    world.peer(a, |peer, now| peer.despawn(now, id)).unwrap();
    let last = answer(&mut world, b, |event| match event {
        Event::ObjectLeft { position, data, .. } => Some((position.x, data)),
        _ => None,
    });
    assert_eq!(last, (40.0, "hit".into()));
}

#[test]
fn a_change_that_cannot_be_saved_is_reported() {
    let mut world = calm();
    let (a, _, id) = pair_with(&mut world, door());
    world.crash(Node(0));
    update(&mut world, a, id, Update::new().data("open"));
    world.leave(a);
    assert_eq!(
        answer(&mut world, a, |it| if let Event::Unsaved { object, .. } = it {
            Some(object)
        } else {
            None
        }),
        id
    );
}

#[test]
fn a_transaction_makes_all_of_its_changes_or_none() {
    let mut world = calm();
    let (a, b, id) = pair_with(&mut world, door());
    let stale = object(&mut world, b, id).unwrap().version;
    update(&mut world, a, id, Update::new().data("100"));
    let withdraw = |version| {
        [
            Change::object(id).if_version(version).data("90"),
            Change::record("player/purse").if_version(0).data("10"),
        ]
    };
    assert_eq!(transact(&mut world, b, withdraw(stale)), Err(ObjectRefusal::Changed));
    assert_eq!(get(&mut world, b, "player/purse").unwrap().data, None);

    let version = object(&mut world, b, id).unwrap().version;
    assert_eq!(transact(&mut world, b, withdraw(version)), Ok(vec![]));
    assert_eq!(stored(&world, id).as_deref(), Some("90"), "it is stored before it is answered");
    assert_eq!(object(&mut world, b, id).unwrap().data, "90", "a game reads its own write");
    world.run_for(0.2);
    assert!(owns(&mut world, a, id) && object(&mut world, a, id).unwrap().data == "90");
    [Node(0), b].into_iter().for_each(|node| world.restart(node));
    assert_eq!(get(&mut world, b, "player/purse").unwrap().data, Some("10".into()));
    assert_eq!(get(&mut world, a, "player/purse").unwrap().version, 0);
}

#[test]
fn a_watcher_hears_of_each_change_even_across_a_restart() {
    let mut world = calm();
    let (a, b) = pair(&mut world);
    world.peer(b, |peer, now| peer.watch(now, "world/score".into())).unwrap();
    let heard = |world: &mut World| {
        answer(
            world,
            b,
            |it| if let Event::Record { result, .. } = it { result.ok() } else { None },
        )
    };
    assert_eq!(heard(&mut world).data, None);
    let long = vec![7; limits::MAX_RECORD_DATA];
    for data in [&b"1"[..], &long] {
        transact(&mut world, a, [Change::record("world/score").data(data)]).unwrap();
        assert_eq!(heard(&mut world).data.as_deref(), Some(data));
        world.restart(Node(0));
        world.run_for(8.0);
        world.events(b);
    }
}

#[test]
fn a_record_that_is_removed_and_written_again_never_repeats_a_version() {
    let mut world = calm();
    let (a, _) = pair(&mut world);
    let score = || Change::record("world/score");
    transact(&mut world, a, [score().data("1")]).unwrap();
    let first = get(&mut world, a, "world/score").unwrap().version;
    transact(&mut world, a, [score().remove()]).unwrap();
    assert_eq!(get(&mut world, a, "world/score").unwrap().version, 0);
    transact(&mut world, a, [score().data("2")]).unwrap();
    assert_eq!(
        transact(&mut world, a, [score().if_version(first).data("3")]),
        Err(ObjectRefusal::Changed)
    );
}

#[test]
fn a_newcomer_is_shown_resting_objects_nearest_first() {
    let mut world = calm();
    let builder = world.add_at(0.0, 0.0);
    world.run_for(1.0);
    for number in (0..3000).rev() {
        spawn(&mut world, builder, Spawn::at((f64::from(number) / 40.0, 0.0)).persistent(true));
        world.run_for(0.004);
    }
    world.run_for(3.0);
    world.leave(builder);
    world.run_for(3.0);
    let newcomer = world.add(Settings { sight: 100.0, ..at(0.0, 0.0) });
    world.run_for(10.0);
    let places =
        Vec::from_iter(world.events(newcomer).into_iter().filter_map(|event| match event {
            Event::ObjectEntered(it) => Some(it.position.x),
            _ => None,
        }));
    assert_eq!((places.len(), count(&mut world, newcomer)), (3000, 3000));
    assert!(places[..500].iter().all(|&x| x < 25.0), "{:?}", &places[..500]);
}
