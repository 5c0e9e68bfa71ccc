//! One crowd: where it is, who has which seat, and what its members have yet to be told.

use std::{collections::VecDeque, time::Duration};

use bytes::Bytes;
use neighbourcast_shared::{
    bucket::Bucket,
    id::PeerId,
    motion::{Interest, Mover},
    time::Time,
    wire::{
        crowd::{MAX_SEATS, Seat},
        shard::CrowdSite,
    },
    world_clock::WorldClock,
};

use crate::{
    core::{
        crowd_site::{distance, holds},
        peer_info::PeerInfo,
        roster::{CrowdId, LocalPeer, Roster},
    },
    tuning::{
        CROWD_ENDS, CROWD_GATHERING, CROWD_MARGINS, CROWD_REVIEW, CROWD_STATES, ROWS_SHRINK,
        STATE_OVERHEAD,
    },
};

pub struct Member {
    pub id: PeerId,
    pub seat: Seat,
    pub turn: u32,
    /// Its latest state, with its version.
    pub state: Option<(u32, Bytes)>,
    /// As the others were last told.
    interest: Interest,
    has_new_state: bool,
    next_search: Time,
}

/// A change that the members have yet to hear of.
#[derive(Clone, Copy)]
pub enum Change {
    Rows,
    Seated(Seat),
    Vacated(Seat, bool),
    State(Seat),
}

pub struct Crowd {
    id: CrowdId,
    site: CrowdSite,
    /// Until then it may be small, since other shards have yet to send their peers.
    gathering_until: Time,
    /// By number: the member, or else the seat that the next one gets.
    seats: Vec<Result<Member, Seat>>,
    len: usize,
    rows: usize,
    turns: u32,
    /// Members from this turn on have been told nothing yet.
    first_untold: u32,
    changes: Vec<Change>,
    /// Those whose new states wait for the allowance, each at most once.
    new_states: VecDeque<Seat>,
    state_allowance: Bucket,
    next_review: Time,
}

impl Crowd {
    /// An empty crowd around its founder.
    pub fn new(now: Time, id: CrowdId, founder: &PeerInfo, clock: &WorldClock) -> Self {
        let Mover { course, interest, .. } = founder.at(now);
        Self {
            id,
            site: CrowdSite {
                world: founder.world,
                centre: course.position,
                radius: 0.0,
                sight: interest.sight.into(),
                founded: clock.micros(now),
            },
            gathering_until: now + CROWD_GATHERING,
            seats: Vec::new(),
            len: 0,
            rows: 1,
            turns: 0,
            first_untold: 0,
            changes: Vec::new(),
            new_states: VecDeque::new(),
            state_allowance: CROWD_STATES,
            next_review: now + CROWD_REVIEW,
        }
    }

