//! How peers come and go: joining, leaving, and expiry.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use neighbourcast_shared::{
    id::{PeerId, WorldId},
    remote_clock::RemoteClock,
    secret::Claim,
    time::Time,
    transport::{Binding, Cause, CloseCode, DIAL_TIMEOUT, LinkId},
    wire::{Card, Greeting, Message, REPORT_PATIENCE, Welcome},
};

use super::{
    Shard,
    introduce::News,
    limits::{JOIN_COST, MAX_STRANGERS, PeerLimits},
    roster::{Resident, Track, rtt_seconds},
};

/// Housekeeping visits this many residents a tick, or a fifth of them if that is more.
const SWEEP: usize = 2048;

/// A finished handshake.
#[derive(Clone, Copy)]
pub struct Connection {
    pub link: LinkId,
    pub id: PeerId,
    pub addr: SocketAddr,
    pub rtt: Duration,
    pub binding: Binding,
    pub since: Time,
}

impl Shard {
    pub(super) fn on_connected(&mut self, connection: Connection) {
        if connection.link.is_dialled() {
            return self.greet_sibling(connection);
        }
        if self.strangers.len() >= MAX_STRANGERS && !self.cluster.has(connection.id) {
            return self.refuse(connection.link, CloseCode::Full);
        }
        self.strangers.insert(connection.link, connection);
    }

    pub(super) fn refuse(&mut self, link: LinkId, code: CloseCode) {
        self.stats.refusals += 1;
        self.strangers.swap_remove(&link);
        match self.roster.by_link.get(&link) {
            Some(&id) => self.dismiss(id, code),
            None => self.out.close(link, code),
        }
    }

    pub(super) fn join(&mut self, connection: Connection, greeting: Greeting) {
        let Connection { link, id, addr, rtt, binding, .. } = connection;
        let Greeting { world, proof, session, name, local, status } = greeting;
        let claim = Claim { binding: &binding, world, by_dialler: true };
        if !claim.holds(self.config.secret.as_ref(), proof.as_ref()) {
            return self.refuse(link, CloseCode::WrongSecret);
        }
        if self.roster.residents.len() >= self.config.max_peers && !self.serves(id) {
            return self.refuse(link, CloseCode::Full);
        }
        self.strangers.swap_remove(&link);
        let is_known = self.roster.track(id).is_some_and(|known| known.card.session == session);
        let mut limits = PeerLimits::new(&self.config);
        if let Some(earlier) = self.release(id, false) {
            limits = earlier.limits;
            if earlier.link != link {
                self.out.close(earlier.link, CloseCode::Duplicate);
            }
        }
        let now = self.now;
        limits.messages.charge(now, JOIN_COST);
        let (card, rtt) = (Card { id, session, addr, local, name }, rtt_seconds(rtt));
        let (course, interest) = (status.mover.course, status.mover.interest);
        let mut peer = Box::new(Resident {
            track: Track { card, world, course, dated: now, heard: now, interest, rtt },
            link,
            binding,
            status,
            clock: RemoteClock::default(),
            joined: now,
            pulsed: now,
            list: Arc::default(),
            told: Vec::new(),
            limits,
            cover: None,
            watchers: Vec::new(),
            astray_since: None,
            shards_version: 0,
        });
        peer.observe(now, status);
        self.roster.admit(peer);
        self.stats.joins += 1;
        let welcome = Welcome {
            proof: Claim { by_dialler: false, ..claim }.prove(self.config.secret.as_ref()),
            strategy: self.config.strategy.clone(),
            population: self.population(world),
            observed: addr,
        };
        self.out.reliable(link, &Message::Welcome(Box::new(welcome)));
        self.tell_of_shards(id);
        self.introduce(id, if is_known { News::Rejoined } else { News::Joined });
        self.mirror(id);
        self.connectivity.ask(now);
    }

    /// The peers in a world, on all shards.
    pub(super) fn population(&self, world: WorldId) -> u32 {
        let here = self.roster.worlds.get(&world).map_or(0, |world| world.residents);
        here.saturating_add(self.cluster.elsewhere(world))
    }

    pub(super) fn on_path(&mut self, link: LinkId, addr: SocketAddr, rtt: Duration) {
        if let Some(&id) = self.roster.by_link.get(&link) {
            let track = &mut self.roster.residents[&id].track;
            track.rtt = rtt_seconds(rtt);
            if std::mem::replace(&mut track.card.addr, addr) != addr {
                self.readdress_subscriber(id);
            }
        } else if let Some(stranger) = self.strangers.get_mut(&link) {
            (stranger.addr, stranger.rtt) = (addr, rtt);
        } else if let Some(sibling) = self.cluster.on_link(link) {
            sibling.rtt = rtt;
        }
    }

    pub(super) fn on_closed(&mut self, link: LinkId, cause: &Cause) {
        if let Some(&id) = self.roster.by_link.get(&link) {
            let target = self.zones.ordered_to(id);
            let moved = *cause == Cause::Remote(CloseCode::Moved);
            let peer = self.release(id, moved);
            *(if moved { &mut self.stats.handoffs } else { &mut self.stats.leaves }) += 1;
            if let Some((peer, shard)) = peer.zip(target).filter(|_| moved) {
                self.roster.host(peer.track, shard, self.config.max_peers);
            }
        } else if self.strangers.swap_remove(&link).is_none() {
            self.on_sibling_closed(link, cause);
        }
    }

    /// Closes a resident's link and forgets it.
    pub(super) fn dismiss(&mut self, id: PeerId, code: CloseCode) {
        if let Some(peer) = self.release(id, false) {
            self.out.close(peer.link, code);
        }
    }

    /// Takes a resident out of every table.
    fn release(&mut self, id: PeerId, moved: bool) -> Option<Box<Resident>> {
        let peer = self.roster.remove(id)?;
        self.stats.links -= peer.list.len() as u64;
        self.zones.forget(id);
        self.withdraw_subscriber(id, moved);
        if !moved {
            self.mirror_departure(&peer);
            self.connectivity.ask(self.now);
        }
        Some(peer)
    }

    pub(super) fn expire_strangers(&mut self) {
        if self.now < self.patient_until {
            return;
        }
        self.strangers.retain(|&link, stranger| {
            let waiting = self.now < stranger.since + DIAL_TIMEOUT;
            if !waiting {
                self.out.close(link, CloseCode::Silent);
            }
            waiting
        });
    }

    /// Housekeeping for the next few residents, so that no tick is long.
    pub(super) fn sweep_residents(&mut self) {
        let count = self.roster.residents.len();
        for _ in 0..(count / 5).max(SWEEP).min(count) {
            // Downwards, because a removal fills its gap from the top.
            let top = self.roster.residents.len();
            self.roster.sweep = self.roster.sweep.wrapping_sub(1).min(top.saturating_sub(1));
            let Some((&id, peer)) = self.roster.residents.get_index(self.roster.sweep) else {
                return;
            };
            if self.now > (peer.track.heard + REPORT_PATIENCE).max(self.patient_until) {
                self.stats.expired += 1;
                self.dismiss(id, CloseCode::Silent);
            } else if self.cluster.version > 0 {
                self.tell_of_shards(id);
                self.consider_handoff(id);
            }
        }
    }
}
