//! `predictive`: link before meeting, and speak only when the other's estimate goes wrong.

mod gossip;
mod pacing;
mod ring;

use std::time::Duration;

use neighbourcast_shared::{
    id::PeerId,
    motion::Mover,
    spec::{SpecError, StrategySpec},
    time::Time,
    tuning::LINK_LEAD,
    wire::Signals,
};

use self::{gossip::Gossip, pacing::Pacing};
use super::Strategy;
use crate::overlay::{Overlay, Profile};

/// A wanted peer stays wanted out to this multiple of the link distance, so that links do not flap.
const KEEP: f64 = 1.1;
/// How long a link that the tracker ordered is held, for the ring to take it over.
const REPAIR_HOLD: Duration = Duration::from_secs(3);

/// Seconds more that the second of two diallers waits, for each unit of crowding.
const CROWD_COURTESY: f64 = 2.0;

pub(super) struct Predictive {
    pacing: Pacing,
    gossip: Gossip,
    /// This peer as it was when everyone was last reviewed.
    reviewed: Option<(Time, Mover, u8)>,
}

impl Predictive {
    pub fn new(spec: &StrategySpec) -> Result<Self, SpecError> {
        spec.allow_only(&["tolerance", "heartbeat"])?;
        let tolerance = spec.number("tolerance", 0.01, 0.0..=1.0)?;
        let heartbeat = spec.number("heartbeat", 1.0, 0.1..=2.0)?;
        Ok(Self {
            pacing: Pacing::new(tolerance, heartbeat),
            gossip: Gossip::default(),
            reviewed: None,
        })
    }

    /// Reviews the contacts that are due; all of them, if `afresh`.
    fn review_due(&mut self, overlay: &mut Overlay, afresh: bool) {
        let me = overlay.own.mover(overlay.now);
        for index in 0..overlay.contacts.len() {
            if afresh || overlay.is_due(index) {
                self.review(overlay, index, &me);
            }
        }
        self.pacing.flush(overlay);
        if afresh {
            self.reviewed = Some((overlay.now, me, overlay.own.teleports));
        }
    }

    /// Whether this peer has kept to the course on which everyone was last reviewed.
    fn is_steady(&self, overlay: &Overlay) -> bool {
        let me = overlay.own.mover(overlay.now);
        let tolerance = 0.5 * self.pacing.tolerance * overlay.own.scale();
        self.reviewed.is_some_and(|(then, was, jumps)| {
            let error = pacing::error(
                &was.course.after(overlay.now.secs_since(then)),
                &me.course,
                overlay.tracker.rtt,
            );
            jumps == overlay.own.teleports && was.interest == me.interest && error <= tolerance
        })
    }

    fn review_one(&mut self, overlay: &mut Overlay, peer: PeerId) {
        if let Some(index) = overlay.index_of(peer) {
            let me = overlay.own.mover(overlay.now);
            self.review(overlay, index, &me);
            self.pacing.flush(overlay);
        }
    }

