//! What one viewer believes of a forwarder's row, and which snapshots would mend that most.

use neighbourcast_shared::{
    appearance::Pose,
    attachment::{Placement, SubjectId},
    motion::Mover,
    rounding::Slack,
    table::Table,
    time::Time,
    wire::{
        Motion,
        crowd::{Capacity, ObjectAlias, Packer, Seat, Snapshot},
    },
};

use super::{
    latest::{Latest, placement},
    nearness::{Ring, weight},
    tuning::*,
};

/// The last snapshot of one member or object that a viewer was sent.
#[derive(Clone, Copy, Debug)]
struct Told {
    seat: Seat,
    bundle: u8,
    teleports: u8,
    capacity: Capacity,
    /// Whether it is to be followed up, since its loss would show at so short a distance.
    is_vital: bool,
    dated: Time,
    sent: Time,
    placement: Placement,
    pose: Pose,
    /// When that was last spelt out. It is again at each heartbeat, in case it was lost.
    posed: Time,
    parent: Option<SubjectId>,
}

impl Told {
    /// How many tolerances the viewer is off by.
    #[inline]
    fn error(&self, latest: &Latest, tolerance: Slack, period: f64) -> f64 {
        let Snapshot { object, teleports, motion, .. } = &latest.snapshot;
        if latest.dated <= self.dated {
            return 0.0;
        }
        if (self.teleports, self.parent) != (*teleports, motion.appearance.parent()) {
            return TELEPORT_ERROR;
        }
        let believed = self.placement.after(latest.dated.secs_since(self.dated));
        let truth = placement(&latest.snapshot);
        let offset = believed.course.position - truth.course.position;
        let parting = believed.course.velocity - truth.course.velocity;
        let gap = offset.length().max((offset + parting * (period / 2.0)).length());
        let looks = match self.pose == motion.appearance.pose {
            true => believed.facing.angle_to(truth.facing) / tolerance.angle,
            false => MOST_FOR_LOOKS,
        };
        let rests = object.is_some() && truth.is_at_rest();
        let rest = if rests && self.placement != truth { INEXACT_REST_ERROR } else { 0.0 };
        (gap / tolerance.distance).max(looks.min(MOST_FOR_LOOKS)).max(rest)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Receiver {
    /// Another member of our row, which is sent only our own objects, and reports no losses.
    Mate,
    Viewer,
}

/// The circumstances of one bundle.
pub(super) struct Turn {
    pub now: Time,
    pub receiver: Receiver,
    pub viewer: Mover,
    /// The error allowed right beside the viewer.
    pub precision: f64,
    /// The distance within which a subject is near.
    pub near: f64,
    pub own: Seat,
    pub rows: usize,
    pub period: f64,
    /// The bytes that its snapshots may take.
    pub room: f64,
}

/// A snapshot that is to be sent, if there is room.
struct Due<'a> {
    latest: &'a Latest,
    urgency: f64,
    /// Whether the viewer is off by more than its tolerance. If not, this follows up a correction.
    is_correction: bool,
    ring: Ring,
    tolerance: Slack,
}

/// A forwarder's record of one viewer's picture.
#[derive(Debug, Default)]
pub(super) struct Picture {
    /// By column.
    members: Vec<Option<Told>>,
    objects: Table<(Seat, ObjectAlias), Told>,
    bundles: u8,
}

impl Picture {
    /// The number of the next bundle.
    pub fn next_bundle(&mut self) -> u8 {
        self.bundles = self.bundles.wrapping_add(1);
        self.bundles
    }

    /// Forgets what was said in a bundle that has not arrived, and in so many after it.
    pub fn on_missed(&mut self, first: u8, more: u8) {
        let is_missed = |it: &Told| it.bundle.wrapping_sub(first) <= more;
        for told in &mut self.members {
            told.take_if(|it| is_missed(it));
        }
        self.objects.retain(|_, it| !is_missed(it));
    }

    pub fn retain_objects(&mut self, exists: impl Fn(Seat, ObjectAlias) -> bool) {
        self.objects.retain(|&(seat, alias), _| exists(seat, alias));
    }