    pub fn id(&self) -> CrowdId {
        self.id
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn members(&self) -> impl Iterator<Item = &Member> {
        self.seats.iter().flatten()
    }

    pub fn member(&self, seat: Seat) -> Option<&Member> {
        self.seats.get(seat.number())?.as_ref().ok().filter(|it| it.seat == seat)
    }

    fn member_mut(&mut self, seat: Seat) -> Option<&mut Member> {
        self.seats.get_mut(seat.number())?.as_mut().ok().filter(|it| it.seat == seat)
    }

    pub fn site(&self) -> CrowdSite {
        self.site
    }

    pub fn admits(&self, mover: &Mover) -> bool {
        self.len < MAX_SEATS && holds(&self.site, mover, CROWD_MARGINS.0)
    }

    /// Gives a peer the first free seat.
    pub fn seat(&mut self, now: Time, peer: &mut LocalPeer) {
        let free = self.seats.iter().find_map(|it| it.as_ref().err().copied());
        let seat = free.unwrap_or(Seat::first(self.seats.len()));
        let member = Member {
            id: peer.info.card.id,
            seat,
            turn: self.turns,
            state: None,
            interest: peer.info.estimate.mover.interest,
            has_new_state: false,
            next_search: now,
        };
        match free {
            Some(_) => self.seats[seat.number()] = Ok(member),
            None => self.seats.push(Ok(member)),
        }
        self.len += 1;
        self.turns = self.turns.saturating_add(1);
        self.changes.push(Change::Seated(seat));
        peer.seat = Some((self.id, seat));
        peer.limits.seatings.charge(now, 1.0);
        peer.told = Vec::new();
    }

    pub fn vacate(&mut self, seat: Seat, has_quit: bool) {
        if self.member(seat).is_some() {
            self.seats[seat.number()] = Err(seat.successor());
            self.len -= 1;
            self.new_states.retain(|&other| other != seat);
            self.changes.push(Change::Vacated(seat, has_quit));
        }
    }

    pub fn set_state(&mut self, seat: Seat, version: u32, data: Bytes) {
        let Some(member) = self.member_mut(seat) else { return };
        member.state = Some((version, data));
        if !std::mem::replace(&mut member.has_new_state, true) {
            self.new_states.push_back(seat);
        }
    }

    /// Says whether a member's last search was so long ago that it may make another.
    pub fn take_search(&mut self, seat: Seat, now: Time, spacing: Duration) -> bool {
        let due = self.member_mut(seat).filter(|it| it.next_search <= now);
        due.map(|member| member.next_search = now + spacing).is_some()
    }

    pub fn is_due_for_review(&self, now: Time) -> bool {
        now >= self.next_review
    }

    /// Takes its centre and radius from these. Gives how many of them are within a sight of that centre.
    pub fn centre_on(&mut self, movers: &[&Mover]) -> usize {
        let share = 1.0 / movers.len().max(1) as f64;
        let offsets = movers.iter().map(|it| (it.course.position - self.site.centre) * share);
        self.site.centre = offsets.fold(self.site.centre, |sum, offset| sum + offset);
        let distances = Vec::from_iter(movers.iter().map(|it| distance(&self.site, it)));
        self.site.radius = (distances.iter().sum::<f64>() * share).min(self.site.sight);
        distances.iter().filter(|&&it| it <= self.site.sight).count()
    }

    /// Follows the members as they move. Unseats and gives those who have strayed, or all if too few are left.
    pub fn review(&mut self, now: Time, roster: &Roster) -> Vec<PeerId> {
        self.next_review = now + CROWD_REVIEW;
        let movers =
            Vec::from_iter(self.members().map(|it| (it.id, it.seat, roster[it.id].info.at(now))));
        // Those who are far off do not count, so that no member can drag the crowd away.
        let near = movers.iter().map(|(.., mover)| mover);
        let near = Vec::from_iter(near.filter(|it| holds(&self.site, it, CROWD_MARGINS.1)));
        let has_thinned = self.centre_on(&near) < CROWD_ENDS && now >= self.gathering_until;
        let mut strays = Vec::new();
        for (id, seat, mover) in movers {
            if has_thinned || !holds(&self.site, &mover, CROWD_MARGINS.1) {
                self.vacate(seat, false);
                strays.push(id);
            } else if let Some(member) = self.member_mut(seat)
                && std::mem::replace(&mut member.interest, mover.interest) != mover.interest
            {
                self.changes.push(Change::Seated(seat));
            }
        }
        strays
    }

    /// The changes since the last call, and the first turn of those who have come since.
    pub fn take_changes(&mut self, now: Time) -> (Vec<Change>, u32) {
        self.fit_rows();
        while self.state_allowance.available(now) > 0.0
            && let Some(seat) = self.new_states.pop_front()
            && let Some(member) = self.member_mut(seat)
        {
            member.has_new_state = false;
            let length = member.state.as_ref().map_or(0, |(_, data)| data.len());
            self.state_allowance.charge(now, (length + STATE_OVERHEAD) as f64);
            self.changes.push(Change::State(seat));
        }
        (std::mem::take(&mut self.changes), std::mem::replace(&mut self.first_untold, self.turns))
    }

    /// Keeps the grid about square. Rows only double or halve, so that most links outlast a change.
    fn fit_rows(&mut self) {
        let room = |rows: usize| 2 * rows * rows;
        let before = self.rows;
        while self.len > room(self.rows) {
            self.rows *= 2;
        }
        while (self.len as f64) < ROWS_SHRINK * room(self.rows / 2) as f64 {
            self.rows /= 2;
        }
        if self.rows != before {
            self.changes.insert(0, Change::Rows);
        }
    }
}
