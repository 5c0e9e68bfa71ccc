//! Large groups, and the promise of a publication while trackers and members come and go.

use std::time::Duration;

use neighbourcast_node::{Event, PeerId, SendFailure, Target, core::Settings};
use neighbourcast_sim_harness::{
    net::{Conditions, Node},
    world::World,
};

use super::{at, inbox};

/// A member that sees nobody. Those with the next numbers stand beside it on a grid.
fn member(world: &mut World, number: usize) -> Node {
    let place =
        at((number % 70) as f64 * 14.0, (number * 37 % 71) as f64 * 14.0 + number as f64 * 1e-3);
    let node = world.add(Settings { sight: 0.01, ..place });
    world.peer(node, |peer, now| peer.join_group(now, "all")).unwrap();
    node
}

fn group(size: usize, shards: usize) -> (World, Vec<Node>) {
    let mut config = World::config("predictive");
    config.zone_capacity = 20;
    let mut world = World::new(1, Conditions::with_latency(20), config, shards);
    let members = (0..size).map(|number| member(&mut world, number)).collect();
    world.run_for(4.0);
    (world, members)
}

fn say(world: &mut World, from: Node, text: &str) {
    let target = Target::Group("all".into());
    world.peer(from, |peer, now| peer.publish(now, target, text.as_bytes())).unwrap();
}

fn failures(world: &mut World, node: Node) -> Vec<(Option<PeerId>, SendFailure)> {
    let failure = |event| match event {
        Event::SendFailed { to, reason, .. } => Some((to, reason)),
        _ => None,
    };
    world.events(node).into_iter().filter_map(failure).collect()
}

fn lines_reach_all_without_handshakes(size: usize) {
    let (mut world, members) = group(size, 1);
    world.run_for(6.0);
    let before = world.net.traffic().handshakes;
    members[..4].iter().for_each(|&speaker| say(&mut world, speaker, "hello"));
    world.run_for(3.0);
    for (number, &member) in members.iter().enumerate() {
        assert_eq!(inbox(&mut world, member).len(), if number < 4 { 3 } else { 4 }, "of {size}");
    }
    let handshakes = world.net.traffic().handshakes - before;
    assert!(handshakes < size as u64 / 4, "{handshakes} for {size}");
}

#[test]
fn a_short_line_to_a_large_group_costs_no_handshakes() {
    [256, 300].into_iter().for_each(lines_reach_all_without_handshakes);
}

#[test]
#[ignore = "takes a minute"]
fn a_group_holds_five_thousand() {
    lines_reach_all_without_handshakes(5000);
}

#[test]
fn each_member_gets_each_line_once_and_in_order_through_restarts_hand_offs_and_pauses() {
    for (size, shards) in [(12, 1), (12, 3), (270, 1), (270, 3)] {
        let (mut world, members) = group(size, shards);
        for number in 0..60 {
            match number {
                10 => world.net.pause(members[1]),
                15 => world.crash(Node(0)),
                19 => world.restart(Node(0)),
                24 => world.net.resume(members[1]),
                _ if number % 7 == 0 => {
                    let corner = f64::from(number % 2) * 990.0;
                    members[..4]
                        .iter()
                        .step_by(2)
                        .for_each(|&it| world.teleport(it, corner, corner));
                }
                _ => {}
            }
            say(&mut world, members[0], &number.to_string());
            world.run_for(0.4);
        }
        world.run_for(5.0);
        assert_eq!(failures(&mut world, members[0]), [], "{size} on {shards}");
        let all: Vec<_> = (0..60).map(|number| number.to_string()).collect();
        for &member in &members[1..] {
            assert_eq!(inbox(&mut world, member), all, "{member:?} of {size} on {shards}");
        }
    }
}

#[test]
fn a_restarted_shard_passes_on_nothing_from_before_a_member_joined() {
    for shards in [1, 3] {
        let (mut world, members) = group(270, shards);
        // Somebody on each shard speaks.
        members[..12].iter().for_each(|&speaker| say(&mut world, speaker, "before"));
        world.run_for(1.0);
        let newcomers = Vec::from_iter((270..276).map(|number| member(&mut world, number * 11)));
        world.run_for(1.0);
        for shard in 0..shards {
            world.restart(Node(shard as _));
            world.run_for(3.0);
        }
        say(&mut world, members[0], "after");
        world.run_for(5.0);
        for newcomer in newcomers {
            assert_eq!(inbox(&mut world, newcomer), ["after"], "on {shards}");
        }
        assert_eq!(inbox(&mut world, members[20]).len(), 13, "on {shards}");
    }
}

