//! Takes in word of other peers, and decides whose word stands.

use std::time::Duration;

use neighbourcast_shared::{
    id::PeerId,
    time::Time,
    transport::CloseCode,
    wire::{Card, Forwarded, Sighting, Status, is_diallable},
};

use super::{
    MAX_CONTACTS, Overlay,
    contact::{Contact, Fix, Source},
    seen::Seen,
};
use crate::event::LeftReason;

/// How long late word of a peer that left is ignored.
const MOURNING: Duration = Duration::from_secs(60);
/// The most sessions that are shunned at once. The oldest make way.
pub(crate) const MAX_SHUNNED: usize = 1024;
/// A peer outlives its promise of a next status by at least this many seconds.
const PROMISE_SLACK: f64 = 1.9;
/// The longest promise that is honoured, in seconds.
pub(crate) const LONGEST_PROMISE: f64 = 10.0;

impl Overlay {
    /// The contact for `card`, made if need be. `voucher` is the peer that said so, if it was a peer.
    pub(crate) fn contact_for(&mut self, card: &Card, voucher: Option<PeerId>) -> Option<usize> {
        if let Some(index) = self.contacts.get_index_of(&card.id) {
            self.recent = index;
            let known = self.contacts[index].session == card.session
                && self.contacts[index].route.is_open();
            return (known || !self.is_shunned(card.id, card.session)).then_some(index);
        }
        let limit = if voucher.is_some() { MAX_CONTACTS / 2 } else { MAX_CONTACTS };
        let voucher_spent = voucher
            .and_then(|id| self.contacts.get_mut(&id))
            .is_some_and(|voucher| !voucher.news.take(self.now, 1.0));
        if voucher_spent || self.contacts.len() >= limit {
            self.counts.over_limit += 1;
            return None;
        }
        if card.id == self.me.id || self.is_shunned(card.id, card.session) {
            return None;
        }
        let mut contact = Contact::new(card, voucher, self.tracker.rtt);
        contact.route.used = self.now;
        self.resting.push(Time(0));
        Some(self.contacts.insert_full(card.id, contact).0)
    }

    /// Takes a card's address and session as the present ones.
    pub(crate) fn adopt_card(&mut self, index: usize, card: &Card, voucher: Option<PeerId>) {
        if self.contacts[index].session != card.session {
            self.part_with(index, LeftReason::Restarted);
            self.contacts[index].renew(card, voucher);
            self.contacts[index].route.used = self.now;
        }
        let contact = &mut self.contacts[index];
        // While a link works, its path is the best address there is.
        let linked = contact.route.link.is_some() && !contact.route.is_late(self.now, 0.5);
        if !linked && (voucher.is_none() || contact.addr != card.addr) {
            (contact.addr, contact.voucher) = (card.addr, voucher);
            contact.local.clone_from(&card.local);
        }
    }

    /// Takes a status from its author. Says whether it was the newest.
    pub(crate) fn learn_first_hand(&mut self, index: usize, status: &Status, promise: f64) -> bool {
        let (now, contact) = (self.now, &mut self.contacts[index]);
        let heard = &mut contact.heard;
        if heard.status.is_some_and(|last| !status.is_newer_than(&last)) {
            return false;
        }
        let promise = promise.min(LONGEST_PROMISE);
        let arrived = heard.clock.observe(now, status.clock);
        (heard.status, heard.due) = (Some(*status), now.plus_secs(promise));
        let at = arrived.plus_secs(-contact.route.rtt / 2.0);
        let expires =
            (arrived + self.profile.patience).max(arrived.plus_secs(promise + PROMISE_SLACK));
        self.set_fix(index, fix_of(status, at, expires, Source::Itself));
        true
    }

