//! How peers come and go: joining, leaving, and expiry.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use neighbourcast_shared::{
    id::PeerId,
    id::PlayerId,
    motion::{Estimate, Vision},
    remote_clock::RemoteClock,
    transport::{Cause, CloseCode, LinkId},
    wire::shard::ShardMessage,
    wire::{Address, Card, FromTracker, Greeting, Join, REPORT_PATIENCE, Welcome},
};
use tracing::debug;

use super::{Shard, operator, whereabouts};
use crate::{
    core::{
        border::Border,
        context::Context,
        introduce::News,
        limits::PeerLimits,
        lobby::Connection,
        logbook::Visit,
        peer_info::{PeerInfo, rtt_seconds},
        profile::Profile,
        roster::{LocalPeer, Roster},
    },
    tuning::{JOIN_COST, SWEEP_PEERS, SWEEP_TICKS},
};

pub fn on_connected(shard: &mut Shard, connection: Connection) {
    let is_member = shard.cluster.sibling(connection.id).is_some();
    if connection.link.is_dialled() {
        shard.cluster.on_connected(&mut shard.cx, connection);
    } else if shard.lobby.is_full() && !is_member {
        refuse(shard, connection, CloseCode::Full);
    } else {
        shard.lobby.insert(connection);
        if let Some(peer) = shard.roster.get_mut(connection.id)
            && peer.info.card.add_second_address(connection.addr)
        {
            peer.mirrored = None;
            shard.subscribers.readdress(&mut shard.cx, &mut shard.cluster, &peer.info);
        }
    }
}

pub fn refuse(shard: &mut Shard, Connection { link, id, addr, .. }: Connection, code: CloseCode) {
    debug!(%addr, ?code, "refusing a connection");
    let (reason, why) = match code {
        CloseCode::WrongSecret => ("secret", "it holds another secret, or none"),
        CloseCode::Idle => ("other", "too many passwords of worlds have been tried lately"),
        CloseCode::Full => ("full", "the shard is full"),
        CloseCode::Abuse => ("malformed", "its first message is not a join"),
        CloseCode::WrongWorld => ("other", "it is a shard, but not one of this cluster"),
        CloseCode::Duplicate => ("other", "another node has only just joined with its key"),
        CloseCode::Silent => ("other", "its join waited out a pause of the tracker"),
        _ => ("other", "it joined again on its link, and is no longer admitted"),
    };
    shard.cx.note_refusal(Visit::of(id, addr), reason, why);
    shard.lobby.remove(link);
    match shard.roster.on_link(link) {
        Some(id) => dismiss(shard, id, code),
        None => shard.cx.out.close(link, code),
    }
}

