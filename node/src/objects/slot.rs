//! What one viewer has been told of one object, and what it should be told next.

use neighbourcast_shared::{
    appearance::Appearance,
    geometry::Vec3,
    motion::{Course, Mover},
    object::ObjectId,
    time::Time,
    wire::objects::{Description, Item},
};

use super::{
    known::{Holding, Known},
    tuning::*,
};

/// One of our objects at the instant of sending.
#[derive(Clone, Copy)]
pub(super) struct Snapshot<'a> {
    pub id: ObjectId,
    pub known: &'a Known,
    pub holding: &'a Holding,
    pub course: Course,
}

/// An item that is repeated until a packet with it is acknowledged.
#[derive(Clone, Copy, Default)]
pub(super) struct Unacked {
    /// The last packet that held it, and when that went.
    sent: Option<(u32, Time)>,
    tries: u32,
}

impl Unacked {
    pub fn is_due(&self, now: Time, rtt: f64) -> bool {
        self.sent.is_none_or(|(_, at)| now.secs_since(at) >= backoff(self.tries) * ITEM_RETRY.at(rtt))
    }

    pub fn note_sent(&mut self, seq: u32, now: Time) {
        (self.sent, self.tries) = (Some((seq, now)), self.tries.saturating_add(1));
    }

    pub fn is_among(&self, acks: &[u32]) -> bool {
        self.sent.is_some_and(|(seq, _)| acks.contains(&seq))
    }
}

/// Why an object has a place in the next packet. The least goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Urge {
    Correct,
    Describe,
    /// It would soon need correcting, so it goes if a packet does.
    Accompany,
    /// It needs correcting, but has only just been corrected.
    Wait,
}

pub(super) struct Slot {
    pub number: u32,
    /// The epoch and the version that were last described.
    described: (u64, u64),
    description: Option<Unacked>,
    /// Where it came to rest, which no later item would correct.
    rest: Option<Unacked>,
    told_at: Time,
    course: Course,
    appearance: Appearance,
    teleports: u8,
    /// Whether the last correction is to be repeated, in case it was lost.
    repeats: bool,
}

impl Slot {
    pub fn new(number: u32) -> Self {
        Self {
            number,
            described: (0, 0),
            description: None,
            rest: None,
            told_at: Time::EARLIEST,
            course: Course::default(),
            appearance: Appearance::default(),
            teleports: 0,
            repeats: false,
        }
    }

    pub fn on_acks(&mut self, acks: &[u32]) {
        self.description.take_if(|it| it.is_among(acks));
        self.rest.take_if(|it| it.is_among(acks));
    }

    /// How many times its tolerance the viewer's idea of the object is off.
    fn error(&self, now: Time, it: &Snapshot, viewer: &Mover) -> f64 {
        let (own, sight) = (&it.holding.own, f64::from(viewer.interest.sight));
        if own.teleports != self.teleports || own.appearance.pose != self.appearance.pose {
            return f64::INFINITY;
        }
        let distance = viewer.sight_distance(&Mover::new(it.course, viewer.interest));
        let believed = self.course.after(now.secs_since(self.told_at) + LOOKAHEAD).position;
        let tolerance = own.precision_for(sight).max(TOLERANCE_SHARE * distance);
        let (near, far) = FACING_TOLERANCE;
        let turn = own.appearance.facing.angle_to(self.appearance.facing)
            / near.max(far * (distance / sight).min(1.0));
        turn.max(believed.distance(it.course.after(LOOKAHEAD).position) / tolerance.max(f64::MIN_POSITIVE))
    }

    pub fn urge(&self, now: Time, it: &Snapshot, viewer: &Mover, rtt: f64) -> Option<Urge> {
        let since = now.secs_since(self.told_at);
        let is_outdated = self.described != (it.known.epoch, it.known.version);
        if it.holding.grant.is_some() && (is_outdated || self.description.is_some_and(|it| it.is_due(now, rtt))) {
            return Some(if since < MOTION_SPACING { Urge::Wait } else { Urge::Describe });
        }
        let (error, is_at_rest) = (self.error(now, it, viewer), it.course.velocity == Vec3::ZERO);
        let is_exact = || (self.course, self.appearance) == (it.course, it.holding.own.appearance);
        let is_due = match is_at_rest {
            true if is_exact() => self.rest.is_some_and(|it| it.is_due(now, rtt)),
            true => since >= REST_DELAY && now.secs_since(it.holding.updated) >= REST_DELAY || since >= MOTION_HEARTBEAT,
            false => since >= if self.repeats { MOTION_REPEAT } else { MOTION_HEARTBEAT },
        };
        match () {
            () if error > 1.0 && since < MOTION_SPACING => Some(Urge::Wait),
            () if error > 1.0 || is_due => Some(Urge::Correct),
            () if error > 0.5 || !is_at_rest && 2.0 * since > MOTION_HEARTBEAT => Some(Urge::Accompany),
            () => None,
        }
    }

    pub fn item(now: Time, it: &Snapshot, urge: Urge) -> Item {
        let Holding { own, grant, .. } = it.holding;
        match grant.filter(|_| urge == Urge::Describe) {
            Some(grant) => Item::Describe(Box::new(Description {
                grant,
                persistent: it.known.traits.persistent,
                tied: it.known.traits.tied,
                state: it.known.state(now),
                teleports: own.teleports,
            })),
            None => {
                let appearance = Some(own.appearance).filter(|&it| it != Appearance::default());
                Item::Motion(it.course, own.teleports, appearance)
            }
        }
    }

    /// Notes that [`Self::item`] went in the packet `seq`. Says whether that must be acknowledged.
    pub fn note_sent(&mut self, now: Time, it: &Snapshot, urge: Urge, seq: u32, is_lossy: bool) -> bool {
        let (own, is_at_rest) = (&it.holding.own, it.course.velocity == Vec3::ZERO);
        let is_news = (self.course, self.appearance) != (it.course, own.appearance);
        let is_timed = now.secs_since(self.told_at) >= if self.repeats { MOTION_REPEAT } else { MOTION_HEARTBEAT };
        self.repeats = is_lossy && !is_timed;
        (self.told_at, self.course) = (now, it.course);
        (self.appearance, self.teleports) = (own.appearance, own.teleports);
        self.rest.take_if(|_| is_news || urge == Urge::Describe);
        let unacked = if urge == Urge::Describe {
            let described = (it.known.epoch, it.known.version);
            let is_new = std::mem::replace(&mut self.described, described) != described;
            self.description.take_if(|_| is_new);
            &mut self.description
        } else if is_at_rest {
            &mut self.rest
        } else {
            return false;
        };
        unacked.get_or_insert_default().note_sent(seq, now);
        true
    }
}
