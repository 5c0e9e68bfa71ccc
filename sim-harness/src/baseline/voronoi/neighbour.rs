//! What a peer keeps about each of its neighbours.

use std::net::SocketAddr;

use neighbourcast_shared::{id::PeerId, table::Table, time::Time};

use crate::baseline::packet::Role;

/// Why a peer matters to a neighbour.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    Encloses,
    Overlaps,
}

/// What one neighbour has been told, and when.
#[derive(Default)]
pub struct Told(pub Table<PeerId, (Reason, Time)>);

pub struct Neighbour {
    pub addr: SocketAddr,
    /// What it is to us, and what it says we are to it.
    pub ours: Role,
    pub theirs: Role,
    pub wanted_until: Time,
    pub told: Told,
}

impl Neighbour {
    pub fn is_needed(&self) -> bool {
        self.ours.max(self.theirs) > Role::Unwanted
    }
}
