//! How messages reach one peer: by a link, through the tracker, or not yet.

use bytes::Bytes;
use neighbourcast_shared::{
    id::PeerId,
    time::Time,
    transport::LinkId,
    wire::{PeerMessage, Relay, ToTracker, Wire},
};

use crate::{
    context::{Channel, Class, Context},
    event::Event,
    tuning::{LONGEST_DIAL_RTT, REDIAL, ROUTE_DEMAND, ROUTE_SUSPECT, ROUTER_MEMORY},
};

#[derive(Debug)]
pub(super) struct Route {
    peer: PeerId,
    link: Option<LinkId>,
    /// Whether the two have exchanged greetings through the tracker.
    can_relay: bool,
    /// Whether messages go through the tracker, whatever `link` is.
    relayed: bool,
    /// When we last asked for that.
    asked_for_relay: Option<Time>,
    /// Whether no greeting has come since. The peer may have forgotten us, and only a greeting says so.
    awaits_greeting: bool,
    /// What has stood in the way since it was last heard.
    obstacle: Option<Obstacle>,
    generation: u32,
    awaited_since: Option<Time>,
    used: Time,
    /// Whether the link has been idle for so long, since it was last heard, that it may be dead.
    has_idled: bool,
    /// The round trip in seconds; the tracker's, until there is a link to measure.
    pub rtt: f64,
    /// Until when we try to have a working route.
    pub needed_until: Option<Time>,
    pub attempt: Option<Attempt>,
}

/// An effort to open a direct link.
#[derive(Clone, Copy, Debug)]
pub(super) struct Attempt {
    pub started: Time,
    pub dialled: Option<Time>,
    pub called: Time,
    /// Since when a tracker that answers us has brought no answer from the peer.
    pub relay_awaited: Option<Time>,
    /// The dials that it has made.
    pub dials: u32,
    /// How many times the usual wait is left before the next dial or call.
    pub backoff: f64,
}

impl Attempt {
    pub fn new(now: Time) -> Self {
        Self {
            started: now,
            dialled: None,
            called: now,
            relay_awaited: None,
            dials: 0,
            backoff: 1.0,
        }
    }
}

/// Why a peer does not answer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Obstacle {
    /// Both dials and the relay have failed.
    Unreachable,
    /// It has blocked us.
    Blocked,
}

impl Route {
    pub fn new(now: Time, peer: PeerId, rtt: f64) -> Self {
        Self {
            peer,
            link: None,
            can_relay: false,
            relayed: false,
            asked_for_relay: None,
            awaits_greeting: false,
            obstacle: None,
            generation: 0,
            awaited_since: None,
            used: now,
            has_idled: false,
            rtt,
            needed_until: None,
            attempt: None,
        }
    }

    #[inline]
    pub fn link(&self) -> Option<LinkId> {
        self.link
    }

    #[inline]
    pub fn is_open(&self) -> bool {
        self.relayed || self.link.is_some()
    }

    #[inline]
    pub fn is_direct(&self) -> bool {
        self.link.is_some() && !self.relayed
    }

    #[inline]
    pub fn is_relayed(&self) -> bool {
        self.relayed
    }

    pub fn can_relay(&self) -> bool {
        self.can_relay
    }

    #[inline]
    pub fn obstacle(&self) -> Option<Obstacle> {
        self.obstacle
    }

    /// Holds until the peer is heard again. Says whether that is news.
    pub fn mark_unreachable(&mut self) -> bool {
        let is_news = self.obstacle.is_none();
        self.obstacle.get_or_insert(Obstacle::Unreachable);
        is_news
    }

    /// So does this.
    pub fn mark_blocked(&mut self) {
        self.obstacle = Some(Obstacle::Blocked);
    }

    /// Changes whenever messages in flight may have been lost with their path.
    pub fn generation(&self) -> u32 {
        self.generation
    }

    /// Half the round trip, as the wire gives an age.
    pub fn delay_ms(&self) -> u16 {
        (self.rtt / 2.0 * 1e3) as u16
    }

    /// When anything last went either way.
    pub fn used(&self) -> Time {
        self.used
    }

    #[inline]
    pub fn is_needed(&self, now: Time) -> bool {
        self.needed_until >= Some(now)
    }

    /// Has it kept up for the next few seconds.
    #[inline]
    pub fn demand(&mut self, now: Time) {
        self.needed_until = Some(now.plus_secs(ROUTE_DEMAND.at(self.rtt.min(LONGEST_DIAL_RTT))));
    }

    /// Whether the attempt under way has made a dial.
    pub fn has_dialled(&self) -> bool {
        self.attempt.is_some_and(|attempt| attempt.dialled.is_some())
    }

    /// The same, or a call for the relay where a hidden address rules out a dial.
    pub fn has_tried(&self) -> bool {
        self.has_dialled() || self.attempt.is_some_and(|attempt| attempt.dials > 0)
    }

    /// Since when we have expected to hear from the peer.
    #[inline]
    pub fn awaited_since(&self) -> Option<Time> {
        self.awaited_since
    }

    #[inline]
    pub fn expect_answer(&mut self, now: Time) {
        self.awaited_since.get_or_insert(now);
    }

    /// Whether an expected answer is later than `seconds` plus a round trip.
    #[inline]
    pub fn is_late(&self, now: Time, seconds: f64) -> bool {
        self.awaited_since.is_some_and(|since| now.secs_since(since) > seconds + self.rtt)
    }

