//! What a core needs to know of QUIC over UDP. The virtual network imitates the same.

use std::{borrow::Cow, net::SocketAddr};

use crate::{
    transport::{Costs, Transport},
    wire::{Card, ShardCard, is_diallable},
};

/// QUIC over UDP. An address is a host and a port, and a link's binding is a TLS exporter value.
#[derive(Clone, Copy, Debug)]
pub struct Quic;

impl Transport for Quic {
    fn costs(&self) -> Costs {
        Costs { packet: 57.0, payload: 1100.0, handshake: 2700.0 }
    }

    fn can_dial(&self, addr: SocketAddr) -> bool {
        is_diallable(addr)
    }

    fn dial_targets(&self, observed: SocketAddr, claimed: &[SocketAddr]) -> Vec<SocketAddr> {
        let others = claimed.iter().filter(|addr| **addr != observed && !addr.ip().is_loopback());
        [observed].iter().chain(others).copied().filter(|&addr| is_diallable(addr)).collect()
    }

    fn card_for<'a>(&self, card: &'a Card, receiver: SocketAddr) -> Option<Cow<'a, Card>> {
        if card.local.is_empty() && !card.addr.ip().is_loopback() {
            return is_diallable(card.addr).then_some(Cow::Borrowed(card));
        }
        card.for_receiver(receiver.ip()).map(Cow::Owned)
    }

    fn shard_address(&self, mut tracker: SocketAddr, shard: &ShardCard) -> Option<SocketAddr> {
        // Changing the address in place keeps the scope of a link-local one.
        tracker.set_ip(shard.host.unwrap_or(tracker.ip()));
        tracker.set_port(shard.port);
        is_diallable(tracker).then_some(tracker)
    }
}
