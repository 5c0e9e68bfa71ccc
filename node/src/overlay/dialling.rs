//! Getting a route to a contact: dial, have it dial back, and relay as the last resort.

use std::{net::SocketAddr, time::Duration};

use neighbourcast_shared::{
    id::PeerId,
    time::Time,
    wire::{Card, Message, is_diallable},
};

use super::{
    Overlay,
    contact::Attempt,
    links::{Link, MAX_LINKS, Stage},
    outbox::Channel,
};

/// How long one expression of need keeps an attempt going. It outlasts the wait for a relay.
const NEED: Duration = Duration::from_secs(3);
/// Seconds that an answer may be late before the route counts as broken.
const BROKEN_AFTER: f64 = 1.0;
/// Seconds between dials, and between calls, beyond two round trips.
const RETRY: f64 = 0.8;
/// The same, while a relay works or the address is hearsay.
const SLOW_RETRY: f64 = 8.0;
/// Seconds of failed dialling, beyond two round trips, before relaying.
const RELAY_AFTER: f64 = 1.5;

/// The length of list at which a crowd begins.
const CROWD: f64 = 48.0;

impl Overlay {
    /// How many times more patient to be, before adding to the load of a peer that may just be behind.
    ///
    /// In a crowd everybody would ask it, or dial it, at once.
    #[inline]
    pub(crate) fn crowding(&self) -> f64 {
        (self.list.len as f64 / CROWD).max(1.0)
    }

    /// Tries to have a working route to a contact for the next few seconds.
    #[inline]
    pub(crate) fn need(&mut self, index: usize) {
        self.contacts[index].route.needed_until = self.now + NEED;
        self.wake(index);
        self.pursue(index);
    }

    #[inline]
    pub(crate) fn pursue(&mut self, index: usize) {
        let (now, broken_after) = (self.now, BROKEN_AFTER * self.crowding());
        let route = &mut self.contacts[index].route;
        let works = route.is_open() && !route.is_late(now, broken_after);
        if now > route.needed_until || (works && !route.relayed) {
            route.attempt = None;
        } else {
            self.attempt(index, works);
        }
    }

    fn attempt(&mut self, index: usize, relay_works: bool) {
        let (now, contact) = (self.now, &mut self.contacts[index]);
        let fresh = Attempt { started: now, dialled: Time(0), called: now };
        let mut attempt = contact.route.attempt.unwrap_or(fresh);
        let slack = 2.0 * contact.route.rtt.min(1.0);
        let due = |last: Time, slow: bool| {
            now.secs_since(last) >= slack + if slow { SLOW_RETRY } else { RETRY }
        };
        let hearsay = contact.voucher.is_some();
        // A peer that was there a moment ago is not kept waiting.
        let relay_soon = contact.route.can_relay || contact.route.link.is_some();

        if due(attempt.dialled, relay_works || hearsay) && self.dial(index) {
            attempt.dialled = now;
        } else if attempt.dialled == Time(0) && (hearsay || !self.out.has_room_to_dial(now)) {
            // Waiting for credit or budget is no sign that the direct path fails.
            attempt = fresh;
        }
        if due(attempt.called, relay_works) {
            attempt.called = now;
            self.send_to_tracker(Channel::Datagram, &Message::Call(self.contacts[index].id));
            if !relay_works
                && (relay_soon || now.secs_since(attempt.started) >= RELAY_AFTER + slack)
            {
                let hello = Message::Hello(self.greeting(None, true));
                self.relay(index, Channel::Datagram, hello.encode());
            }
        }
        self.contacts[index].route.attempt = Some(attempt);
    }

    /// Dials a peer that cannot reach us. Two dials that cross open most home routers.
    pub(crate) fn on_called(&mut self, card: &Card) {
        let Some(index) = self.contact_for(card, None) else { return };
        let (now, contact) = (self.now, &mut self.contacts[index]);
        let direct = contact.route.link.is_some() && !contact.route.relayed;
        let just_dialled = contact.addr == card.addr
            && contact.route.attempt.is_some_and(|attempt| now.secs_since(attempt.dialled) < RETRY);
        if just_dialled || (direct && now.secs_since(contact.fix.spoke) < RETRY) {
            return;
        }
        (contact.addr, contact.voucher) = (card.addr, None);
        contact.local.clone_from(&card.local);
        contact.route.needed_until = contact.route.needed_until.max(now.plus_secs(RETRY));
        let attempt = contact.route.attempt.get_or_insert(Attempt {
            started: now,
            dialled: now,
            called: now,
        });
        attempt.dialled = now;
        self.dial(index);
        self.wake(index);
    }

    /// Dials each of a contact's addresses, unless a limit forbids it.
    fn dial(&mut self, index: usize) -> bool {
        let (now, contact) = (self.now, &self.contacts[index]);
        let (peer, voucher) = (contact.id, contact.voucher);
        // Interface addresses help behind one router, and then the tracker's card has them.
        let local = contact
            .local
            .iter()
            .filter(|_| contact.heard.status.is_none() || contact.route.can_relay);
        let others =
            local.copied().filter(|addr| *addr != contact.addr && !addr.ip().is_loopback());
        let addrs: Vec<_> =
            [contact.addr].into_iter().chain(others).filter(|&addr| is_diallable(addr)).collect();
        if self.links.len() + addrs.len() > MAX_LINKS || !self.out.has_room_to_dial(now) {
            return false;
        }
        if voucher.is_some_and(|voucher| !self.risk_hearsay(voucher, &addrs)) {
            return false;
        }
        for addr in addrs {
            let link = self.out.dial(now, addr, Some(peer));
            self.links.insert(link, Link::new(now, peer, addr));
        }
        true
    }

    /// Takes the credit for dials on one peer's word, so that hints cannot aim a flood at anybody.
    fn risk_hearsay(&mut self, voucher: PeerId, addrs: &[SocketAddr]) -> bool {
        let (now, dials) = (self.now, addrs.len() as f64);
        let Some(voucher) = self.contacts.get_mut(&voucher) else { return false };
        let pending =
            |link: &Link| matches!(link.stage, Stage::Dialling) && addrs.contains(&link.addr);
        let allowed = voucher.credit.available(now) >= dials
            && !self.links.values().any(pending)
            && self.hearsay.take(now, dials);
        allowed && voucher.credit.take(now, dials)
    }

    /// A hint proved true, so whoever gave it gets its credit back.
    pub(super) fn repay_voucher(&mut self, index: usize) {
        let contact = &self.contacts[index];
        let dialled = contact.route.has_dialled();
        if let Some(voucher) =
            contact.voucher.filter(|_| dialled).and_then(|id| self.contacts.get_mut(&id))
        {
            voucher.credit.charge(self.now, -1.0);
            self.hearsay.charge(self.now, -1.0);
        }
    }
}
