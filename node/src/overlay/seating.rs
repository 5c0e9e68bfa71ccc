//! The other members of this peer's crowd, which are shown on their forwarders' word.

use std::time::Duration;

use neighbourcast_shared::{
    geometry::Vec3,
    id::PeerId,
    motion::{Course, Estimate, Interest, Mover},
    object::SessionId,
    playback::Keyframe,
    time::Time,
    wire::{
        Data, PeerMessage, Relay, Sighting, ToTracker, Wire,
        crowd::{Seat, Snapshot},
    },
};

use super::{
    learning,
    peer::{PeerRecord, Role, Seating},
    peers::PeerHandle,
    state::{Membership, Overlay},
    subjects::{Belief, Source},
};
use crate::{
    context::Channel,
    event::LeftReason,
    tuning::{SEATED_COASTING, SEATED_FRESHNESS, SEATED_PATIENCE},
};

/// Two copies of one snapshot are dated this closely, as the clock is slewed between them.
const SAME_INSTANT: Duration = Duration::from_millis(20);

impl Overlay {
    pub(crate) fn crowd(&self) -> Option<Membership> {
        self.crowd
    }

    pub(crate) fn on_crowd_joined(&mut self, tag: u8) {
        self.crowd = Some(Membership { tag, since: self.cx.now });
    }

    pub(crate) fn on_crowd_left(&mut self) {
        self.crowd = None;
    }

    /// Takes the tracker's word that a peer has a seat, and is to be drawn so many seconds late.
    ///
    /// It says false if that peer is shut out.
    pub(crate) fn seat(
        &mut self,
        seat: Seat,
        (sighting, teleports): (&Sighting, u8),
        delay: f64,
    ) -> bool {
        let Sighting { card, mover, age_ms } = sighting;
        let now = self.cx.now;
        let is_known = self.peers.find(card.id).is_some();
        let Some(handle) = self.record_for(card, None) else { return false };
        self.adopt_card(handle, card, None);
        self.peers[handle].seating =
            Some(Seating { seat, role: Role::Forwarded, delay, is_vacated: false });
        // The dials that introductions have begun would fill the uplink, and are no longer needed.
        self.peers[handle].route.needed_until = None;
        let is_better = |it: &Belief| match it.source {
            Source::Author => true,
            Source::Forwarder => now - it.estimate.heard < SEATED_FRESHNESS,
            Source::Tracker | Source::Hint => false,
        };
        let heard = now.plus_secs(-f64::from(*age_ms) / 1e3);
        if !self.subject(handle).live_belief(now).is_some_and(is_better) {
            // Dated back, it gives the playback enough path to start at its full delay.
            let mover = mover.after(self.cx.tracker.rtt / 2.0 - delay);
            let belief = Belief {
                estimate: Estimate { mover, dated: now.plus_secs(-delay), heard },
                source: Source::Tracker,
                expires: heard + SEATED_PATIENCE,
                teleports: Some(teleports),
                appearance: None,
            };
            learning::adopt_asleep(self, handle, belief);
        }
        match is_known {
            true => self.peers.wake(handle),
            false => self.peers.sleep(handle, Time::NEVER, Time::NEVER),
        }
        true
    }

    /// Tells a member that we have blocked it. It has no link to learn that by.
    pub(crate) fn tell_of_block(&mut self, id: PeerId) {
        if self.cx.access.blocks(id) {
            let payload = PeerMessage::Data(Data::Blocked).encode();
            let relay = Relay { peer: id, session: self.cx.me.session, payload };
            self.cx.send_to_tracker(Channel::Reliable, &ToTracker::Relay(relay));
        }
    }

    fn handle_of(&self, member: SessionId) -> Option<PeerHandle> {
        self.peers.find(member.peer()).filter(|&it| self.peers[it].session == member.session())
    }

    /// Takes the tracker's word that a member has gone. Unless it has quit, it is shown a little
    /// longer, in which the tracker may seat it again or introduce it.
    pub(crate) fn vacate(&mut self, member: SessionId, has_quit: bool) {
        let Some(handle) = self.handle_of(member) else { return };
        let peer = &mut self.peers[handle];
        peer.seating.iter_mut().for_each(|it| it.is_vacated = true);
        self.subjects[peer.subject].limit_second_hand(self.steering.profile.patience);
        self.review(handle);
        if has_quit {
            self.leave_to_strategy(handle);
            self.end_session(handle, LeftReason::Quit);
        }
    }

    /// Leaves a member of a crowd that we are no longer in to the strategy.
    pub(crate) fn unseat(&mut self, member: SessionId) {
        self.handle_of(member).into_iter().for_each(|handle| self.leave_to_strategy(handle));
    }

    pub(crate) fn unseat_vacated(&mut self) {
        for handle in self.peers.those(PeerRecord::is_vacated) {
            self.leave_to_strategy(handle);
        }
    }

    pub(super) fn leave_to_strategy(&mut self, handle: PeerHandle) {
        let peer = &mut self.peers[handle];
        peer.seating = None;
        self.subjects[peer.subject].limit_second_hand(self.steering.profile.patience);
        self.peers.wake(handle);
        self.peers.sweep_soon(handle);
    }

    pub(crate) fn set_role(&mut self, id: PeerId, role: Role) {
        let Some(handle) = self.peers.find(id) else { return };
        let peer = &mut self.peers[handle];
        let Some(seating) = &mut peer.seating else { return };
        seating.role = role;
        self.view.review_delay(self.cx.now, peer, &self.subjects[peer.subject]);
        self.peers.wake(handle);
    }