#[test]
fn a_jump_of_the_clocks_of_shards_and_author_loses_no_line() {
    let (mut world, members) = group(270, 3);
    say(&mut world, members[0], "hello");
    world.run_for(0.05);
    world.crash(Node(2));
    world.run_for(0.5);
    for node in [Node(0), Node(1), members[0]] {
        world.net.skew_clock(node, Duration::from_secs(3600), 0);
    }
    world.run_for(10.0);
    for &member in &members[1..] {
        assert_eq!(inbox(&mut world, member), ["hello"], "{member:?}");
    }
}

#[test]
fn a_newcomer_to_a_restarted_tracker_reaches_the_members_that_have_yet_to_return() {
    [0, 3600].map(Duration::from_secs).into_iter().for_each(reach_those_yet_to_return);
}

fn reach_those_yet_to_return(clock_jump: Duration) {
    let (mut world, members) = group(12, 1);
    world.net.pause(members[1]);
    world.restart(Node(0));
    world.run_for(1.5);
    world.net.skew_clock(Node(0), clock_jump, 0);
    let newcomer = member(&mut world, 12);
    say(&mut world, newcomer, "hello");
    world.run_for(0.5);
    world.net.resume(members[1]);
    world.run_for(5.0);
    for member in members {
        assert_eq!(inbox(&mut world, member), ["hello"], "{member:?}");
    }
}

#[test]
fn a_member_that_is_away_while_any_shard_restarts_is_told_that_it_may_have_missed_lines() {
    for shard in 0..3 {
        let (mut world, members) = group(12, 3);
        world.net.pause(members[1]);
        world.run_for(6.0);
        world.restart(Node(shard));
        world.run_for(6.0);
        world.net.resume(members[1]);
        world.run_for(5.0);
        assert!(world.events(members[1]).contains(&Event::Lagged), "{shard}");
    }
}

#[test]
fn the_author_hears_of_a_member_that_stays_away() {
    for size in [12, 270] {
        let (mut world, members) = group(size, 1);
        world.net.pause(members[1]);
        world.run_for(6.0);
        say(&mut world, members[0], "anybody there?");
        world.run_for(20.0);
        let expected = (Some(world.id(members[1])), SendFailure::Unreachable);
        assert_eq!(failures(&mut world, members[0]), [expected], "of {size}");
    }
}

#[test]
fn a_line_too_long_for_a_large_group_is_reported() {
    let (mut world, members) = group(260, 1);
    let too_many = [(None, SendFailure::TooManySubscribers)];
    say(&mut world, members[0], &"x".repeat(1025));
    world.run_for(1.0);
    assert_eq!(failures(&mut world, members[0]), too_many);

    say(&mut world, members[0], "short");
    world.run_for(1.0);
    assert_eq!(failures(&mut world, members[0]), []);
    assert_eq!(inbox(&mut world, members[1]), ["short"]);
}

#[test]
fn a_group_that_shrinks_keeps_its_order_and_takes_long_lines_again() {
    let (mut world, members) = group(260, 1);
    say(&mut world, members[0], "first");
    world.run_for(0.1);
    members[5..].iter().for_each(|&it| world.leave(it));
    let newcomer = member(&mut world, 260);
    world.run_for(0.5);
    say(&mut world, members[0], &"x".repeat(2000));
    say(&mut world, members[0], "last");
    world.run_for(4.0);
    let lengths =
        |world: &mut World, node| inbox(world, node).iter().map(String::len).collect::<Vec<_>>();
    assert_eq!(lengths(&mut world, members[1]), [5, 2000, 4]);
    assert_eq!(lengths(&mut world, newcomer), [2000, 4]);
}

#[test]
fn a_line_is_repeated_however_long_the_tracker_was_away() {
    let (mut world, members) = group(260, 1);
    world.net.paths().set_cut(Node(0), members[1], true);
    say(&mut world, members[0], "late");
    world.run_for(0.5);
    world.crash(Node(0));
    world.net.paths().heal();
    world.run_for(35.0);
    world.restart(Node(0));
    world.run_for(6.0);
    assert_eq!([1, 2].map(|it| inbox(&mut world, members[it])), [["late"]; 2]);
}

#[test]
fn a_member_that_returns_too_late_to_catch_up_is_told_and_no_other() {
    for (away, is_told) in [(6.0, false), (40.0, true)] {
        let (mut world, members) = group(12, 1);
        world.net.pause(members[1]);
        world.run_for(away);
        world.net.resume(members[1]);
        world.run_for(10.0);
        let told = [0, 1].map(|it| world.events(members[it]).contains(&Event::Lagged));
        assert_eq!(told, [false, is_told], "after {away} s");
    }
}
