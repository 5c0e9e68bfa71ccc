//! Whether etcd takes writes. A quiet cluster only reads, and a full etcd still allows that.

use std::time::Duration;

use tokio::time::Instant;

use super::{EtcdError, gateway::Gateway, refusal::Refusal};

const CHECK_EVERY: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct WriteCheck {
    /// When etcd last gave its verdict, and what it was.
    verdict: Option<(Instant, Result<(), Refusal>)>,
    /// The value to try: the last one that was refused, in case its size was the cause.
    value: String,
}

impl WriteCheck {
    /// Takes note of how a real write went.
    pub fn note(&mut self, value: String, outcome: &Result<bool, EtcdError>) {
        match outcome {
            Ok(_) => self.note_verdict(Ok(())),
            Err(EtcdError::Refused(refusal)) => {
                self.value = value;
                self.note_verdict(Err(refusal.clone()));
            }
            Err(_) => {}
        }
    }

    /// Whether `key` could be written, as of a moment ago.
    pub fn run(&mut self, gateway: &mut Gateway, key: &str) -> Result<(), EtcdError> {
        if let Some((when, verdict)) = &self.verdict
            && when.elapsed() < CHECK_EVERY
        {
            return Ok(verdict.clone()?);
        }
        let outcome = gateway.rehearse_put(key, &self.value);
        match &outcome {
            Ok(()) => self.note_verdict(Ok(())),
            Err(EtcdError::Refused(refusal)) => self.note_verdict(Err(refusal.clone())),
            Err(_) => {}
        }
        outcome
    }

    fn note_verdict(&mut self, verdict: Result<(), Refusal>) {
        if verdict.is_ok() {
            self.value.clear();
        }
        self.verdict = Some((Instant::now(), verdict));
    }
}
