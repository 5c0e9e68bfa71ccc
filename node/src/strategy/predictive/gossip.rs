//! Keeps the ring of Delaunay neighbours, and introduces peers to each other through it.

use std::time::Duration;

use neighbourcast_shared::{
    geometry::Point,
    id::PeerId,
    motion::Mover,
    table::Table,
    time::Time,
    tuning::LINK_LEAD,
    wire::{Message, Signals, datagram_batches},
};

use super::{
    dials_first,
    ring::{bearing, is_delaunay},
};
use crate::overlay::{Overlay, outbox::Channel};

/// Seconds between rounds while the tracker does the introducing, and while it does not.
const CALM_ROUND: f64 = 1.0;
const BUSY_ROUND: f64 = 0.2;
/// A peer that drops out of the ring is held this long, so that its new links come first.
const LINGER: Duration = Duration::from_millis(1500);
/// The most ring neighbours that are linked, and the most that are not yet.
const MAX_RING: usize = 12;
/// Seconds before a hint is repeated, in case it was lost. It doubles up to the second figure.
const FIRST_REPEAT: f64 = 1.5;
const LAST_REPEAT: f64 = 12.0;
/// The most hints remembered, and the most given in a round.
const MAX_GIVEN: usize = 4096;
const MAX_A_ROUND: usize = 64;

/// A contact with a live position.
struct Known {
    index: usize,
    id: PeerId,
    mover: Mover,
    offset: Point,
    /// Whether it is sending us statuses. Only such a peer may displace another, or be spoken of.
    present: bool,
    signals: Signals,
}

struct Given {
    at: Time,
    wait: f64,
    last_relevant: Time,
}

#[derive(Default)]
pub(super) struct Gossip {
    next_round: Time,
    tracker_silent: bool,
    /// By receiver and subject.
    given: Table<(PeerId, PeerId), Given>,
}

impl Gossip {
    /// Runs a round if one is due, and says whether it did.
    pub fn step(&mut self, overlay: &mut Overlay) -> bool {
        let now = overlay.now;
        let tracker_changed = std::mem::replace(&mut self.tracker_silent, overlay.tracker.silent)
            != overlay.tracker.silent;
        if now + overlay.step / 2 < self.next_round && !tracker_changed {
            return false;
        }
        let known = survey(overlay);
        let ring = mark_ring(overlay, &known);
        let lost = |peer: &Known| peer.signals.has(Signals::LOST);
        let busy = overlay.tracker.silent || ring.iter().any(|peer| lost(peer));
        self.next_round = now.plus_secs(if busy { BUSY_ROUND } else { CALM_ROUND });

        let rtt = overlay.tracker.rtt;
        // Two peers this close have been introduced, if they have a tracker.
        let near = |a: &Known, b: &Known| {
            let distance = a.mover.course.ground().distance(b.mover.course.ground());
            distance <= a.mover.link_distance(&b.mover, rtt) && !lost(a) && !lost(b)
        };
        let mut hints: Vec<(&Known, &Known)> = Vec::new();

        // Next to each other in our ring, two peers are neighbours too, and may not know it.
        for (&a, &b) in ring.iter().zip(ring.iter().cycle().skip(1)) {
            let others = known.iter().filter(|other| other.present).map(|other| other.offset);
            let from_a = others.chain([Point::ZERO]).map(|other| other - a.offset);
            if a.id != b.id && !near(a, b) && is_delaunay(b.offset - a.offset, from_a) {
                hints.push(if dials_first(a.id, b.id) { (a, b) } else { (b, a) });
            }
        }
        // A distant peer that holds on to us, though others lie between, is passed towards its place.
        for stray in known.iter().filter(|peer| peer.present && peer.signals.has(Signals::WANT)) {
            let contact = &overlay.contacts[stray.index];
            if contact.pace.wanted.is_none() || lost(stray) && !contact.pace.in_ring {
                let gap = |peer: &&&Known| peer.offset.distance(stray.offset);
                let nearer = ring.iter().min_by(|a, b| gap(a).total_cmp(&gap(b)));
                let helps =
                    |peer: &&&Known| gap(peer) < stray.offset.length() && !near(stray, peer);
                hints.extend(nearer.filter(helps).map(|&nearer| (stray, nearer)));
            }
        }
        // A neighbour without a tracker hears of whoever it will meet on our side.
        for &receiver in ring.iter().filter(|peer| lost(peer)) {
            let will_meet = |subject: &&Known| {
                let our_side = subject.offset.length() < subject.offset.distance(receiver.offset);
                let soon = receiver.mover.time_to_link(&subject.mover, rtt);
                subject.present
                    && our_side
                    && soon.is_some_and(|soon| soon <= BUSY_ROUND + LINK_LEAD.at(rtt))
            };
            hints.extend(known.iter().filter(will_meet).map(|subject| (receiver, subject)));
        }
        self.give(overlay, hints);
        true
    }

