//! Counts that show how a peer is doing.

use super::{Peer, parcels::MAX_WAITING, publishing::MAX_PUBLICATIONS, receipts::MAX_SENDERS};
use crate::overlay::{MAX_CONTACTS, learning::MAX_SHUNNED, links::MAX_LINKS};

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
}

impl Peer {
    /// The counts now.
    pub fn stats(&self) -> Stats {
        let overlay = &self.overlay;
        Stats {
            malformed: overlay.counts.malformed,
            over_limit: overlay.counts.over_limit,
            contacts: overlay.contacts.len(),
            links: overlay.links.len(),
            listed: overlay.list.len,
            events: overlay.events.len(),
            waiting_bytes: self.parcels.waiting_bytes(),
            population: overlay.tracker.population,
        }
    }

    /// Names a table that is over its bound or out of step with another, for tests to assert on.
    pub fn broken_bound(&self) -> Option<&'static str> {
        let overlay = &self.overlay;
        let routes_exist = overlay.contacts.values().all(|contact| {
            let is_its_own =
                |link| overlay.links.get(&link).is_some_and(|it| it.peer == contact.id);
            contact.route.link.is_none_or(is_its_own)
        });
        let checks = [
            ("contacts", overlay.contacts.len() <= MAX_CONTACTS),
            ("links", overlay.links.len() <= MAX_LINKS),
            ("routes", routes_exist),
            ("list", overlay.list.len == overlay.list().count()),
            ("shunned sessions", overlay.shunned.len() <= MAX_SHUNNED),
            ("waiting messages", self.parcels.waiting_bytes() <= MAX_WAITING),
            ("publications", self.publications.len() <= MAX_PUBLICATIONS),
            ("senders", self.receipts.len() <= MAX_SENDERS),
        ];
        checks.into_iter().find(|&(_, holds)| !holds).map(|(table, _)| table)
    }
}
