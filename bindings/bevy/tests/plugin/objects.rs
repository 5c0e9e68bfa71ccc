use std::time::Duration;

use bevy::prelude::*;
use neighbourcast_bevy::prelude::*;

use crate::support::*;

#[test]
fn an_object_follows_its_owner_changes_hands_and_goes_with_the_owners_entity() {
    let (_tracker, mut games) = pair();
    let ball = games[0].spawn((Share::new().data("ball"), Transform::from_xyz(1.0, 2.0, 3.0)));
    until(&mut games, |[_, bob]| bob.all::<With<SharedObject>>().len() == 1);
    let copy = games[1].all::<With<SharedObject>>()[0];
    assert!(games[0].has::<Owned>(ball) && !games[1].has::<Owned>(copy));
    games[0].transform(ball).translation = Vec3::new(9.0, 2.0, 3.0);
    until(&mut games, |[_, bob]| bob.is_near(copy, Vec3::new(9.0, 2.0, 3.0)));

    let object = games[1].app.world().get::<SharedObject>(copy).unwrap();
    assert_eq!(object.data, "ball");
    games[1].connection().claim(object.id).unwrap();
    until(&mut games, |[ada, bob]| bob.has::<Owned>(copy) && !ada.has::<Owned>(ball));
    games[1].transform(copy).translation = Vec3::NEG_Z * 8.0;
    until(&mut games, |[ada, _]| ada.is_near(ball, Vec3::NEG_Z * 8.0));
    games[1].app.world_mut().despawn(copy);
    until(&mut games, |[ada, _]| !ada.has::<Transform>(ball));
}

#[test]
fn an_entity_that_lives_for_one_frame_leaves_no_object_behind() {
    let (_tracker, [mut ada, _bob]) = pair();
    let spark = ada.spawn(Share::new());
    ada.app.update();
    assert_eq!(ada.connection().objects().len(), 1);
    ada.app.world_mut().despawn(spark);
    ada.app.update();
    assert_eq!((ada.connection().objects(), ada.all::<With<SharedObject>>()), (vec![], vec![]));
}

#[test]
fn a_key_is_one_object_which_one_player_wins_and_whose_entities_wait_for_its_return() {
    let (_tracker, mut games) = pair();
    let share = Share::key("chest").data("gold").persistent().respawn(Duration::from_secs(3));
    let first = games[0].spawn((share.clone(), Transform::from_xyz(4.0, 0.0, 0.0)));
    until(&mut games, |[_, bob]| bob.all::<With<SharedObject>>().len() == 1);
    let shelf = games[1].spawn(Transform::from_xyz(0.0, 10.0, 0.0));
    let second = games[1].spawn((share, ChildOf(shelf)));
    until(&mut games, |[_, bob]| bob.all::<With<SharedObject>>() == [second]);
    assert!(games[1].is_near(second, Vec3::new(4.0, -10.0, 0.0)));

    games.iter().for_each(|it| it.connection().take(ObjectId::of_key("chest")).unwrap());
    until(&mut games, |[ada, _]| !ada.has::<SharedObject>(first));
    until(&mut games, |games| games.iter().all(|it| it.log::<Taken>().len() == 1));
    let won = games.iter().filter_map(|it| it.log::<Taken>()[0].result.clone().ok());
    assert_eq!(Vec::from_iter(won), ["gold"]);
    until(&mut games, |[ada, bob]| {
        ada.has::<SharedObject>(first) && bob.has::<SharedObject>(second)
    });
}

#[test]
fn only_its_creator_moves_a_protected_objects_coins_into_a_record() {
    let (_tracker, mut games) = pair();
    games[0].spawn(Share::key("safe").data("9").access(Access::Creator));
    until(&mut games, |games| games.iter_mut().all(|it| it.all::<With<SharedObject>>().len() == 1));
    for game in &games {
        let changes = [
            Change::object(ObjectId::of_key("safe")).data("0"),
            Change::record("player/purse").data("9"),
        ];
        game.connection().transact(Transaction::new(changes)).unwrap();
    }
    until(&mut games, |games| games.iter().all(|it| it.log::<Transacted>().len() == 1));
    games.iter().for_each(|it| it.connection().get("player/purse").unwrap());
    until(&mut games, |games| games.iter().all(|it| it.log::<RecordRead>().len() == 1));
    let purses = games.each_ref().map(|it| it.log::<RecordRead>()[0].result.clone().unwrap().data);
    assert_eq!(purses, [Some("9".into()), None]);
}
