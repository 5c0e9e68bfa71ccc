//! The peers that a shard knows: its residents, and visitors from over the border.

use std::{sync::Arc, time::Duration};

use neighbourcast_shared::{
    bucket::Bucket,
    geometry::{MAX_COORDINATE, Point, Rect},
    id::{PeerId, WorldId},
    motion::Mover,
    motion::{Course, Interest},
    remote_clock::RemoteClock,
    table::Table,
    time::Time,
    transport::{Binding, LinkId},
    tuning::{LINK_LEAD, TURN_DELAY},
    wire::{Card, REPORT_INTERVAL, REPORT_PATIENCE, Sighting, Status, shard::Mirrored},
};

use super::{
    border::Cover,
    grid::{Grid, Span},
    introduce::Told,
    limits::{INTRODUCTIONS, PeerLimits},
};

/// A peer that has missed two reports is neither introduced nor connected to anybody.
pub const DOUBTFUL: Duration = Duration::from_millis(2500);
/// A longer round trip is taken to be this long.
const MAX_RTT: f64 = 2.0;
/// Every valid position.
pub const EVERYWHERE: Rect = Rect {
    min: Point::new(-MAX_COORDINATE, -MAX_COORDINATE),
    max: Point::new(MAX_COORDINATE, MAX_COORDINATE),
};

pub fn rtt_seconds(rtt: Duration) -> f64 {
    rtt.as_secs_f64().min(MAX_RTT)
}

/// Seconds until an introduction made at a peer's next report would reach it.
pub fn horizon(rtt: f64) -> f64 {
    REPORT_INTERVAL.as_secs_f64() + 0.15 + rtt / 2.0
}

/// Seconds of travel within which two peers may need an introduction now.
pub fn lookahead(rtt: f64) -> f64 {
    horizon(rtt) + LINK_LEAD.at(rtt) + TURN_DELAY.at(rtt)
}

/// Who a peer is and how it moves.
pub struct Track {
    pub card: Card,
    pub world: WorldId,
    pub course: Course,
    /// The instant that `course` describes.
    pub dated: Time,
    pub heard: Time,
    pub interest: Interest,
    /// Seconds there and back between the peer and its shard.
    pub rtt: f64,
}

impl Track {
    /// What another shard said of a peer, `delay` ago.
    pub fn of_mirrored(peer: Mirrored, now: Time, delay: Duration) -> Self {
        let Mirrored { world, sighting: Sighting { card, mover, age_ms }, rtt_ms } = peer;
        let Mover { course, interest, .. } = mover;
        let heard = now - Duration::from_millis(age_ms.into());
        let rtt = rtt_seconds(Duration::from_millis(rtt_ms.into()));
        Self { card, world, course, dated: now - delay, heard, interest, rtt }
    }

    /// The course carried forward. It stays valid, or it would spoil every message that held it.
    pub fn course_at(&self, now: Time) -> Course {
        self.course.after((now - self.dated).min(REPORT_PATIENCE).as_secs_f64())
    }

    pub fn mover(&self, now: Time) -> Mover {
        Mover::new(self.course_at(now), self.interest)
    }

    pub fn span(&self) -> Span {
        Span::new(self.interest, self.course.speed())
    }

    pub fn is_doubtful(&self, now: Time) -> bool {
        now > self.heard + DOUBTFUL
    }

    pub fn rtt_ms(&self) -> u16 {
        (self.rtt * 1e3).ceil() as u16
    }

    /// This peer as `receiver` may be told of it; none if it has no address of use there.
    pub fn sighting_for(&self, now: Time, receiver: &Self) -> Option<Sighting> {
        Some(self.sighting(now, self.card.for_receiver(receiver.card.addr.ip())?))
    }

    pub fn mirrored(&self, now: Time) -> Mirrored {
        let sighting = self.sighting(now, self.card.clone());
        Mirrored { world: self.world, sighting, rtt_ms: self.rtt_ms() }
    }

    fn sighting(&self, now: Time, card: Card) -> Sighting {
        let age_ms = (now - self.heard).as_millis().try_into().unwrap_or(u16::MAX);
        Sighting { card, mover: self.mover(now), age_ms }
    }
}