    /// Takes a member's snapshot, unless the member speaks for itself. Its like come within `delay` seconds.
    #[inline]
    pub(crate) fn on_snapshot(
        &mut self,
        id: PeerId,
        snapshot: &Snapshot,
        (interest, dated): (Interest, Time),
        delay: f64,
    ) {
        let Some(handle) = self.peers.find(id) else { return };
        let peer = &mut self.peers[handle];
        let Some(seating) = &mut peer.seating else { return };
        seating.delay = delay;
        let held = self.subjects[peer.subject].belief();
        // A session that has ended has no belief, and must not be brought back.
        let is_gone = held.is_none()
            && (self.cx.access.shuts_out(id, peer.session)
                || self.blocklist.contains(id, peer.session));
        let is_overtaken = held.is_some_and(|it| {
            it.source != Source::Tracker && it.estimate.heard + SAME_INSTANT > dated
        });
        // One that we no longer list stops sending statuses, whatever it has promised.
        let speaks_for_itself = peer.listed.is_some() && peer.promised > Some(dated);
        if is_gone || is_overtaken || speaks_for_itself {
            return;
        }
        let pose = held.and_then(|it| it.appearance).unwrap_or_default().pose;
        let mover = Mover::new(snapshot.motion.course, interest);
        let teleports = self.subjects[peer.subject].teleports();
        let belief = Belief {
            estimate: Estimate { mover, dated, heard: dated },
            source: Source::Forwarder,
            expires: dated + SEATED_PATIENCE,
            teleports: Some(teleports.wrapping_add_signed(snapshot.teleports_since(teleports))),
            appearance: Some(snapshot.motion.appearance_after(pose)),
        };
        learning::adopt_asleep(self, handle, belief);
    }

    /// Shows or hides the members, which sleep through every other review.
    pub(crate) fn review_seated(&mut self) {
        for handle in self.peers.those(|it| it.seating.is_some()) {
            self.halt_if_unheard(handle);
            self.review(handle);
            if self.peers[handle].is_vacated() && !self.is_second_hand_and_live(handle) {
                self.leave_to_strategy(handle);
            }
        }
    }

    fn is_second_hand_and_live(&self, handle: PeerHandle) -> bool {
        self.subject(handle).live_belief(self.cx.now).is_some_and(|it| it.source != Source::Author)
    }

    /// A member of whom only the tracker has spoken must not run out of sight meanwhile.
    fn halt_if_unheard(&mut self, handle: PeerHandle) {
        let now = self.cx.now;
        let coasts = |it: &&Belief| {
            it.source == Source::Tracker
                && now - it.estimate.dated > SEATED_COASTING
                && it.estimate.mover.course.velocity != Vec3::ZERO
        };
        if let Some(&(mut belief)) = self.subject(handle).live_belief(now).filter(coasts) {
            let position = belief.estimate.at(now).course.position;
            belief.estimate.mover.course = Course::new(position, Vec3::ZERO);
            belief.estimate.dated = now;
            learning::adopt_asleep(self, handle, belief);
        }
    }

    /// So many of the peers in view that are nearest, nearest first, with their distances.
    pub(crate) fn nearest(&self, count: usize) -> Vec<(f64, PeerId)> {
        let me = self.cx.mover();
        let shown = self.view.shown().iter();
        let mut all =
            Vec::from_iter(shown.map(|it| (me.distance(&it.estimate.at(self.cx.now)), it.id)));
        let in_order = |a: &(f64, PeerId), b: &(f64, PeerId)| a.0.total_cmp(&b.0);
        if count < all.len() {
            all.select_nth_unstable_by(count, in_order);
            all.truncate(count);
        }
        all.sort_by(in_order);
        all
    }

    /// The seat of a member that does not exchange statuses with us.
    pub(crate) fn seat_of_unlisted(&self, id: PeerId) -> Option<Seat> {
        self.peers.get(id).filter(|it| it.listed.is_none())?.seating.map(|it| it.seat)
    }

    /// Whether a peer has our objects through the crowd that we are both in, and not from us.
    pub(crate) fn gets_objects_forwarded(&self, id: PeerId) -> bool {
        let is_forwarded =
            |it: &PeerRecord| it.listed.is_none() && it.seating.is_some() && !it.is_vacated();
        self.crowd.is_some() && self.peers.get(id).is_some_and(is_forwarded)
    }

    /// The seconds within which a member's snapshots come.
    pub(crate) fn forwarding_delay(&self, id: PeerId) -> Option<f64> {
        Some(self.peers.get(id)?.seating?.delay)
    }

    /// Whether a peer is shown on another's word.
    pub(crate) fn is_second_hand(&self, id: PeerId) -> bool {
        self.peers
            .get(id)
            .is_some_and(|it| self.subjects[it.subject].is_forwarded(it.seating.is_some()))
    }

    /// What a member's forwarder has said of the instant nearest to `when`, with its count of teleports then.
    pub(crate) fn forwarded_near(&self, id: PeerId, when: Time) -> Option<(Keyframe, u8)> {
        let belief = self.subject(self.peers.find(id)?).belief();
        let teleports = belief.filter(|it| it.source == Source::Forwarder)?.teleports?;
        let (key, since) = self.sighted(id)?.path.playback().key_near(when);
        Some((key, teleports.wrapping_sub(since as u8)))
    }
}
