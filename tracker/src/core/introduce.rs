//! Tells peers of each other before they meet.

use std::ops::ControlFlow;

use neighbourcast_shared::{
    id::PeerId,
    motion::Course,
    time::Time,
    tuning::LINK_LEAD,
    wire::{MAX_CARDS, MAX_LIST, Message, Sighting, datagram_batches},
};

use super::{
    Shard,
    grid::Search,
    roster::{DOUBTFUL, Resident, Roster, Track, horizon, lookahead},
};

/// How many of its nearest a newcomer is told of, however far they are.
const NEAREST: usize = 6;
/// Seconds by which a meeting must have come forward to be news.
const SOONER: f64 = 0.1;
/// A change of velocity of this share of sight a second is a turn.
const TURN: f64 = 0.1;
/// The most seconds between repeats to a peer that does not act on them.
///
/// Until the two are linked, each shows the other by its last introduction, which must not expire.
const SLOWEST_REPEAT: f64 = 1.5;

/// An introduction that a peer has had. It is kept small, since a crowd makes many.
#[derive(Clone, Copy)]
pub struct Told {
    other: u64,
    /// When it should dial by what it was told, on our wire clock.
    link_at: u32,
    session: u16,
    repeats: u8,
}

impl Told {
    fn key(id: PeerId) -> u64 {
        u128::from_be_bytes(id.into()) as u64 ^ (u128::from_be_bytes(id.into()) >> 64) as u64
    }

    /// Seconds since it should have dialled.
    fn overdue(&self, now: Time) -> f64 {
        f64::from(now.wire_clock().wrapping_sub(self.link_at) as i32) * 1e-3
    }

