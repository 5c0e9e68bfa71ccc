//! Objects as format 1 stored them. Each is rewritten in the present format when it next changes.

use neighbourcast_shared::{
    object::{SessionId, State, Traits},
    wire::registry::RequestId,
};
use serde::Deserialize;

use super::entry::{Entry, Life, Tenure};

/// Format 1 took an owner's word for any version. Larger ones lose digits in JSON.
const MAX_VERSION: u64 = 1 << 48;

#[derive(Deserialize)]
pub struct Record {
    key: Option<String>,
    persistent: bool,
    tied: bool,
    respawn_ms: Option<u64>,
    state: State,
    origin: Option<Box<State>>,
    is_removed: bool,
    due: Option<u64>,
    epoch: u64,
    state_epoch: u64,
    claim_epoch: u64,
    owner: Option<SessionId>,
    _previous: Option<SessionId>,
    tenure: Tenure,
    _spawned_by: Option<RequestId>,
    won_by: Option<RequestId>,
}

impl From<Record> for Entry {
    fn from(old: Record) -> Self {
        let Record { key, persistent, tied, respawn_ms, state, .. } = old;
        Self {
            traits: Traits { key, persistent, tied, respawn_ms, ..Traits::default() },
            state: State { version: state.version.min(MAX_VERSION), ..state },
            origin: old.origin,
            life: match (old.is_removed, old.won_by) {
                (false, _) => Life::Present,
                (true, None) => Life::Despawned,
                (true, Some(_)) => Life::Taken,
            },
            due: old.due,
            epoch: old.epoch,
            state_epoch: old.state_epoch,
            claim_epoch: old.claim_epoch,
            owner: old.owner,
            tenure: old.tenure,
            ..Self::default()
        }
    }
}
