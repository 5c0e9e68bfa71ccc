//! Finds where the curve between two of a member's own snapshots would cut a corner, such as a landing.

use neighbourcast_shared::{
    motion::Course,
    playback::between,
    time::Time,
    wire::{Motion, crowd::Snapshot},
};

use super::{
    latest::own_grain,
    tuning::{CORNER_GRAINS, CORNER_PROBES, CORNER_ROUNDING},
};
use crate::context::Context;

/// A snapshot of the instant since an earlier one at which the curve to the present one strays most, if that is far.
pub(super) fn corner_since(
    cx: &Context,
    (earlier, taken): (Snapshot, Time),
    present: &Snapshot,
) -> Option<Snapshot> {
    let is_free = |it: &Snapshot| it.motion.appearance.attachment.is_none();
    if earlier.teleports != present.teleports || !is_free(&earlier) || !is_free(present) {
        return None;
    }
    let seconds = cx.now.secs_since(taken);
    let place = |when: Time| cx.own.drawn(when).course.position;
    let probe = |done: f64| {
        let when = taken.plus_secs(done * seconds);
        let drawn = between(earlier.motion.course, present.motion.course, seconds, done * seconds);
        (drawn.distance(place(when)), when)
    };
    let (miss, when) = CORNER_PROBES.map(probe).into_iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
    let grain = own_grain(cx);
    (miss > CORNER_GRAINS * grain.distance).then(|| {
        let travel =
            place(when.plus_secs(CORNER_ROUNDING)) - place(when.plus_secs(-CORNER_ROUNDING));
        let course = Course::new(place(when), travel * (0.5 / CORNER_ROUNDING));
        let motion =
            Motion { course, appearance: cx.own.drawn(when).appearance, keeps_pose: false };
        Snapshot {
            clock: Snapshot::clock_at(&cx.clock, when),
            motion: motion.rounded(grain),
            ..*present
        }
    })
}
