//! Sorts what arrives by sender and kind, and holds each peer to its limits.

use std::time::Duration;

use neighbourcast_shared::{
    id::PeerId,
    transport::{CloseCode, LinkId},
    wire::{
        Data, FromTracker, ListChanges, ListUpdate, PeerMessage, Pulse, Relay, Report, ToTracker,
        Wire, WireError, crowd::Announcement, is_relay, shard::ShardMessage,
    },
};

use super::{
    Shard,
    admission::refuse,
    audit, gate,
    operator::{self, expel},
    whereabouts,
};
use crate::{
    core::{
        border::Border,
        config::Role,
        introduce::{News, introduce},
        lobby::Connection,
        peer_info::PeerInfo,
        rooms,
    },
    tuning::{
        BYTES_PER_MESSAGE, CHECK_PENALTY, RELAY_MESSAGE_RESERVE, ROOMS_COST, SUBSCRIPTION_COST,
    },
};

pub fn on_bytes(shard: &mut Shard, link: LinkId, bytes: &[u8], reliable: bool) {
    let Shard { cx, lobby, roster, cluster, .. } = shard;
    cx.stats.messages += 1;
    if let Some(id) = roster.on_link(link) {
        let cost = 1.0 + bytes.len() as f64 / BYTES_PER_MESSAGE;
        let allowance = &mut roster[id].limits.messages;
        if !reliable && is_relay(bytes) && allowance.available(cx.now) < RELAY_MESSAGE_RESERVE {
            cx.stats.limited += 1;
        } else if allowance.take(cx.now, cost) {
            on_peer_message(shard, id, ToTracker::decode(bytes), reliable);
        } else {
            cx.stats.limited += 1;
            expel(shard, id, "too many messages");
        }
    } else if let Some(connection) = lobby.get(link) {
        if cx.pause.has_held_up(cx.now, connection.since, connection.rtt) {
            return refuse(shard, connection, CloseCode::Silent);
        }
        // A datagram can overtake the first message.
        if reliable && let Err(code) = on_first_message(shard, connection, bytes) {
            refuse(shard, connection, code);
        }
    } else if let Some(id) = cluster.on_link(link).map(|sibling| sibling.member.id) {
        match ShardMessage::decode(bytes) {
            Ok(message) => on_shard_message(shard, id, message, reliable),
            Err(_) => match FromTracker::decode(bytes) {
                Ok(FromTracker::Answers(answers)) => cluster.on_answers(cx, id, &answers),
                _ => cx.stats.dropped += 1,
            },
        }
    }
}

/// Either a peer or another shard has dialled.
fn on_first_message(
    shard: &mut Shard,
    connection: Connection,
    bytes: &[u8],
) -> Result<(), CloseCode> {
    let Shard { cx, lobby, cluster, .. } = shard;
    let link = connection.link;
    match (ToTracker::decode(bytes), ShardMessage::decode(bytes)) {
        (Ok(ToTracker::Prove(offer)), _) => lobby.on_offer(cx, link, Role::Peer, offer)?,
        (Ok(ToTracker::Join(join)), _) => gate::on_join(shard, connection, *join),
        (_, Ok(ShardMessage::Prove(_) | ShardMessage::Hello(_)))
            if cluster.sibling(connection.id).is_none() =>
        {
            return Err(CloseCode::WrongWorld);
        }
        (_, Ok(ShardMessage::Prove(offer))) => lobby.on_offer(cx, link, Role::Shard, offer)?,
        (_, Ok(ShardMessage::Hello(proof))) => {
            if !lobby.proves(cx, link, Role::Shard, proof) {
                return Err(CloseCode::WrongSecret);
            }
            lobby.remove(link);
            cluster.accept(cx, connection);
        }
        _ => {
            cx.stats.dropped += 1;
            return Err(CloseCode::Abuse);
        }
    }
    Ok(())
}