/// Admits a peer that has passed the gate.
pub fn join(shard: &mut Shard, connection: Connection, join: Join, mut profile: Profile) {
    let Connection { link, id, addr, rtt, binding, .. } = connection;
    let Greeting { world, session, name, local, status, .. } = join.greeting;
    let config = &shard.cx.config;
    if shard.roster.len() >= config.max_peers && !shard.roster.serves(id) {
        return refuse(shard, connection, CloseCode::Full);
    }
    shard.lobby.remove(link);
    let is_known = shard.roster.info(id).is_some_and(|known| known.card.session == session);
    debug!(peer = %id.short(), %addr, is_known, "admitting a peer");
    let mut limits = PeerLimits::new(config);
    if let Some(mut earlier) = release(shard, id, Parting::Lost) {
        limits = earlier.limits;
        if is_known {
            profile.odometer = earlier.profile.odometer.take();
        }
        match earlier.link == link {
            true => {}
            false if is_known => shard.cx.out.close(earlier.link, CloseCode::Duplicate),
            false => shard.access.replace(&mut shard.cx, &earlier),
        }
    }
    if profile.odometer.is_none() && !profile.is_referee {
        let player = profile.player.unwrap_or_else(|| PlayerId::of_key(id));
        profile.odometer = shard.allowances.odometer(&shard.cx.config, player);
    }
    // Until its subscriptions come, publications pass it by, unless lookups are being held back.
    let has_lapsed = shard.subscribers.current(id).is_none() && join.away_ms.is_some();
    let earlier = shard.subscribers.current(id).filter(|it| it.card.session != session).cloned();
    if let Some(member) = &earlier {
        let since = shard.subscribers.away_since(id).unwrap_or(shard.cx.now);
        shard.lines().on_lapsed(member, since);
    }
    let Shard { cx, roster, cluster, heartbeats, connectivity, subscribers, access, clock, .. } =
        shard;
    let now = cx.now;
    let (shown, local) = match () {
        () if join.is_hidden => (Address::Hidden, Vec::new()),
        () if link.is_page() => (Address::Page, Vec::new()),
        () => (addr.into(), local),
    };
    let Profile { player, is_referee, needs_pass, .. } = profile;
    let card = Card { id, session, addr: shown, local, name, ticket_player: player, is_referee };
    cx.has_taken_over |= join.away_ms.is_some();
    limits.messages.charge(now, JOIN_COST);
    let estimate = Estimate { mover: status.mover, dated: now, heard: now };
    let mut peer = Box::new(LocalPeer {
        info: PeerInfo { card, world, estimate, rtt: rtt_seconds(rtt) },
        link,
        addr,
        profile,
        binding,
        status,
        clock: RemoteClock::default(),
        joined: now,
        pulsed: now,
        list: Arc::default(),
        list_number: 0,
        bundle: None,
        mirrored: None,
        told: Vec::new(),
        limits,
        cover: None,
        watchers: Vec::new(),
        outside_since: None,
        shards_version: 0,
        seat: None,
        sent_to_crowd: None,
        away_since: join.away_ms.map(|away| now - Duration::from_millis(away)),
    });
    peer.observe(cx, status);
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
        strategy: cx.config.strategy.clone(),
        population: heartbeats.population(roster, world),
        clock: clock.micros(now),
        player,
        is_referee,
        max_sight: cx.config.max_sight,
        relay_rate: cx.config.relay_rate.min(cx.config.total_relay_rate),
        ipv4: cx.config.ipv4,
        demands_passes: needs_pass,
        wants_audits: cx.config.audits,
        has_lapsed: has_lapsed && !cx.awaits_subscribers()
            || join.away_ms.is_some_and(|it| cx.may_have_passed_by(Duration::from_millis(it))),
    };
    cx.out.reliable(link, &FromTracker::Welcome(Box::new(welcome)));
    access.renew_pass(cx, cluster, clock.at(now), &mut roster[id]);
    access.tell_of_removals(cx, &roster[id]);
    cluster.tell_of_shards(cx, &mut roster[id]);
    connectivity.ask(now);
    whereabouts::follow(shard, id, if is_known { News::Rejoined } else { News::Joined });
    shard.proxy().on_report(id);
}

pub fn on_path(shard: &mut Shard, link: LinkId, addr: SocketAddr, rtt: Duration) {
    let Shard { cx, lobby, roster, cluster, subscribers, .. } = shard;
    if let Some(id) = roster.on_link(link) {
        let peer = &mut roster[id];
        peer.addr = addr;
        peer.info.rtt = rtt_seconds(rtt);
        let shown = &mut peer.info.card.addr;
        if shown.socket().is_some() && std::mem::replace(shown, addr.into()) != addr.into() {
            peer.mirrored = None;
            subscribers.readdress(cx, cluster, &peer.info);
        }
    } else if !lobby.set_path(link, addr, rtt)
        && let Some(sibling) = cluster.on_link(link)
    {
        sibling.rtt = rtt;
    }
}

