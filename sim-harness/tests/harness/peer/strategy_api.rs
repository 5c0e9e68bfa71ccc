//! What a strategy from outside can see and do.

use std::sync::mpsc::{self, Receiver, Sender};

use neighbourcast_node::{
    LeftReason, Overlay, PeerId, Strategies, Strategy, core::Settings, strategy::PerPeer,
};
use neighbourcast_sim_harness::{net::Node, world::World};

use super::at;

/// Counts to three for each peer once their route has settled, and tells the test what comes.
struct Counter {
    sent: PerPeer<u8>,
    heard: Sender<Result<u8, LeftReason>>,
}

impl Strategy for Counter {
    fn on_step(&mut self, overlay: &mut Overlay) {
        overlay.send_status(0);
        for id in overlay.list().collect::<Vec<_>>() {
            let count = self.sent.of(overlay.peer(id).unwrap());
            *count = count.saturating_add(1);
            if (40..43).contains(count) {
                overlay.send_message(id, &[*count - 40]);
            }
        }
    }

    fn on_status(&mut self, overlay: &mut Overlay, from: PeerId) {
        overlay.add(from);
    }

    fn on_message(&mut self, _: &mut Overlay, _: PeerId, data: &[u8]) {
        _ = self.heard.send(Ok(data[0]));
    }

    fn on_departure(&mut self, _: &mut Overlay, _: PeerId, reason: LeftReason) {
        _ = self.heard.send(Err(reason));
    }
}

fn counter(world: &mut World, x: f64) -> (Node, Receiver<Result<u8, LeftReason>>) {
    let (heard, log) = mpsc::channel();
    let strategies = Strategies::default().with("basic", move |_| {
        Ok(Box::new(Counter { sent: PerPeer::default(), heard: heard.clone() }))
    });
    (world.add(Settings { strategies, ..at(x, 0.0) }), log)
}

#[test]
fn its_messages_pass_by_any_route_and_its_state_for_a_peer_ends_with_the_session() {
    for relayed in [false, true] {
        let mut world = World::simple("basic", 20);
        let (a, at_a) = counter(&mut world, 0.0);
        let (b, at_b) = counter(&mut world, 50.0);
        world.net.paths().set_cut(a, b, relayed);
        world.run_for(10.0);
        world.leave(b);
        world.run_for(1.0);
        assert_eq!(Vec::from_iter(at_a.try_iter()), [Ok(0), Ok(1), Ok(2), Err(LeftReason::Quit)]);
        world.restart(b);
        world.run_for(10.0);
        assert_eq!(Vec::from_iter(at_b.try_iter().flatten()), [0, 1, 2, 0, 1, 2], "{relayed}");
    }
}
