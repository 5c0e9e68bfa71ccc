//! How a page's first join is going, in words for its player.

use neighbourcast_shared::{
    text::printable,
    transport::{Cause, CloseCode},
};

use super::{Page, transport::tracker_index};
use crate::core::{Refusal, TrackerFailure, TrackerState};

/// How the first join stands.
#[derive(Clone, Debug, PartialEq)]
pub enum Joining {
    /// It goes on. This is what to say if it has gone on for too long.
    Waiting(JoinFailure),
    /// A tracker has admitted the peer.
    Done,
    /// Asking again would get the same answer.
    Failed(JoinFailure),
}

/// Why a page is not in.
#[derive(Clone, Debug, PartialEq)]
pub struct JoinFailure {
    /// For the game, such as `wrong_secret` or `banned`.
    pub code: &'static str,
    /// The index of the tracker.
    pub tracker: usize,
    /// What follows "the tracker at …" in a sentence for the player.
    pub what: String,
}

impl JoinFailure {
    pub(super) fn refused(code: &'static str, tracker: usize, why: &str) -> Self {
        Self { code, tracker, what: format!("refused this page: {why}") }
    }

    fn unreachable(tracker: usize, why: &Cause) -> Self {
        Self { code: "unreachable", tracker, what: format!("is unreachable: {why}") }
    }
}

impl Page {
    /// How the first join stands.
    pub fn joining(&self) -> Joining {
        let TrackerState::Joining { last_failure } = self.peer.tracker_state() else {
            return Joining::Done;
        };
        if let Some(refusal) = &self.refusal {
            return Joining::Failed(refusal.clone());
        }
        let Some(TrackerFailure { addr, why }) = last_failure else {
            return Joining::Waiting(JoinFailure::unreachable(0, &Cause::TimedOut));
        };
        let tracker = tracker_index(addr);
        let refused = |code, why: &str| JoinFailure::refused(code, tracker, why);
        let unusable =
            |code| JoinFailure { code, tracker, what: format!("cannot be joined: {why}") };
        match &why {
            Refusal::Told(told) => {
                Joining::Failed(refused(told.cause.as_str(), &printable(&told.reason)))
            }
            Refusal::Strategy(_) => Joining::Failed(unusable("strategy")),
            Refusal::CannotHide | Refusal::Link(Cause::Version) => {
                Joining::Failed(unusable("version"))
            }
            Refusal::Link(Cause::WrongKey(_)) => Joining::Failed(unusable("wrong_key")),
            Refusal::Link(Cause::Remote(CloseCode::WrongSecret)) => {
                Joining::Failed(refused("wrong_secret", "the two do not have the same secret"))
            }
            Refusal::Link(Cause::Remote(code)) => {
                Joining::Waiting(refused("refused", &code.to_string()))
            }
            Refusal::Link(cause) => Joining::Waiting(JoinFailure::unreachable(tracker, cause)),
        }
    }
}
