//! Sorts what arrives by sender and kind, and holds each peer to its limits.

use std::time::Duration;

use neighbourcast_shared::{
    id::PeerId,
    transport::{CloseCode, LinkId},
    wire::{
        Capabilities, Fields, ListChanges, Message, Pulse, Report, WireError, shard::ShardMessage,
    },
};

use super::{
    admission::refuse,
    audit, gate,
    introduce::{News, introduce},
    operator::{self, expel},
    parts::Parts,
    peer_info::PeerInfo,
    roster::{Connection, place},
};
use crate::tuning::{BYTES_PER_MESSAGE, CHECK_PENALTY, RELAY_MESSAGE_RESERVE, SUBSCRIPTION_COST};

pub fn on_bytes(shard: &mut Parts, link: LinkId, bytes: &[u8], reliable: bool) {
    let Parts { cx, pending, roster, cluster, .. } = shard;
    cx.stats.messages += 1;
    if let Some(&id) = roster.by_link.get(&link) {
        let cost = 1.0 + bytes.len() as f64 / BYTES_PER_MESSAGE;
        let allowance = &mut roster.residents[&id].limits.messages;
        if !reliable
            && Message::is_relay(bytes)
            && allowance.available(cx.now) < RELAY_MESSAGE_RESERVE
        {
            cx.stats.limited += 1;
        } else if allowance.take(cx.now, cost) {
            on_peer_message(shard, id, Message::decode(bytes), reliable);
        } else {
            cx.stats.limited += 1;
            expel(shard, id, "too many messages");
        }
    } else if let Some(&connection) = pending.get(&link) {
        if cx.pause.has_held_up(cx.now, &connection) {
            return refuse(shard, connection, CloseCode::Silent);
        }
        // A datagram can overtake the first message.
        if reliable && shard.access.held.contains_key(&link) {
            let message = Message::decode(bytes);
            gate::settle(shard, connection, message.as_ref().ok());
            if shard.roster.by_link.contains_key(&link) {
                on_peer_message(shard, connection.id, message, true);
            }
        } else if reliable && let Err(code) = on_first_message(shard, connection, bytes) {
            refuse(shard, connection, code);
        }
    } else if let Some(sibling) = cluster.on_link(link) {
        let (id, is_ready) = (sibling.member.id, sibling.ready_link().is_some());
        match Message::decode(bytes) {
            Ok(Message::Shard(message)) => on_shard_message(shard, id, *message, reliable),
            Ok(Message::Capabilities(theirs, _)) => {
                if std::mem::replace(&mut sibling.capabilities, theirs) != theirs
                    && theirs.has(Capabilities::LINES)
                {
                    shard.lines().catch_up_shard(id);
                    operator::on_linked(shard, id);
                }
            }
            Ok(Message::Line(line, _)) if is_ready => shard.lines().on_passed_on(id, *line),
            Ok(Message::Proxied(it, _)) if is_ready => shard.proxy().on_shard_message(id, *it),
            Ok(Message::Admin(it, _)) if is_ready => operator::on_admin(shard, id, *it),
            Ok(Message::Receipt(receipt, _)) if is_ready => shard.lines().pass_on(receipt),
            Ok(Message::ClockRequest(asked, _)) if is_ready => {
                cx.out.datagram(link, &shard.clock.reply(cx.now, asked))
            }
            Ok(Message::ClockReply(asked, time, _)) if is_ready => {
                shard.clock.on_reply(cx.now, asked, time)
            }
            _ => cx.stats.dropped += 1,
        }
    }
}

fn on_first_message(
    shard: &mut Parts,
    connection: Connection,
    bytes: &[u8],
) -> Result<(), CloseCode> {
    match Message::decode(bytes) {
        Ok(Message::Join(greeting)) => gate::on_join(shard, connection, *greeting),
        Ok(Message::Capabilities(_, fields))
            if fields.has(Fields::HIDDEN) && !connection.is_hidden =>
        {
            shard.pending[&connection.link].is_hidden = true
        }
        Ok(Message::Shard(message)) if let ShardMessage::Hello(proof) = *message => {
            shard.cluster.accept(&mut shard.cx, connection, proof)?;
            shard.pending.swap_remove(&connection.link);
        }
        _ => {
            shard.cx.stats.dropped += 1;
            return Err(CloseCode::Abuse);
        }
    }
    Ok(())
}

