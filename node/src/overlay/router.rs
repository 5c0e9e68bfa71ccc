//! Getting a route to a peer: dial it, have it dial back, and relay as the last resort.

use std::net::SocketAddr;

use neighbourcast_shared::{
    bucket::Bucket,
    id::PeerId,
    time::Time,
    transport::CloseCode,
    wire::{Address, Card, ToTracker},
};

use super::{
    dial_window::DialWindow,
    links::{Link, Links},
    peer::PeerRecord,
    peers::{PeerHandle, Peers},
    route::{Attempt, Route},
};
use crate::{
    context::{Channel, Class, Context},
    tuning::{
        DOUBTFUL_ROUTE_BROKEN, HINTED_DIALS, LONGEST_BACKOFF, LONGEST_DIAL_RTT, MAX_LINKS,
        OVERLOAD_BACKOFF, PAGE_RELAY_AFTER, REDIAL, RELAY_AFTER, RELAYED_REDIALS, ROUTE_BROKEN,
        ROUTE_DEAD, SLOW_REDIAL, UNREACHABLE_AFTER,
    },
};

#[derive(Debug)]
pub(super) struct Router {
    pub links: Links,
    /// The dials that all peers' hints together may still cost us without one succeeding.
    hinted_dials: Bucket,
    pub(super) window: DialWindow,
    /// Whether a dial has had to wait since the last round began. All then wait for the next.
    has_backlog: bool,
    /// Whether the player has been warned of a peer that cannot be reached.
    has_warned: bool,
    /// How many times as long as usual a dial waits beside a relay that works.
    relayed_stretch: f64,
    /// Whether so many more routes are relayed than direct that a new dial is likely to fail too.
    is_mostly_relayed: bool,
}

impl Router {
    pub fn new() -> Self {
        Self {
            links: Links::default(),
            hinted_dials: HINTED_DIALS,
            window: DialWindow::new(),
            has_backlog: false,
            has_warned: false,
            relayed_stretch: 1.0,
            is_mostly_relayed: false,
        }
    }

    /// Whether the dials under way and the upload leave room for another.
    pub fn may_dial(&mut self, cx: &mut Context) -> bool {
        self.has_backlog =
            self.has_backlog || !(cx.out.has_room_to_dial(cx.now) && self.window.has_room(cx));
        !self.has_backlog
    }

    /// Spaces out the dials to relayed peers, so that many of them cost no more than a few.
    pub fn count_relayed(&mut self, peers: &Peers) {
        let is_retried = |route: &Route| route.is_relayed() && route.attempt.is_some();
        let relayed = peers.iter().filter(|peer| is_retried(&peer.route)).count();
        self.relayed_stretch = (relayed as f64 / RELAYED_REDIALS).max(1.0);
        self.is_mostly_relayed = self.relayed_stretch > 1.0
            && relayed > peers.iter().filter(|peer| peer.route.is_direct()).count();
    }

    /// Starts a round of [`Self::tick`]. Says whether dials are waiting, so that order matters.
    pub fn begin_round(&mut self) -> bool {
        std::mem::take(&mut self.has_backlog)
    }

    /// Tries to have a working route to a peer for the next few seconds.
    #[inline]
    pub fn connect(&mut self, cx: &mut Context, peers: &mut Peers, handle: PeerHandle) {
        peers[handle].route.demand(cx.now);
        peers.wake(handle);
        self.pursue(cx, peers, handle);
    }

    /// Gives up a route that has long been silent, and goes on with any attempt that is needed.
    #[inline]
    pub fn tick(&mut self, cx: &mut Context, peers: &mut Peers, handle: PeerHandle) {
        if peers[handle].route.is_late(cx.now, ROUTE_DEAD * peers.crowding()) {
            let id = peers[handle].id;
            let is_its = |_, link: &Link| link.peer == id && link.is_open();
            self.links.close_where(cx, peers, CloseCode::Silent, is_its);
            peers[handle].route.give_up(cx);
        }
        self.pursue(cx, peers, handle);
    }

    #[inline]
    fn pursue(&mut self, cx: &mut Context, peers: &mut Peers, handle: PeerHandle) {
        let is_doubtful = peers[handle].route.is_doubtful(cx.now);
        let broken_after =
            peers.crowding() * if is_doubtful { DOUBTFUL_ROUTE_BROKEN } else { ROUTE_BROKEN };
        let must_relay = cx.me.is_hidden || cx.transport.needs_relay(peers[handle].addr);
        let route = &mut peers[handle].route;
        let works = route.is_open() && !route.is_late(cx.now, broken_after);
        if !route.is_needed(cx.now) || (works && (must_relay || !route.is_relayed())) {
            route.attempt = None;
        } else if must_relay {
            self.attempt_relay(cx, peers, handle);
        } else {
            self.attempt(cx, peers, handle, works);
        }
    }