    fn give(&mut self, overlay: &mut Overlay, mut hints: Vec<(&Known, &Known)>) {
        let (now, mut room) = (overlay.now, MAX_A_ROUND);
        hints.retain(|(receiver, subject)| {
            let key = (receiver.id, subject.id);
            if let Some(given) = self.given.get_mut(&key) {
                given.last_relevant = now;
                if now.secs_since(given.at) < given.wait {
                    return false;
                }
            }
            if room == 0 || self.given.len() >= MAX_GIVEN || !overlay.out.has_room(now, 0.0) {
                return false;
            }
            room -= 1;
            let wait = self
                .given
                .get(&key)
                .map_or(FIRST_REPEAT, |last| (2.0 * last.wait).min(LAST_REPEAT));
            self.given.insert(key, Given { at: now, wait, last_relevant: now });
            true
        });
        self.given.retain(|_, given| now.secs_since(given.last_relevant) < 1.5 * CALM_ROUND);

        hints.sort_by_key(|(receiver, _)| receiver.index);
        for to_one in hints.chunk_by(|a, b| a.0.index == b.0.index) {
            let receiver = to_one[0].0.index;
            let addr = overlay.contacts[receiver].addr;
            let subjects = to_one.iter().map(|(_, subject)| &overlay.contacts[subject.index]);
            for batch in
                datagram_batches(subjects.filter_map(|subject| subject.sighting(now, addr)))
            {
                overlay.send(receiver, Channel::Datagram, Message::Hints(batch).encode());
            }
        }
    }
}

/// Every contact with a live position, nearest first.
fn survey(overlay: &Overlay) -> Vec<Known> {
    let (now, here) = (overlay.now, overlay.own.course(overlay.now).ground());
    let live = overlay.contacts.values().enumerate().filter(|(_, it)| it.fix.is_live(now));
    let mut known: Vec<_> = live
        .map(|(index, contact)| {
            let mover = contact.fix.mover(now);
            let present = contact.listed.is_some() && contact.heard.is_current(now);
            let (offset, signals) = (mover.course.ground() - here, contact.heard.signals);
            Known { index, id: contact.id, mover, offset, present, signals }
        })
        .collect();
    known.sort_by(|a, b| a.offset.dot(a.offset).total_cmp(&b.offset.dot(b.offset)));
    known
}

/// Holds on to the Delaunay neighbours. Gives those that are present, in order around us.
fn mark_ring<'a>(overlay: &mut Overlay, known: &'a [Known]) -> Vec<&'a Known> {
    let (mut ring, mut absent) = (Vec::new(), 0);
    for peer in known {
        let others = known.iter().filter(|other| other.present).map(|other| other.offset);
        let room = if peer.present { ring.len() } else { absent } < MAX_RING;
        let in_ring = room && peer.offset != Point::ZERO && is_delaunay(peer.offset, others);
        let pace = &mut overlay.contacts[peer.index].pace;
        pace.in_ring = in_ring;
        if in_ring {
            pace.held_until = pace.held_until.max(overlay.now + LINGER);
            if peer.present { ring.push(peer) } else { absent += 1 }
        }
    }
    ring.sort_by(|a, b| bearing(a.offset).total_cmp(&bearing(b.offset)));
    ring
}
