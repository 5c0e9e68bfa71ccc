//! How peers come and go: joining, leaving, and expiry.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use neighbourcast_shared::{
    id::PeerId,
    motion::Estimate,
    remote_clock::RemoteClock,
    secret::Claim,
    transport::{Cause, CloseCode, DIAL_TIMEOUT, LinkId},
    wire::{Capabilities, Card, Greeting, Message, REPORT_PATIENCE, Welcome},
};
use tracing::debug;

use super::{
    border::Border,
    introduce::{News, introduce},
    limits::PeerLimits,
    parts::Parts,
    peer_info::{PeerInfo, rtt_seconds},
    roster::{Connection, Resident},
};
use crate::tuning::{JOIN_COST, MAX_PENDING, SWEEP_PEERS, SWEEP_TICKS};

pub fn on_connected(shard: &mut Parts, connection: Connection) {
    let is_member = shard.cluster.siblings.contains_key(&connection.id);
    if connection.link.is_dialled() {
        shard.cluster.on_connected(&mut shard.cx, connection);
    } else if shard.pending.len() >= MAX_PENDING && !is_member {
        refuse(shard, connection, CloseCode::Full);
    } else {
        shard.pending.insert(connection.link, connection);
        if let Some(peer) = shard.roster.residents.get_mut(&connection.id)
            && peer.info.card.add_second_address(connection.addr)
        {
            shard.subscribers.readdress(&mut shard.cx, &mut shard.cluster, &peer.info);
        }
    }
}

pub fn refuse(shard: &mut Parts, Connection { link, addr, .. }: Connection, code: CloseCode) {
    debug!(%addr, ?code, "refusing a connection");
    shard.cx.stats.refusals += 1;
    shard.pending.swap_remove(&link);
    match shard.roster.by_link.get(&link) {
        Some(&id) => dismiss(shard, id, code),
        None => shard.cx.out.close(link, code),
    }
}

pub fn join(shard: &mut Parts, connection: Connection, greeting: Greeting) {
    let Connection { link, id, addr, rtt, binding, .. } = connection;
    let Greeting { world, proof, session, name, local, status } = greeting;
    let (config, residents) = (&shard.cx.config, &shard.roster.residents);
    let claim = Claim { binding: &binding, world, by_dialler: true };
    if !claim.holds(config.secret.as_ref(), proof.as_ref()) {
        return refuse(shard, connection, CloseCode::WrongSecret);
    }
    if residents.len() >= config.max_peers && !residents.contains_key(&id) {
        return refuse(shard, connection, CloseCode::Full);
    }
    shard.pending.swap_remove(&link);
    let is_known = shard.roster.info(id).is_some_and(|known| known.card.session == session);
    debug!(peer = %id.short(), %addr, is_known, "admitting a peer");
    let mut limits = PeerLimits::new(config);
    if let Some(earlier) = release(shard, id, Parting::Lost) {
        limits = earlier.limits;
        if earlier.link != link {
            shard.cx.out.close(earlier.link, CloseCode::Duplicate);
        }
    }
    let earlier = shard.subscribers.current(id).filter(|it| it.card.session != session).cloned();
    if let Some(member) = &earlier {
        let since = shard.subscribers.away_since(id).unwrap_or(shard.cx.now);
        shard.lines().on_lapsed(member, since);
    }
    let Parts { cx, roster, cluster, heartbeats, border, connectivity, subscribers, .. } = shard;
    let (now, card) = (cx.now, Card { id, session, addr, local, name });
    limits.messages.charge(now, JOIN_COST);
    let estimate = Estimate { mover: status.mover, dated: now, heard: now };
    let mut peer = Box::new(Resident {
        info: PeerInfo { card, world, estimate, rtt: rtt_seconds(rtt) },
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
        outside_since: None,
        shards_version: 0,
        capabilities: Capabilities::NONE,
        away_since: None,
    });
    peer.observe(now, status);
    if earlier.is_some() {
        subscribers.announce(cx, cluster, &peer.info, Default::default());
    }
    roster.admit(peer);
    cx.stats.joins += 1;
    let welcome = Welcome {
        proof: Claim { by_dialler: false, ..claim }.prove(cx.config.secret.as_ref()),
        strategy: cx.config.strategy.clone(),
        population: heartbeats.population(roster, world),
        observed: addr,
    };
    cx.out.reliable(link, &Message::Welcome(Box::new(welcome)));
    cluster.tell_of_shards(cx, &mut roster.residents[&id]);
    introduce(cx, roster, id, if is_known { News::Rejoined } else { News::Joined });
    border.mirror(cx, cluster, &mut roster.residents[&id]);
    connectivity.ask(now);
}

