//! The peer's end of its talk with the registry: attaching, and requests that wait for their answers.

use std::collections::BTreeMap;

use bytes::Bytes;
use neighbourcast_shared::{
    bucket::Bucket,
    motion::Mover,
    object::{MAX_OWNED, ObjectId, ObjectRefusal, RegistryKey},
    time::Time,
    transport::LinkId,
    wire::{
        Capabilities, Fields, Message, Report,
        registry::{Granted, Petition, Request, ToRegistry},
    },
};

use super::tuning::*;
use crate::{
    event::Event,
    overlay::{context::Context, outbox::Channel},
    tuning::REPORT_TOLERANCE,
};

pub(super) struct Petitions {
    pub key: Option<RegistryKey>,
    /// Whether this peer has any business with the registry. One that has none costs it nothing.
    pub is_wanted: bool,
    /// The link by which we last asked to attach, and when.
    asked: Option<(LinkId, Time)>,
    /// The number of that request.
    attachment: u32,
    /// How many times we have asked since the last answer. With none, we are attached.
    tries: u32,
    pub pending: BTreeMap<u32, Pending>,
    last_number: u32,
    pace: Bucket,
    /// Where the registry surely has us.
    located: Option<Mover>,
}

pub(super) struct Pending {
    pub request: Request,
    /// When it fails. None if no game waits for it, and then it is repeated until it is answered.
    deadline: Option<Time>,
    /// When it was last sent under this attachment, and whether it ever was under any.
    sent: Option<Time>,
    was_sent: bool,
    /// A grant of an object that the game has already seen go. It counts only if it outlasts this.
    pub withheld: Option<Box<Granted>>,
}

impl Pending {
    fn new(request: Request, deadline: Option<Time>) -> Self {
        Self { request, deadline, sent: None, was_sent: false, withheld: None }
    }

    pub fn object(&self) -> Option<ObjectId> {
        match self.request {
            Request::Spawn(id, _) | Request::Claim(id, _) | Request::Take(id) => Some(id),
            Request::Release(id) | Request::Despawn(id) | Request::Undo(id) => Some(id),
            Request::Leave => None,
        }
    }

    /// What the game is told of this outcome, if it is waiting for one.
    pub fn event(&self, outcome: Result<Bytes, ObjectRefusal>) -> Option<Event> {
        let (object, result) = (self.deadline.and(self.object())?, outcome.clone().map(drop));
        match self.request {
            Request::Spawn(..) => Some(Event::Spawned { object, result }),
            Request::Claim(..) => Some(Event::Claimed { object, result }),
            Request::Take(_) => Some(Event::Taken { object, result: outcome }),
            Request::Release(_) => Some(Event::Released { object, result }),
            _ => None,
        }
    }
}

/// How many objects this peer can afford.
pub(super) fn capacity(cx: &Context) -> u16 {
    cx.out.rate().map_or(f64::MAX, |rate| rate / OBJECT_RATE).min(MAX_OWNED as f64) as u16
}

impl Petitions {
    pub fn new() -> Self {
        Self {
            key: None,
            is_wanted: false,
            asked: None,
            attachment: 0,
            tries: 0,
            pending: BTreeMap::new(),
            last_number: 0,
            pace: REQUEST_RATE,
            located: None,
        }
    }

    pub fn is_attached(&self, cx: &Context) -> bool {
        self.tries == 0 && self.asked.is_some_and(|(link, _)| Some(link) == cx.tracker.link)
    }

    pub fn next_number(&self) -> u32 {
        self.last_number + 1
    }

    /// Queues a request, which fails at the deadline if it has one.
    pub fn push(&mut self, request: Request, deadline: Option<Time>) {
        (self.last_number, self.is_wanted) = (self.next_number(), true);
        self.pending.insert(self.last_number, Pending::new(request, deadline));
    }

    /// The registry does not know us. Unless we are asking already, we attach again.
    pub fn on_invite(&mut self) {
        self.is_wanted = true;
        self.asked.take_if(|_| self.tries == 0);
    }