    /// Asks for the relay at once, since one of the two hides its address, or only one is a page.
    fn attempt_relay(&mut self, cx: &mut Context, peers: &mut Peers, handle: PeerHandle) {
        let patience = peers.crowding() * UNREACHABLE_AFTER.at(2.0 * cx.tracker.rtt);
        let now = cx.now;
        let peer = &mut peers[handle];
        let mut attempt = peer.route.attempt.unwrap_or(Attempt::new(now));
        let wait = attempt.backoff * REDIAL.at(2.0 * cx.tracker.rtt);
        if attempt.dials == 0 || now.secs_since(attempt.called) >= wait {
            attempt.backoff = cx.backoff(attempt.dials, LONGEST_BACKOFF);
            attempt.called = now;
            attempt.dials = attempt.dials.saturating_add(1);
            peer.route.ask_for_relay(cx, Class::Protocol);
        }
        if cx.tracker.silent || cx.out.is_overloaded() {
            attempt.started = now;
        }
        if now.secs_since(attempt.started) > patience && peer.route.mark_unreachable() {
            self.report_unreachable(peer);
        }
        peer.route.attempt = Some(attempt);
    }

    fn attempt(
        &mut self,
        cx: &mut Context,
        peers: &mut Peers,
        handle: PeerHandle,
        relay_works: bool,
    ) {
        let now = cx.now;
        let peer = &peers[handle];
        let fresh = Attempt::new(now);
        let mut attempt = peer.route.attempt.unwrap_or(fresh);
        let rtt = peer.route.rtt.min(LONGEST_DIAL_RTT);
        let hinted = peer.referrer.is_some();
        // A member of a crowd that is slow to answer has many dials to answer already.
        let is_seated = peer.seating.is_some();
        let backoff = attempt.backoff * if relay_works { self.relayed_stretch } else { 1.0 };
        let is_due = |last: Time, slow: bool| {
            now.secs_since(last) >= backoff * if slow { SLOW_REDIAL } else { REDIAL }.at(rtt)
        };
        // A peer that was there a moment ago is not kept waiting.
        let relay_soon = peer.route.can_relay() || peer.route.link().is_some();

        if attempt.dialled.is_none_or(|last| is_due(last, relay_works || hinted || is_seated))
            && self.dial(cx, peers, handle)
        {
            // An overloaded peer's dials are slow rather than lost, and more would only add to that.
            let extra = if cx.out.is_overloaded() { OVERLOAD_BACKOFF } else { 1.0 };
            attempt.backoff = extra * cx.backoff(attempt.dials, LONGEST_BACKOFF);
            attempt.dialled = Some(now);
            attempt.dials = attempt.dials.saturating_add(1);
        } else if attempt.dialled.is_none() && (hinted || !self.may_dial(cx)) {
            // Waiting for credit or budget is no sign that the direct path fails.
            attempt = fresh;
            let route = &mut peers[handle].route;
            if self.is_mostly_relayed && !hinted && !relay_works && route.may_ask_for_relay(cx) {
                route.ask_for_relay(cx, Class::Protocol);
            }
        }
        let patience = peers.crowding() * UNREACHABLE_AFTER.at(rtt);
        let peer = &mut peers[handle];
        // A link that has just broken leaves little time before its peer would leave the view.
        let has_just_broken =
            peer.route.attempt.is_none() && peer.route.is_direct() && !cx.out.is_overloaded();
        if has_just_broken {
            attempt.relay_awaited.get_or_insert(now);
            peer.route.ask_for_relay(cx, Class::Protocol);
        } else if is_due(attempt.called, relay_works) {
            attempt.called = now;
            tracing::debug!(peer = %peer.id.short(), "no answer; asking it to dial us");
            cx.send_to_tracker(Channel::Datagram, &ToTracker::Call(peer.id));
            if !relay_works
                && (relay_soon || now.secs_since(attempt.started) >= RELAY_AFTER.at(rtt))
            {
                attempt.relay_awaited.get_or_insert(now);
                peer.route.ask_for_relay(cx, Class::Protocol);
            }
        }
        let is_slow_page = peer.addr == Address::Page
            && now.secs_since(attempt.started) >= PAGE_RELAY_AFTER.at(rtt);
        if is_slow_page && !relay_works && !peer.route.has_asked_for_relay() {
            peer.route.ask_for_relay(cx, Class::Protocol);
        }
        // Silence says nothing of the peer while the fault may be ours or the tracker's.
        if relay_works || cx.tracker.silent || cx.out.is_overloaded() {
            attempt.relay_awaited = None;
        }
        if attempt.relay_awaited.is_some_and(|since| now.secs_since(since) > patience)
            && peer.route.mark_unreachable()
        {
            self.report_unreachable(peer);
        }
        peer.route.attempt = Some(attempt);
    }

