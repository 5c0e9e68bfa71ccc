//! How one peer is described to another.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use serde::{Deserialize, Serialize};

use crate::{id::PeerId, motion::Mover};

/// The most bytes in a peer's name.
pub const MAX_NAME: usize = 64;
/// The most addresses that a peer may give for its own interfaces.
pub const MAX_LOCAL_ADDRS: usize = 4;

/// The address on the card of a peer that hides its own. A peer of the first release dials it, and
/// then uses the relay: `100::/64` is set aside for traffic that is to be discarded (RFC 6666).
pub const HIDDEN: SocketAddr =
    SocketAddr::new(IpAddr::V6(Ipv6Addr::new(0x100, 0, 0, 0, 0, 0, 0, 0)), 9);

/// The address on the card of a page, from the same block. Only another page can link to it.
pub const PAGE: SocketAddr =
    SocketAddr::new(IpAddr::V6(Ipv6Addr::new(0x100, 0, 0, 0, 0, 0, 0, 1)), 9);

/// Whether a card with this address gives no host that could be sent to.
#[inline]
pub fn is_placeholder(addr: SocketAddr) -> bool {
    addr == HIDDEN || addr == PAGE
}

/// Who a peer is, and where to dial it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Card {
    /// Its id.
    pub id: PeerId,
    /// Drawn at random each time it starts.
    pub session: u32,
    /// Where the sender of the card sees it.
    pub addr: SocketAddr,
    /// The addresses of its own interfaces, by its own word.
    pub local: Vec<SocketAddr>,
    /// Its name.
    pub name: String,
}

impl Card {
    /// The card as it may be handed to someone at `receiver`; none if no address is of use there.
    ///
    /// Loopback addresses stay on this machine. Interface addresses go only to those who could use
    /// them: behind the same router, with a different family of address, or on a private network
    /// where the peer was not seen at its best address, as when it came in by a bridge.
    pub fn for_receiver(&self, receiver: IpAddr) -> Option<Self> {
        // Hidden peers and pages dial no address, and nobody dials one of theirs.
        if is_placeholder(self.addr) || is_placeholder((receiver, HIDDEN.port()).into()) {
            let addr = if self.addr == PAGE { PAGE } else { HIDDEN };
            return Some(Self { addr, local: Vec::new(), ..self.clone() });
        }
        let usable = |addr: &SocketAddr| {
            is_diallable(*addr) && (receiver.is_loopback() || !addr.ip().is_loopback())
        };
        let same_family = |addr: &SocketAddr| addr.is_ipv4() == receiver.is_ipv4();
        let mut local = Vec::new();
        let same_router = self.addr.ip() == receiver && !receiver.is_loopback();
        let is_private = |ip| Realm::of(ip) != Realm::Public;
        let came_a_side_way = is_private(self.addr.ip())
            && !self.addr.ip().is_loopback()
            && is_private(receiver)
            && self.local.first() != Some(&self.addr);
        if same_router || came_a_side_way || !usable(&self.addr) || !same_family(&self.addr) {
            local.extend(self.local.iter().filter(|&addr| usable(addr) && *addr != self.addr));
            local.sort_by_key(|addr| !same_family(addr));
        }
        let addr = match usable(&self.addr) {
            true => self.addr,
            false if local.is_empty() => return None,
            false => local.remove(0),
        };
        Some(Self { id: self.id, session: self.session, addr, local, name: self.name.clone() })
    }

    /// Adds where the peer was seen in the other family of address. Says whether that was news.
    pub fn add_second_address(&mut self, seen: SocketAddr) -> bool {
        let is_news = !is_placeholder(self.addr)
            && seen.is_ipv4() != self.addr.is_ipv4()
            && !self.local.contains(&seen);
        if is_news {
            self.local.retain(|earlier| earlier.ip() != seen.ip());
            self.local.insert(0, seen);
            self.local.truncate(MAX_LOCAL_ADDRS);
        }
        is_news
    }
}

/// From where an address can be reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Realm {
    /// Its own machine.
    Machine,
    /// Its own cable or radio.
    Link,
    /// A private network, in the block of addresses that starts with this byte.
    Private(u8),
    /// Anywhere.
    Public,
}

impl Realm {
    /// The realm of an address.
    pub fn of(ip: IpAddr) -> Self {
        // Carriers use 100.64.0.0/10 behind their own routers (RFC 6598).
        let is_carriers = |ip: Ipv4Addr| matches!(ip.octets(), [100, 64..128, ..]);
        match ip.to_canonical() {
            ip if ip.is_loopback() => Self::Machine,
            IpAddr::V4(ip) if ip.is_link_local() => Self::Link,
            IpAddr::V6(ip) if ip.is_unicast_link_local() => Self::Link,
            IpAddr::V4(ip) if ip.is_private() || is_carriers(ip) => Self::Private(ip.octets()[0]),
            IpAddr::V6(ip) if ip.is_unique_local() => Self::Private(ip.octets()[0]),
            _ => Self::Public,
        }
    }
}

/// Whether an address names one port of one host.
pub fn is_diallable(addr: SocketAddr) -> bool {
    let ip = addr.ip().to_canonical();
    let broadcast = matches!(ip, IpAddr::V4(ip) if ip.is_broadcast());
    addr.port() != 0 && !ip.is_unspecified() && !ip.is_multicast() && !broadcast
}

/// Second-hand word of a peer. Senders extrapolate it to the moment of sending.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    /// Who, and where to dial.
    pub card: Card,
    /// Its course and interest as this is sent.
    pub mover: Mover,
    /// Milliseconds since the peer itself was last heard.
    pub age_ms: u16,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn handed(addr: &str, receiver: &str) -> Option<Vec<String>> {
        let local = ["127.0.0.1:7", "0.0.0.0:7", "192.168.1.5:7"].map(|a| a.parse().unwrap());
        let (id, addr) = (PeerId::of_key(b""), addr.parse().unwrap());
        let card = Card { id, session: 0, addr, local: local.into(), name: String::new() };
        let card = card.for_receiver(receiver.parse().unwrap())?;
        Some([card.addr].iter().chain(&card.local).map(ToString::to_string).collect())
    }

    #[test]
    fn each_receiver_gets_only_addresses_that_it_can_use() {
        assert_eq!(handed("127.0.0.1:7", "127.0.0.1").unwrap(), ["127.0.0.1:7"]);
        assert_eq!(handed("127.0.0.1:7", "192.168.1.9").unwrap(), ["192.168.1.5:7"]);
        assert_eq!(handed("203.0.113.1:9", "198.51.100.1").unwrap(), ["203.0.113.1:9"]);
        let behind_one_router = handed("203.0.113.1:9", "203.0.113.1").unwrap();
        assert_eq!(behind_one_router, ["203.0.113.1:9", "192.168.1.5:7"]);
        let by_a_bridge = handed("172.17.0.1:7", "192.168.1.9").unwrap();
        assert_eq!(by_a_bridge, ["172.17.0.1:7", "192.168.1.5:7"]);
        assert_eq!(handed("172.17.0.1:7", "198.51.100.1").unwrap(), ["172.17.0.1:7"]);
    }

    #[test]
    fn a_page_is_known_as_one_to_all_and_is_told_no_address() {
        assert_eq!(handed("[100::1]:9", "192.168.1.9").unwrap(), ["[100::1]:9"]);
        assert_eq!(handed("[100::1]:9", "100::1").unwrap(), ["[100::1]:9"]);
        assert_eq!(handed("203.0.113.1:9", "100::1").unwrap(), ["[100::]:9"]);
    }
}
