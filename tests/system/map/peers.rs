//! Finding a peer, and looking at it.

use super::*;

const SCREENS: [(u32, u32); 3] = [(1280, 800), (375, 667), (667, 375)];

fn resize(page: &mut Browser, (width, height): (u32, u32)) {
    page.resize(width, height);
    page.wait_for(&format!("innerWidth === {width}"));
    let_frames_pass(page, 1);
}

#[test]
fn search_reports_a_miss_looks_again_and_centres() {
    let tracker = Tracker::start(&["--http=0"]);
    let Some(mut page) = open(&tracker, "") else { return };
    let_frames_pass(&mut page, 1);
    page.eval("import('./map/main.js').then(({camera}) => void (window.camera = camera))");
    let is_centred = |(x, y)| format!("camera.x === {x} && camera.y === {y}");
    type_in(&mut page, "search", "OTT");
    page.wait_for(&text_has("hints", "No peer has that name or id"));

    let mut otter = Node::join(&tracker, (900.0, 100.0), &["--name", "otter"]);
    page.wait_for(&[text_is("peer-name", "otter"), is_centred(otter.at)].join("&&"));
    assert_eq!(page.eval("document.getElementById('hints').innerText"), "");

    // It comes back under a new key.
    otter.process.end_input();
    page.wait_for(&text_is("peer-shard", "no longer here"));
    let otter = Node::join(&tracker, (200.0, 700.0), &["--name", "otter"]);
    page.wait_for(&[text_is("peer-id", &otter.id), is_centred(otter.at)].join("&&"));

    let other = Node::join(&tracker, (600.0, 600.0), &["--name", "Lotte"]);
    page.wait_for(&text_has("hints", "2 peers match"));
    for next in [&other, &otter] {
        press(&mut page, "Enter", 13);
        page.wait_for(&[text_is("peer-id", &next.id), is_centred(next.at)].join("&&"));
    }
    assert_eq!(page.problems, [""; 0]);
}

#[test]
fn on_any_screen_nothing_covers_the_chosen_peer_and_the_legend_shows() {
    let tracker = Tracker::start(&["--http=0"]);
    let corners = [(10.0, 10.0), (990.0, 10.0), (10.0, 990.0), (990.0, 990.0)];
    let nodes = corners.map(|at| Node::join(&tracker, at, &[]));
    let Some(mut page) = open(&tracker, "") else { return };
    page.wait_for(&text_is("peers", "4"));
    for screen in SCREENS {
        resize(&mut page, screen);
        for node in &nodes {
            // A map that the user has moved does not fit itself to a new size.
            press(&mut page, "Escape", 27);
            drawn_at(&mut page, node.at);
            press(&mut page, "0", 48);
            press(&mut page, "-", 189);
            let at = drawn_at(&mut page, node.at);
            page.wait_for(&is_lit(at));
            drag(&mut page, at, at);
            page.wait_for(&text_is("peer-id", &node.id));
            let (x, y) = drawn_at(&mut page, node.at);
            let on_top = page.eval(&format!("document.elementFromPoint({x}, {y})?.id"));
            assert_eq!(on_top, "map", "{:?} on {screen:?}", node.at);
        }
        let height = page.eval("document.getElementById('map').clientHeight / innerHeight");
        assert!(height.as_f64() > Some(0.4), "the card leaves the map {height} of {screen:?}");
        for word in ["Peer", "Sight", "Link", "MST repair", "Zone"] {
            assert_eq!(page.eval(&text_has("legend", word)), true, "{word} on {screen:?}");
        }
        let fits = "((it) => it.bottom <= innerHeight + 1 && it.right <= innerWidth + 1)
            (document.getElementById('legend').getBoundingClientRect())";
        assert_eq!(page.eval(fits), true, "{screen:?}");
    }
}

#[test]
fn objects_are_drawn_and_counted_and_stay_when_parked() {
    let tracker = Tracker::start(&["--http=0"]);
    let Some(mut page) = open(&tracker, "") else { return };
    let mut node = Node::join(&tracker, (500.0, 500.0), &[]);
    node.send(json!({"cmd": "spawn", "x": 560, "y": 540, "persistent": true}));
    page.wait_for(&text_is("objects", "1"));
    let place = drawn_at(&mut page, (560.0, 540.0));
    page.wait_for(&is_lit(place));
    node.process.end_input();
    page.wait_for(
        &[text_is("peers", "0"), text_is("objects", "1"), format!("!{}", is_lit(place))].join("&&"),
    );
    assert_eq!(page.problems, [""; 0]);
}
