//! When a listed peer is due a status, and who goes first under a budget.

use neighbourcast_shared::{motion::Course, motion::Mover, time::Time, wire::Signals};

use crate::overlay::{
    Overlay,
    contact::{GRACE, Route},
    learning::LONGEST_PROMISE,
    outbox::STATUS,
};

/// Out of range, the tolerated error grows by this share of the distance still to go.
const LOOSENING: f64 = 0.25;
/// Peers out of range hear from us this many times less often.
const FAR_HEARTBEAT: f64 = 2.0;
/// The least seconds between two statuses to one peer, however the game moves.
const SPACING: f64 = 0.03;
/// The least seconds before a change of course is repeated, so that both do not fall in one burst of loss.
const REPEAT_AFTER: f64 = 0.06;
/// A turn is repeated if its loss would put the estimate off by this share of the reach.
const SHARP: f64 = 0.2;
/// Seconds for which one missing status makes a peer more careful.
const LOSS_MEMORY: f64 = 10.0;
/// The share of a budget that heartbeats may take. They are stretched to fit.
const HEARTBEAT_SHARE: f64 = 0.45;
/// Stretched heartbeats may go after this share of the promised time, so that they do not bunch up.
const EARLY: f64 = 0.75;
/// The urgency of a promise that has fallen due. It is kept whatever the budget says: heartbeats are
/// stretched to fit, and a broken promise would bring on questions and dials that cost far more.
const PROMISED: f64 = 1e6;

/// How far apart an estimate and the truth will be by the time a correction could act.
#[inline]
pub(super) fn error(estimate: &Course, truth: &Course, rtt: f64) -> f64 {
    let gap = |seconds: f64| {
        let (estimate, truth) = (estimate.after(seconds), truth.after(seconds));
        estimate
            .ground()
            .distance(truth.ground())
            .max((estimate.position.z - truth.position.z).abs())
    };
    gap(0.0).max(gap(0.1 + rtt / 2.0))
}

/// Seconds between questions to a silent peer. They slow down as the silence lasts.
fn ask_spacing(overlay: &Overlay, route: &Route) -> f64 {
    let waited = route.awaiting.map_or(0.0, |since| overlay.now.secs_since(since));
    (route.rtt.max(0.15) + 0.04) * overlay.crowding() + waited / 4.0
}

struct Due {
    index: usize,
    urgency: f64,
    signals: Signals,
    next: f64,
    repeats: u8,
}

pub(super) struct Pacing {
    /// The error allowed in a neighbour's estimate of us, as a share of its reach.
    pub tolerance: f64,
    heartbeat: f64,
    lossy_until: Time,
    due: Vec<Due>,
}

impl Pacing {
    pub fn new(tolerance: f64, heartbeat: f64) -> Self {
        Self { tolerance, heartbeat, lossy_until: Time(0), due: Vec::new() }
    }

    /// Whether a promised status has gone missing lately.
    pub fn is_lossy(&self, now: Time) -> bool {
        now < self.lossy_until
    }