pub fn on_closed(shard: &mut Shard, link: LinkId, cause: &Cause) {
    if let Some(id) = shard.roster.on_link(link) {
        debug!(peer = %id.short(), %cause, "a peer's link ended");
        let parting = match cause {
            Cause::Remote(CloseCode::Moved) => Parting::Moved,
            Cause::Remote(CloseCode::Left) => Parting::Left,
            _ => Parting::Lost,
        };
        let moved = parting == Parting::Moved;
        let target = shard.handoffs.take(id);
        let peer = release(shard, id, parting);
        let Shard { cx, roster, .. } = shard;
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
            roster.keep_as_border_peer(peer.info, target, cx.config.max_peers);
        }
    } else if !shard.lobby.on_closed(&mut shard.cx, link) {
        shard.cluster.on_closed(&mut shard.cx, link, cause);
    }
}

/// Closes a local peer's link and forgets it.
pub fn dismiss(shard: &mut Shard, id: PeerId, code: CloseCode) {
    if let Some(peer) = release(shard, id, Parting::Lost) {
        shard.cx.out.close(peer.link, code);
    }
}

/// Forgets a local peer that will not be back. The caller ends its link.
pub fn take_out(shard: &mut Shard, id: PeerId) -> Option<Box<LocalPeer>> {
    release(shard, id, Parting::Left)
}

/// How a local peer's time here ends.
#[derive(Clone, Copy, PartialEq)]
enum Parting {
    Left,
    Moved,
    /// It may be back, here or on another shard.
    Lost,
}

/// Takes a local peer out of every table.
fn release(shard: &mut Shard, id: PeerId, parting: Parting) -> Option<Box<LocalPeer>> {
    let Shard { cx, roster, cluster, connectivity, subscribers, handoffs, allowances, .. } = shard;
    let mut peer = roster.remove(id)?;
    shard.crowds.release(&peer, parting == Parting::Left);
    if let Some(odometer) = &mut peer.profile.odometer {
        let player = peer.info.card.player();
        let left = odometer.left(cx.now);
        allowances.note(cx.now, player, left);
        cluster.queue_for_all(cx, ShardMessage::Allowance(id, player, left));
    }
    cx.stats.links -= peer.list.len() as u64;
    handoffs.take(id);
    subscribers.release(cx, cluster, id, parting != Parting::Left);
    if parting != Parting::Moved {
        Border::mirror_departure(cx.now, cluster, &peer);
        connectivity.ask(cx.now);
    }
    Some(peer)
}

/// Tells a local peer if its sight is so long that another of its world is not seen from as far.
fn tell_of_sight_limit(cx: &mut Context, roster: &mut Roster, id: PeerId) {
    let bound = roster.note_sight_bound(id);
    let peer = &mut roster[id];
    let interest = peer.info.estimate.mover.interest;
    let is_cut = interest.vision == Vision::Bounded && interest.sight > bound;
    if is_cut && std::mem::replace(&mut peer.profile.cut_sight, interest.sight) != interest.sight {
        cx.out.reliable(peer.link, &FromTracker::SightLimited(bound));
    }
}

/// Housekeeping for the next few local peers.
pub fn sweep(shard: &mut Shard, may_expire: bool) {
    let now = shard.cx.now;
    let count = shard.roster.len();
    for _ in 0..(count / SWEEP_TICKS).max(SWEEP_PEERS).min(count) {
        let Shard { cx, roster, cluster, handoffs, planning, access, clock, .. } = shard;
        let Some(peer) = roster.next_to_sweep() else { return };
        let id = peer.info.card.id;
        if may_expire && now > peer.info.estimate.heard + REPORT_PATIENCE {
            debug!(peer = %id.short(), "forgetting a silent peer");
            cx.stats.expired += 1;
            cx.log_leave(peer, "it fell silent");
            dismiss(shard, id, CloseCode::Silent);
            continue;
        }
        access.renew_pass(cx, cluster, clock.at(now), &mut roster[id]);
        tell_of_sight_limit(cx, roster, id);
        if cluster.version() > 0 {
            cluster.tell_of_shards(cx, &mut roster[id]);
            handoffs.consider(cx, cluster, roster, planning.map(), id);
        }
    }
}