fn on_peer_message(
    shard: &mut Parts,
    id: PeerId,
    message: Result<Message, WireError>,
    reliable: bool,
) {
    let Parts { cx, roster, cluster, subscribers, .. } = shard;
    let peer = &mut roster.residents[&id];
    match message {
        Ok(Message::Report(report)) => on_report(shard, id, report),
        Ok(Message::Call(other)) => shard.forwarder().on_call(id, other),
        Ok(Message::Relay(relay)) => shard.forwarder().on_relay(id, relay, reliable),
        Ok(Message::ListChanges(changes)) if reliable => on_list_changes(shard, id, changes),
        Ok(Message::Lookup(lookup)) if reliable => subscribers.on_lookup(cx, peer, lookup),
        Ok(Message::Subscriptions(subscriptions)) if reliable => {
            peer.limits.messages.charge(cx.now, SUBSCRIPTION_COST);
            subscribers.announce(cx, cluster, &peer.info, subscriptions);
            shard.lines().catch_up(id);
        }
        Ok(Message::Line(line, _)) if reliable => shard.lines().on_published(id, *line),
        Ok(Message::ToRegistry(it, _)) if reliable => shard.proxy().on_peer_message(id, *it),
        Ok(Message::Join(greeting)) if reliable => {
            let (link, binding, addr) = (peer.link, peer.binding, peer.addr);
            let (rtt, since) = (Duration::from_secs_f64(peer.info.rtt), cx.now);
            let connection =
                Connection { link, id, addr, rtt, binding, since, is_hidden: peer.is_hidden() };
            gate::on_join(shard, connection, *greeting);
        }
        Ok(Message::Capabilities(theirs, fields)) if reliable => {
            let away = fields.get(Fields::AWAY).ok().flatten().map(Duration::from_millis);
            let is_first = std::mem::replace(&mut peer.capabilities, theirs) == Capabilities::NONE;
            if is_first {
                peer.away_since = away.map(|away| cx.now - away);
                cx.has_taken_over |= away.is_some();
            }
            peer.info.estimate.mover.interest.space = fields.space();
            cx.announce_capabilities(peer.link);
            if is_first {
                gate::on_capabilities(shard, id, &fields);
            }
            shard.proxy().on_report(id);
        }
        Ok(Message::Audit(it, _)) => audit::on_audit(shard, id, it),
        Ok(Message::ClockRequest(asked, _)) => {
            cx.out.datagram(peer.link, &shard.clock.reply(cx.now, asked))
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

fn on_report(shard: &mut Parts, id: PeerId, Report { status, answer }: Report) {
    let Parts { cx, roster, cluster, heartbeats, border, .. } = shard;
    let (now, peer) = (cx.now, &mut roster.residents[&id]);
    peer.info.estimate.heard = now;
    if !(peer.limits.reports.take(now, 1.0) && cx.limits.reports.take(now, 1.0)) {
        cx.stats.limited += 1;
        return;
    }
    let (world, link) = (peer.info.world, peer.link);
    let last_build = roster.worlds[&world].last_build;
    if answer || cx.config.services.build_notices && last_build >= Some(peer.pulsed) {
        peer.pulsed = now;
        let age = last_build.map(|built| (now - built).as_millis());
        let build_age_ms = age.map(|age| age.try_into().unwrap_or(u32::MAX));
        let pulse = Pulse { population: heartbeats.population(roster, world), build_age_ms };
        cx.out.datagram(link, &Message::Pulse(pulse));
    }
    let peer = &mut roster.residents[&id];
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
    peer.observe(now, status);
    place(&mut roster.grid, &peer.info);
    introduce(cx, roster, id, news);
    border.mirror(cx, cluster, &mut roster.residents[&id]);
    shard.proxy().on_report(id);
}

fn on_list_changes(shard: &mut Parts, id: PeerId, mut changes: ListChanges) {
    let Parts { cx, roster, connectivity, .. } = shard;
    let peer = &mut roster.residents[&id];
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

fn on_shard_message(shard: &mut Parts, id: PeerId, message: ShardMessage, reliable: bool) {
    let Parts { cx, roster, cluster, connectivity, repairs, subscribers, .. } = shard;
    let sibling = &mut cluster.siblings[&id];
    if sibling.ready_link().is_none() {
        if let ShardMessage::Hello(proof) = message {
            cluster.on_hello(cx, id, proof);
        }
        return;
    }
    let (now, delay) = (cx.now, sibling.rtt / 2);
    sibling.heard = now;
    match message {
        ShardMessage::Hello(_) => cx.stats.dropped += 1,
        ShardMessage::Heartbeat(load) => {
            let has_emptied = sibling.load.peers > 0 && load.peers == 0;
            (sibling.load, sibling.promised) = (load, shard.handoffs.count_to(id));
            if has_emptied {
                shard.planning.plan(cx, cluster, roster);
            }
        }
        ShardMessage::Patches { change, patches } => {
            shard.border.on_patches(cx, cluster, roster, id, change, patches);
        }
        ShardMessage::Border(_) | ShardMessage::Offers(_) if cx.pause.has_backlog(now) => {}
        ShardMessage::Border(peers) => {
            for peer in peers.into_iter().map(|peer| PeerInfo::of_mirrored(peer, now, delay)) {
                operator::on_visitor(shard, &peer);
                let Parts { cx, roster, .. } = shard;
                let (visitor, course) = (peer.card.id, peer.estimate.mover.course);
                let known = roster.visitors.get(&visitor);
                let news = known.map_or(News::Moved, |known| News::of(&known.info, &course));
                if roster.add_visitor(peer, id, cx.config.max_peers) {
                    introduce(cx, roster, visitor, news);
                }
            }
        }
        ShardMessage::Gone(peers) => peers.into_iter().for_each(|it| roster.forget_visitor(it, id)),
        ShardMessage::SurveyWanted => connectivity.on_survey_wanted(now),
        ShardMessage::Survey(part) => connectivity.on_survey(cx, id, part),
        ShardMessage::SurveyEnd { asked } => {
            connectivity.on_survey_end(cx, cluster, roster, id, asked)
        }
        ShardMessage::Tree { world, edges } => repairs.on_tree(cx, roster, world, edges),
        ShardMessage::Offers(offers) => repairs.on_offers(cx, roster, offers, delay),
        ShardMessage::Subscribed(subscriber) => {
            if subscribers.len() / (cluster.siblings.len() + 1) <= cx.config.max_peers {
                subscribers.set(id, subscriber);
            }
        }
        ShardMessage::Unsubscribed { peer, moved } => subscribers.withdraw(now, peer, id, moved),
        ShardMessage::Forward(forward) => shard.forwarder().on_forward(id, forward, reliable),
        ShardMessage::Serving(peer) => shard.routes.learn(now, peer, id),
    }
}
