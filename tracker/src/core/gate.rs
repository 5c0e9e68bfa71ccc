//! Judges those who ask to join, and tells those who are refused why.
//!
//! A ticket and a pass come in the `Capabilities` that follow a `Join`. So a join that cannot be
//! granted by itself is held for a moment. If none follow, the peer is of the first release.

use neighbourcast_shared::{
    id::{PeerId, WorldId},
    pass::{Holder, PASS_LIFE, Pass, REJOIN_LIFE, digest},
    secret::{Claim, Proof},
    spec::MAX_SPEC,
    text::printable,
    transport::CloseCode,
    wire::{
        Capabilities, Dismissal, Fields, Greeting, MAX_NAME, Message, NOTICE, RemovalCause, Welcome,
    },
};

use super::{
    access::Claims,
    admission::{join, refuse},
    logbook::Visit,
    operator::remove,
    parts::Parts,
    roster::Connection,
    standing::Standing,
};
use crate::tuning::{CREDENTIALS_WAIT, STRAGGLING};

/// What a peer shows besides its greeting.
#[derive(Default)]
struct Shown {
    ticket: Option<String>,
    /// Only if this cluster signed it, for this session, and not too long ago.
    pass: Option<Pass>,
}

/// Our proof for the peer, and whether it is admitted. None if it has not shown that it belongs.
type Verdict = Option<(Option<Proof>, Result<Standing, Dismissal>)>;

pub fn on_join(shard: &mut Parts, connection: Connection, greeting: Greeting) {
    let is_pending = shard.pending.contains_key(&connection.link);
    match judge(shard, &connection, &greeting, &Shown::default()) {
        Some((proof, Ok(standing))) => admit(shard, connection, greeting, proof, standing),
        // With no secret of its own, no pass can have been given to it.
        None if greeting.proof.is_none() => refuse(shard, connection, CloseCode::WrongSecret),
        _ if is_pending => {
            let until = shard.cx.now + CREDENTIALS_WAIT + connection.rtt;
            shard.access.held.insert(connection.link, (greeting, until));
        }
        Some(_) => refuse(shard, connection, CloseCode::Removed),
        None => refuse(shard, connection, CloseCode::WrongSecret),
    }
}

/// Decides a join that was held, given the message after it or none.
pub fn settle(shard: &mut Parts, connection: Connection, next: Option<&Message>) {
    let Some((greeting, _)) = shard.access.held.swap_remove(&connection.link) else { return };
    let holder = holder_of(&connection, &greeting);
    let shown = match next {
        Some(Message::Capabilities(theirs, fields)) if theirs.has(Capabilities::ADMISSION) => {
            Some(shown_in(shard, holder, fields))
        }
        _ => None,
    };
    let (is_released, shown) = (shown.is_none(), shown.unwrap_or_default());
    let (proof, why) = match judge(shard, &connection, &greeting, &shown) {
        None => return refuse(shard, connection, CloseCode::WrongSecret),
        Some((proof, Ok(standing))) => return admit(shard, connection, greeting, proof, standing),
        Some((proof, Err(why))) => (proof, why),
    };
    let (Connection { link, addr, .. }, time) = (connection, shard.clock.at(shard.cx.now));
    tracing::debug!(peer = %holder.peer.short(), %addr, reason = ?why.reason, "refusing a peer");
    // It was banned while it had no tracker, so its neighbours have not been told.
    let is_current = |pass: Pass| time.as_secs() < pass.issued + PASS_LIFE.as_secs();
    if why.cause == RemovalCause::Banned && shown.pass.is_some_and(is_current) {
        remove(shard, vec![(holder, why.clone())], true);
    }
    let Parts { cx, pending, access, .. } = shard;
    // Only a ticket that has passed says truly whose it is.
    let claims = shown
        .ticket
        .filter(|_| why.cause != RemovalCause::Ticket && !cx.config.credentials.issuers.is_empty());
    let subject = claims.and_then(|ticket| Claims::read(&ticket).ok()).map(|it| it.subject);
    let visit = Visit::of(holder.peer, addr).named(&greeting.name, subject.as_deref());
    cx.note_refusal(visit, why.cause.as_str(), &why.reason);
    pending.swap_remove(&link);
    if is_released {
        let welcome = Welcome { proof, strategy: notice(&why), population: 0, observed: addr };
        access.close_after(cx, link, &Message::Welcome(Box::new(welcome)));
    } else {
        access.dismiss(cx, link, why, proof);
    }
}

/// Decides the joins that have been held for long enough.
pub fn tick(shard: &mut Parts) {
    let Parts { cx, pending, access, .. } = shard;
    access.close_due(cx);
    access.held.retain(|link, _| pending.contains_key(link));
    let due = access.held.iter().filter(|(_, (_, until))| cx.now >= *until);
    for connection in Vec::from_iter(due.map(|(link, _)| pending[link])) {
        settle(shard, connection, None);
    }
}