    /// How long overdue it may be, and the other still unlisted, before it is taken for lost.
    fn patience(&self, rtt: f64) -> f64 {
        (LINK_LEAD.at(rtt) * f64::from(1 << (self.repeats / 2).min(8))).min(SLOWEST_REPEAT)
    }
}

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
    pub fn of(known: &Track, course: &Course) -> Self {
        let swerve = known.course.velocity.ground().distance(course.velocity.ground());
        let is_turn = swerve > TURN * known.interest.reach(known.interest);
        if is_turn { Self::Turned } else { Self::Moved }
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

impl Shard {
    /// Makes the introductions that fresh news of a resident or a visitor calls for.
    pub(super) fn introduce(&mut self, id: PeerId, news: News) {
        if !self.config.services.introductions {
            return;
        }
        let now = self.now;
        if let Some(peer) = self.roster.residents.get_mut(&id) {
            peer.told
                .retain(|told| told.overdue(now) < told.patience(peer.track.rtt) + SLOWEST_REPEAT);
            if peer.told.capacity() > 4 * peer.told.len() + 4 {
                peer.told.shrink_to_fit();
            }
        }
        let mut sightings = Vec::new();
        for meeting in self.meetings(id, news) {
            let Meeting { other, link_in, .. } = meeting;
            sightings.extend(self.tell(id, other, &meeting));
            let cannot_wait = |peer: &Resident| {
                let next_chance = horizon(peer.track.rtt) - now.secs_since(peer.track.heard);
                link_in
                    .is_some_and(|link_in| link_in < next_chance.max(LINK_LEAD.at(peer.track.rtt)))
            };
            if self.roster.residents.get(&other).is_some_and(|peer| cannot_wait(peer)) {
                let sighting = self.tell(other, id, &meeting);
                self.send_introductions(other, sighting);
            }
        }
        if matches!(news, News::Joined | News::Rejoined) {
            for batch in sightings.chunks(MAX_CARDS) {
                let link = self.roster.residents[&id].link;
                self.out.reliable(link, &Message::Introductions(batch.to_vec()));
            }
        } else {
            self.send_introductions(id, sightings);
        }
    }

    /// Those whom `id` will soon need and may not know, nearest first.
    fn meetings(&mut self, id: PeerId, news: News) -> Vec<Meeting> {
        let (now, roster) = (self.now, &self.roster);
        let Some(track) = roster.track(id) else { return Vec::new() };
        let (resident, mover, span) = (roster.residents.get(&id), track.mover(now), track.span());
        let search = Search {
            world: track.world,
            at: mover.course.ground(),
            budget: self.limits.search_budget(now),
            turn: self.stats.messages as usize,
        };
        let is_listed = |other| resident.is_some_and(|peer| peer.lists(other));
        let is_news_to_all = !matches!(news, News::Moved | News::Unlisted(_));
        let candidate = |other: PeerId| match resident {
            _ if other == id || !is_news_to_all && is_listed(other) => None,
            Some(_) => roster.track(other),
            None => roster.residents.get(&other).map(|peer| &peer.track),
        };
        let candidate = |other| candidate(other).filter(|track| !track.is_doubtful(now));
        let mut meetings = Vec::new();
        let mut consider = |other| {
            if let Some(theirs) = candidate(other) {
                let (rtt, theirs) = (track.rtt.max(theirs.rtt), theirs.mover(now));
                let link_in = mover.time_to_link(&theirs, rtt);
                if link_in.is_some_and(|link_in| link_in <= horizon(rtt)) {
                    let distance = theirs.course.ground().distance(search.at);
                    let is_apart = distance > mover.link_distance(&theirs, rtt);
                    let doubts_lists = is_news_to_all && is_apart;
                    meetings.push(Meeting { other, link_in, distance, doubts_lists });
                }
            }
        };
        // The grid holds where each peer last reported, and it has moved on since.
        let (ahead, stale) = (lookahead(track.rtt), DOUBTFUL.as_secs_f64());
        let range = |widest| span.range(widest, ahead) + widest.speed * stale;
        let mut work = if let News::Unlisted(others) = news {
            others.iter().copied().take(search.budget).for_each(consider);
            others.len()
        } else {
            roster.grid.search(search, range, |other, _| {
                consider(other);
                ControlFlow::Continue(())
            })
        };
        meetings.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        if matches!(news, News::Joined | News::Jumped) && meetings.len() < NEAREST {
            let (nearest, more_work) = roster.grid.nearest(search, NEAREST + 1);
            work += more_work;
            for other in nearest.into_iter().filter(|&other| candidate(other).is_some()) {
                if meetings.iter().all(|meeting| meeting.other != other) {
                    let distance = f64::INFINITY;
                    meetings.push(Meeting { other, link_in: None, distance, doubts_lists: false });
                }
            }
        }
        self.limits.charge_search(now, work + 8 * meetings.len());
        meetings
    }

    /// The sighting of `other` for the resident `id`, if that needs one and the limits allow it.
    fn tell(&mut self, id: PeerId, other: PeerId, meeting: &Meeting) -> Option<Sighting> {
        let (now, link_in) = (self.now, meeting.link_in.unwrap_or(0.0));
        let peer = self.roster.residents.get_mut(&id)?;
        let is_full = peer.list.len() >= MAX_LIST || peer.told.len() >= MAX_LIST;
        let knows = !meeting.doubts_lists && peer.lists(other);
        if is_full || knows || peer.limits.introduced_to.available(now) < 1.0 {
            return None;
        }
        let (peer, track) = (&self.roster.residents[&id], self.roster.track(other)?);
        let (key, session) = (Told::key(other), track.card.session as u16);
        let found = peer.told.binary_search_by_key(&key, |told| told.other);
        let (earlier, rtt) =
            (found.ok().map(|index| peer.told[index]), peer.track.rtt.max(track.rtt));
        let repeats = match earlier.filter(|told| told.session == session) {
            Some(told) if -told.overdue(now) > link_in + SOONER => told.repeats,
            Some(told) if told.overdue(now) < told.patience(rtt) => return None,
            Some(told) => told.repeats.saturating_add(1),
            None => 0,
        };
        let sighting = track.sighting_for(now, &peer.track)?;
        let Roster { residents, visitors, .. } = &mut self.roster;
        let resident = residents.get_mut(&other).map(|subject| &mut subject.limits.introduced_as);
        let allowance = resident.unwrap_or_else(|| &mut visitors[&other].introduced_as);
        if !(allowance.take(now, 1.0) && self.limits.introductions.take(now, 1.0)) {
            return None;
        }
        let peer = &mut self.roster.residents[&id];
        peer.limits.introduced_to.charge(now, 1.0);
        let told =
            Told { other: key, link_at: now.plus_secs(link_in).wire_clock(), session, repeats };
        match found {
            Ok(index) => peer.told[index] = told,
            Err(gap) => peer.told.insert(gap, told),
        }
        self.stats.introductions += 1;
        Some(sighting)
    }

    fn send_introductions(&mut self, id: PeerId, sightings: impl IntoIterator<Item = Sighting>) {
        for batch in datagram_batches(sightings) {
            self.out.datagram(self.roster.residents[&id].link, &Message::Introductions(batch));
        }
    }
}
