//! What a peer logs of its decisions.

use std::{fs, sync::Arc};

use neighbourcast_shared::transport::Output;
use neighbourcast_sim_harness::world::World;

use super::{hostile::liar, pair};

#[test]
fn dials_relay_fallbacks_and_bans_are_logged_with_the_peer() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let log = tracing_subscriber::fmt()
        .with_max_level(tracing::Level::DEBUG)
        .with_writer(Arc::new(file.reopen().unwrap()));
    // With only one subscriber, `tracing` lets any other test's thread decide that a line is unwanted.
    let _second = tracing::Dispatch::new(tracing::subscriber::NoSubscriber::new());
    let _logging = tracing::subscriber::set_default(log.finish());

    let mut world = World::simple("predictive", 20);
    let (a, b) = pair(&mut world);
    let (liar, link) = liar(&mut world, a);
    (0..100).for_each(|_| world.net.emit(liar, Output::Datagram(link, [0, 1][..].into())));
    world.net.paths().set_cut(a, b, true);
    world.run_for(8.0);

    let log = fs::read_to_string(file).unwrap();
    for (decision, peer) in [("dialling", b), ("falling back on the relay", b), ("banning", liar)] {
        let peer = format!("peer={}", world.id(peer).short());
        assert!(log.lines().any(|it| it.contains(decision) && it.contains(&peer)), "{decision}");
    }
}
