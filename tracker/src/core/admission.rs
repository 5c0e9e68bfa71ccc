//! How peers come and go: joining, leaving, and expiry.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use neighbourcast_shared::{
    id::PeerId,
    motion::Estimate,
    remote_clock::RemoteClock,
    secret::Proof,
    transport::{Cause, CloseCode, DIAL_TIMEOUT, LinkId},
    wire::{
        Capabilities, Card, Greeting, HIDDEN, Message, PAGE, REPORT_PATIENCE, Welcome,
        is_placeholder,
    },
};
use tracing::debug;

use super::{
    border::Border,
    introduce::{News, introduce},
    limits::PeerLimits,
    logbook::Visit,
    operator,
    parts::Parts,
    peer_info::{PeerInfo, rtt_seconds},
    roster::{Connection, Resident},
    speed::Odometer,
    standing::Standing,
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

pub fn refuse(shard: &mut Parts, Connection { link, id, addr, .. }: Connection, code: CloseCode) {
    debug!(%addr, ?code, "refusing a connection");
    let (reason, why) = match code {
        CloseCode::WrongSecret => ("secret", "it holds another secret, or none"),
        CloseCode::Full => ("full", "the shard is full"),
        CloseCode::Abuse => ("malformed", "its first message is not a join"),
        CloseCode::WrongWorld => ("other", "it is a shard, but not one of this cluster"),
        CloseCode::Duplicate => ("other", "another node has only just joined with its key"),
        CloseCode::Silent => ("other", "its join waited out a pause of the tracker"),
        _ => ("other", "it joined again on its link, and is no longer admitted"),
    };
    shard.cx.note_refusal(Visit::of(id, addr), reason, why);
    shard.access.held.swap_remove(&link);
    shard.pending.swap_remove(&link);
    match shard.roster.by_link.get(&link) {
        Some(&id) => dismiss(shard, id, code),
        None => shard.cx.out.close(link, code),
    }
}

/// Admits a peer that has passed the gate. `proof` is ours, for its welcome.
pub fn join(
    shard: &mut Parts,
    connection: Connection,
    greeting: Greeting,
    proof: Option<Proof>,
    mut standing: Standing,
) {
    let Connection { link, id, addr, rtt, binding, is_hidden, .. } = connection;
    let Greeting { world, session, name, local, status, .. } = greeting;
    let (config, residents) = (&shard.cx.config, &shard.roster.residents);
    if residents.len() >= config.max_peers && !residents.contains_key(&id) {
        return refuse(shard, connection, CloseCode::Full);
    }
    shard.pending.swap_remove(&link);
    let is_known = shard.roster.info(id).is_some_and(|known| known.card.session == session);
    debug!(peer = %id.short(), %addr, is_known, "admitting a peer");
    let mut limits = PeerLimits::new(config);
    standing.odometer = Odometer::new(config).map(Box::new);
    if let Some(mut earlier) = release(shard, id, Parting::Lost) {
        limits = earlier.limits;
        if is_known {
            standing.odometer = earlier.standing.odometer.take();
        }
        match earlier.link == link {
            true => {}
            false if is_known => shard.cx.out.close(earlier.link, CloseCode::Duplicate),
            false => shard.access.replace(&mut shard.cx, &earlier),
        }
    }
    let earlier = shard.subscribers.current(id).filter(|it| it.card.session != session).cloned();
    if let Some(member) = &earlier {
        let since = shard.subscribers.away_since(id).unwrap_or(shard.cx.now);
        shard.lines().on_lapsed(member, since);
    }
    let Parts { cx, roster, cluster, heartbeats, border, connectivity, subscribers, .. } = shard;
    let placeholder = is_hidden.then_some(HIDDEN).or(link.is_page().then_some(PAGE));
    let (shown, local) = placeholder.map_or((addr, local), |shown| (shown, Vec::new()));
    let (now, card) = (cx.now, Card { id, session, addr: shown, local, name });
    limits.messages.charge(now, JOIN_COST);
    let estimate = Estimate { mover: status.mover, dated: now, heard: now };
    let mut peer = Box::new(Resident {
        info: PeerInfo { card, world, estimate, rtt: rtt_seconds(rtt) },
        link,
        addr,
        standing,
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
    if !peer.keeps_speed_limit(cx, status.mover.course) {
        roster.admit(peer);
        return operator::expel_for_speed(shard, id);
    }
    // One that is known has only come from another shard, or by another link.
    if !is_known {
        cx.log_join(&peer);
    }
    if earlier.is_some() {
        subscribers.announce(cx, cluster, &peer.info, Default::default());
    }
    roster.admit(peer);
    cx.stats.joins += 1;
    let welcome = Welcome {
        proof,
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
        let peer = &mut roster.residents[id];
        (peer.addr, peer.info.rtt) = (addr, rtt_seconds(rtt));
        let shown = &mut peer.info.card.addr;
        if !is_placeholder(*shown) && std::mem::replace(shown, addr) != addr {
            subscribers.readdress(cx, cluster, &peer.info);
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
        if let Some(peer) = peer.as_ref().filter(|_| !moved) {
            let why = if parting == Parting::Left {
                "it quit".into()
            } else {
                format!("its link ended: {cause}")
            };
            cx.log_leave(peer, &why);
        }
        if let Some((peer, target)) = peer.zip(target).filter(|_| moved) {
            roster.add_visitor(peer.info, target, cx.config.max_peers);
        }
    } else if shard.pending.swap_remove(&link).is_none() {
        shard.cluster.on_closed(&mut shard.cx, link, cause);
    }
}

/// Closes a resident's link and forgets it.
pub fn dismiss(shard: &mut Parts, id: PeerId, code: CloseCode) {
    if let Some(peer) = release(shard, id, Parting::Lost) {
        shard.cx.out.close(peer.link, code);
    }
}

/// Forgets a resident that will not be back. The caller ends its link.
pub fn take_out(shard: &mut Parts, id: PeerId) -> Option<Box<Resident>> {
    release(shard, id, Parting::Left)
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
        let Parts { cx, roster, cluster, handoffs, planning, access, clock, .. } = shard;
        let Some(peer) = roster.next_to_sweep() else { return };
        let id = peer.info.card.id;
        if may_expire && now > peer.info.estimate.heard + REPORT_PATIENCE {
            debug!(peer = %id.short(), "forgetting a silent peer");
            cx.stats.expired += 1;
            cx.log_leave(peer, "it fell silent");
            dismiss(shard, id, CloseCode::Silent);
            continue;
        }
        access.renew_pass(cx, cluster, clock.at(now), &mut roster.residents[&id]);
        if cluster.version > 0 {
            cluster.tell_of_shards(cx, &mut roster.residents[&id]);
            handoffs.consider(cx, cluster, roster, &planning.map, id);
        }
    }
}
