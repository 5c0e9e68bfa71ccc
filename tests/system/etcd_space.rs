//! A real etcd's history, and an etcd that has no room for a write.

use base64::prelude::*;
use serde_json::{Value, json};

use crate::{
    etcd::{Etcd, try_joining, wait_for_health},
    scrape::equal,
    support::{Node, PATIENCE, within},
};

/// Writes another program's key twice, and gives the revision of the value that was replaced.
fn make_history(etcd: &Etcd) -> Value {
    let replaced = etcd.try_put("/other", "old").unwrap()["header"]["revision"].clone();
    etcd.put("/other", "new");
    replaced
}

/// Revision 0 is the latest.
fn read(etcd: &Etcd, revision: &Value) -> Result<String, String> {
    let request = json!({"key": BASE64_STANDARD.encode("/other"), "revision": revision});
    let value = etcd.call("kv/range", request)?["kvs"][0]["value"].take();
    Ok(String::from_utf8(BASE64_STANDARD.decode(value.as_str().unwrap()).unwrap()).unwrap())
}

#[test]
fn the_leader_compacts_history_unless_told_to_keep_it() {
    let [Some(compacted), Some(kept)] = [(); 2].map(|()| Etcd::start()) else { return };
    let first = make_history(&kept);
    let _keepers =
        [kept.tracker(&["--etcd-history", "all"]), kept.tracker(&["--etcd-prefix", "/by-default"])];
    let tracker = compacted.tracker(&["--etcd-history", "1"]);
    for _ in 0..2 {
        let replaced = make_history(&compacted);
        within(PATIENCE, || {
            let is_gone = read(&compacted, &replaced).is_err_and(|why| why.contains("compacted"));
            equal("the old value is gone", is_gone, true)
        });
    }
    assert_eq!(read(&compacted, &json!(0)).unwrap(), "new");
    assert_eq!(read(&kept, &first).unwrap(), "old");

    // A newcomer needs none of the history.
    let newcomer = compacted.tracker(&[]);
    for tracker in [&tracker, &newcomer] {
        within(PATIENCE, || equal("shards", tracker.metric("cluster_shards"), 2));
        wait_for_health(tracker, "ok");
    }
    try_joining(&kept.url, &["--etcd-history", "0"]).assert(2, "at least 1, or `all`");
}

#[test]
fn a_full_etcd_shows_on_every_tracker_until_it_is_cured() {
    let Some(etcd) = Etcd::start_with("http", &["--quota-backend-bytes=1000000"]) else { return };
    let trackers = [etcd.tracker(&[]), etcd.tracker(&[])];
    let ballast = "x".repeat(100_000);
    within(PATIENCE, || {
        let is_full = etcd.try_put("/other", &ballast).is_err_and(|why| why.contains("space"));
        equal("full", is_full, true)
    });
    for tracker in &trackers {
        wait_for_health(tracker, "degraded: etcd is full");
        tracker.process.wait_for_log("etcdctl alarm disarm");
        within(PATIENCE, || equal("etcd_up", tracker.metric("etcd_up"), 0));
    }
    try_joining(&etcd.url, &[]).assert(1, "etcd is full");

    let mut alarms = etcd.call("maintenance/alarm", json!({})).unwrap();
    let status = etcd.call("maintenance/status", json!({})).unwrap();
    let compaction = json!({"revision": status["header"]["revision"], "physical": true});
    etcd.call("kv/compaction", compaction).unwrap();
    etcd.call("maintenance/defragment", json!({})).unwrap();
    alarms["alarms"][0]["action"] = "DEACTIVATE".into();
    etcd.call("maintenance/alarm", alarms["alarms"][0].take()).unwrap();
    for tracker in &trackers {
        wait_for_health(tracker, "ok");
        tracker.process.wait_for_log("etcd is back");
    }
}

#[test]
fn a_zone_map_that_etcd_finds_too_large_shows_until_it_fits() {
    // There is room for a member's record, but not for a map of many zones.
    let Some(mut etcd) = Etcd::start_with("http", &["--max-request-bytes=700"]) else { return };
    // A lone shard never splits a zone.
    let tracker = etcd.tracker(&["--shards", "2"]);
    let knots = [1.0, 1.02, 1.04, 901.0, 901.02, 901.04];
    let _crowd = knots.map(|x| Node::join(&tracker, (x, 1.0), &[]));
    wait_for_health(&tracker, "degraded: etcd refuses writes");
    tracker.process.wait_for_log("raise its --max-request-bytes");
    etcd.restart_with(&["--max-request-bytes=1000000"]);
    wait_for_health(&tracker, "ok");
}
