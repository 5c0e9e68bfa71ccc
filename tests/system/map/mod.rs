//! The live map, in a real browser.

mod access;
mod cluster;
mod objects;
mod peers;
mod status;
mod worlds;
mod zones;

use serde_json::{Value, json};

use crate::{
    browser::Browser,
    support::{Node, Tracker},
};

const HOSTILE: &str = "<img src=x onerror=alert(1)>";

fn text_is(id: &str, text: &str) -> String {
    format!("document.getElementById('{id}').textContent === {}", json!(text))
}

fn text_has(id: &str, text: &str) -> String {
    format!("document.getElementById('{id}').innerText.includes({})", json!(text))
}

fn open(tracker: &Tracker, query: &str) -> Option<Browser> {
    Browser::open(&format!("http://{}/{query}", tracker.http()))
}

/// Replaces a field's text, as a user would.
fn type_in(page: &mut Browser, id: &str, text: &str) {
    page.eval(&format!("((it) => (it.focus(), it.select()))(document.getElementById('{id}'))"));
    page.call("Input.insertText", json!({"text": text}));
}

fn press(page: &mut Browser, key: &str, code: u32) {
    for kind in ["rawKeyDown", "keyUp"] {
        let event = json!({"type": kind, "key": key, "windowsVirtualKeyCode": code});
        page.call("Input.dispatchKeyEvent", event);
    }
}

/// Waits until the page has taken in this many more frames.
fn let_frames_pass(page: &mut Browser, frames: usize) {
    page.eval("import('./map/main.js').then(({model}) => void (window.model = model))");
    for _ in 0..frames {
        let last = page.eval("model.frame?.time ?? 0");
        page.wait_for(&format!("model.frame?.time > {last}"));
    }
}

/// Where a place in the world is in the window.
fn pixel(page: &mut Browser, (x, y): (f64, f64)) -> (f64, f64) {
    let found = page.eval(&format!(
        "import('./map/main.js').then(({{camera}}) => {{
            const {{left, top}} = document.getElementById('map').getBoundingClientRect();
            return [left + camera.toScreenX({x}), top + camera.toScreenY({y})];
        }})"
    ));
    serde_json::from_value(found).unwrap()
}

/// The camera takes a new size only when the page is next drawn.
fn drawn_at(page: &mut Browser, place: (f64, f64)) -> (f64, f64) {
    page.eval("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))");
    pixel(page, place)
}

/// Whether the picker's entries, the chosen one marked, are these.
fn picker_is(entries: &[&str]) -> String {
    format!(
        "[...document.getElementById('world').options]
            .map((it) => (it.selected ? '>' : '') + it.text).join('|') === {}",
        json!(entries.join("|"))
    )
}

/// Whether the map is drawn brightly at a pixel of the window.
fn is_lit((x, y): (f64, f64)) -> String {
    format!(
        "((map, {{left, top}} = map.getBoundingClientRect()) => Math.max(...map.getContext('2d')
            .getImageData({x} - left, {y} - top, 1, 1).data.slice(0, 3)) > 200
        )(document.getElementById('map'))"
    )
}

fn mouse(page: &mut Browser, kind: &str, (x, y): (f64, f64), mut more: Value) {
    (more["type"], more["x"], more["y"]) = (kind.into(), x.into(), y.into());
    page.call("Input.dispatchMouseEvent", more);
}

fn drag(page: &mut Browser, from: (f64, f64), to: (f64, f64)) {
    for (kind, at) in [("mousePressed", from), ("mouseMoved", to), ("mouseReleased", to)] {
        mouse(page, kind, at, json!({"button": "left", "clickCount": 1}));
    }
}

#[test]
fn the_map_draws_peers_and_keeps_their_names_as_text() {
    let mut tracker =
        Tracker::start(&["--http=0", "--shards=2", "--zone-capacity=2", "--strategy=basic"]);
    let home = format!("http://{}/", tracker.http());
    let Some(mut page) = Browser::open(&home) else { return };
    page.wait_for("document.body.innerText.includes('Nobody is here yet')");

    let (near, far) = ((300.0, 300.0), (350.0, 300.0));
    let _nodes = [
        Node::join(&tracker, near, &["--name", HOSTILE]),
        Node::join(&tracker, far, &["--name", "Zoë"]),
        Node::join(&tracker, (800.0, 800.0), &[]),
        Node::join(&tracker, (800.0, 200.0), &["--name", "hermit", "--world-name", "cave"]),
    ];
    page.wait_for(&text_is("peers", "3"));
    page.wait_for(&text_is("links", "2"));
    page.wait_for("document.getElementById('world').length === 2");
    page.wait_for("/MST repair/.test(document.getElementById('activity').textContent)");
    page.wait_for("/split in four/.test(document.getElementById('activity').textContent)");

    let at = pixel(&mut page, near);
    page.wait_for(&is_lit(at));
    drag(&mut page, at, at);
    page.wait_for(&text_is("peer-name", HOSTILE));
    page.eval("document.querySelector('#peer-neighbours button').click()");
    page.wait_for(&text_is("peer-name", "Zoë"));
    page.wait_for(&format!(
        "document.getElementById('peer-neighbours').innerText.includes('{HOSTILE}')"
    ));

    // Dragging carries the world along, and the wheel zooms about the pointer.
    let gap = pixel(&mut page, far).0 - at.0;
    drag(&mut page, (700.0, 300.0), (760.0, 200.0));
    let moved = (at.0 + 60.0, at.1 - 100.0);
    mouse(&mut page, "mouseWheel", moved, json!({"deltaX": 0, "deltaY": -500}));
    page.wait_for(&is_lit((moved.0 + gap * std::f64::consts::E, moved.1)));
    page.wait_for(&is_lit(moved));

    // Only Enter turns to the world of a peer that is found elsewhere.
    page.eval("document.getElementById('fit').click(); document.getElementById('search').focus()");
    let hermit = pixel(&mut page, (800.0, 200.0));
    page.wait_for(&format!("!{}", is_lit(hermit)));
    page.call("Input.insertText", json!({"text": "herm"}));
    page.wait_for(&text_has("hints", "A peer matches in another world"));
    let_frames_pass(&mut page, 2);
    assert_eq!(page.eval(&text_is("world-title", "Default world")), true);
    press(&mut page, "Enter", 13);
    page.wait_for(&text_is("peer-name", "hermit"));
    let hermit = pixel(&mut page, (800.0, 200.0));
    page.wait_for(&is_lit(hermit));
    assert_eq!(page.eval("document.getElementById('world').selectedIndex"), 1);

    assert_eq!(page.eval("document.images.length"), 1, "only the logo is an image");
    assert_eq!(page.problems, [""; 0]);
    assert!(page.requests.iter().all(|url| url.starts_with(&home)), "{:?}", page.requests);
    tracker.process.kill();
    page.wait_for(&text_is("status", "No answer from the tracker"));
}
