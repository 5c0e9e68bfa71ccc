//! This peer's dealings with its tracker: joining one, reporting to it, and auditing neighbours for it.

mod auditing;
mod link;
mod listing;
mod reporting;
mod second_address;

use std::time::Duration;

use neighbourcast_shared::{
    id::PeerId,
    spec::SpecError,
    transport::{Input, LinkId},
    wire::{Dismissal, FromTracker, RemovalCause, ToTracker, Welcome, Wire},
};

pub use self::link::{Refusal, TrackerAddr, TrackerFailure, TrackerState};
use self::{auditing::Auditor, link::TrackerLink, reporting::Reporter};
use crate::{
    context::{Channel, Context},
    overlay::Overlay,
};

#[derive(Debug, Default)]
pub(crate) struct Tracking {
    link: TrackerLink,
    reporter: Reporter,
    /// None unless the tracker wants audits.
    auditor: Option<Box<Auditor>>,
}

impl Tracking {
    pub fn state(&self) -> TrackerState {
        self.link.state()
    }

    pub fn set_trackers(&mut self, trackers: Vec<TrackerAddr>) {
        self.link.set_trackers(trackers);
    }

    /// Dials a tracker if that is due, and gives up one that is silent.
    pub fn keep_link(&mut self, cx: &mut Context) {
        self.link.tick(cx);
    }

    pub fn return_to(&mut self, cx: &mut Context, tracker: TrackerAddr) {
        self.link.return_to(cx, tracker);
    }

    /// Whether an input comes by a link to a tracker.
    #[inline]
    pub fn owns(&self, cx: &Context, input: &Input) -> bool {
        let (Input::Datagram(link, _)
        | Input::Message(link, _)
        | Input::Connected { link, .. }
        | Input::Path { link, .. }
        | Input::Closed(link, _)) = *input
        else {
            return false;
        };
        cx.tracker.link == Some(link) || self.link.is_pending(link)
    }

    /// Takes such an input, and gives the message in it if that is for another part of the peer.
    ///
    /// A dismissal is given only if it is final.
    pub fn receive(
        &mut self,
        overlay: &mut Overlay,
        input: Input,
    ) -> Option<(Channel, FromTracker)> {
        let cx = overlay.cx_mut();
        match input {
            Input::Datagram(link, bytes) => {
                cx.out.charge_receipt(cx.now, Channel::Datagram, bytes.len());
                return Some((Channel::Datagram, self.on_bytes(overlay, link, &bytes)?));
            }
            Input::Message(link, bytes) => {
                cx.out.charge_receipt(cx.now, Channel::Reliable, bytes.len());
                return Some((Channel::Reliable, self.on_bytes(overlay, link, &bytes)?));
            }
            Input::Connected { link, id, rtt, binding, .. } => {
                self.link.on_connected(cx, link, id, rtt, binding)
            }
            Input::Path { link, rtt, .. } if cx.tracker.link == Some(link) => {
                cx.tracker.rtt = rtt.as_secs_f64()
            }
            Input::Path { link, rtt, .. } if self.link.is_joining(link) => {
                self.link.on_joining_path(rtt)
            }
            Input::Closed(link, cause) => self.link.on_closed(cx, link, cause),
            Input::Path { .. } | Input::Done(_) => {}
        }
        None
    }

    fn on_bytes(
        &mut self,
        overlay: &mut Overlay,
        link: LinkId,
        bytes: &[u8],
    ) -> Option<FromTracker> {
        let cx = overlay.cx_mut();
        let is_serving = cx.tracker.link == Some(link);
        match FromTracker::decode(bytes) {
            Ok(FromTracker::Welcome(_) | FromTracker::Answers(_)) | Err(_) if is_serving => {
                cx.dropped.malformed += 1
            }
            Ok(message) if is_serving => return self.on_message(overlay, message),
            _ if !self.link.is_joining(link) => {}
            Ok(welcome @ FromTracker::Welcome(_)) => return Some(welcome),
            Ok(FromTracker::Answers(answers)) => self.link.on_answers(cx, &answers),
            Ok(FromTracker::Dismissal(why)) => {
                return self.is_final(cx, &why).then_some(FromTracker::Dismissal(why));
            }
            Ok(_) | Err(_) => {}
        }
        None
    }

