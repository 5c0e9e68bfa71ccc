//! What this machine is found to be able to send, and what it truly sends.

use neighbourcast_shared::{time::Time, transport::Feedback};

use crate::tuning::{
    CALIBRATION_BYTES, CALIBRATION_RANGE, CUT, CUT_SPACING, LEAST_RATE, LIMIT_LIFE, RATE_MEMORY,
    REGROWTH,
};

#[derive(Debug, Default)]
pub(super) struct Uplink {
    /// The transport's total of bytes when it last reported, and when that was.
    reported: Option<(u64, Time)>,
    /// The bytes a second that it has sent lately.
    sending: f64,
    /// The bytes that we have reckoned with since that report.
    pub reckoned: f64,
    /// Recent bytes, as they were reckoned and as they were sent.
    recent: (f64, f64),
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
    pub fn on_feedback(&mut self, now: Time, feedback: Feedback) {
        if let Some((before, then)) = self.reported.replace((feedback.sent, now)) {
            let (sent, seconds) = (feedback.sent.saturating_sub(before) as f64, now.secs_since(then));
            self.sending = (self.sending * RATE_MEMORY + sent) / (RATE_MEMORY + seconds);
            let kept = CALIBRATION_BYTES / (CALIBRATION_BYTES + self.reckoned);
            self.recent = (self.recent.0 * kept + self.reckoned, self.recent.1 * kept + sent);
        }
        self.reckoned = 0.0;
        if let Some(congestion) = feedback.congestion {
            self.cut(now, congestion.queueing, congestion.loss);
        }
    }

    /// Lowers the limit to somewhat less than what has been getting through.
    pub fn cut(&mut self, now: Time, queueing: f64, loss: f64) {
        if self.cut.is_some_and(|cut| now < cut.settled) {
            return;
        }
        let carried = (self.sending * (1.0 - loss)).min(self.limit(now).unwrap_or(f64::INFINITY));
        let rate = (CUT * carried).max(LEAST_RATE);
        tracing::debug!(rate, queueing, loss, "overloaded; sending less");
        self.cut = Some(Cut { at: now, rate, settled: now.plus_secs(CUT_SPACING + queueing) });
    }

    /// The bytes a second to keep to. It grows back slowly at first, then ever faster, and is lifted.
    pub fn limit(&self, now: Time) -> Option<f64> {
        let (cut, since) = self.cut.map(|cut| (cut, now.secs_since(cut.at)))?;
        let growth = 1.0 + since / REGROWTH * (1.0 + since * since / REGROWTH);
        (since < LIMIT_LIFE).then_some(cut.rate * growth)
    }

    /// The bytes truly sent for each that was reckoned. Packets are shared, and some are repeated.
    pub fn calibration(&self) -> f64 {
        let (prior, (reckoned, sent)) = (CALIBRATION_BYTES / 4.0, self.recent);
        ((sent + prior) / (reckoned + prior)).clamp(CALIBRATION_RANGE.0, CALIBRATION_RANGE.1)
    }
}
