//! What one viewer has been told of one object, and what it should be told next.

use neighbourcast_shared::{
    abridging::{Abridger, Restated},
    appearance::Appearance,
    attachment::Placement,
    motion::{Course, Mover},
    object::ObjectId,
    rounding::Slack,
    time::Time,
    tuning::CHANGE_COPIES,
    wire::{
        Motion,
        objects::{Correction, Description, Item},
    },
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
    pub appearance: Appearance,
}

impl<'a> Snapshot<'a> {
    /// None unless this peer holds the object.
    #[inline]
    pub fn of(now: Time, id: ObjectId, known: &'a Known) -> Option<Self> {
        let holding = known.holding()?;
        let course = holding.own.course(now);
        Some(Self { id, known, holding, course, appearance: holding.own.appearance(now) })
    }
}

/// Why an object has a place in the next packet. The least goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Urge {
    Correct,
    /// It would soon need correcting, so it goes if a packet does.
    Accompany,
    /// It has stayed at rest, and no later item would correct the loss of this one.
    Settle,
    Describe,
    /// It needs one of those, but has only just been sent.
    Wait,
}

impl Urge {
    pub fn is_reliable(self) -> bool {
        matches!(self, Self::Settle | Self::Describe)
    }
}

pub(super) struct Slot {
    pub number: u32,
    /// The epoch and the version that were last described.
    described: Option<(u64, u64)>,
    told: Told,
    /// Whether that went reliably.
    is_sure: bool,
    /// What it was told before, while the last correction may have been lost.
    superseded: Option<Told>,
    /// How many corrections in a row have said that it rests.
    rests: u8,
    omissions: Omissions,
}

/// What corrections may leave out.
#[derive(Clone, Copy, Default)]
struct Omissions {
    motion: Abridger,
    teleports: Restated<u8>,
}

/// An object that is due an item, and how much that matters.
#[derive(Clone, Copy)]
pub(super) struct Due<'a> {
    pub it: &'a Snapshot<'a>,
    pub urge: Urge,
    /// How many times its tolerance the viewer is off, or may be if the last item was lost.
    pub error: f64,
    /// The viewer's distance as a share of its sight.
    pub range: f64,
    tolerance: Slack,
}

/// An object as a viewer has it.
#[derive(Clone, Copy)]
struct Told {
    at: Time,
    course: Course,
    appearance: Appearance,
    teleports: u8,
}

impl Snapshot<'_> {
    fn distance(&self, viewer: &Mover) -> f64 {
        viewer.sight_distance(&Mover::new(self.course, viewer.interest))
    }

    /// The distance from which a viewer sees it.
    fn reach(&self, viewer: &Mover) -> f64 {
        viewer.interest.reach(self.known.traits.mover(self.course).interest)
    }

    /// How far off a viewer is as a share of its sight, and what it may be wrong by.
    fn tolerance(&self, viewer: &Mover) -> (f64, Slack) {
        let sight = f64::from(viewer.interest.sight);
        let apart = self.distance(viewer);
        let range = (apart / sight).min(1.0);
        let closing = HIDDEN_LEAD * (self.course.velocity - viewer.course.velocity).length();
        let hidden = (apart - self.reach(viewer) - closing).max(0.0);
        let allowed = TOLERANCE_SHARE * apart + HIDDEN_TOLERANCE * hidden;
        let distance = self.holding.own.precision_for(sight).max(allowed);
        let angle = FACING_TOLERANCE.0 + FACING_TOLERANCE.1 * range;
        (range, Slack { distance: distance.max(f64::MIN_POSITIVE), angle })
    }

    /// Whether a viewer has its parent, and so needs only its place on that.
    fn is_carried_for(&self, viewer: &Mover) -> bool {
        self.appearance
            .attachment
            .is_some_and(|it| it.is_parent_within(self.distance(viewer), self.reach(viewer)))
    }
}

/// What counts of a subject for a viewer that has its parent, or that has not.
fn placement(course: Course, appearance: &Appearance, is_carried: bool) -> Placement {
    match is_carried {
        true => Placement::local(course, appearance),
        false => Placement::in_world(course, appearance),
    }
}

impl Told {
    fn of(at: Time, it: &Snapshot) -> Self {
        let teleports = it.holding.own.teleports();
        Self { at, course: it.course, appearance: it.appearance, teleports }
    }

    fn is_exactly(&self, it: &Snapshot, is_carried: bool) -> bool {
        self.is_like(it)
            && placement(self.course, &self.appearance, is_carried)
                == placement(it.course, &it.appearance, is_carried)
    }

    /// Whether all that cannot be reckoned is the same.
    fn is_like(&self, it: &Snapshot) -> bool {
        self.teleports == it.holding.own.teleports()
            && self.appearance.pose == it.appearance.pose
            && self.appearance.parent() == it.appearance.parent()
    }

    /// How many times its tolerance this will be off, so many seconds after `now`.
    fn error(&self, now: Time, ahead: f64, it: &Snapshot, is_carried: bool, allowed: Slack) -> f64 {
        if !self.is_like(it) {
            return MAX_ERROR;
        }
        let believed = placement(self.course, &self.appearance, is_carried)
            .after(now.secs_since(self.at) + ahead);
        let truth = placement(it.course, &it.appearance, is_carried).after(ahead);
        let gap = believed.course.position.distance(truth.course.position);
        let turn = truth.facing.angle_to(believed.facing);
        (turn / allowed.angle).max(gap / allowed.distance).min(MAX_ERROR)
    }
}

