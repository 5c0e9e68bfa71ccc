//! Counts that show how a peer is doing.

use super::peer::Peer;
use crate::tuning::{
    MAX_BLOCKED, MAX_LINE_AUTHORS, MAX_LINKS, MAX_PEERS, MAX_PUBLICATIONS, MAX_SENDERS,
    MAX_WAITING, MAX_WAITING_DATAGRAMS,
};

/// A peer's counters and the sizes of its tables.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Received messages that were dropped as malformed, oversized, not finite or of an unknown kind.
    pub malformed: u64,
    /// Received messages and links that were dropped for a rate limit or a full table.
    pub over_limit: u64,
    /// Peers of which there is any record.
    pub contacts: usize,
    /// Links to peers: in use, idle, or being opened.
    pub links: usize,
    /// Peers on the list.
    pub listed: usize,
    /// Unread events.
    pub events: usize,
    /// Bytes of reliable messages that are not yet acknowledged.
    pub waiting_bytes: usize,
    /// The peers in this world, as the tracker last said.
    pub population: u32,
    /// Bytes sent so far, with headers, acknowledgements and handshakes.
    pub bytes_sent: u64,
    /// Bytes received so far, likewise.
    pub bytes_received: u64,
    /// Unreliable casts and messages that could not be sent in time, counted for each receiver.
    pub casts_dropped: u64,
    /// The bytes a second that it keeps to now, for its budget or because it is overloaded.
    pub upload_limit: Option<u64>,
}

impl Peer {
    /// The counts now, but for the bytes, which only the driver knows.
    pub fn stats(&self) -> Stats {
        let overlay = &self.overlay;
        Stats {
            malformed: overlay.cx.dropped.malformed,
            over_limit: overlay.cx.dropped.over_limit,
            contacts: overlay.peers.len(),
            links: overlay.router.links.len(),
            listed: overlay.list_len(),
            events: overlay.cx.events.len(),
            waiting_bytes: self.reliable_out.waiting_bytes(),
            population: overlay.cx.tracker.population,
            casts_dropped: self.scheduler.dropped,
            upload_limit: overlay.cx.out.rate().map(|rate| rate as u64),
            ..Stats::default()
        }
    }

    /// Names a table that is over its bound or out of step with another, for tests to assert on.
    pub fn broken_bound(&self) -> Option<&'static str> {
        let overlay = &self.overlay;
        let routes_exist = overlay.peers.iter().all(|peer| {
            let is_its_own =
                |link| overlay.router.links.get(link).is_some_and(|it| it.peer == peer.id);
            peer.route.link().is_none_or(is_its_own)
        });
        let checks = [
            ("peers", overlay.peers.len() <= MAX_PEERS),
            ("subjects", overlay.subjects.len() == overlay.peers.len()),
            ("links", overlay.router.links.len() <= MAX_LINKS),
            ("routes", routes_exist),
            ("list", overlay.list_len() == overlay.list().count()),
            ("blocklist", overlay.blocklist.len() <= MAX_BLOCKED),
            ("waiting messages", self.reliable_out.waiting_bytes() <= MAX_WAITING),
            ("datagrams", self.scheduler.len() <= MAX_WAITING_DATAGRAMS),
            ("publications", self.publications.len() <= 2 * MAX_PUBLICATIONS),
            ("authors of lines", self.lines_in.len() <= MAX_LINE_AUTHORS),
            ("objects", self.objects.as_ref().is_none_or(|objects| objects.is_bounded())),
            ("senders", self.reliable_in.len() <= MAX_SENDERS),
        ];
        checks.into_iter().find(|&(_, holds)| !holds).map(|(table, _)| table)
    }
}