    /// Decides whether a contact is wanted, dialled and listed, and whether it is due a status.
    #[inline]
    fn review(&mut self, overlay: &mut Overlay, index: usize, me: &Mover) {
        overlay.review_sight(index, me);
        // A peer that walks into a crowd must be left to dial its share at the pace of its budget.
        let courtesy = CROWD_COURTESY * (overlay.crowding() - 1.0);
        let (now, contact) = (overlay.now, &mut overlay.contacts[index]);
        if !contact.fix.is_live(now) {
            contact.pace.wanted = None;
            overlay.set_listed(index, false);
            return overlay.rest(index, Time::NEVER);
        }
        let them = contact.fix.mover(now);
        let (rtt, linked) = (contact.route.rtt, contact.route.is_open());
        // A cached link needs no handshake, only a question and its answer.
        let notice = overlay.step.as_secs_f64()
            + if linked { LINK_LEAD.at(rtt) - 1.5 * rtt } else { LINK_LEAD.at(rtt) };
        let notice = notice + if self.pacing.is_lossy(now) { LINK_LEAD.at(rtt) / 2.0 } else { 0.0 };
        let slack = if contact.pace.wanted.is_some() { KEEP } else { 1.0 };
        let link_distance = me.link_distance(&them, rtt);
        let meeting = me.time_to_within(&them, slack * link_distance);
        let wanted = now < contact.pace.held_until || meeting.is_some_and(|soon| soon <= notice);
        contact.pace.wanted = wanted.then(|| contact.pace.wanted.unwrap_or(now));

        let wants_us = contact.heard.signals.has(Signals::WANT);
        let was_listed = contact.listed.is_some();
        // Both ends usually decide at the same moment, and one handshake is enough.
        let our_turn = contact.pace.wanted.is_some_and(|since| {
            linked
                || dials_first(overlay.me.id, contact.id)
                || now.secs_since(since) > 1.5 * rtt + 0.15 + courtesy
        });
        if our_turn {
            overlay.need(index);
        }
        let listed = linked && (wanted || wants_us);
        if listed != was_listed {
            overlay.set_listed(index, listed);
            if !listed {
                // Its last promise no longer binds it, so the tracker's word counts again.
                let heard = &mut overlay.contacts[index].heard;
                heard.due = heard.due.min(now);
            }
        }
        let mut calm = match listed || was_listed {
            true => self.pacing.consider(overlay, index, me, &them, link_distance),
            false => f64::INFINITY,
        };

        // Nothing about the contact can change before the two cross one of these distances.
        let contact = &overlay.contacts[index];
        let distance = me.course.ground().distance(them.course.ground());
        let [shown, seen] = contact.sight_limits(me, &them);
        let limits = [shown, seen, link_distance * if wanted { KEEP } else { 1.0 }];
        let gap =
            limits.into_iter().fold(f64::INFINITY, |gap, limit| gap.min((distance - limit).abs()));
        let drift = self.pacing.tolerance * overlay.own.scale();
        let closing = (them.course.velocity.ground() - me.course.velocity.ground()).length();
        calm = calm.min((gap - drift) / closing.max(f64::MIN_POSITIVE));
        calm = calm.min(meeting.filter(|_| !wanted).map_or(f64::INFINITY, |soon| soon - notice));
        let held = Some(contact.pace.held_until).filter(|&until| until > now);
        let until = now.plus_secs(calm).min(contact.fix.expires).min(held.unwrap_or(Time::NEVER));
        overlay.rest(index, if wanted && !linked { now } else { until });
    }
}

/// Which of two peers dials. Each has that role for about half of its links.
fn dials_first(a: PeerId, b: PeerId) -> bool {
    let last_bit = |id: PeerId| <[u8; 16]>::from(id)[15] & 1;
    (a < b) == (last_bit(a) == last_bit(b))
}

impl Strategy for Predictive {
    fn on_step(&mut self, overlay: &mut Overlay) {
        let afresh = self.gossip.step(overlay) || !self.is_steady(overlay);
        self.review_due(overlay, afresh);
    }

    fn on_status(&mut self, overlay: &mut Overlay, from: PeerId) {
        self.review_one(overlay, from);
    }

    /// A change of course cannot wait for the next step; an ordinary frame can.
    fn on_move(&mut self, overlay: &mut Overlay) {
        if !self.is_steady(overlay) {
            self.review_due(overlay, true);
        }
    }

    fn on_repair(&mut self, overlay: &mut Overlay, peer: PeerId) {
        if let Some(contact) = overlay.contacts.get_mut(&peer) {
            contact.pace.held_until = contact.pace.held_until.max(overlay.now + REPAIR_HOLD);
        }
        self.on_introduction(overlay, peer);
    }

    fn on_introduction(&mut self, overlay: &mut Overlay, peer: PeerId) {
        self.review_one(overlay, peer);
    }

    fn profile(&self) -> Profile {
        let patience = Duration::from_secs(4);
        Profile { forwarding: false, introductions: true, patience, ..Profile::default() }
    }
}
