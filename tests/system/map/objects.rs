//! Worlds that hold objects, with or without peers.

use super::*;
use crate::{support::run, tickets::Office};

const DEFAULT_WORLD: &str = "e3b0c44298fc1c14";

/// A tracker with a parked object at each of these places, by the id of its world.
fn tracker_with(office: &Office, objects: impl Iterator<Item = (String, (f64, f64))>) -> Tracker {
    let lines = objects.zip(1_u128..).map(|((world, (x, y)), id)| {
        let id = format!("{id:032x}");
        format!(
            "{}\n",
            json!({"format": 1, "world_id": world, "object": id, "x": x, "y": y, "z": 0.0})
        )
    });
    let (file, data) =
        (office.write("objects.jsonl", &String::from_iter(lines)), office.path("data"));
    run(&["objects", "import", "--data", &data, &file]).assert(0, "");
    Tracker::start(&["--http=0", "--data", &data])
}

#[test]
fn objects_past_the_limit_are_owned_up_to() {
    let office = Office::new();
    let places = (0..5003).map(|n| (f64::from(n % 100) * 10.0, f64::from(n / 100) * 10.0));
    let tracker = tracker_with(&office, places.map(|at| (DEFAULT_WORLD.into(), at)));
    let Some(mut page) = open(&tracker, "") else { return };
    page.wait_for(&text_is("notice", "Drawing 5,000 of the 5,003 objects."));
}

#[test]
fn fit_takes_in_objects_and_the_join_command_covers_none() {
    let office = Office::new();
    let places = [(-3000.0, 500.0), (500.0, 500.0), (4000.0, 500.0)];
    let tracker = tracker_with(&office, places.into_iter().map(|at| (DEFAULT_WORLD.into(), at)));
    let Some(mut page) = open(&tracker, "") else { return };
    page.wait_for(&[text_is("objects", "3"), text_has("empty", "neighbourcast node")].join("&&"));
    page.eval("document.getElementById('fit').click()");
    for place in places {
        let (x, y) = drawn_at(&mut page, place);
        assert_eq!(
            page.eval(&format!("document.elementFromPoint({x}, {y})?.id")),
            "map",
            "{place:?}"
        );
    }
}

#[test]
fn the_map_opens_on_a_world_with_peers_and_not_on_one_with_only_objects() {
    let office = Office::new();
    let tracker = tracker_with(&office, [(DEFAULT_WORLD.into(), (1.0, 1.0))].into_iter());
    let Some(mut page) = open(&tracker, "") else { return };
    page.wait_for(&text_is("objects", "1"));
    let _hermit = Node::join(&tracker, (500.0, 500.0), &["--world-name", "cave"]);
    page.wait_for(&[text_is("world-title", "cave"), text_is("peers", "1")].join("&&"));
}

#[test]
fn a_world_keeps_its_name_when_only_parked_objects_are_left() {
    let tracker = Tracker::start(&["--http=0"]);
    let _usual = Node::join(&tracker, (500.0, 500.0), &[]);
    let mut hermit = Node::join(&tracker, (500.0, 500.0), &["--world-name", "cave"]);
    hermit.send(json!({"cmd": "spawn", "x": 510, "y": 510, "persistent": true}));
    hermit.expect("spawned");
    let Some(mut page) = open(&tracker, "?world=") else { return };
    page.wait_for(&picker_is(&[">Default world (1)", "cave (1)"]));
    hermit.process.end_input();
    page.wait_for(&picker_is(&[">Default world (1)", "cave (0)"]));
}

#[test]
fn only_a_world_that_the_map_has_no_room_for_is_said_to_be_left_out() {
    let office = Office::new();
    let worlds = (1..=70).chain([7]).map(|number: u8| (format!("{number:016x}"), (1.0, 1.0)));
    let tracker = tracker_with(&office, worlds);
    let Some(mut page) = open(&tracker, "?world-id=0000000000000007") else { return };
    page.wait_for(&[text_is("objects", "2"), text_has("empty", "type its name")].join("&&"));
    assert_eq!(page.eval(&text_is("notice", "")), true);

    type_in(&mut page, "world-name", "nowhere");
    press(&mut page, "Enter", 13);
    page.wait_for(&text_has(
        "notice",
        "64 busiest of 70 worlds. This one is quieter than those, or empty.",
    ));
    assert_eq!(page.eval(&text_is("peers", "–")), true);
}

#[test]
fn a_click_on_an_object_shows_its_history_to_a_holder_of_the_token() {
    let office = Office::new();
    let tracker = Tracker::start(&[
        "--http=0",
        "--admin-token-file",
        &office.write("token", "correct horse battery staple"),
    ]);
    let mut node = Node::join(&tracker, (500.0, 500.0), &[]);
    node.send(json!({"cmd": "spawn", "x": 580, "y": 500, "persistent": true}));
    let Some(mut page) = open(&tracker, "") else { return };
    page.wait_for(&text_is("objects", "1"));
    let at = drawn_at(&mut page, (580.0, 500.0));
    for kind in ["mousePressed", "mouseReleased"] {
        mouse(&mut page, kind, at, json!({"button": "left", "clickCount": 1}));
    }
    page.wait_for(&text_has("object-words", "admin token"));
    type_in(&mut page, "object-token", "correct horse battery staple");
    page.eval("document.getElementById('object-access').requestSubmit()");
    page.wait_for(&text_has("object-history", node.seen("joined")[0]["player"].as_str().unwrap()));
}
