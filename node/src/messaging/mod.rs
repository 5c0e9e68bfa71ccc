//! The game's state, messages, casts, publications and speech: those that it sends, and those that it is given.

mod draft;
mod lines;
mod publishing;
mod scheduler;
mod state;
mod subscriptions;
mod voice;

use std::time::Duration;

use bytes::Bytes;
use neighbourcast_shared::{
    bucket::Bucket,
    id::PeerId,
    time::Time,
    tuning::CAST_COPIES,
    wire::{
        Addressed, Audience, Found, Line, MAX_LINE, MAX_RELIABLE, MAX_UNRELIABLE, Reach, Receipt,
        ToTracker,
        crowd::{Announcement, Seat},
    },
};

pub(crate) use self::subscriptions::{Area, OwnSubscriptions, group_named};
use self::{
    draft::Draft, lines::LinesIn, publishing::Publications, scheduler::Scheduler, state::OwnState,
    voice::Voice,
};
use crate::{
    context::{Channel, Context},
    error::{InputError, SendError},
    event::Event,
    message::{Delivery, MessageId, SendOptions, Target, Via},
    overlay::{Overlay, Remote},
    position::check_radius,
    reliable::{Outgoing, Parcel},
    speech::Encoding,
    tuning::{DELIVERY_TIMEOUT, LONGEST_MAX_AGE, MAX_LINE_AUTHORS, MAX_PUBLICATIONS},
};

pub(crate) struct Messaging {
    state: OwnState,
    scheduler: Scheduler,
    subscriptions: OwnSubscriptions,
    publications: Publications,
    lines_in: LinesIn,
    /// None until voice is first used or heard.
    voice: Option<Box<Voice>>,
    /// Counts messages, for their ids.
    messages: u64,
    cast_copies: Bucket,
}

/// Sending.
impl Messaging {
    pub fn new() -> Self {
        Self {
            state: OwnState::new(),
            scheduler: Scheduler::default(),
            subscriptions: OwnSubscriptions::new(),
            publications: Publications::new(),
            lines_in: LinesIn::default(),
            voice: None,
            messages: 0,
            cast_copies: CAST_COPIES,
        }
    }

    pub fn next_id(&mut self) -> MessageId {
        self.messages += 1;
        MessageId(self.messages)
    }

    fn draft(&mut self, cx: &Context, data: &[u8], how: &SendOptions) -> Result<Draft, SendError> {
        let is_reliable = how.delivery == Delivery::Reliable;
        let limit = if is_reliable { MAX_RELIABLE } else { MAX_UNRELIABLE };
        let is_soon = how.max_age <= Some(LONGEST_MAX_AGE);
        InputError::unless(is_soon, "max_age", "from 0 to 3600 seconds")?;
        InputError::if_longer("the message", data.len(), limit)?;
        if is_reliable && !cx.has_room_for_outcomes() {
            return Err(SendError::Full);
        }
        Ok(Draft::new(cx, self.next_id(), data, how))
    }

    pub fn set_state(
        &mut self,
        overlay: &mut Overlay,
        reliable: &mut Outgoing,
        data: &[u8],
    ) -> Result<(), InputError> {
        InputError::if_longer("the state", data.len(), MAX_UNRELIABLE)?;
        self.state.set(overlay, reliable, data);
        Ok(())
    }

    pub fn send(
        &mut self,
        overlay: &mut Overlay,
        reliable: &mut Outgoing,
        to: PeerId,
        data: &[u8],
        how: &SendOptions,
    ) -> Result<MessageId, SendError> {
        let draft = self.draft(overlay.cx(), data, how)?;
        overlay.peer(to).ok_or(SendError::UnknownPeer(to))?;
        if how.delivery == Delivery::Unreliable {
            overlay.connect(to);
            self.scheduler.push(overlay, to, draft.unreliable(true), how);
        } else if reliable.has_room(to, data.len()) {
            reliable.push(overlay, to, draft.reliable(Addressed::Direct));
        } else {
            return Err(SendError::Full);
        }
        Ok(draft.id)
    }

