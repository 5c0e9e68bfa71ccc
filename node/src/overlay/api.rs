//! The part of the overlay that is open to strategies.

use std::time::Duration;

use neighbourcast_shared::{id::PeerId, motion::Mover, wire::MAX_LIST};
use rand::Rng;

use super::Overlay;
use crate::position::Position;

/// What a strategy needs of the peer and of the tracker. Start from the default, and set fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Profile {
    /// Whether statuses with hops left are forwarded, and forwarded ones believed. On by default.
    pub forwarding: bool,
    /// Whether the tracker introduces peers before they meet. Off by default.
    pub introductions: bool,
    /// Whether the tracker tells of MST builds at once, not within a second. Off by default.
    pub build_notices: bool,
    /// How long a silent peer stays in the list and the view. 2 s by default.
    pub patience: Duration,
}

impl Default for Profile {
    fn default() -> Self {
        let patience = Duration::from_secs(2);
        Self { forwarding: true, introductions: false, build_notices: false, patience }
    }
}

impl Overlay {
    /// This peer's id.
    pub fn id(&self) -> PeerId {
        self.me.id
    }

    /// Where this peer is.
    pub fn position(&self) -> Position {
        Position::of(&self.own.course(self.now))
    }

    /// Whether this peer is moving.
    pub fn is_moving(&self) -> bool {
        self.own.course(self.now).velocity != Default::default()
    }

    /// The peers in this world, as the tracker last said.
    pub fn population(&self) -> u32 {
        self.tracker.population
    }

    /// Steps since the last MST build that this peer has heard of.
    pub fn steps_since_build(&self) -> Option<u64> {
        let since = self.now - self.tracker.last_build?;
        Some(since.div_duration_f64(self.step) as u64)
    }

    /// A number from 0 up to 1, from the peer's seeded generator. Using it keeps runs repeatable.
    pub fn random(&mut self) -> f64 {
        self.rng.random()
    }

    /// Where `peer` is estimated to be, if it has been heard of lately.
    pub fn position_of(&self, peer: PeerId) -> Option<Position> {
        self.mover_of(peer).map(|them| Position::of(&them.course))
    }

    /// The distance to `peer`, as a multiple of the distance at which either sees the other.
    ///
    /// A peer is in range at 1 or less. One not heard of lately is infinitely far.
    pub fn range(&self, peer: PeerId) -> f64 {
        let Some(them) = self.mover_of(peer) else { return f64::INFINITY };
        let distance = self.own.course(self.now).ground().distance(them.course.ground());
        distance / self.own.interest.mutual_reach(them.interest).max(f64::MIN_POSITIVE)
    }

    fn mover_of(&self, peer: PeerId) -> Option<Mover> {
        let fix = &self.contacts[self.index_of(peer)?].fix;
        fix.is_live(self.now).then(|| fix.mover(self.now))
    }

    /// The peers on the list.
    pub fn list(&self) -> impl Iterator<Item = PeerId> + '_ {
        self.contacts.values().filter(|contact| contact.listed.is_some()).map(|contact| contact.id)
    }

    /// How many peers are on the list.
    pub fn list_len(&self) -> usize {
        self.list.len
    }

    /// Whether `peer` is on the list.
    pub fn is_listed(&self, peer: PeerId) -> bool {
        self.index_of(peer).is_some_and(|index| self.contacts[index].listed.is_some())
    }

    /// Lists a peer that has been heard of, and dials it if need be. The list holds at most 1,024.
    pub fn add(&mut self, peer: PeerId) {
        if let Some(index) = self.index_of(peer) {
            self.need(index);
            // Hearsay that we may not dial must not crowd real peers off the list.
            let contact = &self.contacts[index];
            if contact.voucher.is_none() || contact.route.is_open() || contact.route.has_dialled() {
                self.set_listed(index, true);
            }
        }
    }

    /// Takes a peer off the list. Its link stays in the cache of idle links.
    pub fn remove(&mut self, peer: PeerId) {
        if let Some(index) = self.index_of(peer) {
            self.set_listed(index, false);
        }
    }

    /// Sends this peer's status to everyone on the list, to be forwarded `hops` times.
    pub fn send_status(&mut self, hops: u8) {
        self.send_status_to(hops, |_| true);
    }

    /// Sends this peer's status to those on the list for whom `choose` is true.
    pub fn send_status_to(&mut self, hops: u8, mut choose: impl FnMut(PeerId) -> bool) {
        let listed = self.contacts.values().enumerate().filter(|(_, contact)| {
            contact.listed.is_some() && contact.route.is_open() && choose(contact.id)
        });
        let receivers = listed.map(|(index, _)| index).collect();
        self.broadcast(receivers, hops);
    }

    pub(crate) fn set_listed(&mut self, index: usize, listed: bool) {
        let entry = &mut self.contacts[index].listed;
        match (entry.is_some(), listed) {
            (false, true) if self.list.len < MAX_LIST => {
                self.list.len += 1;
                self.list.changed = true;
            }
            (true, false) => {
                self.list.len -= 1;
                (self.list.changed, self.list.shrank) = (true, true);
            }
            (true, true) => {}
            (false, _) => return,
        }
        *entry = listed.then_some(self.now);
    }
}
