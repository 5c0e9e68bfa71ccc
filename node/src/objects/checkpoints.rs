//! Tells the registry the state of this peer's objects, so that they outlive it.

use neighbourcast_shared::{
    appearance::Appearance,
    bucket::Bucket,
    motion::Course,
    object::{ObjectId, State},
    time::Time,
    wire::{
        registry::{Change, Checkpoint, MAX_CHECKPOINTS, Petition},
        to_bytes,
    },
};

use super::{
    catalogue::Catalogue,
    known::Known,
    petitions::{Petitions, capacity},
    tuning::*,
};
use crate::overlay::context::Context;

/// What the registry has of one object.
#[derive(Clone, Copy)]
pub(super) struct Checkpointed {
    at: Time,
    course: Course,
    appearance: Appearance,
    locked: bool,
    /// None if that may not have arrived.
    pub version: Option<u64>,
    /// Whether this is the registry's word, which an earlier checkpoint may have crossed.
    is_doubtful: bool,
}

impl Checkpointed {
    pub fn of(at: Time, state: &State) -> Self {
        let State { course, appearance, locked, version, .. } = *state;
        Self { at, course, appearance, locked, version: Some(version), is_doubtful: false }
    }

    pub fn granted(now: Time, state: &State) -> Self {
        Self { is_doubtful: true, ..Self::of(now.plus_secs(-CHECKPOINT_SPACING), state) }
    }
}

pub(super) struct Checkpoints {
    allowance: Bucket,
    sent: Time,
}

/// How soon an object's checkpoint must go. The least goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    Data,
    Appearance,
    Course,
    /// It has moved a little, and goes if any other does.
    Company,
}

fn need(cx: &Context, known: &Known, is_final: bool) -> Option<(Need, Time)> {
    let last = known.holding().filter(|it| it.grant.is_some())?.checkpointed;
    let since = if is_final { f64::INFINITY } else { cx.now.secs_since(last.at) };
    let (course, is_routine) = (known.course(cx.now), since >= CHECKPOINT_INTERVAL);
    let strays =
        course.position.distance(last.course.position) > CHECKPOINT_STRAY * cx.own.interest.scale();
    let need = match () {
        () if known.locked != last.locked => Need::Data,
        () if since < CHECKPOINT_SPACING => return None,
        () if last.version != Some(known.version) => Need::Data,
        () if is_routine && (last.is_doubtful || known.appearance() != last.appearance) => {
            Need::Appearance
        }
        () if strays && last.is_doubtful => Need::Appearance,
        () if strays || (is_routine && course != last.course) => Need::Course,
        () if 2.0 * since >= CHECKPOINT_INTERVAL && course != last.course => Need::Company,
        () => return None,
    };
    Some((need, last.at))
}

fn take(now: Time, object: ObjectId, known: &mut Known, need: Need) -> Option<Checkpoint> {
    let state = known.state(now);
    let last = &mut known.holding_mut()?.checkpointed;
    let change = if need >= Need::Course {
        (last.at, last.course) = (now, state.course);
        Change::Moved(state.course)
    } else {
        *last = Checkpointed::of(now, &state);
        Change::Whole(state)
    };
    Some(Checkpoint { object, change })
}

impl Checkpoints {
    pub fn new() -> Self {
        Self { allowance: CHECKPOINT_RATE, sent: Time::EARLIEST }
    }

    /// Sends those that are due and can be afforded; or, as the last before leaving, all that differ.
    pub fn run(
        &mut self,
        cx: &mut Context,
        petitions: &Petitions,
        all: &mut Catalogue,
        is_final: bool,
    ) {
        let (now, needs) = (cx.now, |(id, known)| Some((need(cx, known, is_final)?, id)));
        let mut due: Vec<_> = all.owned().filter_map(needs).collect();
        due.sort_unstable();
        if due.first().is_some_and(|((need, _), _)| *need == Need::Company) {
            due.clear();
        }
        let mut batch = Vec::new();
        for ((need, _), id) in due {
            if !is_final && self.allowance.available(now) <= 0.0 {
                break;
            }
            let checkpoint = take(now, id, &mut all.known[&id], need);
            self.allowance.charge(now, to_bytes(&checkpoint).len() as f64);
            batch.extend(checkpoint);
        }
        if batch.is_empty() && now.secs_since(self.sent) >= CAPACITY_INTERVAL {
            self.sent = now;
            if all.owned().next().is_some() || cx.out.rate().is_some() {
                self.send(cx, petitions, &[]);
            }
        }
        batch.chunks(MAX_CHECKPOINTS).for_each(|batch| self.send(cx, petitions, batch));
    }

    /// Sends one object's at once, since it is about to pass out of our hands.
    pub fn hurry(
        &mut self,
        cx: &mut Context,
        petitions: &Petitions,
        id: ObjectId,
        known: &mut Known,
    ) {
        let need = need(cx, known, true).filter(|_| petitions.is_attached(cx));
        if let Some(checkpoint) = need.and_then(|(need, _)| take(cx.now, id, known, need)) {
            self.send(cx, petitions, &[checkpoint]);
        }
    }

    fn send(&mut self, cx: &mut Context, petitions: &Petitions, batch: &[Checkpoint]) {
        self.sent = cx.now;
        petitions.send(cx, Petition::Checkpoint(batch.to_vec(), capacity(cx)));
    }
}