    pub fn cast(
        &mut self,
        overlay: &mut Overlay,
        reliable: &mut Outgoing,
        data: &[u8],
        how: &SendOptions,
        radius: Option<f64>,
    ) -> Result<MessageId, SendError> {
        radius.map_or(Ok(()), |radius| check_radius("the radius", radius))?;
        let draft = self.draft(overlay.cx(), data, how)?;
        overlay.review_view();
        let viewers = overlay.viewers().filter_map(|it| Some((overlay.sight_distance(it)?, it)));
        let mut receivers =
            Vec::from_iter(viewers.filter(|&(distance, _)| radius.is_none_or(|it| distance <= it)));
        receivers.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut unlinked = Vec::new();
        for (_, peer) in receivers {
            let is_linked = overlay.peer(peer).is_some_and(Remote::is_connected);
            let seat = overlay.seat_of_unlisted(peer).filter(|_| !is_linked);
            match (how.delivery, seat) {
                (Delivery::Reliable, _) => {
                    let parcel =
                        Parcel { prefers_relay: seat.is_some(), ..draft.reliable(Addressed::Cast) };
                    reliable.push(overlay, peer, parcel);
                }
                (_, Some(seat)) => unlinked.push(seat),
                (_, None) => self.scheduler.push(overlay, peer, draft.unreliable(false), how),
            }
        }
        if !unlinked.is_empty() {
            self.cast_to_crowd(overlay.cx_mut(), &draft, unlinked);
        }
        Ok(draft.id)
    }

    /// Has the tracker pass an unreliable cast on to as many of these as it will, from the first.
    fn cast_to_crowd(&mut self, cx: &mut Context, draft: &Draft, mut seats: Vec<Seat>) {
        let is_possible = cx.tracker.link.is_some() && cx.out.relays_freely() && cx.has_budget(0.0);
        let copies = self.cast_copies.available(cx.now) as usize;
        let copies = if is_possible { copies.min(seats.len()) } else { 0 };
        self.scheduler.count_dropped(seats.len() - copies);
        if copies > 0 {
            self.cast_copies.charge(cx.now, copies as f64);
            seats.truncate(copies);
            let cast =
                Announcement::Cast { seats, sent_at: draft.sent_at, data: draft.data.clone() };
            cx.send_to_tracker(Channel::Reliable, &ToTracker::Announcement(cast));
        }
    }

    pub fn publish(
        &mut self,
        overlay: &mut Overlay,
        reliable: &mut Outgoing,
        target: Target,
        data: &[u8],
    ) -> Result<MessageId, SendError> {
        let to_area = |area: Area| (Audience::Area(area.disc), area.height);
        let (audience, height) = match target {
            Target::Area(disc) => to_area(Area::of_disc(disc)?),
            Target::Sphere(sphere) => to_area(Area::of_sphere(overlay.cx(), sphere)?),
            Target::Group(name) => (Audience::Group(group_named(&name)?), None),
        };
        if matches!(audience, Audience::Group(group) if group.is_party()) {
            InputError::if_longer("a message to a party", data.len(), MAX_LINE)?;
        }
        let draft = self.draft(overlay.cx(), data, &SendOptions::reliable())?;
        if self.publications.len() >= MAX_PUBLICATIONS {
            return Err(SendError::Full);
        }
        let id = draft.id;
        self.publications.push(overlay.now(), draft, audience, height);
        self.publications.pump(overlay, reliable);
        Ok(id)
    }

    /// Changes what this peer listens to, and tells the tracker.
    pub fn listen<T>(
        &mut self,
        cx: &mut Context,
        change: impl FnOnce(&mut OwnSubscriptions) -> T,
    ) -> T {
        let result = change(&mut self.subscriptions);
        self.subscriptions.sync(cx);
        result
    }
}

/// Speech.
impl Messaging {
    pub fn voice(&mut self) -> &mut Voice {
        self.voice.get_or_insert_default()
    }

    pub fn send_voice(&mut self, overlay: &mut Overlay, frame: &[u8]) -> Encoding {
        self.voice.get_or_insert_default().speaking.send(overlay, &mut self.scheduler, frame)
    }

    pub fn is_tuned_to(&self, reach: Reach) -> bool {
        self.subscriptions.is_tuned_to(reach)
    }

    pub fn on_greeting(&mut self, peer: PeerId) {
        self.voice.iter_mut().for_each(|voice| voice.speaking.on_greeting(peer));
    }
}

/// Receiving.
impl Messaging {
    pub fn on_unreliable(
        overlay: &mut Overlay,
        from: PeerId,
        is_direct: bool,
        sent_at: u64,
        data: Bytes,
    ) {
        let is_wanted = is_direct || overlay.last_shown(from).is_some() && overlay.shows(from);
        let cx = overlay.cx_mut();
        if !cx.events.has_room_for_message(data.len()) {
            cx.events.note_lag();
        } else if is_wanted {
            deliver(cx, from, data, if is_direct { Via::Direct } else { Via::Cast }, sent_at);
        }
    }

