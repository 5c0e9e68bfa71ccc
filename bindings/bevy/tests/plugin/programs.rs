//! The README's quick start and the example, as they are run from a terminal.

use std::{env, process::Command};

use crate::support::*;

const QUICK_START: &str = include_str!("../../examples/quick_start.rs");

/// `cargo test` builds the examples beside the tests.
fn example(name: &str) -> Command {
    Command::new(
        env::current_exe().unwrap().parent().unwrap().with_file_name("examples").join(name),
    )
}

#[test]
fn the_readme_shows_the_quick_start_which_is_short() {
    assert!(include_str!("../../README.md").contains(&format!("```rust\n{QUICK_START}```")));
    let lines = QUICK_START.lines().count();
    assert!(lines <= 20, "{lines} lines");
}

/// It needs port 4000, as the README does.
#[test]
fn in_the_quick_start_two_players_see_each_other_go_round() {
    let _tracker = tracker("127.0.0.1:4000");
    let players = [(); 2].map(|()| Program::start(&mut example("quick_start")));
    let x = |line: &str| line.split(['[', ',']).nth(1)?.parse::<f32>().ok();
    for player in &players {
        player.find(|line| x(line).filter(|&x| x > 8.0));
        player.find(|line| x(line).filter(|&x| x < -8.0));
    }
}

#[test]
fn in_the_example_each_player_wins_a_coin_or_hears_that_the_other_has() {
    let (_tracker, address) = tracker("127.0.0.1:0");
    let ada = Program::start(example("coins").args([&address, "Ada"]));
    let bob = Program::start(example("coins").args([&address, "Bob"]));
    ada.find(|line| (line == "\"Bob\" came into sight").then_some(()));
    // Either may win all the coins.
    let has_scored =
        |line: &str| (line.starts_with("Coins") || line.contains("says")).then_some(());
    [ada, bob].iter().for_each(|player| player.find(has_scored));
}
