//! What this machine is found to be able to send, and what it truly sends.

use neighbourcast_shared::{
    time::Time,
    transport::{Congestion, Feedback},
};

use super::sending::Sending;
use crate::tuning::{
    BLIND_AFTER, BLIND_LOSS, CEILING_HOLD, CLEAR_FOR, CUT, CUT_SPACING, FOUND_SHARE,
    LEAST_FOUND_RATE, LEAST_RATE, LIMIT_LIFE, OVERFLOW_LOSS, RATE_MEMORY, REFUND_TIME, REGAINING,
    REGROWTH, REPEATED_CUT, SATURATED_HOLD, SATURATION, STEADY_DELAY_CHANGE, STEADY_DELAY_LOSS,
    STEADY_DELAY_TIME,
};

#[derive(Debug, Default)]
pub(super) struct Uplink {
    /// The transport's total of bytes when it last reported, and when that was.
    reported: Option<(u64, Time)>,
    /// The bytes a second that it has sent lately.
    sending: f64,
    /// The bytes that we have charged for and the transport has yet to send.
    prepaid: f64,
    /// Seconds since an acknowledgement last came without delay.
    blind_for: f64,
    /// Whether the last congestion lost many packets, and did so in spite of a cut.
    overflows: bool,
    history: Sending,
    cut: Option<Cut>,
    ceiling: Option<Ceiling>,
    steady: Option<SteadyDelay>,
}

/// A delay that has hardly changed since the rate was cut to the least.
#[derive(Clone, Copy, Debug)]
struct SteadyDelay {
    seconds: f64,
    since: Time,
    last_seen: Time,
}

#[derive(Clone, Copy, Debug)]
struct Cut {
    at: Time,
    rate: f64,
    /// Until then, any sign of congestion is of traffic from before the cut.
    settled: Time,
}

/// What the uplink has been found to carry. Each test of that costs a queue, so it is held for a while.
#[derive(Clone, Copy, Debug)]
struct Ceiling {
    rate: f64,
    /// The seconds until it begins to grow; negative once it has.
    hold: f64,
}

impl Ceiling {
    #[inline]
    fn limit(self) -> Option<f64> {
        regrown(self.rate, (-self.hold).max(0.0))
    }
}

impl Uplink {
    #[inline]
    pub fn reckon(&mut self, now: Time, bytes: f64) {
        self.history.add(now, bytes);
        self.prepaid += bytes;
    }

    /// Gives the bytes by which the charges so far fell short of the truth; negative if they passed it.
    ///
    /// Packets are shared, and some are repeated, so only the transport knows what was sent.
    /// `is_ignored` says that the tracker has left us without an answer.
    pub fn on_feedback(&mut self, now: Time, feedback: Feedback, is_ignored: bool) -> f64 {
        let Some((before, then)) = self.reported.replace((feedback.sent, now)) else { return 0.0 };
        let sent = feedback.sent.saturating_sub(before) as f64;
        let seconds = now.secs_since(then);
        self.sending = (self.sending * RATE_MEMORY + sent) / (RATE_MEMORY + seconds);
        self.raise_ceiling(now, seconds);
        self.overflows &= self.is_overloaded(now);
        // A peer that sends next to nothing is not the cause, unless it has been held to that.
        let may_be_ours = self.sending > LEAST_RATE || self.limit(now).is_some();
        if let Some(congestion) = feedback.congestion.filter(|_| may_be_ours)
            && !self.is_longer_path(now, congestion)
        {
            self.on_congestion(now, congestion);
        }
        // A badly overfull uplink lets too few acknowledgements through to measure anything by.
        self.blind_for = if feedback.is_blind { self.blind_for + seconds } else { 0.0 };
        if is_ignored && self.blind_for > BLIND_AFTER && self.sending > LEAST_RATE {
            self.cut(now, 0.0, BLIND_LOSS);
        }
        // A handshake is paid for a round trip before its last packet goes, so refunds are slow.
        let left = self.prepaid - sent;
        self.prepaid = left.max(0.0) * REFUND_TIME / (REFUND_TIME + seconds);
        self.history.add(now, self.prepaid - left);
        self.prepaid - left
    }

