//! Links to other peers: greeting, admission, duplicates and closing.

use std::{net::SocketAddr, time::Duration};

use neighbourcast_shared::{
    bucket::Bucket,
    id::PeerId,
    secret::Claim,
    time::Time,
    transport::{Binding, Cause, CloseCode, LinkId},
    wire::{Card, Data, Greeting, Message},
};

use super::{
    Overlay,
    contact::Contact,
    outbox::{Channel, HANDSHAKE},
};
use crate::event::{Event, LeftReason};

/// The most links of all kinds, dials included.
pub const MAX_LINKS: usize = 2048;
/// The most links to one peer. More than one is a passing state.
const MAX_LINKS_A_PEER: usize = 12;
/// How long a peer that sent garbage is refused.
const BAN: Duration = Duration::from_secs(10);

#[derive(Debug)]
pub(crate) struct Link {
    pub peer: PeerId,
    /// Where its contact was last found; a shortcut that is checked before use.
    pub contact: usize,
    pub stage: Stage,
    /// When it reached this stage.
    pub since: Time,
    pub addr: SocketAddr,
    pub rtt: f64,
    /// What it may still send us. Kinds of message cost differently.
    pub allowance: Bucket,
    /// The malformed messages that it may still send before it is cut off.
    pub strikes: Bucket,
}

#[derive(Debug)]
pub(crate) enum Stage {
    Dialling,
    /// Waiting for the other end's greeting.
    Greeting(Box<Binding>),
    Open,
}

impl Link {
    pub fn new(now: Time, peer: PeerId, addr: SocketAddr) -> Self {
        Self {
            peer,
            contact: 0,
            stage: Stage::Dialling,
            since: now,
            addr,
            rtt: 0.0,
            allowance: Bucket::new(5000.0, 10_000.0),
            strikes: Bucket::new(1.0, 32.0),
        }
    }

    pub fn is_open(&self) -> bool {
        matches!(self.stage, Stage::Open)
    }
}

impl Overlay {
    pub(crate) fn on_connected(&mut self, id: LinkId, mut link: Link, binding: Binding) {
        if id.is_dialled() {
            if !self.links.contains_key(&id) {
                return;
            }
            let hello = Message::Hello(self.greeting(Some(&binding), true));
            self.out.send(self.now, id, Channel::Reliable, hello.encode());
        } else {
            self.out.charge(self.now, HANDSHAKE);
            let to_same_peer = self.links.values().filter(|other| other.peer == link.peer).count();
            let full = self.links.len() >= MAX_LINKS || to_same_peer >= MAX_LINKS_A_PEER;
            if full || link.peer == self.me.id {
                self.counts.over_limit += 1;
                return self.out.close(self.now, id, CloseCode::Full);
            }
        }
        link.stage = Stage::Greeting(Box::new(binding));
        self.links.insert(id, link);
    }

    /// Admits or refuses the other end of a link. Gives its contact if the link is now open.
    pub(crate) fn on_hello(&mut self, id: LinkId, hello: &Greeting) -> Option<usize> {
        let link = self.links.get(&id)?;
        let Stage::Greeting(binding) = &link.stage else { return None };
        let (binding, addr, rtt) = (**binding, link.addr, link.rtt);
        let card = card_of(link.peer, addr, hello);
        let claim = Claim { binding: &binding, world: hello.world, by_dialler: !id.is_dialled() };
        let admitted = if !claim.holds(self.me.secret.as_ref(), hello.proof.as_ref()) {
            Err(CloseCode::WrongSecret)
        } else if hello.world != self.me.world {
            Err(CloseCode::WrongWorld)
        } else {
            self.contact_for(&card, None).ok_or(CloseCode::Full)
        };
        let index = admitted.inspect_err(|&code| self.close_link(id, code)).ok()?;

        self.repay_voucher(index);
        self.adopt_card(index, &card, None);
        if !id.is_dialled() {
            let hello = Message::Hello(self.greeting(Some(&binding), false));
            self.out.send(self.now, id, Channel::Reliable, hello.encode());
        }
        let link = self.links.get_mut(&id)?;
        (link.stage, link.since) = (Stage::Open, self.now);
        let contact = &mut self.contacts[index];
        (contact.addr, contact.local, contact.voucher) = (addr, card.local, None);
        (contact.name, contact.route.rtt) = (card.name.into(), rtt);
        self.use_link(index, id);
        // Were both ends to close duplicates, each could close the one that the other kept.
        let arbiter = self.me.id < card.id;
        let surplus = |other: LinkId, link: &Link| {
            let spare = matches!(link.stage, Stage::Dialling) || (arbiter && link.is_open());
            link.peer == card.id && other != id && spare
        };
        self.close_links(surplus, CloseCode::Duplicate);
        self.on_greeted(index, hello);
        Some(index)
    }

