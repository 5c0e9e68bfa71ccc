//! Finding trackers on the local network by multicast DNS.
//!
//! Anyone on that network can announce anything, so what is found here proves nothing.

use std::{
    net::{IpAddr, SocketAddr, SocketAddrV6},
    time::Duration,
};

use mdns_sd::{
    IfKind, Receiver, ResolvedService, ScopedIp, ServiceDaemon, ServiceEvent, ServiceInfo,
};

use crate::{id::PeerId, wire::is_diallable};

const SERVICE: &str = "_neighbourcast._udp.local.";
/// The most addresses to take from one announcement.
const MAX_ADDRS: usize = 4;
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

/// Announces the tracker with this key, whose socket is bound to `bound`.
pub fn announce(key: PeerId, bound: SocketAddr) -> Result<Announcement, MdnsError> {
    let daemon = Daemon::start(bound.ip())?;
    let instance = format!("neighbourcast-{}-{}", key.short(), bound.port());
    let (host, text) = (format!("{instance}.local."), [("key", key.to_string())]);
    let service = ServiceInfo::new(SERVICE, &instance, &host, (), bound.port(), &text[..])?;
    let mut service = service.enable_addr_auto();
    // The key makes the name unique, and probing for a rival would delay the first answer.
    service.set_requires_probe(false);
    let name = service.get_fullname().into();
    daemon.0.register(service)?;
    Ok(Announcement { daemon, name })
}

impl Drop for Announcement {
    fn drop(&mut self) {
        if let Ok(done) = self.daemon.0.unregister(&self.name) {
            let _ = done.recv_timeout(GOODBYE);
        }
    }
}

/// A search for trackers, which goes on until this is dropped.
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
    /// The key and the addresses, best first, of the next tracker found. One may be found again.
    pub async fn next(&mut self) -> Option<(PeerId, Vec<SocketAddr>)> {
        loop {
            if let ServiceEvent::ServiceResolved(service) = self.events.recv_async().await.ok()?
                && let Some(tracker) = tracker_in(&service)
            {
                return Some(tracker);
            }
        }
    }
}

fn tracker_in(service: &ResolvedService) -> Option<(PeerId, Vec<SocketAddr>)> {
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
    addrs.sort_by_key(|&addr| (addr.ip().is_loopback(), scoped(addr), addr));
    addrs.truncate(MAX_ADDRS);
    (!addrs.is_empty()).then_some((key, addrs))
}
