//! A member's own row: the snapshots of itself and its objects that it sends along it, and those that it holds of the others.

use neighbourcast_shared::{
    object::MAX_OWNED,
    rounding::Slack,
    table::Table,
    time::Time,
    wire::{
        Motion, PeerMessage,
        crowd::{Bundle, Capacity, MAX_SNAPSHOT_BYTES, ObjectAlias, Packer, Seat, Snapshot},
    },
};

use super::{
    corner::corner_since,
    latest::{Latest, own_grain, placement},
    schedule::Schedule,
    seats::Seats,
    spending::Spending,
    tuning::*,
    viewer::{Picture, Receiver, Turn},
};
use crate::{
    context::Context,
    objects::{Objects, Word},
    overlay::Overlay,
};

/// The latest of a member and of its objects.
#[derive(Debug, Default)]
struct Subjects {
    member: Option<Latest>,
    objects: Table<ObjectAlias, Latest>,
}

/// Another member of our row.
#[derive(Debug)]
struct Mate {
    schedule: Schedule,
    /// Our snapshot at its last turn, whether that was sent or not.
    last_turn: Option<(Snapshot, Time)>,
    /// What it has been told of our objects.
    picture: Picture,
    subjects: Subjects,
}

#[derive(Debug, Default)]
pub(super) struct Row {
    mates: Table<Seat, Mate>,
    own: Subjects,
    /// The snapshot from which our own course can be reckoned, and when that was taken.
    steady: Option<(Snapshot, Time)>,
    /// The bytes a second that our objects have lately taken, and as of when.
    object_rate: Option<(f64, Time)>,
}

/// Whether a snapshot follows from one that was taken so many seconds earlier.
fn is_reckoned(earlier: &Snapshot, seconds: f64, later: &Snapshot, slack: Slack) -> bool {
    let rest = |it: &Snapshot| {
        let looks = it.motion.appearance;
        (it.teleports, it.capacity, looks.pose, looks.parent(), placement(it).is_at_rest())
    };
    let reckoned = placement(earlier).after(seconds);
    let truth = placement(later);
    rest(earlier) == rest(later)
        && reckoned.course.position.distance(truth.course.position)
            <= STEADY_GRAINS * slack.distance
        && reckoned.facing.angle_to(truth.facing) <= STEADY_GRAINS * slack.angle
}

impl Row {
    /// Follows the seating, and keeps up the routes along the row. Says whether most are relayed.
    pub fn tick(&mut self, overlay: &mut Overlay, seats: &Seats, spending: &mut Spending) -> bool {
        let now = overlay.now();
        let is_in_row = |seat: Seat| seat.row(seats.rows) == seats.own_row();
        self.mates.retain(|&seat, _| seats.get(seat).is_some() && is_in_row(seat));
        let mut relayed = 0;
        for member in seats.row_mates() {
            let mate = self.mates.entry(member.seat).or_insert_with(|| Mate {
                schedule: Schedule::beginning(now.plus_secs(overlay.random() * seats.period())),
                last_turn: None,
                picture: Picture::default(),
                subjects: Subjects::default(),
            });
            spending.reach(overlay, seats, member, true);
            let Some(mut contact) = overlay.contact(member.id()).filter(|it| it.is_open()) else {
                continue;
            };
            relayed += usize::from(!contact.is_direct());
            if mate.subjects.member.take_if(|it| it.is_stale(now)).is_some() {
                contact.expect_answer();
                overlay.connect(member.id());
            }
        }
        2 * relayed > self.mates.len()
    }

    /// Forgets the objects that are no longer spoken of.
    pub fn forget_objects(&mut self, now: Time) {
        for mate in self.mates.values_mut() {
            mate.subjects.objects.retain(|_, it| !it.is_stale(now));
            mate.picture.retain_objects(|_, alias| self.own.objects.contains_key(&alias));
        }
    }

    pub fn has_object(&self, seat: Seat, alias: ObjectAlias) -> bool {
        self.mates.get(&seat).map_or(&self.own, |it| &it.subjects).objects.contains_key(&alias)
    }

    /// Keeps a snapshot that a member of our row has sent of itself or of its object.
    pub fn on_own_word(&mut self, word: Latest) {
        let Some(Mate { subjects, .. }) = self.mates.get_mut(&word.snapshot.seat) else { return };
        match word.snapshot.object {
            None => subjects.member.get_or_insert(word).advance(word),
            Some(alias)
                if subjects.objects.len() < MAX_OWNED || subjects.objects.contains_key(&alias) =>
            {
                subjects.objects.entry(alias).or_insert(word).advance(word)
            }
            Some(_) => {}
        }
    }

    /// The latest of all in the row, with ourselves.
    pub fn latest(&self) -> impl Iterator<Item = &Latest> {
        let all = self.mates.values().map(|it| &it.subjects).chain([&self.own]);
        all.flat_map(|it| it.member.iter().chain(it.objects.values()))
    }