impl Slot {
    pub fn new(number: u32, it: &Snapshot) -> Self {
        let told = Told::of(Time::EARLIEST, it);
        Self {
            number,
            described: None,
            told,
            is_sure: false,
            superseded: None,
            rests: 0,
            omissions: Omissions::default(),
        }
    }

    /// Whether the viewer knows of the slot.
    pub fn is_described(&self) -> bool {
        self.described.is_some()
    }

    /// Whether the object has jumped since the viewer was last told of it.
    pub fn has_jumped(&self, it: &Snapshot) -> bool {
        self.told.teleports != it.holding.own.teleports()
    }

    /// While the reliable channel has no room, motion goes on without it.
    pub fn due<'a>(
        &self,
        now: Time,
        it: &'a Snapshot,
        viewer: &Mover,
        has_room: bool,
    ) -> Option<Due<'a>> {
        let since = now.secs_since(self.told.at);
        let is_outdated = self.described != Some((it.known.epoch, it.known.version));
        let description = (is_outdated && it.holding.grant.is_some()).then_some(Urge::Describe);
        let (range, tolerance) = it.tolerance(viewer);
        let (urge, error) = match !self.is_described() || description.is_some() && has_room {
            true => (description?, 0.0),
            false => self.urge(now, it, viewer, tolerance).or(description.zip(Some(0.0)))?,
        };
        let must_wait = since < MOTION_SPACING || urge.is_reliable() && !has_room;
        if must_wait && urge == Urge::Accompany {
            return None;
        }
        Some(Due { it, urge: if must_wait { Urge::Wait } else { urge }, error, range, tolerance })
    }

    /// What the object's motion calls for, and the error that would mend.
    fn urge(
        &self,
        now: Time,
        it: &Snapshot,
        viewer: &Mover,
        tolerance: Slack,
    ) -> Option<(Urge, f64)> {
        let is_carried = it.is_carried_for(viewer);
        let is_at_rest = placement(it.course, &it.appearance, is_carried).is_at_rest();
        let is_exact = is_at_rest && self.told.is_exactly(it, is_carried);
        if is_exact && self.is_sure {
            return None;
        }
        let error_of = |told: &Told, ahead| told.error(now, ahead, it, is_carried, tolerance);
        let error = error_of(&self.told, LOOKAHEAD);
        let since = now.secs_since(self.told.at);
        let rested = if is_at_rest { now.secs_since(it.holding.updated) } else { 0.0 };
        // The longer a viewer has heard nothing, the nearer it is to stopping the object.
        let staleness = (since / MOTION_HEARTBEAT).powi(8).min(MAX_ERROR);
        if is_exact && staleness >= 1.0 && self.rests >= REST_COPIES {
            Some((Urge::Settle, error))
        } else if error > 1.0 || staleness >= 1.0 || !is_exact && rested >= REST_DELAY {
            Some((Urge::Correct, error.max(staleness).max(1.0)))
        } else if self.superseded.is_some_and(|old| error_of(&old, LOOKAHEAD) > REPEAT_ERROR) {
            Some((Urge::Correct, REPEAT_WORTH))
        } else {
            let is_soon_due = error_of(&self.told, ACCOMPANYING_LOOKAHEAD) > 1.0
                || self
                    .superseded
                    .is_some_and(|old| error_of(&old, ACCOMPANYING_LOOKAHEAD) > REPEAT_ERROR)
                || !(is_exact && self.rests >= REST_COPIES) && 2.0 * since > MOTION_HEARTBEAT;
            is_soon_due.then_some((Urge::Accompany, error))
        }
    }

    /// The reliable item for an object.
    pub fn item(now: Time, it: &Snapshot, urge: Urge) -> Item {
        let Holding { own, grant, .. } = it.holding;
        match grant.filter(|_| urge == Urge::Describe) {
            Some(grant) => Item::Describe(Box::new(Description {
                grant,
                traits: it.known.traits.public(),
                state: it.known.state(now),
                teleports: own.teleports(),
            })),
            None => {
                let appearance = Some(it.appearance).filter(|&it| it != Appearance::default());
                Item::Motion(it.course, own.teleports(), appearance)
            }
        }
    }

    /// Notes that [`Self::item`] has been sent.
    pub fn note_sent(&mut self, now: Time, it: &Snapshot, urge: Urge) {
        self.told = Told::of(now, it);
        self.superseded = None;
        self.is_sure = true;
        if urge == Urge::Describe {
            self.described = Some((it.known.epoch, it.known.version));
        }
    }

    /// The correction that is due, which must then be sent.
    pub fn correct(&mut self, now: Time, due: &Due, is_lossy: bool) -> Correction {
        let Due { it, tolerance, .. } = *due;
        let own = &it.holding.own;
        let precision = own.precision_for(own.interest.scale()).min(tolerance.distance);
        let motion =
            self.omissions.motion.next(now, (it.course, it.appearance), precision, tolerance);
        let Motion { course, appearance, .. } = motion;
        let teleports = own.teleports();
        let old =
            std::mem::replace(&mut self.told, Told { at: now, course, appearance, teleports });
        self.superseded = Some(old).filter(|_| is_lossy);
        self.is_sure = false;
        let is_at_rest = Placement::local(course, &appearance).is_at_rest();
        self.rests = if is_at_rest { self.rests.saturating_add(1) } else { 0 };
        let says_teleports = self.omissions.teleports.is_due(now, teleports, CHANGE_COPIES);
        Correction { motion, teleports: says_teleports.then_some(teleports) }
    }
}
