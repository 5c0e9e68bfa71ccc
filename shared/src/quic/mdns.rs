//! Finding trackers on the local network by multicast DNS.
//!
//! Anyone on that network can announce anything, so what is found here proves nothing.

use std::{
    io,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV6},
    thread,
    time::Duration,
};

use mdns_sd::{IfKind, MDNS_PORT, Receiver, ScopedIp, ServiceDaemon, ServiceEvent, ServiceInfo};
use socket2::{Domain, Socket, Type};

use super::{interfaces::secluded_ips, socket::BindError, system_time};
use crate::{id::PeerId, wire::is_diallable};

const SERVICE: &str = "_neighbourcast._udp.local.";
/// The most addresses to take from one announcement.
const MAX_ADDRS: usize = 4;
/// The most other trackers that one tracker warns of.
const MAX_RIVALS: usize = 16;
/// How long to wait for the withdrawal of an announcement to be sent.
const GOODBYE: Duration = Duration::from_millis(200);

/// Multicast DNS could not be started.
#[derive(Debug, thiserror::Error)]
#[error("multicast DNS failed: {0}")]
pub struct MdnsError(String);

impl From<mdns_sd::Error> for MdnsError {
    fn from(error: mdns_sd::Error) -> Self {
        Self(error.to_string())
    }
}

/// The thread that speaks mDNS, on the interfaces that a socket bound to `ip` can use.
struct Daemon(ServiceDaemon);

impl Daemon {
    fn start(ip: IpAddr) -> Result<Self, MdnsError> {
        // A wildcard socket can do without IPv6, which many machines lack.
        let needed: IpAddr = match ip.is_ipv6() && !ip.is_unspecified() {
            true => Ipv6Addr::UNSPECIFIED.into(),
            false => Ipv4Addr::UNSPECIFIED.into(),
        };
        let addr = SocketAddr::new(needed, MDNS_PORT);
        try_port(addr).map_err(|error| MdnsError(BindError { addr, error }.to_string()))?;
        let daemon = Self(ServiceDaemon::new()?);
        if !ip.is_unspecified() {
            daemon.0.disable_interface(IfKind::All)?;
            daemon.0.enable_interface(ip)?;
        } else if ip.is_ipv4() {
            daemon.0.disable_interface(IfKind::IPv6)?;
        }
        Ok(daemon)
    }
}

/// Binds the port as the daemon will, since the daemon carries on in silence if it cannot.
fn try_port(addr: SocketAddr) -> io::Result<()> {
    let socket = Socket::new(Domain::for_address(addr), Type::DGRAM, None)?;
    if addr.is_ipv6() {
        socket.set_only_v6(true)?;
    }
    socket.set_reuse_address(true)?;
    #[cfg(unix)]
    socket.set_reuse_port(true)?;
    socket.bind(&addr.into())
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.0.shutdown();
    }
}

/// A tracker is announced until this is dropped.
pub struct Announcement {
    daemon: Daemon,
    name: String,
}

/// Announces the tracker with this key, whose socket is bound to `bound`, and warns of others.
pub fn announce(key: PeerId, bound: SocketAddr) -> Result<Announcement, MdnsError> {
    let daemon = Daemon::start(bound.ip())?;
    let instance = format!("neighbourcast-{}-{}", key.short(), bound.port());
    let host = format!("{instance}.local.");
    let text = [("key", key.to_string()), ("started", system_time().as_millis().to_string())];
    let service = ServiceInfo::new(SERVICE, &instance, &host, (), bound.port(), &text[..])?;
    let mut service = service.enable_addr_auto();
    // The key makes the name unique, and probing for a rival would delay the first answer.
    service.set_requires_probe(false);
    let name = service.get_fullname().into();
    daemon.0.register(service)?;
    let events = daemon.0.browse(SERVICE)?;
    let watch = move || warn_of_rivals(&events, key);
    thread::Builder::new().spawn(watch).map_err(|error| MdnsError(error.to_string()))?;
    Ok(Announcement { daemon, name })
}

/// Runs until the daemon ends. It must go on reading, because the daemon waits for room.
fn warn_of_rivals(events: &Receiver<ServiceEvent>, own: PeerId) {
    let mut known = vec![own];
    for Found { key, addrs, .. } in events.iter().filter_map(tracker_in) {
        if !known.contains(&key) && known.len() <= MAX_RIVALS {
            known.push(key);
            tracing::warn!(
                "another tracker announces itself on this network, at {}; unless the two have \
                 different secrets or form one cluster, players may be split between them",
                addrs[0]
            );
        }
    }
}

impl Drop for Announcement {
    fn drop(&mut self) {
        if let Ok(done) = self.daemon.0.unregister(&self.name) {
            let _ = done.recv_timeout(GOODBYE);
        }
    }
}

/// A tracker that has announced itself.
#[derive(Clone, Debug)]
pub struct Found {
    /// The key that it claims.
    pub key: PeerId,
    /// When it started, in milliseconds since 1970 by its own clock; 0 if it does not say.
    pub started: u64,
    /// Where to dial it, best first. There is at least one.
    pub addrs: Vec<SocketAddr>,
}

/// A search for trackers, which goes on until this is dropped.
///
/// It asks at once, after a second, and then half as often each time (RFC 6762, 5.2). A tracker that
/// starts meanwhile is heard unasked.
pub struct Discovery {
    events: Receiver<ServiceEvent>,
    _daemon: Daemon,
}

/// Looks for trackers that a socket bound to `bound` could dial.
pub fn discover(bound: SocketAddr) -> Result<Discovery, MdnsError> {
    let daemon = Daemon::start(bound.ip())?;
    Ok(Discovery { events: daemon.0.browse(SERVICE)?, _daemon: daemon })
}

impl Discovery {
    /// The next tracker found. One may be found again.
    pub async fn next(&mut self) -> Option<Found> {
        loop {
            if let Some(tracker) = tracker_in(self.events.recv_async().await.ok()?) {
                return Some(tracker);
            }
        }
    }
}

fn tracker_in(event: ServiceEvent) -> Option<Found> {
    let ServiceEvent::ServiceResolved(service) = event else { return None };
    let started = service.get_property_val_str("started").and_then(|it| it.parse().ok());
    let key = service.get_property_val_str("key")?.parse().ok()?;
    let addr = |ip: &ScopedIp| match ip {
        ScopedIp::V6(ip) if ip.addr().is_unicast_link_local() => {
            SocketAddrV6::new(*ip.addr(), service.port, 0, ip.scope_id().index).into()
        }
        _ => SocketAddr::new(ip.to_ip_addr(), service.port),
    };
    let mut addrs = Vec::from_iter(service.addresses.iter().map(addr).filter(|&a| is_diallable(a)));
    // The tracker passes on the address that it sees us at, so the most widely usable is best.
    let scoped = |addr: SocketAddr| matches!(addr, SocketAddr::V6(addr) if addr.scope_id() != 0);
    let secluded = secluded_ips();
    addrs.sort_by_key(|&it| (it.ip().is_loopback(), scoped(it), secluded.contains(&it.ip()), it));
    addrs.truncate(MAX_ADDRS);
    (!addrs.is_empty()).then_some(Found { key, started: started.unwrap_or(0), addrs })
}
