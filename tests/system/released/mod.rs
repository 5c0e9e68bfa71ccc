//! Released peers and trackers together with this checkout's.
//!
//! `.ci/check-releases` builds each release, names its folder in `NEIGHBOURCAST_RELEASE`, and runs these.

mod crowd;
mod site;

use std::thread;

use self::{
    crowd::Crowd,
    site::{SEATS, Server, Site, Version},
};
use crate::{
    scrape::equal,
    support::{PATIENCE, within},
};

/// Zones so small that peers in sight of each other are past the margin for a hand-off.
const SMALL_ZONES: [&str; 2] = ["--zones=static", "--world=460,460,540,540"];

/// Runs a test with a released tracker and with a current one. It gives `None` if it was skipped.
fn on_either_tracker(test: impl Fn(Version) -> Option<()> + Sync) {
    thread::scope(|scope| {
        for version in [Version::Released, Version::Current] {
            let name = format!("{}, {version:?} tracker", thread::current().name().unwrap_or(""));
            let test = &test;
            thread::Builder::new().name(name).spawn_scoped(scope, move || test(version)).unwrap();
        }
    });
}

/// The whole round, in which each peer reaches `relayed` of the others by relay.
fn play(mut crowd: Crowd, relayed: usize, servers: &[&Server]) {
    crowd.await_relayed(relayed);
    crowd.play();
    crowd.await_relayed(relayed);
    crowd.assert_welcome(servers);
    crowd.quit();
}

/// All joined through the first shard, so the others got their peers by hand-off.
fn await_a_peer_on_each_shard(servers: &[&Server]) {
    within(PATIENCE, || {
        let loads = Vec::from_iter(servers.iter().flat_map(|server| server.samples("peers")));
        let spread = !loads.contains(&0) && loads.iter().sum::<u64>() == SEATS as u64;
        spread.then_some(()).ok_or(format!("peers on each shard: {loads:?}"))
    });
}

/// A tracker of this version that leads, and one of the other.
fn cluster(site: &Site, version: Version, flags: &[&str]) -> [Server; 2] {
    let servers = [version, version.other()].map(|version| site.tracker(version, flags));
    within(PATIENCE, || {
        let each = |name| servers.each_ref().map(|server| server.metric(name));
        equal("linked shards", each("linked_shards"), [1, 1])?;
        equal("leaders", each("leader"), [1, 0])
    });
    servers
}

#[test]
#[ignore = "needs a release; .ci/check-releases runs it"]
fn peers_play_directly_by_introduction_and_by_forwarding() {
    // With so low a base, statuses are forwarded even at rest, and so everybody meets.
    for strategy in ["predictive", "log-ttl:base=1.3"] {
        on_either_tracker(|version| {
            let site = Site::loopback();
            let server = site.tracker(version, &["--strategy", strategy, "--relay-rate=0"]);
            play(Crowd::enter_through(&site, &server), 0, &[&server]);
            Some(())
        });
    }
}

#[test]
#[ignore = "needs a release; .ci/check-releases runs it"]
fn peers_discover_the_tracker_on_a_lan() {
    on_either_tracker(|version| {
        let site = Site::lan()?;
        let server = site.tracker(version, &["--announce"]);
        play(Crowd::enter(&site, &["--discover", "--join-timeout=25"]), 0, &[&server]);
        Some(())
    });
}

#[test]
#[ignore = "needs a release; .ci/check-releases runs it"]
fn peers_play_across_shards_in_a_private_world() {
    on_either_tracker(|version| {
        let site = Site::loopback().private();
        let server = site.tracker(version, &[&SMALL_ZONES[..], &["--shards=4"]].concat());
        let crowd = Crowd::enter_through(&site, &server);
        await_a_peer_on_each_shard(&[&server]);
        play(crowd, 0, &[&server]);
        Some(())
    });
}

#[test]
#[ignore = "needs a release; .ci/check-releases runs it"]
fn peers_behind_routers_open_direct_paths() {
    on_either_tracker(|version| {
        let site = Site::homes("")?;
        let server = site.tracker(version, &[]);
        play(Crowd::enter_through(&site, &server), 0, &[&server]);
        Some(())
    });
}

#[test]
#[ignore = "needs a release; .ci/check-releases runs it"]
fn peers_play_through_the_relay() {
    on_either_tracker(|version| {
        let site = Site::homes("fully-random")?;
        let server = site.tracker(version, &[]);
        play(Crowd::enter_through(&site, &server), SEATS - 1, &[&server]);
        Some(())
    });
}

#[test]
#[ignore = "needs a release; .ci/check-releases runs it"]
fn a_mixed_cluster_relays_between_its_trackers() {
    on_either_tracker(|version| {
        let site = Site::homes("fully-random")?.private().with_etcd()?;
        let servers = cluster(&site, version, &SMALL_ZONES);
        let crowd = Crowd::enter_through(&site, &servers[0]);
        await_a_peer_on_each_shard(&servers.each_ref());
        play(crowd, SEATS - 1, &servers.each_ref());
        Some(())
    });
}

/// An upgrade of a running cluster, and its undoing.
#[test]
#[ignore = "needs a release; .ci/check-releases runs it"]
fn a_mixed_cluster_shares_the_load_and_either_version_takes_over() {
    on_either_tracker(|version| {
        let site = Site::loopback().with_etcd()?;
        let [leader, heir] = cluster(&site, version, &["--zone-capacity=2"]);
        let mut crowd = Crowd::enter_through(&site, &leader);
        await_a_peer_on_each_shard(&[&leader, &heir]);
        crowd.play();
        crowd.assert_welcome(&[&leader, &heir]);

        drop(leader);
        within(PATIENCE, || {
            equal("leads", heir.metric("leader"), 1)?;
            equal("peers", heir.metric("peers"), SEATS as u64)
        });
        crowd.quit();
        Some(())
    });
}
