//! All that the registry knows of one object. The store keeps it whole.

use neighbourcast_shared::{
    object::{Holder, State, Traits},
    time::Time,
    wire::registry::Fate,
};
use serde::{Deserialize, Serialize};

/// One request of one peer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RequestId {
    /// Who made it.
    pub holder: Holder,
    /// Its number.
    pub number: u32,
}

/// How an owner came by an object, which says how readily it is moved to another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tenure {
    /// The registry chose it. It yields to a much nearer peer, or for the sake of load.
    #[default]
    Assigned,
    /// It yields only for the sake of load.
    Spawned,
    /// It keeps the object for as long as it sees it.
    Claimed,
}

/// One object, or the memory of one that was removed. The default, with a state, is a parked one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// What kind of object it is.
    pub traits: Traits,
    /// Its last checkpoint.
    pub state: State,
    /// How it was spawned, if it respawns.
    pub origin: Option<Box<State>>,
    /// Whether it has been taken or despawned.
    pub is_removed: bool,
    /// When it respawns or is forgotten, in milliseconds since 1970.
    pub due: Option<u64>,
    /// Its present epoch.
    pub epoch: u64,
    /// The epoch of its last checkpoint.
    pub state_epoch: u64,
    /// The epoch that its last claim began. A claim that was made in ignorance of that loses.
    pub claim_epoch: u64,
    /// Its owner.
    pub owner: Option<Holder>,
    /// The owner before, whose last words may still be on their way.
    pub previous: Option<Holder>,
    /// How its owner came by it.
    pub tenure: Tenure,
    /// The request that spawned it.
    pub spawned_by: Option<RequestId>,
    /// The last claim or take that won.
    pub won_by: Option<RequestId>,
    /// When the checkpoint came, if that was to this process.
    #[serde(skip)]
    pub checkpointed: Option<Time>,
}

impl Record {
    pub(super) fn place(&self) -> [f64; 2] {
        let at = self.state.course.position;
        [at.x, at.y]
    }

    pub(super) fn fate(&self) -> Fate {
        match self.owner {
            Some(owner) => Fate::Owned(owner),
            None if self.is_removed => Fate::Removed,
            None => Fate::Parked,
        }
    }

    /// Whether spawning it again must not bring it back.
    pub(crate) fn stays_taken(&self) -> bool {
        self.is_removed
            && self.won_by.is_some()
            && self.traits.persistent
            && self.traits.key.is_some()
    }
}