    /// Says whether this is the answer that we wait for.
    pub fn on_attached(&mut self, attachment: u32) -> bool {
        if attachment == self.attachment {
            (self.tries, self.located) = (0, None);
            self.pending.values_mut().for_each(|it| (it.sent, it.withheld) = (None, None));
        }
        attachment == self.attachment
    }

    pub fn send(&self, cx: &mut Context, body: Petition) {
        let message = Box::new(ToRegistry { attachment: self.attachment, body });
        cx.send_to_tracker(Channel::Reliable, &Message::ToRegistry(message, Fields::default()));
    }

    /// Asks to attach, if that is due. `held` lists what we believe we own.
    pub fn attach(&mut self, cx: &mut Context, held: impl FnOnce() -> Vec<(ObjectId, u64)>) {
        let keeps_objects = cx.tracker.capabilities.has(Capabilities::OBJECTS);
        let Some(link) = cx.tracker.link.filter(|_| self.is_wanted && keeps_objects) else {
            return;
        };
        let wait = backoff(self.tries) * ATTACH_RETRY.at(cx.tracker.rtt);
        match self.asked.filter(|asked| asked.0 == link) {
            Some((_, at)) if self.tries == 0 || cx.now.secs_since(at) < wait => return,
            Some(_) => self.tries += 1,
            None => self.tries = 1,
        }
        (self.asked, self.attachment, self.located) =
            (Some((link, cx.now)), self.attachment + 1, None);
        self.locate(cx);
        self.send(cx, Petition::Attach { key: self.key, held: held(), capacity: capacity(cx) });
    }

    /// The registry judges by where we are, and a report by datagram could come too late.
    fn locate(&mut self, cx: &mut Context) {
        let me = cx.mover();
        let is_near = |old: Mover| old.distance(&me) <= REPORT_TOLERANCE * me.interest.scale();
        if !self.located.is_some_and(|old| old.interest == me.interest && is_near(old)) {
            self.located = Some(me);
            let report = Report { status: cx.own.status(cx.now), answer: false };
            cx.send_to_tracker(Channel::Reliable, &Message::Report(report));
        }
    }

    /// Sends the requests that are due, in order, as fast as the tracker allows.
    pub fn pump(&mut self, cx: &mut Context) {
        let (now, mut due) = (cx.now, Vec::new());
        let is_due = |it: &Pending| it.sent.is_none_or(|sent| now - sent >= REQUEST_RETRY);
        for (&number, pending) in self.pending.iter_mut().filter(|(_, it)| is_due(it)) {
            if !self.pace.take(now, 1.0) {
                break;
            }
            (pending.sent, pending.was_sent) = (Some(now), true);
            due.push(Petition::Request(number, pending.request.clone()));
        }
        if !due.is_empty() {
            self.locate(cx);
        }
        due.into_iter().for_each(|request| self.send(cx, request));
    }

    /// Takes out the requests whose deadline is before `by`. Any that may have arrived is undone.
    pub fn take_overdue(&mut self, by: Time) -> Vec<Pending> {
        let is_overdue = |_: &u32, it: &mut Pending| it.deadline.is_some_and(|end| end <= by);
        let overdue: Vec<_> = self.pending.extract_if(.., is_overdue).collect();
        for (number, old) in overdue.iter().filter(|(_, it)| it.was_sent) {
            let undo = |id| Pending::new(Request::Undo(id), None);
            self.pending.extend(old.object().map(|id| (*number, undo(id))));
        }
        overdue.into_iter().map(|(_, pending)| pending).collect()
    }

    pub fn is_despawning(&self, id: ObjectId) -> bool {
        self.pending
            .values()
            .any(|pending| matches!(pending.request, Request::Despawn(it) if it == id))
    }

    /// The request under way, if any, by which the game believes this object gone or never its own.
    pub fn disowning(&mut self, id: ObjectId) -> Option<&mut Pending> {
        let disowns = |it: &&mut Pending| matches!(it.request, Request::Despawn(it) | Request::Undo(it) if it == id);
        self.pending.values_mut().rfind(disowns)
    }
}