    pub fn turns(&self) -> impl Iterator<Item = Time> {
        self.mates.values().map(|it| it.schedule.due)
    }

    /// Takes the snapshots of ourselves and our objects.
    pub fn take_own(
        &mut self,
        cx: &Context,
        seat: Seat,
        capacity: Capacity,
        objects: Option<&Objects>,
    ) {
        let mover = cx.mover();
        let motion = Motion {
            course: mover.course,
            appearance: cx.own.appearance(cx.now),
            keeps_pose: false,
        };
        let exact = Snapshot {
            seat,
            object: None,
            clock: Snapshot::clock_at(&cx.clock, cx.now),
            teleports: cx.own.teleports(),
            capacity,
            motion,
        };
        let grain = own_grain(cx);
        self.steady.take_if(|(then, at)| !is_reckoned(then, cx.now.secs_since(*at), &exact, grain));
        self.steady.get_or_insert((exact, cx.now));
        let latest = |snapshot| Latest::new(snapshot, cx.now, mover.interest);
        self.own.member = Some(latest(Snapshot { motion: motion.rounded(grain), ..exact }));
        self.own.objects.clear();
        for Word { alias, motion, teleports, .. } in objects.iter().flat_map(|it| it.words(cx.now))
        {
            let snapshot = Snapshot { object: Some(alias), teleports, motion, ..exact };
            self.own.objects.insert(alias, latest(snapshot));
        }
    }

    /// Sends them to those whose turn has come, in so many bytes a second. Gives how many of those that takes.
    pub fn send(
        &mut self,
        overlay: &mut Overlay,
        seats: &Seats,
        spending: &mut Spending,
        rate: f64,
    ) -> f64 {
        let Some((own, (_, steady_since))) = self.own.member.zip(self.steady) else { return 0.0 };
        let now = overlay.now();
        let packet = overlay.cx().transport.costs().packet;
        let mates = self.mates.len() as f64;
        // Each snapshot goes twice, in case one packet is lost, unless the upload is too short for that.
        let bytes_of = |snapshots: f64| mates * (packet + snapshots * SNAPSHOT_BYTES);
        let repeats = seats.repeat_time() > 0.0 && bytes_of(2.0) <= rate * seats.period();
        let own_bytes = bytes_of(if repeats { 2.0 } else { 1.0 });
        let period = seats.period().max(own_bytes / rate);
        let is_steady = now.secs_since(steady_since) > STEADY_AFTER.max(2.0 * period);
        let turn = Turn {
            now,
            receiver: Receiver::Mate,
            viewer: overlay.mover(),
            precision: overlay.precision(own.interest.scale()),
            near: f64::INFINITY,
            own: seats.own,
            rows: seats.rows,
            period,
            room: ((rate * period - own_bytes) / mates).min(MAX_SNAPSHOT_BYTES as f64 / 2.0),
        };
        let mut object_bits = 0;
        for (&seat, Mate { schedule, last_turn, picture, .. }) in &mut self.mates {
            let Some(member) = seats.get(seat).filter(|_| schedule.take_turn(now, period)) else {
                continue;
            };
            let mut snapshots = Vec::new();
            let earlier = last_turn.replace((own.snapshot, now));
            let silence = now.secs_since(schedule.sent);
            if !is_steady || silence >= STEADY_HEARTBEAT {
                // After turns that were left out, the last of them says where the steady course ended.
                let is_needed = !is_steady && (repeats || silence > 1.5 * period);
                let corner = earlier.and_then(|it| corner_since(overlay.cx(), it, &own.snapshot));
                let earlier = earlier.filter(|_| is_needed).map(|(it, _)| it);
                snapshots.extend(earlier.into_iter().chain(corner).chain([own.snapshot]));
                schedule.sent = now;
            }
            if !self.own.objects.is_empty()
                && overlay.contact(member.id()).is_some_and(|it| it.is_open())
            {
                let objects = picture.select(self.own.objects.values(), &turn);
                let mut packer = Packer::new(seats.rows);
                object_bits += objects.iter().map(|it| packer.add(it)).sum::<usize>();
                snapshots.extend(objects);
            }
            if !snapshots.is_empty() {
                let bundle = Bundle { tag: seats.tag, snapshots, ..Bundle::default() };
                spending.send(overlay, member.id(), &PeerMessage::Bundle(bundle));
            }
        }
        own_bytes / period + self.note_object_bytes(now, object_bits as f64 / 8.0)
    }

    /// Gives their rate, averaged over about a second.
    fn note_object_bytes(&mut self, now: Time, bytes: f64) -> f64 {
        let faded = self.object_rate.map_or(0.0, |(rate, at)| rate * (-now.secs_since(at)).exp());
        self.object_rate.insert((faded + bytes, now)).0
    }
}
