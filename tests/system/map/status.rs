//! What the map says of the tracker, and of its work.

use super::*;

#[test]
fn each_failure_has_its_own_words_and_the_map_recovers() {
    let tracker = Tracker::start(&["--http=0"]);
    let Some(mut page) = open(&tracker, "") else { return };
    page.wait_for(&text_is("status", "Live"));
    page.eval("void (window.realFetch = fetch)");
    for (status, words) in [
        (502, "No answer from the tracker (HTTP 502)"),
        (429, "The map has too many viewers"),
        (504, "No answer from the tracker (HTTP 504)"),
        (401, "The map cannot be fetched (HTTP 401)"),
        (200, "The answer is not the tracker's"),
    ] {
        page.eval(&format!("fetch = async () => new Response('<p>', {{status: {status}}})"));
        page.wait_for(&text_is("status", words));
    }
    page.eval("void (fetch = realFetch)");
    page.wait_for(&text_is("status", "Live"));
}

#[test]
fn a_frozen_tracker_is_reported_before_any_request_has_failed() {
    let tracker = Tracker::start(&["--http=0"]);
    let Some(mut page) = open(&tracker, "") else { return };
    // From here on no request is given up, so only the wait itself can change the status.
    page.eval("AbortSignal.timeout = () => new AbortController().signal");
    let_frames_pass(&mut page, 2);
    page.wait_for(&text_is("status", "Live"));
    tracker.process.signal("STOP");
    page.wait_for(&text_is("status", "No answer from the tracker"));
    tracker.process.signal("CONT");
    page.wait_for(&text_is("status", "Live"));
}

#[test]
fn each_repaired_link_is_counted_once() {
    let tracker = Tracker::start(&["--http=0", "--strategy=basic"]);
    let Some(mut page) = open(&tracker, "") else { return };
    let_frames_pass(&mut page, 1);
    let mut nodes = vec![Node::join(&tracker, (100.0, 500.0), &[])];
    for links in 1..=3 {
        nodes.push(Node::join(&tracker, (100.0 + 250.0 * f64::from(links), 500.0), &[]));
        page.wait_for(&text_is("links", &links.to_string()));
    }
    let_frames_pass(&mut page, 3);
    let logged = "[...document.querySelectorAll('#activity .repair')]
        .reduce((sum, line) => sum + Number(line.textContent.match(/\\d+/)), 0)";
    assert_eq!(page.eval(logged), 3);
}
