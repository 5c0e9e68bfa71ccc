//! Tells peers of each other before they meet.

use std::ops::ControlFlow;

use neighbourcast_shared::{
    id::PeerId,
    motion::Course,
    wire::{FromTracker, MAX_CARDS, MAX_LIST, Sighting, datagram_batches},
};

use super::{
    context::Context,
    grid::Search,
    peer_info::{PeerInfo, horizon, lookahead},
    roster::{LocalPeer, Roster},
    told::Told,
};
use crate::tuning::{
    INTRODUCTION_RESERVE, NEAREST, NEAREST_UNLINKED, SLOWEST_REPEAT, SOONER, STALE_AFTER, TURN,
    WORK_PER_RESULT,
};

/// What has just been learnt of a peer.
#[derive(Clone, Copy)]
pub enum News<'a> {
    /// It is new. Its introductions go reliably, since a datagram could overtake its welcome.
    Joined,
    /// The same, except that it has its neighbours already.
    Rejoined,
    Jumped,
    Turned,
    Moved,
    /// It took these off its list.
    Unlisted(&'a [PeerId]),
}

impl News<'_> {
    pub fn of(known: &PeerInfo, course: &Course) -> Self {
        let was = known.estimate.mover;
        let change = was.interest.space.project(was.course.velocity - course.velocity).length();
        if change > TURN * f64::from(was.interest.sight + was.interest.presence) {
            Self::Turned
        } else {
            Self::Moved
        }
    }
}

/// Somebody whom the subject of a search should know of.
struct Meeting {
    other: PeerId,
    /// Seconds until they must start to link; none for one who is merely nearest.
    link_in: Option<f64>,
    distance: f64,
    /// Lists are reported late, so two who have drifted apart may no longer list each other.
    doubts_lists: bool,
}

/// Makes the introductions that fresh news of a local peer or a border peer calls for.
pub fn introduce(cx: &mut Context, roster: &mut Roster, id: PeerId, news: News) {
    if !cx.config.services.introductions {
        return;
    }
    let now = cx.now;
    if let Some(peer) = roster.get_mut(id) {
        let rtt = peer.info.rtt;
        let count = peer.told.len();
        peer.told.retain(|told| told.overdue(now) < told.patience(rtt, count) + SLOWEST_REPEAT);
        if peer.told.capacity() > 4 * peer.told.len() + 4 {
            peer.told.shrink_to_fit();
        }
    }
    let mut sightings = Vec::new();
    let mut unlisted = 0;
    for meeting in meetings(cx, roster, id, news) {
        let Meeting { other, link_in, .. } = meeting;
        unlisted += usize::from(roster.get(id).is_some_and(|peer| !peer.lists(other)));
        sightings.extend(tell(cx, roster, id, other, &meeting, unlisted <= NEAREST_UNLINKED));
        let cannot_wait = |peer: &LocalPeer| {
            let next_chance = horizon(peer.info.rtt) - now.secs_since(peer.info.estimate.heard);
            link_in.is_some_and(|link_in| link_in < next_chance)
        };
        if cx.limits.introductions.available(now) > INTRODUCTION_RESERVE
            && roster.get(other).is_some_and(cannot_wait)
        {
            let sighting = tell(cx, roster, other, id, &meeting, false);
            send(cx, roster, other, sighting);
        }
    }
    if matches!(news, News::Joined | News::Rejoined) {
        for batch in sightings.chunks(MAX_CARDS) {
            let link = roster[id].link;
            cx.out.reliable(link, &FromTracker::Introductions(batch.to_vec()));
        }
    } else {
        send(cx, roster, id, sightings);
    }
}