    /// Delivers a reliable message, unless we are no longer among its audience.
    pub fn on_reliable(
        &self,
        overlay: &mut Overlay,
        from: PeerId,
        to: Addressed,
        sent_at: u64,
        data: Bytes,
    ) {
        let now = overlay.now();
        let via = match to {
            Addressed::Direct => Some(Via::Direct),
            // It may have been cast while we saw the sender, and held up since.
            Addressed::Cast => overlay
                .last_shown(from)
                .filter(|&it| now - it <= DELIVERY_TIMEOUT)
                .map(|_| Via::Cast),
            Addressed::Published(audience, height) => {
                self.subscriptions.via(overlay.cx(), audience, height)
            }
        };
        if let Some(via) = via {
            deliver(overlay.cx_mut(), from, data, via, sent_at);
        }
    }

    pub fn on_line(&mut self, cx: &mut Context, line: Line) {
        let via = self.subscriptions.via(cx, Audience::Group(line.group), None);
        let is_wanted =
            !cx.access.blocks(line.author.peer) && self.subscriptions.is_due(cx.now, &line);
        let Some(via) = via.filter(|_| is_wanted && self.lines_in.accept(&line)) else { return };
        match cx.events.has_room_for_message(line.data.len()) {
            true => deliver(cx, line.author.peer, line.data, via, line.sent_at),
            false => cx.events.note_lag(),
        }
    }

    pub fn on_found(&mut self, overlay: &mut Overlay, reliable: &mut Outgoing, found: &Found) {
        if self.voice.as_mut().is_some_and(|voice| voice.speaking.on_found(overlay, found)) {
            return;
        }
        self.publications.on_found(overlay.now(), found);
        self.publications.pump(overlay, reliable);
    }

    pub fn on_receipt(&mut self, overlay: &mut Overlay, reliable: &mut Outgoing, receipt: Receipt) {
        self.publications.on_receipt(overlay.cx_mut(), receipt);
        self.publications.pump(overlay, reliable);
    }
}

fn deliver(cx: &mut Context, from: PeerId, data: Bytes, via: Via, sent_at: u64) {
    cx.emit(Event::Message { from, data, via, sent_at: Duration::from_micros(sent_at) });
}

/// Upkeep.
impl Messaging {
    /// A peer has greeted us or was given up, and so may lack our state.
    pub fn on_contact_renewed(
        &mut self,
        overlay: &mut Overlay,
        reliable: &mut Outgoing,
        peer: PeerId,
    ) {
        self.state.repeat(overlay, reliable, peer);
    }

    /// `has_lapsed` says that the tracker had given up keeping publications for us.
    pub fn on_new_tracker(
        &mut self,
        overlay: &mut Overlay,
        reliable: &mut Outgoing,
        is_rejoin: bool,
        has_lapsed: bool,
    ) {
        self.subscriptions.on_new_tracker(overlay.cx_mut(), has_lapsed);
        self.subscriptions.sync(overlay.cx_mut());
        self.publications.on_new_tracker(overlay.now(), is_rejoin);
        self.publications.pump(overlay, reliable);
    }

    /// When there is something to do before the next tick.
    #[inline]
    pub fn due(&self) -> Option<Time> {
        self.state.due().into_iter().chain(self.scheduler.due()).min()
    }

    /// Sends what is due, as far as the limits allow.
    #[inline]
    pub fn flush(&mut self, overlay: &mut Overlay, reliable: &mut Outgoing) {
        if self.state.due().is_some_and(|due| due <= overlay.now()) {
            self.state.spread(overlay, reliable);
        }
        self.scheduler.run(overlay, reliable);
    }

    pub fn tick(&mut self, overlay: &mut Overlay, reliable: &mut Outgoing) {
        self.publications.pump(overlay, reliable);
        self.state.spread(overlay, reliable);
        self.subscriptions.sync(overlay.cx_mut());
        self.voice.iter_mut().for_each(|voice| voice.speaking.tick(overlay));
    }

    pub fn sweep(&mut self, overlay: &Overlay) {
        self.state.sweep(overlay);
        if let Some(voice) = &mut self.voice {
            voice.speaking.sweep(overlay);
            voice.listening.sweep(overlay.now());
        }
    }

    /// Whether any publication waits for the tracker.
    pub fn is_busy(&self) -> bool {
        self.publications.len() > 0
    }

    pub fn abandon(&mut self, cx: &mut Context) {
        self.publications.abandon(cx);
    }

    pub fn leave_world(&mut self) {
        self.subscriptions.leave_world();
    }

    /// Unreliable messages that were never sent, counted for each receiver.
    pub fn dropped(&self) -> u64 {
        self.scheduler.dropped()
    }

    pub fn is_bounded(&self) -> bool {
        self.scheduler.is_bounded()
            && self.publications.len() <= 2 * MAX_PUBLICATIONS
            && self.lines_in.len() <= MAX_LINE_AUTHORS
    }
}