fn on_peer_message(
    shard: &mut Shard,
    id: PeerId,
    message: Result<ToTracker, WireError>,
    reliable: bool,
) {
    let Shard { cx, roster, cluster, subscribers, .. } = shard;
    let peer = &mut roster[id];
    match message {
        Ok(ToTracker::Report(report)) => on_report(shard, id, report),
        Ok(ToTracker::Call(other)) => shard.forwarder().on_call(id, other),
        Ok(ToTracker::Relay(relay)) => shard.forwarder().on_relay(id, relay, reliable),
        Ok(ToTracker::Multicasts(all)) if !reliable => shard.forwarder().on_multicasts(id, all),
        Ok(ToTracker::Alias(alias)) if reliable => shard.forwarder().on_alias(id, alias),
        Ok(ToTracker::ListUpdate(update)) => on_list_update(shard, id, update),
        Ok(ToTracker::ListChanges(changes)) if reliable => on_list_changes(shard, id, changes),
        Ok(ToTracker::Lookup(lookup)) if reliable => subscribers.on_lookup(cx, peer, lookup),
        Ok(ToTracker::Subscriptions(subscriptions)) if reliable => {
            peer.limits.messages.charge(cx.now, SUBSCRIPTION_COST);
            subscribers.announce(cx, cluster, &peer.info, subscriptions);
            shard.lines().catch_up(id);
        }
        Ok(ToTracker::Line(line)) if reliable => shard.lines().on_published(id, *line),
        Ok(ToTracker::Registry(it)) if reliable => shard.proxy().on_peer_message(id, *it),
        Ok(ToTracker::Join(mut join)) if reliable => {
            let rtt = Duration::from_secs_f64(peer.info.rtt);
            let connection = Connection {
                link: peer.link,
                id,
                addr: peer.addr,
                rtt,
                binding: peer.binding,
                since: cx.now,
            };
            join.is_hidden |= peer.is_hidden();
            gate::on_join(shard, connection, *join);
        }
        Ok(ToTracker::Knock(door)) if reliable => {
            peer.limits.messages.charge(cx.now, ROOMS_COST);
            gate::on_knock(shard, id, &door);
        }
        Ok(ToTracker::ListWorlds) if reliable => {
            peer.limits.messages.charge(cx.now, ROOMS_COST);
            let link = peer.link;
            let rooms = rooms::listed(roster, cluster, &shard.heartbeats);
            shard.cx.out.reliable(link, &FromTracker::Worlds(rooms));
        }
        Ok(ToTracker::Kick(kick)) if reliable && peer.profile.is_referee => {
            let world = peer.info.world;
            operator::kick(shard, world, kick, true);
        }
        Ok(ToTracker::Announcement(it)) if reliable => on_announcement(shard, id, it),
        Ok(ToTracker::Audit(it)) => audit::on_audit(shard, id, it),
        Ok(ToTracker::ClockRequest(asked)) => {
            cx.out.datagram(peer.link, &FromTracker::ClockReply(asked, shard.clock.micros(cx.now)))
        }
        // A later version may send kinds that this one does not know.
        Err(WireError::UnknownKind(_)) => cx.stats.dropped += 1,
        Ok(_) | Err(_) => {
            cx.stats.dropped += 1;
            if !peer.limits.malformed.take(cx.now, 1.0) {
                expel(shard, id, "malformed messages");
            }
        }
    }
}