    fn report_unreachable(&mut self, peer: &PeerRecord) {
        tracing::debug!(peer = %peer.id.short(), "neither a dial nor the relay reaches it");
        // A member of our crowd stays in the view.
        if peer.seating.is_none() && !std::mem::replace(&mut self.has_warned, true) {
            tracing::warn!(
                "cannot reach {}, either directly or through the tracker, which may not be \
                 relaying; such peers are left out of the view",
                peer.id.short()
            );
        }
    }

    /// Dials a peer that cannot reach us. Two dials that cross open most home routers.
    pub fn on_called(
        &mut self,
        cx: &mut Context,
        peers: &mut Peers,
        handle: PeerHandle,
        card: &Card,
        last_heard: Option<Time>,
    ) {
        let now = cx.now;
        let peer = &mut peers[handle];
        let lately = REDIAL.at(0.0) * if cx.out.is_overloaded() { OVERLOAD_BACKOFF } else { 1.0 };
        let is_recent = |then: Option<Time>| then.is_some_and(|it| now.secs_since(it) < lately);
        let is_known =
            peer.addr == card.addr && card.local.iter().all(|it| peer.local.contains(it));
        let just_dialled = is_known && is_recent(peer.route.attempt.and_then(|it| it.dialled));
        if just_dialled || (peer.route.is_direct() && is_recent(last_heard)) {
            return;
        }
        peer.set_addresses(card, None);
        peer.route.needed_until = peer.route.needed_until.max(Some(now.plus_secs(lately)));
        let fresh = Attempt::new(now);
        let dialled = self.dial(cx, peers, handle).then_some(now);
        peers[handle].route.attempt.get_or_insert(fresh).dialled = dialled;
        peers.wake(handle);
    }

    /// Dials each of a peer's addresses, unless a limit forbids it.
    fn dial(&mut self, cx: &mut Context, peers: &mut Peers, handle: PeerHandle) -> bool {
        if cx.me.is_hidden || cx.transport.needs_relay(peers[handle].addr) {
            return false;
        }
        if !self.may_dial(cx) || cx.out.is_overloaded() && self.links.is_opening(peers[handle].id) {
            return false;
        }
        let peer = &peers[handle];
        let id = peer.id;
        let referrer = peer.referrer;
        // Interface addresses help behind one router. A path that has worked needs no such help.
        let has_worked = peer.promised.is_some() && !peer.route.can_relay();
        let mut addrs =
            cx.transport.dial_targets(peer.addr, if has_worked { &[] } else { &peer.local });
        // Only the tracker's word says where a peer is in relation to the tracker.
        if let Some((tracker, seen)) =
            cx.tracker.addr.zip(peer.addr.socket()).filter(|_| !has_worked && referrer.is_none())
        {
            addrs.extend(cx.transport.behind_tracker(tracker, seen));
            let path = cx.tracker.ipv4.and_then(|ip| cx.transport.second_path(tracker, ip, seen));
            cx.tracker.second_path = cx.tracker.second_path.or(path);
        }
        if self.links.len() + addrs.len() > MAX_LINKS {
            return false;
        }
        if referrer.is_some_and(|referrer| !self.charge_referrer(cx.now, peers, referrer, &addrs)) {
            return false;
        }
        self.window.on_dial(cx.now, id);
        addrs.into_iter().for_each(|addr| self.links.dial(cx, id, addr));
        true
    }

    /// Takes the credit for dials on one peer's word, so that hints cannot aim a flood at anybody.
    fn charge_referrer(
        &mut self,
        now: Time,
        peers: &mut Peers,
        referrer: PeerId,
        addrs: &[SocketAddr],
    ) -> bool {
        let Some(referrer) = peers.get_mut(referrer) else { return false };
        let credit = &mut referrer.limits.hinted_dials;
        let dials = addrs.len() as f64;
        credit.available(now) >= dials
            && !self.links.is_dialling_any(addrs)
            && self.hinted_dials.take(now, dials)
            && credit.take(now, dials)
    }

    /// A hint proved true, so whoever gave it gets its credit back.
    pub fn refund_referrer(&mut self, now: Time, peers: &mut Peers, handle: PeerHandle) {
        let referrer = peers[handle].referrer.filter(|_| peers[handle].route.has_dialled());
        if let Some(referrer) = referrer.and_then(|id| peers.get_mut(id)) {
            referrer.limits.hinted_dials.charge(now, -1.0);
            self.hinted_dials.charge(now, -1.0);
        }
    }
}
