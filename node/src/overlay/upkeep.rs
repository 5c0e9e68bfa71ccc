//! What time alone does to the overlay: expiry, retries, and the cache of idle links.

use std::time::Duration;

use neighbourcast_shared::{
    id::PeerId,
    table::Set,
    time::Time,
    transport::{CloseCode, DIAL_TIMEOUT},
};

use super::Overlay;

/// The most links that are kept in case they are wanted again.
pub const MAX_IDLE_LINKS: usize = 128;
/// An idle link is closed after this long, before QUIC would time it out.
const IDLE: Duration = Duration::from_secs(90);
/// Seconds that an answer may be late before the route is given up.
const DEAD_AFTER: f64 = 3.0;

impl Overlay {
    /// Runs about ten times a second.
    pub(crate) fn tick(&mut self) {
        let (now, me) = (self.now, self.own.mover(self.now));
        for index in 0..self.contacts.len() {
            if !self.is_due(index) {
                continue;
            }
            self.review_sight(index, &me);
            let contact = &mut self.contacts[index];
            if let Some(listed) = contact.listed {
                contact.route.needed_until = contact.route.needed_until.max(now);
                if !contact.fix.is_live(now) && now - listed > self.profile.patience {
                    self.set_listed(index, false);
                }
            }
            if self.contacts[index].route.is_late(now, DEAD_AFTER * self.crowding()) {
                self.give_up_route(index);
            }
            self.pursue(index);
        }
    }

    /// QUIC backs off further the longer a path is down, so a fresh link recovers sooner.
    fn give_up_route(&mut self, index: usize) {
        let id = self.contacts[index].id;
        self.close_links(|_, link| link.peer == id && link.is_open(), CloseCode::Silent);
        self.set_relayed(index, false);
        self.contacts[index].route.awaiting = None;
    }

    /// Runs about once a second. Contacts in `busy` have messages waiting, and stay.
    pub(crate) fn sweep(&mut self, busy: impl Iterator<Item = PeerId>) {
        let now = self.now;
        self.shunned.retain(|_, until| now < *until);
        self.close_idle_links();

        let in_use: Set<_> = self.contacts.values().filter_map(|it| it.route.link).collect();
        let stuck =
            |id, link: &super::Link| !in_use.contains(&id) && now - link.since > DIAL_TIMEOUT;
        self.close_links(stuck, CloseCode::Idle);

        let busy: Set<_> = busy.collect();
        self.contacts.retain(|id, contact| {
            let route = &contact.route;
            let reachable = route.link.is_some() || (route.can_relay && now - route.used < IDLE);
            let wanted = contact.listed.is_some() || now <= route.needed_until || busy.contains(id);
            reachable || wanted || contact.showing.shown || contact.fix.is_live(now)
        });
        if self.resting.len() != self.contacts.len() {
            self.resting = vec![Time(0); self.contacts.len()];
        }
    }

    fn close_idle_links(&mut self) {
        let now = self.now;
        let idle = self.contacts.values().filter(|contact| {
            contact.listed.is_none()
                && now > contact.route.needed_until
                && !contact.heard.is_current(now)
        });
        let mut idle: Vec<_> =
            idle.filter_map(|it| Some((it.route.used, it.route.link?))).collect();
        let surplus = idle.len().saturating_sub(MAX_IDLE_LINKS);
        if surplus > 0 {
            idle.sort_unstable();
        }
        for (rank, (used, link)) in idle.into_iter().enumerate() {
            if rank < surplus || now - used > IDLE {
                self.close_link(link, CloseCode::Idle);
            }
        }
    }
}