    /// The snapshots for the next bundle: those that the viewer is off most without.
    pub fn select<'a>(
        &mut self,
        row: impl Iterator<Item = &'a Latest>,
        turn: &Turn,
    ) -> Vec<Snapshot> {
        let mut due = Vec::from_iter(row.filter_map(|it| self.judge(it, turn)));
        due.sort_unstable_by(|a, b| b.urgency.total_cmp(&a.urgency));
        let mut object_bytes = 0.0;
        let surplus = Vec::from_iter(due.extract_if(.., |it| {
            let is_object = it.latest.snapshot.object.is_some();
            object_bytes += if is_object { SNAPSHOT_BYTES } else { 0.0 };
            is_object && object_bytes > OBJECT_SHARE * turn.room
        }));
        let mut bits = 8.0 * turn.room;
        let mut packer = Packer::new(turn.rows);
        let mut snapshots = Vec::with_capacity(due.len());
        for Due { is_correction, ring, tolerance, latest, .. } in due.into_iter().chain(surplus) {
            let mut snapshot = latest.snapshot;
            let appearance = snapshot.motion.appearance;
            let told = self.told_of(&snapshot, turn.rows);
            let posed = told.filter(|it| it.pose == appearance.pose).map(|it| it.posed);
            let posed = posed.filter(|&it| {
                turn.receiver == Receiver::Viewer && turn.now.secs_since(it) < SNAPSHOT_HEARTBEAT
            });
            snapshot.motion.keeps_pose = posed.is_some();
            snapshot.motion = snapshot.motion.rounded(tolerance.times(GRAIN));
            let lead_up = told.filter(|_| ring != Ring::Far).map(|told| {
                latest
                    .lead_up(turn.period)
                    .filter(move |&(_, dated)| ring == Ring::Nearest || dated > told.dated)
            });
            let first = snapshots.len();
            snapshots.extend(lead_up.into_iter().flatten().map(|(it, _)| {
                let motion = Motion { keeps_pose: true, ..it.motion };
                Snapshot { motion: motion.rounded(tolerance.times(GRAIN)), ..it }
            }));
            snapshots.push(snapshot);
            bits -= snapshots[first..].iter().map(|it| packer.add(it)).sum::<usize>() as f64;
            if bits < 0.0 && first > 0 {
                snapshots.truncate(first);
                break;
            }
            let told = Told {
                seat: snapshot.seat,
                bundle: self.bundles.wrapping_add(1),
                teleports: snapshot.teleports,
                capacity: snapshot.capacity,
                is_vital: ring == Ring::Nearest && is_correction,
                dated: latest.dated,
                sent: turn.now,
                placement: placement(&snapshot),
                pose: appearance.pose,
                posed: posed.unwrap_or(turn.now),
                parent: appearance.parent(),
            };
            self.remember(snapshot.object, told, turn.rows);
        }
        snapshots
    }

    fn remember(&mut self, object: Option<ObjectAlias>, told: Told, rows: usize) {
        if let Some(alias) = object {
            self.objects.insert((told.seat, alias), told);
        } else {
            let column = told.seat.column(rows);
            self.members.resize(self.members.len().max(column + 1), None);
            self.members[column] = Some(told);
        }
    }

    #[inline]
    fn told_of(&self, &Snapshot { seat, object, .. }: &Snapshot, rows: usize) -> Option<&Told> {
        match object {
            Some(alias) => self.objects.get(&(seat, alias)),
            None => self.members.get(seat.column(rows))?.as_ref().filter(|it| it.seat == seat),
        }
    }

    #[inline]
    fn judge<'a>(&self, latest: &'a Latest, turn: &Turn) -> Option<Due<'a>> {
        let Snapshot { seat, object, capacity, motion, .. } = &latest.snapshot;
        if object.is_some() && latest.is_stale(turn.now) {
            return None;
        }
        let is_us = *seat == turn.own && object.is_none();
        let course = motion.course.after(turn.now.secs_since(latest.dated));
        let subject = Mover::new(course, latest.interest);
        // It is drawn a few periods from now, when the two may be nearer.
        let ahead = 2.0 * turn.period;
        let later = turn.viewer.after(ahead).distance(&subject.after(ahead));
        let distance = turn.viewer.distance(&subject).min(later);
        let reach = turn.viewer.interest.reach(latest.interest).max(f64::MIN_POSITIVE);
        let ring = Ring::of(distance, turn.near);
        let usual = ring.tolerance() * distance;
        let beyond = FAR_TOLERANCE * (distance - reach).max(0.0);
        let range = distance / reach;
        let tolerance = Slack {
            distance: (usual + beyond).max(turn.precision).max(f64::MIN_POSITIVE),
            angle: FACING_TOLERANCE.0 + FACING_TOLERANCE.1 * range.min(2.0),
        };
        let told = self.told_of(&latest.snapshot, turn.rows);
        let (error, urgency) = match told {
            Some(told) if !is_us || told.capacity == *capacity => {
                let error = told.error(latest, tolerance, turn.period);
                let share = error * (tolerance.distance - beyond) / reach;
                let waited = turn.now.secs_since(told.sent)
                    / match turn.receiver {
                        Receiver::Mate => STEADY_HEARTBEAT,
                        Receiver::Viewer => SNAPSHOT_HEARTBEAT,
                    };
                let urgency = share * weight(distance, turn.near, range);
                (error.max(waited), urgency.max(HEARTBEAT_URGENCY * waited.powi(4)))
            }
            // Our viewers must hear at once that we can no longer serve them.
            _ if is_us => (f64::INFINITY, f64::INFINITY),

            _ => (f64::INFINITY, 1.0 / (1.0 + range)),
        };
        let is_vital = told.is_some_and(|it| it.is_vital && it.dated < latest.dated);
        let is_correction = error > 1.0;
        (is_correction || is_vital).then_some(Due {
            latest,
            urgency,
            is_correction,
            ring,
            tolerance,
        })
    }
}
