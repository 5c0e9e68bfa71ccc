//! Where the trackers are: host names resolved, and announcements heard.

use std::{future::pending, io, net::SocketAddr, time::Duration};

use neighbourcast_shared::{
    id::PeerId,
    quic::{
        Address,
        mdns::{self, Discovery},
    },
};
use tokio::{
    task::JoinSet,
    time::{Instant, sleep_until},
};

use super::JoinError;
use crate::core::TrackerAddr;

/// A tracker's addresses come in several announcements. This is how long to wait for the best.
const GATHER: Duration = Duration::from_millis(200);
/// The most announced trackers to keep. The newest win.
const MAX_ANNOUNCED: usize = 6;

/// What is known of one tracker.
#[derive(Default)]
struct Known {
    addrs: Vec<SocketAddr>,
    /// Why it will not have us.
    fatal: Option<JoinError>,
}

pub(super) struct Trackers {
    named: Vec<(Address, Known)>,
    announced: Vec<(PeerId, Known)>,
    /// The socket for which to discover trackers, if that is wanted.
    discover_for: Option<SocketAddr>,
    lookups: JoinSet<(usize, io::Result<Vec<SocketAddr>>)>,
    discovery: Option<Discovery>,
    gathered: Option<Instant>,
}

impl Trackers {
    pub fn new(named: Vec<Address>, discover_for: Option<SocketAddr>) -> Self {
        let named = named.into_iter().map(|address| (address, Known::default())).collect();
        let (announced, lookups, discovery, gathered) = Default::default();
        Self { named, announced, discover_for, lookups, discovery, gathered }
    }

    /// Asks again, in the background. What was known stays until there is a better answer.
    pub fn search(&mut self) -> Result<(), JoinError> {
        if self.lookups.is_empty() {
            for (index, address) in self.named.iter().map(|(it, _)| it.clone()).enumerate() {
                self.lookups.spawn(async move { (index, address.resolve().await) });
            }
        }
        // Afresh, because a running search asks less and less often.
        self.discovery = None;
        let discovery = self.discover_for.map(mdns::discover);
        self.discovery = discovery.transpose().map_err(JoinError::system)?;
        Ok(())
    }

    /// Stops listening for announcements.
    pub fn rest(&mut self) {
        self.discovery = None;
    }

    /// The addresses to dial, each time that a search has learnt something. Safe to cancel.
    pub async fn next(&mut self) -> Vec<TrackerAddr> {
        loop {
            let announcement = async { self.discovery.as_mut()?.next().await };
            let gathered = sleep_until(self.gathered.unwrap_or_else(Instant::now));
            tokio::select! {
                Some(Ok((index, found))) = self.lookups.join_next() => break self.resolved(index, found),
                Some((key, addrs)) = announcement => self.heard(key, addrs),
                () = gathered, if self.gathered.is_some() => break self.gathered = None,
                else => pending().await,
            }
        }
        // An announced key is no more to be trusted than whoever answers, and changes on a restart.
        let named = self.named.iter().map(|(address, known)| (address.key, known));
        let all = named.chain(self.announced.iter().map(|(_, known)| (None, known)));
        let mut trackers = Vec::new();
        for (key, known) in all {
            for tracker in known.addrs.iter().map(|&addr| TrackerAddr { addr, key }) {
                if !trackers.contains(&tracker) {
                    trackers.push(tracker);
                }
            }
        }
        trackers
    }

    fn resolved(&mut self, index: usize, found: io::Result<Vec<SocketAddr>>) {
        let (address, known) = &mut self.named[index];
        match found {
            Ok(addrs) => {
                known.fatal.take_if(|_| known.addrs.is_empty());
                known.addrs = addrs;
                // Others are told the address that the tracker sees, and more of them have IPv4.
                known.addrs.sort_by_key(SocketAddr::is_ipv6);
            }
            Err(error) if known.addrs.is_empty() => {
                let (tracker, cause) = (address.to_string(), error.to_string());
                known.fatal = Some(JoinError::Resolve { tracker, cause });
            }
            Err(error) => tracing::debug!("cannot resolve {address} again: {error}"),
        }
    }

    fn heard(&mut self, key: PeerId, addrs: Vec<SocketAddr>) {
        let old = self.announced.extract_if(.., |(other, _)| *other == key).next();
        let fatal = old.and_then(|(_, known)| known.fatal);
        self.announced.insert(0, (key, Known { addrs, fatal }));
        self.announced.truncate(MAX_ANNOUNCED);
        self.gathered.get_or_insert_with(|| Instant::now() + GATHER);
    }

    /// Notes that the tracker at `addr` will not have us.
    pub fn refused(&mut self, addr: SocketAddr, error: &JoinError) {
        let named = self.named.iter_mut().map(|(_, known)| known);
        let all = named.chain(self.announced.iter_mut().map(|(_, known)| known));
        for known in all.filter(|known| known.addrs.contains(&addr)) {
            known.fatal = Some(error.clone());
        }
    }

    fn known(&self) -> impl Iterator<Item = &Known> {
        let named = self.named.iter().map(|(_, known)| known);
        named.chain(self.announced.iter().map(|(_, known)| known))
    }

    /// The first reason why, if no tracker is left that might have us.
    pub fn all_failed(&self) -> Option<JoinError> {
        let undiscovered = self.discover_for.is_some() && self.announced.is_empty();
        let hope = undiscovered || self.known().any(|known| known.fatal.is_none());
        self.known().find_map(|known| known.fatal.clone()).filter(|_| !hope)
    }

    /// What to report when time ran out and no tracker had said anything.
    pub fn silence(&self) -> JoinError {
        let addrs = self.known().flat_map(|known| &known.addrs);
        let tracker = Vec::from_iter(addrs.map(ToString::to_string)).join(", ");
        match self.named.first() {
            _ if !tracker.is_empty() => {
                let cause = "no answer; is it running, and is its UDP port open?".into();
                JoinError::Unreachable { tracker, cause }
            }
            Some((address, _)) if self.discover_for.is_none() => {
                JoinError::Resolve { tracker: address.to_string(), cause: "no answer".into() }
            }
            _ => JoinError::NotDiscovered,
        }
    }

    /// Whether the tracker with this key was asked for by it.
    pub fn pins(&self, key: PeerId) -> bool {
        self.named.iter().any(|(address, _)| address.key == Some(key))
    }
}