    /// Takes a greeting that came through the tracker. A datagram asks; a reliable one answers.
    pub(crate) fn on_relayed_hello(
        &mut self,
        peer: PeerId,
        hello: &Greeting,
        channel: Channel,
    ) -> Option<usize> {
        let unknown = SocketAddr::from(([0, 0, 0, 0], 0));
        let addr = self.contacts.get(&peer).map_or(unknown, |contact| contact.addr);
        let card = card_of(peer, addr, hello);
        let index = self.contact_for(&card, None)?;
        if self.contacts[index].session != card.session {
            self.adopt_card(index, &card, None);
        }
        // An answer that we never asked for was meant for an earlier session of ours.
        let route = &self.contacts[index].route;
        if channel == Channel::Datagram || (!route.can_relay && route.attempt.is_none()) {
            let answer = Message::Hello(self.greeting(None, false));
            self.relay(index, Channel::Reliable, answer.encode());
        }
        let route = &mut self.contacts[index].route;
        route.can_relay = true;
        if route.link.is_none() || route.is_late(self.now, 0.5) {
            route.rtt = 2.0 * self.tracker.rtt;
            route.generation = route.generation.wrapping_add(1);
            route.awaiting = None;
            self.set_relayed(index, true);
        }
        self.on_greeted(index, hello);
        Some(index)
    }

    fn on_greeted(&mut self, index: usize, hello: &Greeting) {
        let contact = &mut self.contacts[index];
        // It may have forgotten us since the last greeting.
        (contact.state.acked, contact.state.sent) = (None, None);
        contact.told.due = Time(0);
        contact.route.used = self.now;
        self.learn_first_hand(index, &hello.status, 0.0);
    }

    /// Sends by `link` from now on, since the contact was just heard on it.
    #[inline]
    pub(crate) fn use_link(&mut self, index: usize, link: LinkId) {
        let route = &mut self.contacts[index].route;
        (route.awaiting, route.attempt, route.used) = (None, None, self.now);
        if route.link != Some(link) || route.relayed {
            route.link = Some(link);
            route.generation = route.generation.wrapping_add(1);
            self.set_relayed(index, false);
        }
    }

    pub(crate) fn set_relayed(&mut self, index: usize, relayed: bool) {
        let contact = &mut self.contacts[index];
        if std::mem::replace(&mut contact.route.relayed, relayed) != relayed {
            self.events.offer(|| Event::Route { peer: contact.id, relayed });
        }
    }

    pub(crate) fn on_path(&mut self, id: LinkId, addr: SocketAddr, rtt: f64) {
        let Some(link) = self.links.get_mut(&id) else { return };
        (link.addr, link.rtt) = (addr, rtt);
        if let Some(contact) =
            self.contacts.get_mut(&link.peer).filter(|it| it.route.link == Some(id))
        {
            (contact.addr, contact.route.rtt) = (addr, rtt);
        }
    }

    pub(crate) fn on_closed(&mut self, id: LinkId, cause: &Cause) {
        let Some(link) = self.links.swap_remove(&id) else { return };
        let Some(index) = self.contacts.get_index_of(&link.peer) else { return };
        if link.is_open() && *cause == Cause::Remote(CloseCode::Left) {
            return self.part_with(index, LeftReason::Quit);
        }
        self.replace_lost_link(index, id);
    }

    /// Counts a malformed message, and cuts off a peer that keeps sending them.
    pub(crate) fn strike(&mut self, id: LinkId) {
        self.counts.malformed += 1;
        let Some(link) = self.links.get_mut(&id) else { return };
        if link.strikes.take(self.now, 1.0) {
            return;
        }
        let peer = link.peer;
        self.shun(peer, None, BAN);
        self.close_links(|_, link| link.peer == peer, CloseCode::Abuse);
    }

    /// Tells everyone that this peer is leaving.
    pub(crate) fn say_goodbye(&mut self) {
        for index in 0..self.contacts.len() {
            // One that is not linked yet may be showing us on the tracker's word.
            let Contact { route, showing, .. } = &self.contacts[index];
            if route.relayed || (route.link.is_none() && showing.may_see_us) {
                self.relay(index, Channel::Datagram, Message::Data(Data::Goodbye).encode());
            }
        }
        self.close_links(|_, _| true, CloseCode::Left);
    }

    pub(crate) fn close_links(&mut self, which: impl Fn(LinkId, &Link) -> bool, code: CloseCode) {
        let chosen = self.links.iter().filter(|&(&id, link)| which(id, link));
        for id in chosen.map(|(&id, _)| id).collect::<Vec<_>>() {
            self.close_link(id, code);
        }
    }

    pub(crate) fn close_link(&mut self, id: LinkId, code: CloseCode) {
        let Some(link) = self.links.swap_remove(&id) else { return };
        self.out.close(self.now, id, code);
        if let Some(index) = self.contacts.get_index_of(&link.peer) {
            self.replace_lost_link(index, id);
        }
    }

    fn replace_lost_link(&mut self, index: usize, lost: LinkId) {
        let contact = &mut self.contacts[index];
        if contact.route.link == Some(lost) {
            let spare =
                self.links.iter().find(|(_, link)| link.peer == contact.id && link.is_open());
            contact.route.link = spare.map(|(&id, _)| id);
            contact.route.generation = contact.route.generation.wrapping_add(1);
            contact.route.awaiting = None;
            contact.told.due = Time(0);
            self.wake(index);
        }
    }
}

fn card_of(id: PeerId, addr: SocketAddr, hello: &Greeting) -> Card {
    Card { id, session: hello.session, addr, local: hello.local.clone(), name: hello.name.clone() }
}