/// A peer that this shard serves.
pub struct Resident {
    pub track: Track,
    pub link: LinkId,
    pub binding: Binding,
    pub status: Status,
    pub clock: RemoteClock,
    pub joined: Time,
    pub pulsed: Time,
    /// In order of id. A survey shares it rather than copying it.
    pub list: Arc<Vec<PeerId>>,
    /// Its recent introductions, in order of key.
    pub told: Vec<Told>,
    pub limits: PeerLimits,
    /// What other shards were last told to expect of it.
    pub cover: Option<Cover>,
    /// The shards that were told of its latest report.
    pub watchers: Vec<PeerId>,
    /// Since when it has been well outside this shard's zones.
    pub astray_since: Option<Time>,
    /// The version of the cluster's membership that it was last told of.
    pub shards_version: u32,
}

impl Resident {
    pub fn lists(&self, other: PeerId) -> bool {
        self.list.binary_search(&other).is_ok()
    }

    /// Takes a status that arrived `now` as the latest.
    pub fn observe(&mut self, now: Time, status: Status) {
        self.track.dated = self.clock.observe(now, status.clock).plus_secs(-self.track.rtt / 2.0);
        (self.track.course, self.track.interest) = (status.mover.course, status.mover.interest);
        (self.track.heard, self.status) = (now, status);
    }
}

/// A peer of another shard that is near some of ours.
pub struct Visitor {
    pub track: Track,
    pub shard: PeerId,
    /// Introductions made of it here.
    pub introduced_as: Bucket,
}

/// A world with residents here.
#[derive(Default)]
pub struct World {
    pub residents: u32,
    pub last_build: Option<Time>,
}

/// No peer is both a resident and a visitor, and the grid holds both kinds.
#[derive(Default)]
pub struct Roster {
    pub residents: Table<PeerId, Box<Resident>>,
    pub visitors: Table<PeerId, Visitor>,
    pub by_link: Table<LinkId, PeerId>,
    pub worlds: Table<WorldId, World>,
    pub grid: Grid<PeerId>,
    /// The index of the next resident for housekeeping.
    pub sweep: usize,
}

impl Roster {
    pub fn track(&self, id: PeerId) -> Option<&Track> {
        let resident = self.residents.get(&id).map(|peer| &peer.track);
        resident.or_else(|| self.visitors.get(&id).map(|peer| &peer.track))
    }

    /// Adds a peer that is not a resident yet.
    pub fn admit(&mut self, peer: Box<Resident>) {
        let id = peer.track.card.id;
        self.visitors.swap_remove(&id);
        self.by_link.insert(peer.link, id);
        self.worlds.entry(peer.track.world).or_default().residents += 1;
        place(&mut self.grid, &peer.track);
        self.residents.insert(id, peer);
    }

    pub fn remove(&mut self, id: PeerId) -> Option<Box<Resident>> {
        let peer = self.residents.swap_remove(&id)?;
        self.by_link.swap_remove(&peer.link);
        self.grid.remove(id);
        let world = &mut self.worlds[&peer.track.world];
        world.residents -= 1;
        if world.residents == 0 {
            self.worlds.swap_remove(&peer.track.world);
        }
        Some(peer)
    }

    /// Adds or updates a visitor, unless it is a resident or is new when there are `limit` already.
    pub fn host(&mut self, track: Track, shard: PeerId, limit: usize) -> bool {
        let id = track.card.id;
        let known = self.visitors.get(&id).map(|visitor| visitor.introduced_as);
        let has_room = self.visitors.len() < limit || known.is_some();
        let hosted = has_room && !self.residents.contains_key(&id);
        if hosted {
            place(&mut self.grid, &track);
            let introduced_as = known.unwrap_or(INTRODUCTIONS);
            self.visitors.insert(id, Visitor { track, shard, introduced_as });
        }
        hosted
    }

    /// Forgets a visitor, if it was `shard` that last spoke of it.
    pub fn forget_visitor(&mut self, id: PeerId, shard: PeerId) {
        if self.visitors.get(&id).is_some_and(|visitor| visitor.shard == shard) {
            self.visitors.swap_remove(&id);
            self.grid.remove(id);
        }
    }

    pub fn expire_visitors(&mut self, now: Time) {
        for index in (0..self.visitors.len()).rev() {
            let Visitor { track, shard, .. } = &self.visitors[index];
            if track.is_doubtful(now) {
                self.forget_visitor(track.card.id, *shard);
            }
        }
    }
}

pub fn place(grid: &mut Grid<PeerId>, track: &Track) {
    grid.put(track.card.id, track.world, track.course.ground(), track.span());
}