    /// A queue of our own would drain or overflow at the least rate. A path that has grown longer
    /// looks the same at first, but stays as it is.
    fn is_longer_path(&mut self, now: Time, Congestion { queueing, loss, .. }: Congestion) -> bool {
        let is_proven = |it: &SteadyDelay| it.last_seen.secs_since(it.since) >= STEADY_DELAY_TIME;
        let goes_on = |it: &SteadyDelay| {
            now.secs_since(it.last_seen) < STEADY_DELAY_TIME
                && queueing < it.seconds + STEADY_DELAY_CHANGE
                && (is_proven(it) || queueing > it.seconds - STEADY_DELAY_CHANGE)
        };
        let is_held_down =
            self.cut.is_some_and(|cut| cut.rate <= LEAST_RATE) && self.limit(now).is_some();
        let fresh = SteadyDelay { seconds: queueing, since: now, last_seen: now };
        self.steady = (self.steady.filter(goes_on).or(is_held_down.then_some(fresh)))
            .filter(|_| loss < STEADY_DELAY_LOSS)
            .map(|it| SteadyDelay { last_seen: now, ..it });
        self.steady.as_ref().is_some_and(is_proven)
    }

    pub fn was_just_prompt(&self) -> bool {
        self.blind_for < CLEAR_FOR
    }

    pub fn last_cut(&self) -> Option<Time> {
        self.cut.map(|cut| cut.at)
    }

    /// Lowers the limit to what a queue shows that the uplink carries.
    fn on_congestion(&mut self, now: Time, Congestion { queueing, loss, delayed }: Congestion) {
        self.overflows = loss > OVERFLOW_LOSS && self.has_not_helped(now);
        let capacity =
            |(ago, waited): (f64, f64)| self.history.capacity(now.plus_secs(-ago), waited);
        let mut rates = Vec::from_iter(delayed.into_iter().flatten().filter_map(capacity));
        rates.sort_by(f64::total_cmp);
        // An answer that queued on its way back gives too low a figure, and an overflow too high a one.
        let Some(&found) = rates.get(rates.len().saturating_sub(1) / 2) else {
            return self.cut(now, queueing, loss);
        };
        let found = (FOUND_SHARE * found).max(LEAST_FOUND_RATE);
        let limit = self.limit(now);
        let rate = self.ceiling.map_or(found, |last| last.rate.midpoint(found));
        self.ceiling = Some(Ceiling { rate, hold: CEILING_HOLD });
        // An echo can come long after its packet, and tell of a queue that has been dealt with.
        let first_sent = delayed[0].map_or(now, |(ago, _)| now.plus_secs(-ago));
        if self.cut.is_none_or(|cut| first_sent >= cut.settled) {
            let share = if self.has_not_helped(first_sent) { CUT } else { 1.0 };
            self.limit_to(now, share * limit.map_or(found, |it| it.min(found)), queueing);
        }
    }

    /// Lowers the limit to somewhat less than what has been getting through.
    pub fn cut(&mut self, now: Time, queueing: f64, loss: f64) {
        if self.cut.is_none_or(|cut| now >= cut.settled) {
            let limit = self.limit(now).unwrap_or(f64::INFINITY);
            let share = if self.has_not_helped(now) { REPEATED_CUT } else { CUT };
            self.limit_to(now, share * (self.sending * (1.0 - loss)).min(limit), queueing);
        }
    }

    fn least_rate(&self) -> f64 {
        let least = if self.overflows { LEAST_FOUND_RATE } else { LEAST_RATE };
        self.ceiling.map_or(least, |it| it.rate.min(least))
    }

