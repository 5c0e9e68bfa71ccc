//! Addresses as people type them.

use std::{
    fmt, io,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    str::FromStr,
};

use crate::id::PeerId;

/// Where a tracker is, and perhaps which key it has: `[KEY@]HOST:PORT`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    /// The key that it must present.
    pub key: Option<PeerId>,
    /// `HOST:PORT`.
    place: String,
}

/// The text was not `[KEY@]HOST:PORT`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct AddressError(&'static str);

impl FromStr for Address {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        let bad_key = |_| AddressError("the key before @ must be 32 hexadecimal digits");
        let (key, place) = match text.trim().split_once('@') {
            Some((key, place)) => (Some(key.parse().map_err(bad_key)?), place),
            None => (None, text.trim()),
        };
        if place.contains("://") {
            return Err(AddressError("it must be HOST:PORT, not a URL"));
        }
        let Some((host, port)) = place.rsplit_once(':').filter(|_| !place.ends_with(']')) else {
            return Err(AddressError("it needs a port, as in 192.168.1.10:4000"));
        };
        if host.contains(':') && !(host.starts_with('[') && host.ends_with(']')) {
            return Err(AddressError("an IPv6 address needs brackets, as in [fd00::1]:4000"));
        }
        if !port.parse().is_ok_and(|port: u16| port != 0) {
            return Err(AddressError("the port must be a number from 1 to 65535"));
        }
        if host.is_empty() || host.contains(|c: char| c.is_whitespace() || c.is_control()) {
            return Err(AddressError("it needs a host name or an IP address before the port"));
        }
        Ok(Self { key, place: place.into() })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.place)
    }
}

impl Address {
    /// What the host's name stands for now. A wildcard address stands for this machine.
    pub async fn resolve(&self) -> io::Result<Vec<SocketAddr>> {
        // The resolver knows interfaces by name, as in `[fe80::1%eth0]`, but not brackets.
        let (host, port) = self.place.rsplit_once(':').unwrap_or_default();
        let place = (host.trim_matches(['[', ']']), port.parse().unwrap_or_default());
        let found = tokio::net::lookup_host(place).await?.map(canonical);
        let diallable = |addr: SocketAddr| match addr.ip() {
            IpAddr::V4(ip) if ip.is_unspecified() => (Ipv4Addr::LOCALHOST, addr.port()).into(),
            IpAddr::V6(ip) if ip.is_unspecified() => (Ipv6Addr::LOCALHOST, addr.port()).into(),
            _ => addr,
        };
        Ok(found.map(diallable).collect())
    }
}

/// The address, with IPv4 never in mapped form.
pub fn canonical(addr: SocketAddr) -> SocketAddr {
    match addr.ip().to_canonical() {
        IpAddr::V4(ip) => (ip, addr.port()).into(),
        IpAddr::V6(_) => addr,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_slip_is_named() {
        for (text, cause) in [
            ("example.org", "needs a port"),
            ("[::1]", "needs a port"),
            ("::1:4000", "brackets"),
            ("host:0", "1 to 65535"),
            ("host:70000", "1 to 65535"),
            (":4000", "host name"),
            ("abc@host:4000", "32 hexadecimal"),
            ("quic://host:4000", "URL"),
        ] {
            let error = text.parse::<Address>().unwrap_err().to_string();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }

    #[tokio::test]
    async fn mapped_and_wildcard_addresses_resolve_to_plain_ones() {
        for text in ["[::ffff:127.0.0.1]:9", "0.0.0.0:9", " 127.0.0.1:9 "] {
            let found = text.parse::<Address>().unwrap().resolve().await.unwrap();
            assert_eq!(found, ["127.0.0.1:9".parse().unwrap()]);
        }
    }
}
