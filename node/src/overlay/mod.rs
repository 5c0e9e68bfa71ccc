//! A peer's picture of the peers around it, and its routes to them. Strategies act on this.

mod api;
pub(crate) mod contact;
mod dialling;
pub(crate) mod events;
pub(crate) mod learning;
pub(crate) mod links;
pub(crate) mod outbox;
pub(crate) mod own;
mod seen;
mod sending;
mod upkeep;
mod view;

use std::{fmt, net::SocketAddr, time::Duration};

use neighbourcast_shared::{
    bucket::Bucket,
    id::{PeerId, WorldId},
    secret::{Claim, Secret},
    table::Table,
    time::Time,
    transport::{Binding, LinkId},
    wire::Greeting,
};
use rand_chacha::ChaCha8Rng;

pub use self::api::Profile;
use self::{contact::Contact, events::Events, links::Link, outbox::Outbox, own::Own};

/// The most peers that a peer keeps any record of. Other peers' word can fill only half.
pub const MAX_CONTACTS: usize = 2048;

/// What a [`Strategy`](crate::Strategy) can see and do: the list, the peers heard of, and statuses.
///
/// Dialling, forwarding, expiry and the view are taken care of.
pub struct Overlay {
    pub(crate) now: Time,
    pub(crate) me: Me,
    pub(crate) own: Own,
    pub(crate) step: Duration,
    pub(crate) profile: Profile,
    /// Indices into this hold until the next upkeep, which is the only place that removes.
    pub(crate) contacts: Table<PeerId, Contact>,
    /// For each contact, until when it needs no attention. Scanning this spares reading them all.
    pub(crate) resting: Vec<Time>,
    /// The contact last heard from, which is nearly always the next to be looked up.
    pub(crate) recent: usize,
    pub(crate) links: Table<LinkId, Link>,
    /// Peers, or single sessions of them, that are not to be heard of, and until when.
    pub(crate) shunned: Table<(PeerId, Option<u32>), Time>,
    /// The dials that all peers' hints together may still cost us without one succeeding.
    pub(crate) hearsay: Bucket,
    pub(crate) list: ListState,
    pub(crate) tracker: TrackerFacts,
    pub(crate) out: Outbox,
    pub(crate) events: Events,
    pub(crate) rng: ChaCha8Rng,
    pub(crate) counts: Counts,
}

/// Who this peer is.
#[derive(Debug)]
pub(crate) struct Me {
    pub id: PeerId,
    pub session: u32,
    pub name: String,
    pub world: WorldId,
    pub secret: Option<Secret>,
    pub local: Vec<SocketAddr>,
}

#[derive(Debug, Default)]
pub(crate) struct ListState {
    pub len: usize,
    /// Whether the tracker has yet to hear of a change.
    pub changed: bool,
    /// Whether an entry was dropped since the tracker was last asked for a check.
    pub shrank: bool,
}

/// What the overlay needs to know of the tracker.
#[derive(Debug, Default)]
pub(crate) struct TrackerFacts {
    pub link: Option<LinkId>,
    pub rtt: f64,
    /// Whether reports are going unanswered.
    pub silent: bool,
    pub population: u32,
    pub last_build: Option<Time>,
}

/// Received messages that were dropped.
#[derive(Debug, Default)]
pub(crate) struct Counts {
    pub malformed: u64,
    pub over_limit: u64,
}

impl Overlay {
    #[inline]
    pub(crate) fn index_of(&self, peer: PeerId) -> Option<usize> {
        let is_recent = self.contacts.get_index(self.recent).is_some_and(|(&id, _)| id == peer);
        if is_recent { Some(self.recent) } else { self.contacts.get_index_of(&peer) }
    }

    #[inline]
    pub(crate) fn is_due(&self, index: usize) -> bool {
        self.resting[index] <= self.now
    }

    /// Leaves a contact alone until then, or until something happens to it, unless its route needs care.
    #[inline]
    pub(crate) fn rest(&mut self, index: usize, until: Time) {
        let Contact { route, showing, .. } = &self.contacts[index];
        let unsettled = route.awaiting.is_some()
            || route.attempt.is_some()
            || showing.shown != showing.announced;
        self.resting[index] = if unsettled { Time(0) } else { until };
    }

    #[inline]
    pub(crate) fn wake(&mut self, index: usize) {
        self.resting[index] = Time(0);
    }

    /// Opens a link to a tracker or a peer. A relayed greeting has no binding: the tracker vouches.
    pub(crate) fn greeting(
        &mut self,
        binding: Option<&Binding>,
        by_dialler: bool,
    ) -> Box<Greeting> {
        let Me { session, name, world, secret, local, .. } = &self.me;
        let claim = binding.map(|binding| Claim { binding, world: *world, by_dialler });
        Box::new(Greeting {
            world: *world,
            proof: claim.and_then(|claim| claim.prove(secret.as_ref())),
            session: *session,
            name: name.clone(),
            local: local.clone(),
            status: self.own.status(self.now),
        })
    }
}

impl fmt::Debug for Overlay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Overlay").field("id", &self.me.id).finish_non_exhaustive()
    }
}
