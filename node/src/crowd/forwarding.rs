//! A member's viewers, which it sends bundles of its row.

use neighbourcast_shared::{
    motion::Mover,
    table::Table,
    time::Time,
    wire::{
        PeerMessage,
        crowd::{Bundle, Capacity, MAX_SNAPSHOT_BYTES, Seat, Subscription},
    },
};

use super::{
    row::Row,
    schedule::Schedule,
    seats::Seats,
    spending::Spending,
    tuning::*,
    viewer::{Picture, Receiver, Turn},
};
use crate::{
    context::Context,
    overlay::{Overlay, Remote},
};

#[derive(Debug)]
struct Viewer {
    schedule: Schedule,
    lapses: Time,
    near: f32,
    picture: Picture,
}

#[derive(Debug, Default)]
pub(super) struct Forwarding {
    viewers: Table<Seat, Viewer>,
    capacity: Capacity,
    weak_since: Option<Time>,
    weak_until: Option<Time>,
}

impl Forwarding {
    pub fn capacity(&self) -> Capacity {
        self.capacity
    }

    pub fn has_viewers(&self) -> bool {
        !self.viewers.is_empty()
    }

    pub fn turns(&self) -> impl Iterator<Item = Time> {
        self.viewers.values().map(|it| it.schedule.due)
    }

    /// Lets viewers lapse, and judges whether we can forward.
    pub fn tick(&mut self, cx: &mut Context, seats: &Seats, is_relayed: bool) {
        self.viewers.retain(|&seat, it| seats.get(seat).is_some() && cx.now < it.lapses);
        let is_slow = cx.out.rate().is_some_and(|rate| rate < WEAK_RATE) || !cx.has_budget(0.0);
        self.weak_since = is_slow.then(|| self.weak_since.unwrap_or(cx.now));
        let is_weak = self.weak_since.is_some_and(|since| cx.now - since >= WEAK_AFTER)
            || !cx.has_budget(WEAK_DEBT);
        if is_weak {
            self.weak_until = Some(cx.now + WEAK_MEMORY);
        }
        self.capacity = match () {
            () if Some(cx.now) <= self.weak_until || is_relayed || cx.me.is_hidden => {
                Capacity::Lacking
            }
            () if self.viewers.len() >= VIEWERS_A_ROW.0 * seats.rows => Capacity::Full,
            () => Capacity::Spare,
        };
    }

    /// Forgets what viewers were told of objects that the row no longer has.
    pub fn forget_objects(&mut self, row: &Row) {
        for viewer in self.viewers.values_mut() {
            viewer.picture.retain_objects(|seat, alias| row.has_object(seat, alias));
        }
    }

    pub fn on_subscription(&mut self, now: Time, rows: usize, from: Seat, it: Subscription) {
        if !self.viewers.contains_key(&from) && self.viewers.len() >= VIEWERS_A_ROW.1 * rows {
            return;
        }
        let viewer = self.viewers.entry(from).or_insert_with(|| Viewer {
            schedule: Schedule::beginning(now),
            lapses: now,
            near: it.near,
            picture: Picture::default(),
        });
        viewer.lapses = now + SUBSCRIPTION_LIFE;
        viewer.near = it.near;
        it.missed.into_iter().for_each(|(first, more)| viewer.picture.on_missed(first, more));
    }

    /// Serves those whose turn has come. All together may have so many bytes a second.
    pub fn send(
        &mut self,
        overlay: &mut Overlay,
        seats: &Seats,
        spending: &mut Spending,
        row: &Row,
        rate: f64,
    ) {
        let now = overlay.now();
        let packet = overlay.cx().transport.costs().packet;
        let share = rate.max(LEAST_BUNDLE_RATE) / self.viewers.len().max(1) as f64;
        let period = seats.period().max((packet + LEAST_BUNDLE_BYTES) / share);
        let room = (share * period - packet).min(MAX_SNAPSHOT_BYTES as f64);
        let next = ((BUNDLE_HEARTBEAT / period).ceil() * period * 10.0).ceil() as u8;
        for (&seat, Viewer { schedule, picture, near, .. }) in &mut self.viewers {
            let Some(member) = seats.get(seat).filter(|_| schedule.take_turn(now, period)) else {
                continue;
            };
            let is_overdue = now.secs_since(schedule.sent) >= BUNDLE_HEARTBEAT - period / 2.0;
            let has_room = overlay.has_budget(0.0);
            if !has_room && !is_overdue {
                continue;
            }
            // One that we have lost track of may be the forwarder that we need, and be waiting for us likewise.
            let viewer = overlay.peer(member.id()).and_then(Remote::mover);
            let viewer =
                viewer.unwrap_or_else(|| Mover::new(overlay.mover().course, member.interest));
            let turn = Turn {
                now,
                receiver: Receiver::Viewer,
                viewer,
                precision: overlay.precision(viewer.interest.scale()),
                near: f64::from(*near),
                own: seats.own,
                rows: seats.rows,
                period,
                room: if has_room { room } else { 0.0 },
            };
            let snapshots = picture.select(row.latest(), &turn);
            if is_overdue || !snapshots.is_empty() {
                schedule.sent = now;
                let bundle =
                    Bundle { tag: seats.tag, number: picture.next_bundle(), next, snapshots };
                spending.send(overlay, member.id(), &PeerMessage::Bundle(bundle));
            }
        }
    }
}
