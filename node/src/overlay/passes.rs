//! Holds links to their passes, and drops peers that are removed or blocked.

use std::time::Duration;

use neighbourcast_shared::{
    id::{PeerId, PlayerId},
    pass::{Holder, Pass},
    transport::{CloseCode, LinkId},
    wire::{Greeting, PeerMessage},
};

use super::{links::Link, route::Obstacle, state::Overlay};
use crate::{
    context::{Channel, Context},
    error::InputError,
    event::LeftReason,
};

/// Whether a greeting admits the other end of a link.
pub(super) fn judge(cx: &Context, link: &mut Link, hello: &Greeting) -> Result<(), CloseCode> {
    let holder = Holder { peer: link.peer, session: hello.session, world: cx.me.world };
    let shown = hello.pass.as_ref().filter(|_| cx.access.demands_passes());
    link.pass_issued = shown.and_then(|pass| cx.access.check(cx.now, pass, holder));
    match link.pass_issued {
        _ if cx.access.blocks(link.peer) => Err(CloseCode::Blocked),
        _ if cx.access.shuts_out(link.peer, hello.session) => Err(CloseCode::Removed),
        // Before the world, so that a stranger cannot test guesses at a world's password.
        None if cx.access.demands_passes() => Err(CloseCode::Removed),
        _ if hello.world != cx.me.world => Err(CloseCode::WrongWorld),
        _ => Ok(()),
    }
}

/// The player that the pass in a relayed greeting names, if it holds.
pub(super) fn player_in(cx: &Context, peer: PeerId, hello: &Greeting) -> Option<PlayerId> {
    let pass = hello.pass.as_ref().filter(|pass| pass.player.is_some())?;
    cx.access
        .check(cx.now, pass, Holder { peer, session: hello.session, world: cx.me.world })
        .and(pass.player)
}

/// Takes the new pass of the peer at the other end of an open link.
pub(super) fn on_renewal(overlay: &mut Overlay, id: LinkId, pass: &Pass) {
    let Overlay { cx, router, peers, .. } = overlay;
    let Some(link) = router.links.get_mut(id) else { return };
    let Some(peer) = peers.get(link.peer) else { return };
    let holder = Holder { peer: peer.id, session: peer.session, world: cx.me.world };
    link.pass_issued = link.pass_issued.max(cx.access.check(cx.now, pass, holder));
}

impl Overlay {
    /// Takes a pass from the tracker, and shows it on every link.
    pub(crate) fn on_own_pass(&mut self, pass: Box<Pass>, signers: Vec<PeerId>) {
        let Self { cx, router, peers, .. } = self;
        cx.access.on_pass(cx.now, (*pass).clone(), signers);
        let message = PeerMessage::Pass(pass);
        router.links.open().for_each(|link| cx.send(link, Channel::Reliable, &message));
        router.links.close_lapsed(cx, peers);
    }

    /// Drops the sessions that the tracker has removed.
    pub(crate) fn on_revoked(&mut self, sessions: &[(PeerId, u32)]) {
        for &(id, session) in sessions {
            self.cx.access.revoke(id, session);
            if self.peers.get(id).is_some_and(|peer| peer.session == session) {
                self.cut_off(id, CloseCode::Removed, LeftReason::Removed);
            }
        }
    }

    /// Lets nothing more pass between us and a peer. Says whether it was not blocked before.
    pub(crate) fn block(&mut self, id: PeerId) -> Result<bool, InputError> {
        InputError::unless(id != self.id(), "a blocked peer", "another than this one")?;
        let is_new = self.cx.access.block(id)?;
        if is_new {
            self.cut_off(id, CloseCode::Blocked, LeftReason::Blocked);
            if self.seat_of_unlisted(id).is_some() {
                self.tell_of_block(id);
            }
        }
        Ok(is_new)
    }

    /// Says whether the peer was blocked.
    pub(crate) fn unblock(&mut self, id: PeerId) -> bool {
        let was_blocked = self.cx.access.unblock(id);
        // A member of our crowd hides us until it hears from us.
        if let Some(handle) =
            self.peers.find(id).filter(|&it| was_blocked && self.peers[it].seating.is_some())
        {
            self.peers[handle].route.demand(self.cx.now);
            self.peers.wake(handle);
        }
        was_blocked
    }

    /// Drops a peer that has misbehaved, and hears nothing of it for so long.
    pub(crate) fn shun(&mut self, id: PeerId, length: Duration) {
        self.blocklist.insert(id, None, self.cx.now + length);
        self.cut_off(id, CloseCode::Removed, LeftReason::Removed);
    }

    fn cut_off(&mut self, id: PeerId, code: CloseCode, reason: LeftReason) {
        let Self { cx, router, peers, .. } = self;
        router.links.close_where(cx, peers, code, |_, link| link.peer == id);
        if let Some(handle) = peers.find(id) {
            self.end_session(handle, reason);
        }
    }
}

/// Hides a peer that has blocked us until it answers again, whatever others say of it.
pub(super) fn on_blocked(overlay: &mut Overlay, id: PeerId) {
    let Some(handle) = overlay.peers.find(id) else { return };
    if overlay.peers[handle].route.obstacle() != Some(Obstacle::Blocked) {
        overlay.end_session(handle, LeftReason::Silent);
        overlay.peers[handle].route.mark_blocked();
    }
}
