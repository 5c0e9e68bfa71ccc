//! Peers of this version beside earlier and later ones.

use neighbourcast_node::core::Settings;
use neighbourcast_shared::{
    transport::Output,
    wire::{Capabilities, FIRST_KINDS, Fields, Message},
};
use neighbourcast_sim_harness::world::World;

use super::{STRATEGIES, at, comings_and_goings, hostile::liar, inbox, overhear, pair};

#[test]
fn a_released_peer_is_sent_no_new_kind_but_the_announcement() {
    for (strategy, relayed) in STRATEGIES.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let mut world = World::simple(strategy, 20);
        let old = world.add(Settings { capabilities: Capabilities::NONE, ..at(0.0, 0.0) });
        let new = world.add_at(50.0, 0.0);
        world.net.paths().set_cut(old, new, relayed);
        let news = overhear(&mut world, move |sent, message| {
            let bytes = if let Message::Relay(relay) = message {
                relay.payload
            } else {
                sent.bytes.clone()
            };
            let is_new = usize::from(bytes[0]) >= FIRST_KINDS;
            let announces = matches!(Message::decode(&bytes), Ok(Message::Capabilities(..)));
            (is_new && (sent.from == old || sent.to == old && !announces)).then_some(bytes)
        });
        world.walk(new, 1.0, 0.0);
        world.run_for(10.0);
        let to = world.id(old);
        world.peer(new, |peer, now| peer.send(now, to, b"hello")).unwrap();
        world.run_for(1.0);
        assert_eq!((world.view(old), world.view(new)), (vec![new], vec![old]), "{strategy}");
        assert_eq!(inbox(&mut world, old), ["hello"]);
        assert_eq!(*news.lock().unwrap(), [[0; 0]; 0].map(|it| it.to_vec()), "{strategy}");
    }
}

#[test]
fn a_later_versions_kinds_fields_and_capabilities_do_no_harm() {
    let mut world = World::simple("predictive", 20);
    let (a, b) = pair(&mut world);
    let (later, link) = liar(&mut world, a);
    let fields = Fields::default().with(999, &[7_u8; 20]);
    let known = Message::Capabilities(Capabilities(u64::MAX), fields).encode();
    // Far more than the malformed messages that get a sender banned.
    for _ in 0..200 {
        world.net.emit(later, Output::Datagram(link, known.clone()));
        world.net.emit(later, Output::Datagram(link, [240, 1, 2, 3][..].into()));
        world.run_for(0.001);
    }
    world.run_for(6.0);
    assert_eq!(world.view(a), [b, later]);
    assert_eq!(comings_and_goings(&mut world, a), [""; 0]);
    assert_eq!(world.peer(a, |peer, _| (peer.stats().malformed, peer.stats().links)), (200, 2));
}

#[test]
fn capabilities_that_the_relay_loses_are_asked_for_again() {
    let mut world = World::simple("predictive", 20);
    let (a, b) = (world.add_at(0.0, 0.0), world.add_at(50.0, 0.0));
    world.net.paths().set_cut(a, b, true);
    world.net.set_tap(Some(Box::new(|sent| match Message::decode(&sent.bytes) {
        Ok(Message::Relay(it)) => {
            !matches!(Message::decode(&it.payload), Ok(Message::Capabilities(..)))
        }
        _ => true,
    })));
    world.peer(b, |peer, now| peer.set_pose(now, "wave")).unwrap();
    world.run_for(4.0);
    assert_eq!(&*super::only_neighbour(&mut world, a).pose, "");
    world.net.set_tap(None);
    world.run_for(8.0);
    assert_eq!(&*super::only_neighbour(&mut world, a).pose, "wave");
}