fn on_report(shard: &mut Shard, id: PeerId, Report { status, answer }: Report) {
    let Shard { cx, roster, heartbeats, .. } = shard;
    let now = cx.now;
    let peer = &mut roster[id];
    peer.info.estimate.heard = now;
    if !(peer.limits.reports.take(now, 1.0) && cx.limits.reports.take(now, 1.0)) {
        cx.stats.limited += 1;
        return;
    }
    let world = peer.info.world;
    let link = peer.link;
    let list_number = peer.list_number;
    let last_build = roster.world(world).and_then(|it| it.last_build);
    if answer || cx.config.services.build_notices && last_build >= Some(roster[id].pulsed) {
        roster[id].pulsed = now;
        let age = last_build.map(|built| (now - built).as_millis());
        let build_age_ms = age.map(|age| age.try_into().unwrap_or(u32::MAX));
        let population = heartbeats.population(roster, world);
        let pulse = Pulse { population, build_age_ms, list_number };
        cx.out.datagram(link, &FromTracker::Pulse(pulse));
    }
    let peer = &mut roster[id];
    if !status.is_newer_than(&peer.status) {
        return;
    }
    if !peer.keeps_speed_limit(cx, status.mover.course) {
        return operator::expel_for_speed(shard, id);
    }
    let jumped = status.teleports != peer.status.teleports;
    if jumped {
        peer.told.clear();
    }
    let news = if jumped { News::Jumped } else { News::of(&peer.info, &status.mover.course) };
    roster.observe(cx, id, status);
    whereabouts::follow(shard, id, news);
    shard.proxy().on_report(id);
}

fn on_announcement(shard: &mut Shard, id: PeerId, announcement: Announcement) {
    let Shard { cx, roster, crowds, .. } = shard;
    let peer = &mut roster[id];
    match announcement {
        Announcement::State(version, data) => crowds.on_state(peer, version, data),
        Announcement::Cast { mut seats, sent_at, data } => {
            seats.truncate(peer.limits.cast_copies.available(cx.now) as usize);
            peer.limits.cast_copies.charge(cx.now, seats.len() as f64);
            let session = peer.info.card.session;
            let cast = Data::Unreliable { is_direct: false, sent_at, data };
            let payload = PeerMessage::Data(cast).encode();
            for peer in crowds.occupants(peer, &seats) {
                shard.forwarder().on_relay(
                    id,
                    Relay { peer, session, payload: payload.clone() },
                    false,
                );
            }
        }
    }
}

fn on_list_update(shard: &mut Shard, id: PeerId, update: ListUpdate) {
    let ListUpdate { added, removed, check, number } = update;
    let roster = &shard.roster;
    let peer = &roster[id];
    let known = |&short| roster.by_short_id(short).filter(|it| it.world == peer.info.world);
    let added: Option<Vec<_>> = added.iter().map(|it| Some(known(it)?.card.id)).collect();
    let removed: Option<Vec<_>> =
        removed.iter().map(|&it| peer.list.get(usize::from(it)).copied()).collect();
    if let Some((added, removed)) = added.zip(removed)
        && peer.list_number.checked_add(1) == Some(number)
    {
        on_list_changes(shard, id, ListChanges { added, removed, check, number });
    }
}

fn on_list_changes(shard: &mut Shard, id: PeerId, mut changes: ListChanges) {
    let Shard { cx, roster, connectivity, .. } = shard;
    let peer = &mut roster[id];
    if (1..=peer.list_number).contains(&changes.number) {
        return;
    }
    peer.list_number = peer.list_number.max(changes.number);
    cx.stats.links -= peer.list.len() as u64;
    peer.change_list(&mut changes);
    cx.stats.links += peer.list.len() as u64;
    let may_search = !changes.removed.is_empty() && peer.limits.reports.take(cx.now, 1.0);
    if changes.check && peer.limits.checks.take(cx.now, 1.0) {
        connectivity.ask(cx.now);
    } else if changes.check {
        cx.stats.limited += 1;
        connectivity.ask(cx.now + CHECK_PENALTY);
    }
    // Either may have turned since the peer dropped the other.
    if may_search {
        introduce(cx, roster, id, News::Unlisted(&changes.removed));
    }
}

