//! Sorts what arrives by sender and kind, and holds each peer to its limits.

use std::{sync::Arc, time::Duration};

use neighbourcast_shared::{
    id::PeerId,
    transport::{CloseCode, LinkId},
    wire::{ListChanges, MAX_LIST, Message, Pulse, Report, WireError, shard::ShardMessage},
};

use super::{
    Shard,
    admission::Connection,
    introduce::News,
    limits::{BYTES_PER_MESSAGE, SUBSCRIPTION_COST},
    roster::place,
};

/// How long a check is put off for a peer that asks too often.
const CHECK_PENALTY: Duration = Duration::from_secs(1);

impl Shard {
    pub(super) fn on_bytes(&mut self, link: LinkId, bytes: &[u8], reliable: bool) {
        self.stats.messages += 1;
        if let Some(&id) = self.roster.by_link.get(&link) {
            let cost = 1.0 + bytes.len() as f64 / BYTES_PER_MESSAGE;
            if self.roster.residents[&id].limits.messages.take(self.now, cost) {
                self.on_resident_message(id, Message::decode(bytes), reliable);
            } else {
                self.stats.limited += 1;
                self.expel(id);
            }
        } else if let Some(&stranger) = self.strangers.get(&link) {
            // A datagram can overtake the first message.
            if reliable {
                self.on_first_message(stranger, bytes);
            }
        } else if let Some(id) = self.cluster.on_link(link).map(|sibling| sibling.member.id) {
            match Message::decode(bytes) {
                Ok(Message::Shard(message)) => self.on_sibling_message(id, *message, reliable),
                _ => self.stats.dropped += 1,
            }
        }
    }

    fn on_first_message(&mut self, stranger: Connection, bytes: &[u8]) {
        match Message::decode(bytes) {
            Ok(Message::Join(greeting)) => return self.join(stranger, *greeting),
            Ok(Message::Shard(message)) => {
                if let ShardMessage::Hello(proof) = *message {
                    return self.accept_sibling(stranger, proof);
                }
            }
            _ => {}
        }
        self.stats.dropped += 1;
        self.refuse(stranger.link, CloseCode::Abuse);
    }

    fn on_resident_message(
        &mut self,
        id: PeerId,
        message: Result<Message, WireError>,
        reliable: bool,
    ) {
        let peer = &mut self.roster.residents[&id];
        match message {
            Ok(Message::Report(report)) => self.on_report(id, report),
            Ok(Message::Call(other)) => self.on_call(id, other),
            Ok(Message::Relay(relay)) => self.on_relay(id, relay, reliable),
            Ok(Message::ListChanges(changes)) if reliable => self.on_list_changes(id, changes),
            Ok(Message::Lookup(lookup)) if reliable => self.on_lookup(id, lookup),
            Ok(Message::Subscriptions(subscriptions)) if reliable => {
                peer.limits.messages.charge(self.now, SUBSCRIPTION_COST);
                self.on_subscriptions(id, subscriptions);
            }
            Ok(Message::Join(greeting)) if reliable => {
                let (link, binding, addr) = (peer.link, peer.binding, peer.track.card.addr);
                let rtt = Duration::from_secs_f64(peer.track.rtt);
                self.join(Connection { link, id, addr, rtt, binding, since: self.now }, *greeting);
            }
            // A later version may send kinds that this one does not know.
            Err(WireError::UnknownKind(_)) => self.stats.dropped += 1,
            Ok(_) | Err(_) => {
                self.stats.dropped += 1;
                if !peer.limits.malformed.take(self.now, 1.0) {
                    self.expel(id);
                }
            }
        }
    }

    fn expel(&mut self, id: PeerId) {
        self.stats.expelled += 1;
        self.dismiss(id, CloseCode::Abuse);
    }

    fn on_report(&mut self, id: PeerId, Report { status, answer }: Report) {
        let (now, peer) = (self.now, &mut self.roster.residents[&id]);
        let is_news = status.is_newer_than(&peer.status);
        peer.track.heard = now;
        if !(peer.limits.reports.take(now, 1.0) && self.limits.reports.take(now, 1.0)) {
            self.stats.limited += 1;
            return;
        }
        let (world, link, pulsed) = (peer.track.world, peer.link, peer.pulsed);
        let last_build = self.roster.worlds[&world].last_build;
        if answer || self.config.services.build_notices && last_build >= Some(pulsed) {
            peer.pulsed = now;
            let age = last_build.map(|built| (now - built).as_millis());
            let build_age_ms = age.map(|age| age.try_into().unwrap_or(u32::MAX));
            let pulse = Pulse { population: self.population(world), build_age_ms };
            self.out.datagram(link, &Message::Pulse(pulse));
        }
        if !is_news {
            return;
        }
        let peer = &mut self.roster.residents[&id];
        let jumped = status.teleports != peer.status.teleports;
        if jumped {
            peer.told.clear();
        }
        let news = if jumped { News::Jumped } else { News::of(&peer.track, &status.mover.course) };
        peer.observe(now, status);
        place(&mut self.roster.grid, &peer.track);
        self.introduce(id, news);
        self.mirror(id);
    }

    fn on_list_changes(&mut self, id: PeerId, mut changes: ListChanges) {
        let peer = &mut self.roster.residents[&id];
        let list = Arc::make_mut(&mut peer.list);
        self.stats.links -= list.len() as u64;
        changes.removed.sort_unstable();
        list.retain(|other| changes.removed.binary_search(other).is_err());
        list.reserve_exact(changes.added.len().min(MAX_LIST - list.len()));
        for other in changes.added.into_iter().filter(|&other| other != id) {
            match list.binary_search(&other) {
                Err(gap) if list.len() < MAX_LIST => list.insert(gap, other),
                _ => {}
            }
        }
        if list.capacity() > 4 * list.len() + 16 {
            list.shrink_to(2 * list.len());
        }
        self.stats.links += list.len() as u64;
        let may_search = !changes.removed.is_empty() && peer.limits.reports.take(self.now, 1.0);
        if changes.check && peer.limits.checks.take(self.now, 1.0) {
            self.connectivity.ask(self.now);
        } else if changes.check {
            self.stats.limited += 1;
            self.connectivity.ask(self.now + CHECK_PENALTY);
        }
        // Either may have turned since the peer dropped the other.
        if may_search {
            self.introduce(id, News::Unlisted(&changes.removed));
        }
    }
}