    /// Queues a status for a contact that is listed, or has just ceased to be, if one is due.
    ///
    /// Gives the seconds for which none can fall due, as long as both keep their courses.
    #[inline]
    pub fn consider(
        &mut self,
        overlay: &Overlay,
        index: usize,
        me: &Mover,
        them: &Mover,
        link_distance: f64,
    ) -> f64 {
        let (now, contact) = (overlay.now, &overlay.contacts[index]);
        let (told, rtt) = (&contact.told, contact.route.rtt);
        let mut signals = Signals::NONE;
        if contact.listed.is_none() {
            // Without a last word it would go on sending, and then ask what became of us.
            if told.signals.has(Signals::WANT) && contact.route.is_open() {
                self.due.push(Due { index, urgency: PROMISED, signals, next: 0.0, repeats: 0 });
            }
            return 0.0;
        }
        let silent = !contact.heard.is_current(now);
        if silent
            && contact.listed.is_some_and(|listed| now.secs_since(listed) > self.heartbeat + rtt)
        {
            self.lossy_until = now.plus_secs(LOSS_MEMORY);
        }
        signals = signals
            .with(Signals::WANT, contact.pace.wanted.is_some())
            .with(Signals::ASK, silent)
            .with(Signals::LOST, overlay.tracker.silent);

        let since = now.secs_since(told.at);
        let distance = me.course.ground().distance(them.course.ground());
        let reach = me.interest.mutual_reach(them.interest);
        let beyond = (distance - link_distance).max(0.0);
        let tolerance = (self.tolerance * reach + LOOSENING * beyond).max(f64::MIN_POSITIVE);
        let wrongness = error(&told.status.mover.course.after(since), &me.course, rtt) / tolerance;
        let changed = told.status.teleports != overlay.own.teleports
            || told.status.mover.interest != me.interest;
        let veering = (told.status.mover.course.velocity.ground() - me.course.velocity.ground())
            .length()
            + (told.status.mover.course.velocity.z - me.course.velocity.z).abs();
        let turned = changed || (wrongness > 1.0 && since >= SPACING);
        let news =
            contact.pace.in_ring && signals.has(Signals::LOST) && !told.signals.has(Signals::LOST);

        let affordable =
            overlay.list.len as f64 * STATUS / (HEARTBEAT_SHARE * EARLY * overlay.out.rate);
        let stretched = affordable > self.heartbeat;
        let promised = now + overlay.step / 2 >= told.due;
        let urgency = if promised {
            PROMISED
        } else if changed {
            PROMISED / 2.0
        } else if turned {
            // Error counts most, and nearness breaks ties.
            wrongness.min(1e3) * (2.0 - (distance / link_distance).min(1.0))
        } else if silent && since >= ask_spacing(overlay, &contact.route) || news {
            2.0
        } else if stretched && since >= EARLY * told.due.secs_since(told.at) {
            1.0
        } else if contact.pace.repeats > 0 && since >= REPEAT_AFTER {
            0.5
        } else if silent || contact.pace.repeats > 0 {
            return 0.0;
        } else {
            let heartbeat = told.due.secs_since(told.at) * if stretched { EARLY } else { 1.0 };
            let silence = contact.heard.due.secs_since(now) + GRACE;

            let nearing = if beyond > 0.0 {
                LOOSENING * (me.course.speed() + them.course.speed())
            } else {
                0.0
            };
            let straying =
                tolerance * (1.0 - wrongness) / (veering + nearing).max(f64::MIN_POSITIVE);
            return (heartbeat - since - overlay.step.as_secs_f64() / 2.0)
                .min(silence)
                .min(straying);
        };
        let heartbeat = self.heartbeat * if beyond > 0.0 { FAR_HEARTBEAT } else { 1.0 };
        let next =
            heartbeat.min(2.0).max(affordable).max(overlay.step.as_secs_f64()).min(LONGEST_PROMISE);
        let sharp = turned
            && told.due >= now
            && (changed || wrongness > 3.0 || veering * next > SHARP * reach);
        let repeats = match (stretched, sharp) {
            (true, _) => 0,
            (false, true) => 1 + u8::from(self.is_lossy(now)),
            (false, false) => contact.pace.repeats.saturating_sub(1),
        };
        self.due.push(Due { index, urgency, signals, next, repeats });
        0.0
    }

    /// Sends what was queued, as far as the budget goes. The rest falls due again.
    #[inline]
    pub fn flush(&mut self, overlay: &mut Overlay) {
        if self.due.is_empty() {
            return;
        }
        if overlay.out.is_limited() {
            let promise = |due: &Due| overlay.contacts[due.index].told.due;
            self.due
                .sort_by(|a, b| b.urgency.total_cmp(&a.urgency).then(promise(a).cmp(&promise(b))));
        }
        let status = overlay.own.status(overlay.now);
        for due in self.due.drain(..) {
            let reserve = match due.urgency {
                PROMISED.. => f64::NEG_INFINITY,
                1.0.. => 0.0,
                _ => 0.15,
            };
            if overlay.out.has_room(overlay.now, reserve) {
                overlay.contacts[due.index].pace.repeats = due.repeats;
                overlay.tell(due.index, status, due.signals, due.next);
            }
        }
    }
}
