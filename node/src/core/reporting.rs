//! Tells the tracker where this peer is and whom it lists.

use neighbourcast_shared::{
    id::PeerId,
    table::Set,
    time::Time,
    wire::{ListChanges, Message, REPORT_INTERVAL, Report, Status},
};

use crate::overlay::{Overlay, outbox::Channel};

/// For introductions, the tracker's estimate of us may be off by this share of sight…
const TOLERANCE: f64 = 0.05;
/// …this many seconds from now.
const LOOKAHEAD: f64 = 0.5;
/// The least seconds between reports that a change of course brings on.
const SPACING: f64 = 0.08;
/// Seconds, beyond the round trip, before an unanswered report is repeated.
const RETRY: f64 = 0.2;
/// The tracker counts as silent after this many unanswered reports.
const SILENT_AFTER: u32 = 2;

#[derive(Debug, Default)]
pub(super) struct Reporter {
    last: Status,
    sent: Time,
    /// When a pulse was last asked for.
    asked: Time,
    unanswered: u32,
    repeat: bool,
    /// The list as the tracker knows it.
    list: Set<PeerId>,
}

impl Reporter {
    /// Starts afresh with a tracker that knows only our greeting.
    pub fn restart(&mut self, overlay: &mut Overlay) {
        *self = Self::default();
        overlay.list.changed = true;
        self.tick(overlay);
    }

    pub fn answered(&mut self, overlay: &mut Overlay) {
        (self.unanswered, overlay.tracker.silent) = (0, false);
    }

    pub fn tick(&mut self, overlay: &mut Overlay) {
        let now = overlay.now;
        if overlay.tracker.link.is_none() {
            return;
        }
        let waited = now.secs_since(self.asked);
        let overdue = self.unanswered > 0 && waited >= RETRY + overlay.tracker.rtt;
        let regular = waited >= REPORT_INTERVAL.as_secs_f64() - 0.05;
        overlay.tracker.silent |= overdue && self.unanswered >= SILENT_AFTER;
        // With introductions the overlay mends itself, so list changes can wait for a shared packet.
        let list_due = regular || !overlay.profile.introductions;
        let alone = overlay.list.len == 0 && overlay.tracker.population > 1;
        let check = list_due && (overlay.list.shrank || alone);

        if regular || overdue {
            (self.asked, self.unanswered) = (now, self.unanswered.saturating_add(1));
            self.report(overlay, true);
        } else if check || (self.repeat && now.secs_since(self.sent) >= SPACING) {
            self.report(overlay, false);
        } else {
            self.on_move(overlay);
        }
        if check || (list_due && overlay.list.changed) {
            self.report_list(overlay, check);
        }
    }

    pub fn on_move(&mut self, overlay: &mut Overlay) {
        let (since, me) = (overlay.now.secs_since(self.sent), overlay.own.mover(overlay.now));
        let changed =
            self.last.teleports != overlay.own.teleports || self.last.mover.interest != me.interest;
        let strays = || {
            let error = self
                .last
                .mover
                .course
                .after(since + LOOKAHEAD)
                .ground()
                .distance(me.course.after(LOOKAHEAD).ground());
            overlay.profile.introductions && error > TOLERANCE * overlay.own.scale()
        };
        if overlay.tracker.link.is_some() && since >= SPACING && (changed || strays()) {
            self.report(overlay, false);
            self.repeat = true;
            // The tracker introduces nobody whom it believes listed, and a turn may lead back to one.
            if overlay.list.shrank {
                self.report_list(overlay, true);
            }
        }
    }

    fn report(&mut self, overlay: &mut Overlay, answer: bool) {
        (self.last, self.sent, self.repeat) = (overlay.own.status(overlay.now), overlay.now, false);
        overlay.send_to_tracker(
            Channel::Datagram,
            &Message::Report(Report { status: self.last, answer }),
        );
    }

    fn report_list(&mut self, overlay: &mut Overlay, check: bool) {
        let list: Set<PeerId> = overlay.list().collect();
        let added: Vec<_> = list.difference(&self.list).copied().collect();
        let removed: Vec<_> = self.list.difference(&list).copied().collect();
        (self.list, overlay.list.changed, overlay.list.shrank) = (list, false, false);
        if check || !added.is_empty() || !removed.is_empty() {
            let changes = ListChanges { added, removed, check };
            overlay.send_to_tracker(Channel::Reliable, &Message::ListChanges(changes));
        }
    }
}