fn on_shard_message(shard: &mut Shard, id: PeerId, message: ShardMessage, reliable: bool) {
    let Shard { cx, roster, cluster, connectivity, repairs, subscribers, .. } = shard;
    let Some(sibling) = cluster.sibling_mut(id) else { return };
    let Some(link) = sibling.ready_link() else {
        if let ShardMessage::Hello(_) = message {
            cluster.on_hello(cx, id);
        }
        return;
    };
    let now = cx.now;
    let delay = sibling.rtt / 2;
    sibling.heard = now;
    match message {
        ShardMessage::Hello(_) | ShardMessage::Prove(_) => cx.stats.dropped += 1,
        ShardMessage::Heartbeat(load) => {
            shard.host.note_belongings(load.has_belongings);
            let has_emptied = sibling.load.peers > 0 && load.peers == 0;
            sibling.promised = shard.handoffs.count_to(id);
            cluster.on_heartbeat(now, id, load);
            if has_emptied {
                shard.planning.plan(cx, cluster, roster);
            }
        }
        ShardMessage::Patches(change, patches) => {
            shard.border.on_patches(cx, cluster, roster, id, change, patches);
        }
        ShardMessage::Border(_) | ShardMessage::OnCourse(_) | ShardMessage::Offers(_)
            if cx.pause.has_backlog(now) => {}
        ShardMessage::Border(peers) => {
            for peer in peers.into_iter().map(|peer| PeerInfo::of_mirrored(peer, now, delay)) {
                operator::on_border_peer(shard, &peer);
                let Shard { cx, roster, .. } = shard;
                let border_peer = peer.card.id;
                let course = peer.estimate.mover.course;
                let known = roster.border_peer(border_peer);
                let news = known.map_or(News::Moved, |known| News::of(&known.info, &course));
                if roster.add_border_peer(peer, id, cx.config.max_peers) {
                    introduce(cx, roster, border_peer, news);
                }
            }
        }
        ShardMessage::OnCourse(peers) => Border::on_course(cx, cluster, roster, id, &peers),
        ShardMessage::Unknown(peers) => Border::on_unknown(cx, cluster, roster, id, &peers),
        ShardMessage::Gone(peers) => {
            peers.into_iter().for_each(|it| roster.forget_border_peer(it, id))
        }
        ShardMessage::SurveyWanted => connectivity.on_survey_wanted(now),
        ShardMessage::Survey(part) => connectivity.on_survey(cx, id, part),
        ShardMessage::SurveyEnd(asked) => {
            connectivity.on_survey_end(cx, cluster, roster, id, asked)
        }
        ShardMessage::Tree(world, edges) => repairs.on_tree(cx, roster, world, edges),
        ShardMessage::Offers(offers) => repairs.on_offers(cx, roster, offers, delay),
        ShardMessage::Subscribed(subscriber) => {
            if subscribers.len() / (cluster.siblings().len() + 1) <= cx.config.max_peers {
                subscribers.set(id, subscriber);
            }
        }
        ShardMessage::Unsubscribed(peer, moved) => subscribers.withdraw(now, peer, id, moved),
        ShardMessage::Allowance(peer, player, left) => {
            shard.allowances.note(now, player, left);
            // In a hand-off it has joined here already.
            let odometer = shard.roster.get_mut(peer).and_then(|it| it.profile.odometer.as_mut());
            odometer.into_iter().for_each(|it| it.restrict(now, left));
        }
        ShardMessage::Forward(forward) => shard.forwarder().on_forward(id, forward, reliable),
        ShardMessage::Serving(peer) => shard.routes.learn(now, peer, id),
        ShardMessage::ClockRequest(asked) => {
            cx.out.datagram(link, &ShardMessage::ClockReply(asked, shard.clock.micros(now)))
        }
        ShardMessage::ClockReply(asked, micros) => shard.clock.on_reply(now, asked, micros),
        ShardMessage::ClockJumped => shard.clock.doubt(),
        ShardMessage::Line(line) => shard.lines().deliver(*line, false),
        ShardMessage::Proxied(message) => shard.proxy().on_shard_message(id, *message),
        ShardMessage::Admin(message) => operator::on_admin(shard, id, *message),
    }
}
