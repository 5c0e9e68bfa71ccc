use std::{net::UdpSocket, time::Duration};

use bevy::prelude::*;
use neighbourcast_bevy::{
    node::{JoinError, RemovalCause},
    prelude::*,
};

use crate::support::*;

#[test]
fn frames_go_on_while_a_tracker_is_silent_and_then_joining_fails() {
    let silent = UdpSocket::bind("127.0.0.1:0").unwrap();
    let config = config(&silent.local_addr().unwrap().to_string());
    let games = &mut [Game::new(Join::in_2d(config.join_timeout(Duration::from_secs(1))))];
    games[0].app.update();
    assert!(!games[0].connection().is_joined() && games[0].log::<JoinFailed>().is_empty());
    until(games, |[game]| !game.is_connected());
    assert!(matches!(games[0].log(), [JoinFailed(JoinError::Unreachable { .. })]));
}

#[test]
fn a_bad_setting_is_a_message_that_names_it() {
    let mut game = Game::new(Join::in_2d(config("127.0.0.1:9").sight(-1.0)));
    game.app.update();
    assert!(game.log::<JoinFailed>()[0].0.to_string().contains("sight"));
    assert!(!game.is_connected());
}

#[test]
fn joining_again_on_the_same_port_spawns_the_level_again() {
    let (_tracker, address) = tracker("127.0.0.1:0");
    let games = &mut [Game::new(Join::in_2d(config(&address)))];
    let door = games[0].spawn(Share::key("door"));
    until(games, |[game]| game.has::<Owned>(door));
    let port = games[0].connection().local_addr();
    games[0].queue(Join::in_2d(config(&address).listen(port).world("another")));
    until(games, |[game]| !game.has::<SharedObject>(door));
    until(games, |[game]| game.log::<Joined>().len() == 2 && game.has::<Owned>(door));
}

#[test]
fn a_removed_player_is_told_why_and_loses_its_connection() {
    let (_tracker, address) = tracker("127.0.0.1:0");
    let game = || Game::new(Join::in_2d(config(&address).key([7; 32])));
    let mut first = [game()];
    until(&mut first, |[game]| !game.log::<Joined>().is_empty());
    let [first] = first;
    let games = &mut [first, game()];
    until(games, |[first, _]| !first.is_connected());
    assert_eq!(games[0].log::<PlayerRemoved>()[0].cause, RemovalCause::Replaced);
}

#[test]
fn what_cannot_be_sent_is_a_message_and_no_panic() {
    let (_tracker, mut games) = pair();
    let ada = &mut games[0];
    let heavy = ada.spawn(Share::new().data([0; 20_000]));
    ada.transform(ada.player).scale = Vec3::ZERO;
    (0..3).for_each(|_| ada.app.update());
    assert!(matches!(ada.log(), [SyncFailed { entity, .. }] if *entity == heavy));
    ada.transform(ada.player).translation.x = f32::NAN;
    ada.app.update();
    assert!(ada.log::<SyncFailed>()[1].error.to_string().contains("finite"));
}