    /// Whether a router on the way may have forgotten the link.
    #[inline]
    pub fn is_doubtful(&self, now: Time) -> bool {
        self.is_direct() && (self.has_idled || now - self.used > ROUTER_MEMORY)
    }

    pub fn has_working_link(&self, now: Time) -> bool {
        self.link.is_some() && !self.is_late(now, ROUTE_SUSPECT)
    }

    /// Sends by `link` from now on, since the peer was just heard on it.
    #[inline]
    pub fn heard_on(&mut self, cx: &mut Context, link: LinkId) {
        self.awaited_since = None;
        self.attempt = None;
        self.used = cx.now;
        self.has_idled = false;
        self.obstacle = None;
        if self.link != Some(link) || self.relayed {
            self.link = Some(link);
            self.generation = self.generation.wrapping_add(1);
            self.set_relayed(cx, false);
        }
    }

    /// The peer was just heard through the tracker, so we answer that way unless there is a link.
    pub fn heard_by_relay(&mut self, cx: &mut Context) {
        if self.can_relay && (self.relayed || self.link.is_none()) {
            self.awaited_since = None;
            self.used = cx.now;
            self.obstacle = None;
            // The first round trip to the tracker is often a slow one, and statuses are dated by this.
            self.rtt = 2.0 * cx.tracker.rtt;
            self.set_relayed(cx, true);
            if self.awaits_greeting && self.may_ask_for_relay(cx) {
                self.ask_for_relay(cx, Class::Protocol);
            }
        }
    }

    pub fn has_asked_for_relay(&self) -> bool {
        self.asked_for_relay.is_some()
    }

    /// Whether an answer to the last such greeting would have come by now.
    pub fn may_ask_for_relay(&self, cx: &Context) -> bool {
        self.asked_for_relay
            .is_none_or(|asked| cx.now.secs_since(asked) >= REDIAL.at(cx.tracker.rtt))
    }

    /// Greets the peer through the tracker.
    pub fn ask_for_relay(&mut self, cx: &mut Context, class: Class) {
        tracing::debug!(peer = %self.peer.short(), "no direct path; falling back on the relay");
        self.asked_for_relay = Some(cx.now);
        self.awaits_greeting = true;
        let hello = PeerMessage::Hello(cx.greeting());
        self.relay_as(cx, Channel::Datagram, class, hello.encode());
    }

    /// The peer has greeted us through the tracker.
    pub fn allow_relay(&mut self, cx: &mut Context) {
        self.can_relay = true;
        self.awaits_greeting = false;
        self.used = cx.now;
        self.obstacle = None;
        if !self.has_working_link(cx.now) {
            self.rtt = 2.0 * cx.tracker.rtt;
            self.awaited_since = None;
            self.generation = self.generation.wrapping_add(1);
            self.set_relayed(cx, true);
        }
    }

    /// Takes a spare link, if there is one, in place of the one that ended.
    pub fn replace_link(&mut self, spare: Option<LinkId>) {
        self.link = spare;
        self.awaited_since = None;
        self.generation = self.generation.wrapping_add(1);
    }

    /// Stops relaying and waiting, for a peer that does not answer.
    pub fn give_up(&mut self, cx: &mut Context) {
        self.set_relayed(cx, false);
        self.awaited_since = None;
    }

    fn set_relayed(&mut self, cx: &mut Context, relayed: bool) {
        if std::mem::replace(&mut self.relayed, relayed) != relayed {
            tracing::debug!(peer = %self.peer.short(), relayed, "route changed");
            cx.events.offer(|| Event::Route { peer: self.peer, relayed });
        }
    }

    /// Sends a message of the protocol's own by this route, if it is open.
    #[inline]
    pub fn send(&mut self, cx: &mut Context, channel: Channel, bytes: Bytes) {
        self.send_as(cx, channel, Class::Protocol, bytes);
    }

    /// The same for the game's data.
    pub fn send_data(&mut self, cx: &mut Context, channel: Channel, bytes: Bytes) {
        self.send_as(cx, channel, Class::Data, bytes);
    }

    #[inline]
    fn send_as(&mut self, cx: &mut Context, channel: Channel, class: Class, bytes: Bytes) {
        self.has_idled = self.is_doubtful(cx.now);
        self.used = cx.now;
        match self.link {
            _ if self.relayed => self.relay_as(cx, channel, class, bytes),
            Some(link) => cx.out.send(cx.now, link, channel, class, bytes),
            None => {}
        }
    }

    /// Sends through the tracker, whatever the route is.
    pub fn relay(&self, cx: &mut Context, channel: Channel, payload: Bytes) {
        self.relay_as(cx, channel, Class::Protocol, payload);
    }

    fn relay_as(&self, cx: &mut Context, channel: Channel, class: Class, payload: Bytes) {
        let Some(link) = cx.tracker.link else { return };
        cx.out.charge_relay(cx.now, payload.len(), class);
        if channel == Channel::Datagram && cx.relay_by_alias(self.peer, class, &payload) {
            return;
        }
        // What waits for the tracker is not overtaken.
        cx.flush_relayed();
        let relay = Relay { peer: self.peer, session: cx.me.session, payload };
        cx.out.send(cx.now, link, channel, class, ToTracker::Relay(relay).encode());
    }
}