    fn on_message(&mut self, overlay: &mut Overlay, message: FromTracker) -> Option<FromTracker> {
        let cx = overlay.cx_mut();
        let now = cx.now;
        self.link.heard(now);
        cx.tracker.heard = Some(now);
        let built = |age: f64| now.plus_secs(-age - cx.tracker.rtt / 2.0);
        match message {
            FromTracker::Pulse(pulse) => {
                let built = pulse.build_age_ms.map(|age| built(f64::from(age) / 1e3));
                cx.tracker.last_build = cx.tracker.last_build.max(built);
                cx.tracker.population = pulse.population;
                self.reporter.answered(cx, pulse.list_number);
            }
            FromTracker::Connect(_) => {
                cx.tracker.last_build = cx.tracker.last_build.max(Some(built(0.0)));
                return Some(message);
            }
            FromTracker::ClockReply(asked, time) => {
                cx.clock.on_reply(now, asked, time);
                // The first readings follow each other at once, so that the clock is soon right.
                if let Some(asked) = cx.clock.request(now, false) {
                    cx.send_to_tracker(Channel::Datagram, &ToTracker::ClockRequest(asked));
                }
            }
            FromTracker::ClockJumped => cx.clock.doubt(),
            FromTracker::Disputed(peers) => self.on_disputed(overlay, &peers),
            FromTracker::Shards(shards) => self.link.on_shards(cx, &shards.cards),
            FromTracker::HandOff(order) => self.link.on_hand_off(cx, order),
            FromTracker::SightLimited(limit) => cx.note_sight_limit(limit),
            message => return Some(message),
        }
        None
    }

    fn on_disputed(&mut self, overlay: &mut Overlay, peers: &[PeerId]) {
        self.auditor.iter_mut().for_each(|auditor| auditor.on_disputed(overlay, peers));
    }

    /// Takes the answer to a join that was not granted. Says whether this peer must give up.
    fn is_final(&mut self, cx: &mut Context, why: &Dismissal) -> bool {
        self.link.on_refused(cx, why)
            && match why.cause {
                // Whoever started this peer is told of a first join that fails.
                _ if !self.link.has_joined() => false,
                RemovalCause::Draining => false,
                RemovalCause::Ticket => cx.access.on_ticket_refused(cx.now),
                _ => true,
            }
    }

    /// Whether the join under way follows the loss of a tracker, and not a start or an order.
    pub fn is_rejoining(&self) -> bool {
        self.link.is_rejoining()
    }

    /// Checks a welcome, and gives what `accept` makes of it if this tracker now serves us.
    pub fn on_welcome<T>(
        &mut self,
        cx: &mut Context,
        welcome: &Welcome,
        accept: impl FnOnce() -> Result<T, SpecError>,
    ) -> Option<T> {
        let accepted = self.link.on_welcome(cx, welcome, accept)?;
        let auditor = self.auditor.take().unwrap_or_default();
        self.auditor = welcome.wants_audits.then_some(auditor);
        Some(accepted)
    }

    /// Starts to report to a tracker that knows only our greeting.
    pub fn begin_reports(&mut self, overlay: &mut Overlay) {
        self.reporter.restart(overlay);
    }

    /// Sends the reports and audits that are due.
    pub fn report(&mut self, overlay: &mut Overlay) {
        self.reporter.tick(overlay);
        self.auditor.iter_mut().for_each(|auditor| auditor.tick(overlay));
    }

    #[inline]
    pub fn on_move(&mut self, overlay: &mut Overlay) {
        self.reporter.on_move(overlay);
    }

    /// Whether the tracker has left us without an answer.
    #[inline]
    pub fn is_unanswered(&self, cx: &Context) -> bool {
        cx.tracker.silent || self.reporter.is_overdue(cx.now, cx.tracker.rtt)
    }

    /// We were not listening for so long, which is not the tracker's silence.
    pub fn excuse(&mut self, cx: &Context, deaf: Duration) {
        self.link.excuse(cx.now, deaf);
    }

    /// Leaves the tracker that serves us and dials it afresh, as a new session must.
    pub fn join_again(&mut self, cx: &mut Context) {
        self.link.join_again(cx);
    }

    pub fn leave(&mut self, cx: &mut Context) {
        self.link.leave(cx);
    }
}