pub fn on_path(shard: &mut Parts, link: LinkId, addr: SocketAddr, rtt: Duration) {
    let Parts { cx, pending, roster, cluster, subscribers, .. } = shard;
    if let Some(id) = roster.by_link.get(&link) {
        let peer = &mut roster.residents[id].info;
        peer.rtt = rtt_seconds(rtt);
        if std::mem::replace(&mut peer.card.addr, addr) != addr {
            subscribers.readdress(cx, cluster, peer);
        }
    } else if let Some(connection) = pending.get_mut(&link) {
        (connection.addr, connection.rtt) = (addr, rtt);
    } else if let Some(sibling) = cluster.on_link(link) {
        sibling.rtt = rtt;
    }
}

pub fn on_closed(shard: &mut Parts, link: LinkId, cause: &Cause) {
    if let Some(&id) = shard.roster.by_link.get(&link) {
        debug!(peer = %id.short(), %cause, "a peer's link ended");
        let parting = match cause {
            Cause::Remote(CloseCode::Moved) => Parting::Moved,
            Cause::Remote(CloseCode::Left) => Parting::Left,
            _ => Parting::Lost,
        };
        let moved = parting == Parting::Moved;
        let (target, peer) = (shard.handoffs.take(id), release(shard, id, parting));
        let Parts { cx, roster, .. } = shard;
        *(if moved { &mut cx.stats.handoffs } else { &mut cx.stats.leaves }) += 1;
        if let Some((peer, target)) = peer.zip(target).filter(|_| moved) {
            roster.add_visitor(peer.info, target, cx.config.max_peers);
        }
    } else if shard.pending.swap_remove(&link).is_none() {
        shard.cluster.on_closed(&mut shard.cx, link, cause);
    }
}

/// Closes a resident's link and forgets it.
pub fn dismiss(shard: &mut Parts, id: PeerId, code: CloseCode) {
    let parting = if code == CloseCode::Abuse { Parting::Left } else { Parting::Lost };
    if let Some(peer) = release(shard, id, parting) {
        shard.cx.out.close(peer.link, code);
    }
}

/// How a resident's time here ends.
#[derive(Clone, Copy, PartialEq)]
enum Parting {
    Left,
    Moved,
    /// It may be back, here or on another shard.
    Lost,
}

/// Takes a resident out of every table.
fn release(shard: &mut Parts, id: PeerId, parting: Parting) -> Option<Box<Resident>> {
    let Parts { cx, roster, cluster, connectivity, subscribers, handoffs, .. } = shard;
    let peer = roster.remove(id)?;
    cx.stats.links -= peer.list.len() as u64;
    handoffs.take(id);
    subscribers.release(cx, cluster, id, parting != Parting::Left);
    if parting != Parting::Moved {
        Border::mirror_departure(cx.now, cluster, &peer);
        connectivity.ask(cx.now);
    }
    Some(peer)
}

/// Housekeeping for the connections that have yet to join, and for the next few residents.
pub fn sweep(shard: &mut Parts, may_expire: bool) {
    let (now, count) = (shard.cx.now, shard.roster.residents.len());
    shard.pending.retain(|&link, connection| {
        let has_expired = may_expire && now >= connection.since + DIAL_TIMEOUT;
        if has_expired {
            shard.cx.out.close(link, CloseCode::Silent);
        }
        !has_expired
    });
    for _ in 0..(count / SWEEP_TICKS).max(SWEEP_PEERS).min(count) {
        let Parts { cx, roster, cluster, handoffs, planning, .. } = shard;
        let Some(peer) = roster.next_to_sweep() else { return };
        let id = peer.info.card.id;
        if may_expire && now > peer.info.estimate.heard + REPORT_PATIENCE {
            debug!(peer = %id.short(), "forgetting a silent peer");
            cx.stats.expired += 1;
            dismiss(shard, id, CloseCode::Silent);
        } else if cluster.version > 0 {
            cluster.tell_of_shards(cx, &mut roster.residents[&id]);
            handoffs.consider(cx, cluster, roster, &planning.map, id);
        }
    }
}
