//! The proxies whose word on a page's address counts.

use std::net::IpAddr;

use ipnet::IpNet;

#[derive(Clone)]
pub struct Proxies(Vec<IpNet>);

impl Proxies {
    pub fn new(hosts: &[IpAddr], ranges: &[IpNet]) -> Self {
        Self(
            hosts
                .iter()
                .map(|&host| host.into())
                .chain(ranges.iter().copied())
                .map(plain)
                .collect(),
        )
    }

    pub fn contains(&self, ip: IpAddr) -> bool {
        self.0.iter().any(|range| range.contains(&ip.to_canonical()))
    }
}

/// A range of IPv4 addresses may be spelt as IPv6, as a socket of both families reports them.
fn plain(range: IpNet) -> IpNet {
    let ip = range.addr().to_canonical();
    let prefix = range.prefix_len().checked_sub(96).filter(|_| ip.is_ipv4());
    prefix.and_then(|prefix| IpNet::new(ip, prefix).ok()).unwrap_or(range)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_counts_however_either_side_spells_it() {
        let ranges = ["172.16.0.5/12", "::ffff:10.0.0.0/120", "fd00::/8"];
        let hosts = ["::ffff:192.0.2.1".parse().unwrap()];
        let proxies = Proxies::new(&hosts, &ranges.map(|it| it.parse().unwrap()));
        for ip in ["172.31.9.9", "::ffff:172.16.0.1", "10.0.0.7", "fd12::1", "192.0.2.1"] {
            assert!(proxies.contains(ip.parse().unwrap()), "{ip}");
        }
        for ip in ["172.32.0.1", "10.0.1.7", "fe80::1", "192.0.2.2"] {
            assert!(!proxies.contains(ip.parse().unwrap()), "{ip}");
        }
    }
}