/// Those whom `id` will soon need and may not know, nearest first.
fn meetings(cx: &mut Context, roster: &Roster, id: PeerId, news: News) -> Vec<Meeting> {
    let now = cx.now;
    let Some(info) = roster.info(id).filter(|it| !it.is_stale(now)) else { return Vec::new() };
    let local = roster.get(id);
    if local.is_some_and(|it| it.is_on_way_to_crowd(now)) {
        return Vec::new();
    }
    let mover = info.at(now);
    let span = info.span();
    let search = Search {
        world: info.world,
        at: mover.course.ground(),
        budget: cx.limits.search_budget(now),
        turn: cx.stats.messages as usize,
    };
    let is_listed = |other| local.is_some_and(|peer| peer.lists(other));
    let is_news_to_all = !matches!(news, News::Moved | News::Unlisted(_));
    let candidate = |other: PeerId| match local {
        _ if other == id || !is_news_to_all && is_listed(other) => None,
        Some(peer) if roster.shares_crowd(peer, other) => None,
        Some(_) => roster.info(other),
        None => roster.get(other).filter(|it| !it.is_on_way_to_crowd(now)).map(|it| &it.info),
    };
    let candidate = |other| candidate(other).filter(|info| !info.is_stale(now));
    let mut meetings = Vec::new();
    let mut consider = |other| {
        if let Some(theirs) = candidate(other) {
            let rtt = info.rtt.max(theirs.rtt);
            let theirs = theirs.at(now);
            let link_in = mover.time_to_link(&theirs, rtt);
            if link_in.is_some_and(|link_in| link_in <= horizon(rtt)) {
                let distance = mover.distance(&theirs);
                let is_apart = distance > mover.link_distance(&theirs, rtt);
                let doubts_lists = is_news_to_all && is_apart;
                meetings.push(Meeting { other, link_in, distance, doubts_lists });
            }
        }
    };
    // The grid holds where each peer last reported, and it has moved on since.
    let ahead = lookahead(info.rtt);
    let stale = STALE_AFTER.as_secs_f64();
    let range = |widest| span.range(widest, ahead) + widest.speed * stale;
    let mut work = if let News::Unlisted(others) = news {
        others.iter().copied().take(search.budget).for_each(consider);
        others.len()
    } else {
        roster.grid().search(search, range, |other, _| {
            consider(other);
            ControlFlow::Continue(())
        })
    };
    meetings.sort_by(|a, b| a.distance.total_cmp(&b.distance));
    if matches!(news, News::Joined | News::Jumped) && meetings.len() < NEAREST {
        let (nearest, more_work) = roster.grid().nearest(search, NEAREST + 1);
        work += more_work;
        for other in nearest.into_iter().filter(|&other| candidate(other).is_some()) {
            if meetings.iter().all(|meeting| meeting.other != other) {
                let distance = f64::INFINITY;
                meetings.push(Meeting { other, link_in: None, distance, doubts_lists: false });
            }
        }
    }
    cx.limits.charge_search(now, work + WORK_PER_RESULT * meetings.len());
    meetings
}

/// The sighting of `other` for the local peer `id`, if that needs one and the limits allow it.
fn tell(
    cx: &mut Context,
    roster: &mut Roster,
    id: PeerId,
    other: PeerId,
    meeting: &Meeting,
    is_near: bool,
) -> Option<Sighting> {
    let now = cx.now;
    let link_in = meeting.link_in.unwrap_or(0.0);
    let peer = roster.get_mut(id)?;
    let is_full = peer.list.len() >= MAX_LIST || peer.told.len() >= MAX_LIST;
    let knows = !meeting.doubts_lists && peer.lists(other);
    // No limit is charged unless all allow it, or a crowd would spend its allowances on nothing.
    let credit =
        peer.limits.introduced_to.available(now).min(cx.limits.introductions.available(now));
    if is_full || knows || credit < 1.0 {
        return None;
    }
    let peer = &roster[id];
    // A whole crowd must not dial one who is on the way. If that fails, it will dial them at its own pace.
    if peer.seat.is_some() && peer.sent_to_crowd.is_none() && roster.awaits_in_crowd(now, other) {
        return None;
    }
    let info = roster.info(other)?;
    let key = Told::key(other);
    let session = info.card.session as u16;
    let found = peer.told.binary_search_by_key(&key, |told| told.other);
    let earlier = found.ok().map(|index| peer.told[index]);
    let rtt = peer.info.rtt.max(info.rtt);
    let in_line = if is_near { 0 } else { peer.told.len() };
    let repeats = match earlier.filter(|told| told.session == session) {
        Some(told) if -told.overdue(now) > link_in + SOONER => told.repeats,
        Some(told) if told.overdue(now) < told.patience(rtt, in_line) => return None,
        Some(told) => told.repeats.saturating_add(1),
        None => 0,
    };
    let sighting = info.sighting_for(now, &peer.info)?;
    if !roster.may_introduce(now, other) {
        return None;
    }
    cx.limits.introductions.charge(now, 1.0);
    let peer = &mut roster[id];
    peer.limits.introduced_to.charge(now, 1.0);
    let told = Told { other: key, link_at: now.plus_secs(link_in).wire_clock(), session, repeats };
    match found {
        Ok(index) => peer.told[index] = told,
        Err(gap) => peer.told.insert(gap, told),
    }
    cx.stats.introductions += 1;
    Some(sighting)
}

fn send(
    cx: &mut Context,
    roster: &Roster,
    id: PeerId,
    sightings: impl IntoIterator<Item = Sighting>,
) {
    for batch in datagram_batches(sightings) {
        cx.out.datagram(roster[id].link, &FromTracker::Introductions(batch));
    }
}