/// Follows the answer to a resident's first `Capabilities`.
pub fn on_capabilities(shard: &mut Parts, id: PeerId, fields: &Fields) {
    let Parts { cx, roster, cluster, access, clock, .. } = shard;
    let peer = &mut roster.residents[&id];
    let name: String = fields.get(Fields::WORLD_NAME).ok().flatten().unwrap_or_default();
    let is_true = name.len() <= MAX_NAME && WorldId::named(&name) == peer.info.world;
    peer.standing.world_name = is_true.then_some(name);
    access.renew_pass(cx, cluster, clock.at(cx.now), peer);
    access.tell_of_removals(cx, peer);
}

fn holder_of(connection: &Connection, greeting: &Greeting) -> Holder {
    Holder { peer: connection.id, session: greeting.session, world: greeting.world }
}

fn shown_in(Parts { cx, access, clock, .. }: &Parts, holder: Holder, fields: &Fields) -> Shown {
    let is_valid = |pass: &Pass| {
        cx.config.gives_passes()
            && clock.at(cx.now).as_secs().saturating_sub(pass.issued) < REJOIN_LIFE.as_secs()
            && access.signers.signed(cx.now, pass, holder)
    };
    Shown {
        ticket: fields.get(Fields::TICKET).ok().flatten(),
        pass: fields.get(Fields::PASS).ok().flatten().filter(is_valid),
    }
}

fn judge(shard: &Parts, connection: &Connection, greeting: &Greeting, shown: &Shown) -> Verdict {
    let claim = Claim { binding: &connection.binding, world: greeting.world, by_dialler: true };
    let secret = claim.proved_among(&shard.cx.config.credentials.secrets, greeting.proof.as_ref());
    // A pass stands in for a secret that has been withdrawn since its holder joined.
    let secret = secret.or(shown.pass.as_ref().map(|_| None))?;
    let proof = Claim { by_dialler: false, ..claim }.prove(secret);
    Some((proof, standing(shard, holder_of(connection, greeting), shown)))
}

fn standing(
    Parts { cx, roster, cluster, access, clock, .. }: &Parts,
    holder: Holder,
    shown: &Shown,
) -> Result<Standing, Dismissal> {
    let (mut standing, time) = (Standing::default(), clock.at(cx.now));
    let issuers = &cx.config.credentials.issuers;
    if !issuers.is_empty() {
        let refusal = |reason| Dismissal { cause: RemovalCause::Ticket, reason };
        let missing = || refusal("a ticket is needed, and it has none".into());
        let ticket = shown.ticket.as_deref().ok_or_else(missing)?;
        standing.ticket = digest(ticket);
        // With a pass, a player plays on past the end of its ticket, or of the issuer's key.
        let claims = match shown.pass.as_ref().is_some_and(|pass| pass.ticket == standing.ticket) {
            true => Claims::read(ticket),
            false => Claims::verify(ticket, issuers, holder.world, time),
        };
        standing.subject = Some(claims.map_err(|error| refusal(error.to_string()))?.subject);
    }
    if let Some(why) = access.verdict(cx.now, time, holder, standing.subject.as_deref()) {
        return Err(why);
    }
    if cluster.is_draining && !roster.residents.contains_key(&holder.peer) {
        let reason = "it is being drained, and takes nobody new".into();
        return Err(Dismissal { cause: RemovalCause::Draining, reason });
    }
    Ok(standing)
}

/// Of two copies with one key the later stays. But a join that comes close behind the other's may
/// be the last word of a run that has crashed, so it has to dial again to show that it lives.
fn admit(
    shard: &mut Parts,
    connection: Connection,
    greeting: Greeting,
    proof: Option<Proof>,
    standing: Standing,
) {
    let may_be_dead = shard.roster.residents.get(&connection.id).is_some_and(|other| {
        other.info.card.session != greeting.session
            && other.capabilities.has(Capabilities::ADMISSION)
            && connection.since < other.joined + STRAGGLING
    });
    match may_be_dead {
        true => refuse(shard, connection, CloseCode::Duplicate),
        false => join(shard, connection, greeting, proof, standing),
    }
}

/// A reason in the form of a strategy's name.
fn notice(why: &Dismissal) -> String {
    let reason = match why.cause {
        RemovalCause::Ticket => "a ticket is needed, and this version is too old to show one",
        _ => &why.reason,
    };
    let mut text = format!("{NOTICE}{}", printable(reason).replace(':', ";"));
    text.truncate(text.floor_char_boundary(MAX_SPEC));
    text
}
