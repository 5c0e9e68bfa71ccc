//! A peer that hides its address, as a neighbour's network sees it.

use serde_json::json;

use crate::{
    lab::Lab,
    support::{PATIENCE, settle},
};

/// The packets that the counters on a host have matched.
fn counts(listing: &str) -> Vec<u64> {
    listing
        .split("packets ")
        .skip(1)
        .map(|rest| rest.split(' ').next().unwrap().parse().unwrap())
        .collect()
}

#[test]
fn no_packet_at_a_neighbour_comes_from_a_hidden_peer_or_goes_to_it() {
    let Some(mut lab) = Lab::new() else { return };
    let switch = lab.switch();
    let hosts = [1, 2, 3, 4].map(|number| {
        let host = lab.host();
        lab.plug(&host, &switch, &[&format!("10.1.0.{number}/24")]);
        host
    });
    let [server, watcher, hidden, open] = &hosts;
    watcher.run(
        "nft -f - <<END
         table ip watch {
             chain arriving { type filter hook prerouting priority raw; ip saddr 10.1.0.3 counter; ip saddr 10.1.0.4 counter; }
             chain leaving { type filter hook postrouting priority raw; ip daddr 10.1.0.3 counter; }
         }\nEND",
    );
    let tracker = server.tracker(&[]);
    let flags = ["--tracker", &tracker.pinned()];
    let mut nodes = [
        watcher.node((0.0, 0.0), &flags),
        hidden.node((10.0, 0.0), &[&flags[..], &["--hide-address"]].concat()),
        open.node((20.0, 0.0), &flags),
    ];
    settle(&mut nodes, PATIENCE);
    for node in &mut nodes {
        node.send(json!({"cmd": "cast", "data": "hello"}));
    }
    for node in &mut nodes {
        (0..2).for_each(|_| _ = node.expect("message"));
    }
    let [from_hidden, from_open, to_hidden] = counts(&watcher.run("nft list table ip watch"))[..]
    else {
        panic!()
    };
    assert!(from_open > 0 && from_hidden + to_hidden == 0, "{from_open} {from_hidden} {to_hidden}");
}