    /// Takes a forwarded status. Gives its author's index, unless it has been handled before.
    pub(crate) fn learn_forwarded(&mut self, forwarded: &Forwarded, from: usize) -> Option<usize> {
        let Forwarded { status, card, age_ms, .. } = forwarded;
        let (voucher, rtt) = (Some(self.contacts[from].id), self.contacts[from].route.rtt);
        let index = self.contact_for(card, voucher).filter(|&index| index != from)?;
        let at = self.now.plus_secs(-rtt / 2.0 - f64::from(*age_ms) / 1e3);
        let fix = fix_of(status, at, at + self.profile.patience, Source::Forwarder);

        let contact = &mut self.contacts[index];
        let (same_session, live) = (contact.session == card.session, contact.fix.is_live(self.now));
        if !fix.is_live(self.now) || (!same_session && live && contact.route.is_open()) {
            return None;
        }
        if !live {
            contact.seen = Seen::default();
        }
        if same_session && !contact.seen.insert(status.seq, false) {
            return None;
        }
        let behind_its_own =
            same_session && contact.heard.status.is_some_and(|own| !status.is_newer_than(&own));
        if !behind_its_own && self.may_replace(index, &fix) {
            self.adopt_card(index, card, voucher);
            self.contacts[index].seen.insert(status.seq, false);
            self.set_fix(index, fix);
        }
        Some(index)
    }

    /// Takes a sighting from the tracker, or else from the contact `from`.
    pub(crate) fn learn_sighting(
        &mut self,
        sighting: &Sighting,
        from: Option<usize>,
    ) -> Option<usize> {
        let from = from.map(|index| &self.contacts[index]);
        let (voucher, rtt) =
            (from.map(|it| it.id), from.map_or(self.tracker.rtt, |it| it.route.rtt));
        let at = self.now.plus_secs(-rtt / 2.0);
        let spoke = at.plus_secs(-f64::from(sighting.age_ms) / 1e3);
        let fix = Fix {
            course: sighting.mover.course,
            interest: sighting.mover.interest,
            at,
            spoke,
            expires: spoke + self.profile.patience,
            teleports: None,
            source: if voucher.is_some() { Source::Hint } else { Source::Tracker },
        };
        if !fix.is_live(self.now) || !is_diallable(sighting.card.addr) {
            return None;
        }
        let index = self.contact_for(&sighting.card, voucher)?;
        let contact = &self.contacts[index];
        let ousts_a_link = contact.session != sighting.card.session && contact.route.is_open();
        if self.may_replace(index, &fix) && !(ousts_a_link && voucher.is_some()) {
            self.adopt_card(index, &sighting.card, voucher);
            self.set_fix(index, fix);
        }
        Some(index)
    }

    /// Whether second-hand word may stand in place of what is known.
    fn may_replace(&self, index: usize, new: &Fix) -> bool {
        let contact = &self.contacts[index];
        let old = &contact.fix;
        let outranked = match new.source {
            Source::Hint => contact.showing.shown || contact.listed.is_some(),
            _ => false,
        };
        let outranks = new.source == Source::Tracker && old.source == Source::Hint;
        !contact.heard.is_current(self.now) && !outranked && (outranks || new.spoke > old.spoke)
    }

    /// A contact's session is over: it quit or restarted.
    pub(crate) fn part_with(&mut self, index: usize, reason: LeftReason) {
        self.hide(index, reason);
        self.set_listed(index, false);
        let contact = &mut self.contacts[index];
        let (id, session) = (contact.id, contact.session);
        contact.renew(&contact.card(), None);
        self.close_links(|_, link| link.peer == id && link.is_open(), CloseCode::Idle);
        if reason == LeftReason::Quit {
            self.shun(id, Some(session), MOURNING);
        }
    }

    pub(crate) fn shun(&mut self, id: PeerId, session: Option<u32>, span: Duration) {
        if self.shunned.len() >= MAX_SHUNNED {
            self.shunned.shift_remove_index(0);
        }
        self.shunned.insert((id, session), self.now + span);
    }

    pub(crate) fn is_shunned(&self, id: PeerId, session: u32) -> bool {
        self.shunned.contains_key(&(id, Some(session))) || self.shunned.contains_key(&(id, None))
    }
}

fn fix_of(status: &Status, at: Time, expires: Time, source: Source) -> Fix {
    let (course, interest) = (status.mover.course, status.mover.interest);
    Fix { course, interest, at, spoke: at, expires, teleports: Some(status.teleports), source }
}
