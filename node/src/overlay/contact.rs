//! Other peers as the parts that send to them see them: who is there, and by what route.

use bytes::Bytes;
use neighbourcast_shared::{
    id::PeerId,
    motion::{Estimate, Mover},
    object::SessionId,
    wire::Card,
};

use super::{
    peer::{PeerRecord, Told},
    state::Overlay,
    subjects::Source,
};
use crate::{
    context::{Channel, Class, Context},
    tuning::ROUTE_DEMAND,
};

/// One other peer, and the means to send to it.
pub(crate) struct Contact<'a> {
    cx: &'a mut Context,
    peer: &'a mut PeerRecord,
}

impl Contact<'_> {
    pub fn cx(&mut self) -> &mut Context {
        self.cx
    }

    pub fn session(&self) -> SessionId {
        SessionId::new(self.peer.id, self.peer.session)
    }

    /// The round trip in seconds.
    pub fn rtt(&self) -> f64 {
        self.peer.route.rtt
    }

    /// Whether it is sending statuses as promised.
    pub fn is_current(&self) -> bool {
        self.peer.is_current(self.cx.now)
    }

    /// The last status that it was sent.
    pub fn told(&self) -> Option<&Told> {
        self.peer.told.as_ref()
    }

    pub fn is_open(&self) -> bool {
        self.peer.route.is_open()
    }

    pub fn is_direct(&self) -> bool {
        self.peer.route.is_direct()
    }

    /// Changes whenever messages in flight may have been lost with their path.
    pub fn generation(&self) -> u32 {
        self.peer.route.generation()
    }

    /// Whether the game's data must wait for its turn.
    pub fn is_paced(&self) -> bool {
        self.peer.route.is_relayed() || self.cx.out.rate().is_some()
    }

    /// Whether the upload, and the relay if this route needs it, can take the game's data now.
    pub fn has_room_for_data(&mut self) -> bool {
        let now = self.cx.now;
        self.cx.out.has_room_for_data(now)
            && (self.is_direct() || self.cx.out.has_room_to_relay_data(now))
    }

    /// The same for a correction of `error` tolerances, to a viewer at this share of its reach.
    pub fn grant_correction(&mut self, error: f64, range: f64) -> bool {
        let now = self.cx.now;
        (self.is_direct() || self.cx.out.has_room_to_relay(now))
            && self.cx.out.grant_correction(now, error, range)
    }

    /// Sends a message of the protocol's own, if the route is open.
    pub fn send(&mut self, channel: Channel, bytes: Bytes) {
        self.peer.route.send(self.cx, channel, bytes);
    }

    /// The same for the game's data.
    pub fn send_data(&mut self, channel: Channel, bytes: Bytes) {
        self.peer.route.send_data(self.cx, channel, bytes);
    }

    /// Silence from now on means that the route is broken.
    pub fn expect_answer(&mut self) {
        self.peer.route.expect_answer(self.cx.now);
    }

    /// Whether the attempt under way has dialled, or called for the relay.
    pub fn has_tried(&self) -> bool {
        self.peer.route.has_tried()
    }

    pub fn has_asked_for_relay(&self) -> bool {
        self.peer.route.has_asked_for_relay()
    }

    pub fn may_ask_for_relay(&self) -> bool {
        self.peer.route.may_ask_for_relay(self.cx)
    }

    /// Asks for the relay for the sake of the game's data.
    pub fn ask_for_relay(&mut self) {
        self.peer.route.ask_for_relay(self.cx, Class::Data);
    }
}

impl Overlay {
    /// A peer of which there is any record.
    #[inline]
    pub(crate) fn contact(&mut self, id: PeerId) -> Option<Contact<'_>> {
        Some(Contact { peer: self.peers.get_mut(id)?, cx: &mut self.cx })
    }

    /// A peer's present session, unless that has quit or is shunned.
    pub(crate) fn session_of(&self, id: PeerId) -> Option<SessionId> {
        let peer = self.peers.get(id).filter(|it| !self.blocklist.contains(id, it.session))?;
        Some(SessionId::new(id, peer.session))
    }

    pub(crate) fn is_there(&self, session: SessionId) -> bool {
        self.session_of(session.peer()) == Some(session)
    }

    /// Whether a peer's address rules out a link.
    pub(crate) fn needs_relay(&self, id: PeerId) -> bool {
        self.peers.get(id).is_some_and(|it| self.cx.transport.needs_relay(it.addr))
    }

    /// Whether the dials under way and the upload leave room for another.
    pub(crate) fn may_dial(&mut self) -> bool {
        self.router.may_dial(&mut self.cx)
    }

    /// Keeps up the route to a peer that the strategy may have no use for.
    pub(crate) fn keep_route(&mut self, id: PeerId) {
        let renewal = self.cx.now.plus_secs(ROUTE_DEMAND.at(0.0) / 2.0);
        if self.peers.get(id).is_some_and(|it| it.route.needed_until < Some(renewal)) {
            self.connect(id);
        }
    }

    /// Takes the tracker's word of how to reach a peer. Says whether it may be reached.
    pub(crate) fn learn_card(&mut self, card: &Card) -> bool {
        let Some(handle) = self.record_for(card, None) else { return false };
        // Its own statuses tell better than the tracker which session is there. An idle link does not.
        let peer = &self.peers[handle];
        if peer.session == card.session || !peer.is_current(self.cx.now) {
            self.adopt_card(handle, card, None);
        }
        true
    }

    /// What counts of a mover that a peer says it is.
    pub(crate) fn vetted_for(&self, id: PeerId, mover: Mover) -> Option<Mover> {
        Some(self.vetted(self.peers.find(id)?, mover))
    }

    /// The peers that may have us in view.
    pub(crate) fn viewers(&self) -> impl Iterator<Item = PeerId> {
        self.peers.iter().filter(|peer| self.view.may_see_us(peer)).map(|peer| peer.id)
    }

    pub(crate) fn may_see_us(&self, id: PeerId) -> bool {
        self.peers.get(id).is_some_and(|peer| self.view.may_see_us(peer))
    }

    /// How far off a peer was last known to be, as our sight measures it.
    pub(crate) fn sight_distance(&self, id: PeerId) -> Option<f64> {
        let them = self.subject(self.peers.find(id)?).last_known(self.cx.now);
        Some(self.cx.mover().sight_distance(&them))
    }

    /// The peers that have lately said themselves where they are, and whether each is in view.
    pub(crate) fn first_hand(&self) -> impl Iterator<Item = (SessionId, Estimate, bool)> {
        self.peers.iter().filter_map(|peer| {
            let belief = self.subjects[peer.subject].live_belief(self.cx.now)?;
            let session = SessionId::new(peer.id, peer.session);
            (belief.source == Source::Author)
                .then(|| (session, belief.estimate, self.view.shows(peer)))
        })
    }
}
