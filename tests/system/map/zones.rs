//! The counts in zones, and the log of their changes.

use super::*;
use crate::{
    scrape::equal,
    support::{PATIENCE, node_command, within},
};

/// Keeps the texts of the last whole picture as `captions`. The scale's is the last to be drawn.
const WATCH_TEXTS: &str = "{
    const { prototype } = CanvasRenderingContext2D, { fillText } = prototype;
    let texts = window.captions = [];
    prototype.fillText = function (text, ...place) {
        texts.push(text);
        if (text.endsWith(' units')) [captions, texts] = [texts, []];
        fillText.call(this, text, ...place);
    };
}";

#[test]
fn zones_that_stand_over_each_other_have_one_count_of_all_their_peers() {
    let flags = ["--http=0", "--world=1000,1000,1000", "--shards=8", "--zones=static"];
    let tracker = Tracker::start(&flags);
    let _nodes = ["200,200,100", "200,200,900", "800,800,900"]
        .map(|at| Node::spawn(node_command(&tracker.pinned(), &["--at", at])));
    let Some(mut page) = open(&tracker, "") else { return };
    page.eval(WATCH_TEXTS);
    let counts = r"captions.flatMap((it) => it.match(/^#\d #\d · (\d) peers?$/)?.[1] ?? []).join()";
    page.wait_for(&format!("{} && {counts} === '2,0,0,1'", text_is("zones", "8")));
    assert_eq!(page.problems, [""; 0]);
}

#[test]
fn a_restart_is_logged_as_one_and_not_as_splits() {
    let tracker = Tracker::start(&["--http=0"]);
    let Some(mut page) = open(&tracker, "") else { return };
    let_frames_pass(&mut page, 1);
    // The page is handed the next tracker's frame, since another test could take a port that was freed.
    let next = Tracker::start(&["--http=0", "--shards=4", "--zones=static"]);
    let mut frame = within(PATIENCE, || {
        let frame = next.frame();
        equal("zones", frame["zones"].as_array().map(Vec::len), Some(4)).map(|()| frame)
    });
    // It may have run for longer than the last by the time that a hidden page looks again.
    frame["time"] = 1e6.into();
    frame["epoch"] = 99.into();
    page.eval(&format!("void (fetch = async () => Response.json({frame}))"));
    page.wait_for(&text_is("zones", "4"));
    let log = "[...document.querySelectorAll('#activity span')].map((it) => it.textContent)";
    assert_eq!(page.eval(log), json!(["The tracker restarted"]));
}
