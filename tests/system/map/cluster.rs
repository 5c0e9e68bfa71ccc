//! The map of a cluster.

use super::*;
use crate::{
    etcd::Etcd,
    scrape::equal,
    support::{PATIENCE, within},
};

#[test]
fn a_clusters_map_shows_every_trackers_peers_and_says_whose_it_lacks() {
    let Some(etcd) = Etcd::start() else { return };
    let trackers = [(); 2].map(|()| etcd.tracker(&[]));
    let places = [(470.0, 470.0), (530.0, 470.0), (470.0, 530.0), (530.0, 530.0)];
    let _nodes = places.map(|at| Node::join(&trackers[0], at, &[]));
    within(PATIENCE, || {
        trackers.iter().try_for_each(|tracker| {
            equal("it serves some", (1..4).contains(&tracker.metric("peers")), true)?;
            let frame = tracker.frame();
            equal("peers", frame["peers"].as_array().map(Vec::len), Some(4))?;
            equal("links", frame["totals"]["links"].as_u64(), Some(6))
        })
    });
    let Some(mut page) = open(&trackers[0], "") else { return };
    page.wait_for(
        &[text_is("peers", "4"), text_is("links", "6"), text_is("notice", "")].join("&&"),
    );

    let mut mapless = Tracker::start(&["--etcd", &etcd.url]);
    page.wait_for(
        &[text_has("notice", "are not shown"), text_has("shards", "not shown")].join("&&"),
    );
    mapless.process.kill();
    page.wait_for(&[text_is("peers", "4"), text_is("notice", "")].join("&&"));

    // A tracker that hangs does not take the other's map with it.
    trackers[1].process.signal("STOP");
    let_frames_pass(&mut page, 3);
    within(PATIENCE, || equal("peers", trackers[0].metric("peers"), 4));
    page.wait_for(&[text_is("peers", "4"), text_is("status", "Live")].join("&&"));
    assert_eq!(page.problems, [""; 0]);
}