    fn raise_ceiling(&mut self, now: Time, seconds: f64) {
        let Some(ceiling) = &mut self.ceiling else { return };
        let is_hurried = ceiling.hold > 0.0 && self.history.rate(now) >= SATURATION * ceiling.rate;
        ceiling.hold -= if is_hurried { seconds * CEILING_HOLD / SATURATED_HOLD } else { seconds };
        self.ceiling.take_if(|it| it.limit().is_none());
    }

    fn has_not_helped(&self, now: Time) -> bool {
        self.cut.is_some_and(|cut| now < cut.settled.plus_secs(CUT_SPACING))
    }

    fn limit_to(&mut self, now: Time, rate: f64, queueing: f64) {
        let rate = rate.max(self.least_rate());
        tracing::debug!(rate, queueing, "overloaded; sending less");
        self.cut = Some(Cut { at: now, rate, settled: now.plus_secs(CUT_SPACING + queueing) });
    }

    /// Whether a cut has yet to be lifted. A ceiling lasts longer, and only paces what is sent.
    pub fn is_overloaded(&self, now: Time) -> bool {
        self.cut.is_some_and(|cut| now.secs_since(cut.at) < LIMIT_LIFE)
    }

    /// The bytes a second to keep to.
    #[inline]
    pub fn limit(&self, now: Time) -> Option<f64> {
        // The queue was often of handshakes that others began, and a deep cut is of no use once it has drained.
        let regained = |cut: Cut| {
            self.ceiling
                .map_or(0.0, |it| (REGAINING * now.secs_since(cut.settled)).min(CUT) * it.rate)
        };
        let cut = self
            .cut
            .and_then(|it| Some(regrown(it.rate, now.secs_since(it.at))?.max(regained(it))));
        let ceiling = self.ceiling.and_then(Ceiling::limit);
        cut.into_iter().chain(ceiling).reduce(f64::min)
    }
}

/// A limit grows back slowly at first, then ever faster, and is lifted.
fn regrown(rate: f64, seconds: f64) -> Option<f64> {
    let growth = 1.0 + seconds / REGROWTH * (1.0 + seconds * seconds / REGROWTH);
    (seconds < LIMIT_LIFE).then_some(rate * growth)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The limit after 12 s of sending at the least rate, with a finding twice a second.
    fn limit_after(found: impl Fn(f64) -> (f64, f64)) -> f64 {
        let mut uplink = Uplink::default();
        let start = Time(0);
        uplink.cut(start, 0.0, 0.0);
        for seconds in (1..=24).map(|step| f64::from(step) / 2.0) {
            let (queueing, loss) = found(seconds);
            let congestion = Some(Congestion { queueing, loss, delayed: [None; 4] });
            let sent = (LEAST_RATE * seconds) as u64;
            let feedback = Feedback { sent, congestion, loss, is_blind: true };
            uplink.on_feedback(start.plus_secs(seconds), feedback, false);
        }
        uplink.limit(start.plus_secs(12.0)).unwrap()
    }

    #[test]
    fn a_longer_path_does_not_hold_the_rate_down_but_a_queue_does() {
        assert!(limit_after(|seconds| (0.4 - 0.01 * seconds, 0.0)) > 3.0 * LEAST_RATE);
        let filling = limit_after(|seconds| (0.1 * seconds, 0.0));
        let draining = limit_after(|seconds| (1.3 - 0.1 * seconds, 0.0));
        let overflowing = limit_after(|_| (0.4, 0.1));
        assert!(filling.max(draining).max(overflowing) < 1.2 * LEAST_RATE);
    }

    #[test]
    fn only_heavy_loss_that_a_cut_does_not_end_takes_the_rate_below_the_least() {
        assert!(limit_after(|_| (0.4, 0.1)) >= LEAST_RATE);
        assert!(limit_after(|_| (0.4, 0.4)) < 1.2 * LEAST_FOUND_RATE);
    }
}
