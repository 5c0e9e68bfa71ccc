//! What this machine is found to be able to send, and what it truly sends.

use neighbourcast_shared::{time::Time, transport::Feedback};

use crate::tuning::{
    BLIND_AFTER, BLIND_LOSS, CUT, CUT_SPACING, LEAST_RATE, LIMIT_LIFE, RATE_MEMORY, REFUND_TIME,
    REGROWTH, REPEATED_CUT,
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
    cut: Option<Cut>,
}

#[derive(Clone, Copy, Debug)]
struct Cut {
    at: Time,
    rate: f64,
    /// Until then, any sign of congestion is of traffic from before the cut.
    settled: Time,
}

impl Uplink {
    #[inline]
    pub fn reckon(&mut self, bytes: f64) {
        self.prepaid += bytes;
    }

    /// Gives the bytes by which the charges so far fell short of the truth; negative if they passed it.
    ///
    /// Packets are shared, and some are repeated, so only the transport knows what was sent.
    /// `is_ignored` says that the tracker has left us without an answer.
    pub fn on_feedback(&mut self, now: Time, feedback: Feedback, is_ignored: bool) -> f64 {
        let Some((before, then)) = self.reported.replace((feedback.sent, now)) else { return 0.0 };
        let (sent, seconds) = (feedback.sent.saturating_sub(before) as f64, now.secs_since(then));
        self.sending = (self.sending * RATE_MEMORY + sent) / (RATE_MEMORY + seconds);
        // A peer that sends next to nothing is not the cause, unless it has been held to that.
        let may_be_ours = self.sending > LEAST_RATE || self.limit(now).is_some();
        if let Some(congestion) = feedback.congestion.filter(|_| may_be_ours) {
            self.cut(now, congestion.queueing, congestion.loss);
        }
        // A badly overfull uplink lets too few acknowledgements through to measure anything by.
        self.blind_for = if feedback.is_blind { self.blind_for + seconds } else { 0.0 };
        if is_ignored && self.blind_for > BLIND_AFTER && self.sending > LEAST_RATE {
            self.cut(now, 0.0, BLIND_LOSS);
        }
        // A handshake is paid for a round trip before its last packet goes, so refunds are slow.
        let left = self.prepaid - sent;
        self.prepaid = left.max(0.0) * REFUND_TIME / (REFUND_TIME + seconds);
        self.prepaid - left
    }

    pub fn last_cut(&self) -> Option<Time> {
        self.cut.map(|cut| cut.at)
    }

    /// Lowers the limit to somewhat less than what has been getting through.
    pub fn cut(&mut self, now: Time, queueing: f64, loss: f64) {
        if self.cut.is_some_and(|cut| now < cut.settled) {
            return;
        }
        let carried = (self.sending * (1.0 - loss)).min(self.limit(now).unwrap_or(f64::INFINITY));
        let has_not_helped = self.cut.is_some_and(|cut| now < cut.settled.plus_secs(CUT_SPACING));
        let rate = (carried * if has_not_helped { REPEATED_CUT } else { CUT }).max(LEAST_RATE);
        tracing::debug!(rate, queueing, loss, "overloaded; sending less");
        self.cut = Some(Cut { at: now, rate, settled: now.plus_secs(CUT_SPACING + queueing) });
    }

    /// The bytes a second to keep to. It grows back slowly at first, then ever faster, and is lifted.
    pub fn limit(&self, now: Time) -> Option<f64> {
        let (cut, since) = self.cut.map(|cut| (cut, now.secs_since(cut.at)))?;
        let growth = 1.0 + since / REGROWTH * (1.0 + since * since / REGROWTH);
        (since < LIMIT_LIFE).then_some(cut.rate * growth)
    }
}
