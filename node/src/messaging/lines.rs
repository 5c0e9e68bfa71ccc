//! Publications to large groups, which go by way of the tracker: ours on their way out, and others'.

use std::{collections::VecDeque, time::Duration};

use neighbourcast_shared::{
    id::GroupId,
    table::Table,
    time::Time,
    wire::{Author, LINE_LIFE, Line, LineOutcome, Receipt, ToTracker},
};

use super::draft::Draft;
use crate::{
    context::{Channel, Context, Events},
    error::SendFailure,
    event::Event,
    message::MessageId,
    tuning::{
        DELIVERY_TIMEOUT, LINE_PASSAGE, LONGEST_STEP, LOOKUP_BACKOFF, MAX_LINE_AUTHORS,
        MAX_PUBLICATIONS,
    },
};

/// One of our lines, and what [`LinesOut::awake`] was when we began to hold it.
#[derive(Debug)]
struct Held {
    line: Line,
    since: Duration,
}

/// One line is under way at a time, so that a refusal cannot put them out of order.
#[derive(Debug, Default)]
pub(super) struct LinesOut {
    /// Those lately taken, and when. A tracker that died may not have passed them on.
    taken: VecDeque<(Held, Time)>,
    /// When a line to each group was last taken, for as long as the shards keep it.
    last_taken: Table<GroupId, Time>,
    waiting: VecDeque<Held>,
    is_under_way: bool,
    paused_until: Option<Time>,
    /// When a tracker last answered, or the first of those that wait was queued.
    answered: Option<Time>,
    /// The time for which we have run, as of when. A line must not seem old because our clock has jumped.
    awake: Duration,
    pumped: Option<Time>,
}

impl LinesOut {
    pub fn len(&self) -> usize {
        self.waiting.len()
    }

    /// Whether a line to this group may not have reached its members yet.
    pub fn holds(&self, now: Time, group: GroupId) -> bool {
        let just_taken = self.taken.iter().rev().take_while(|(_, at)| now - *at < LINE_PASSAGE);
        just_taken.map(|(held, _)| held).chain(&self.waiting).any(|it| it.line.group == group)
    }

    /// Whether a member that is away may yet be sent a line to this group, which a direct publication would overtake.
    pub fn is_in_use(&self, group: GroupId) -> bool {
        self.last_taken.contains_key(&group) || self.waiting.iter().any(|it| it.line.group == group)
    }

    /// A publication to this group has gone directly, so those after it may as well.
    pub fn end_use(&mut self, group: GroupId) {
        self.last_taken.swap_remove(&group);
    }

    pub fn push(&mut self, cx: &Context, group: GroupId, draft: Draft) {
        let author = Author { world: cx.me.world, peer: cx.me.id, session: cx.me.session };
        let Draft { id, sent_at, data, .. } = draft;
        let line = Line { author, id: id.0, group, sent_at, waited_ms: 0, data };
        self.waiting.push_back(Held { line, since: self.awake });
    }

    pub fn on_new_tracker(&mut self) {
        self.is_under_way = false;
        self.taken.drain(..).rev().for_each(|(held, _)| self.waiting.push_front(held));
    }

    pub fn on_receipt(&mut self, cx: &mut Context, Receipt { id, outcome, .. }: Receipt) {
        let is_late = matches!(outcome, LineOutcome::Missed(_));
        if is_late && !cx.events.has_room_for_outcomes() {
            return cx.events.note_lag();
        }
        let mut fail =
            |to, reason| cx.events.push(Event::SendFailed { id: MessageId(id), to, reason });
        let is_awaited =
            self.is_under_way && self.waiting.front().is_some_and(|it| it.line.id == id);
        match outcome {
            LineOutcome::Missed(member) => return fail(member, SendFailure::Unreachable),
            _ if !is_awaited => return,
            LineOutcome::Busy => self.paused_until = Some(cx.now + LOOKUP_BACKOFF),
            LineOutcome::Refused => {
                self.waiting.pop_front();
                fail(None, SendFailure::TooManySubscribers);
            }
            LineOutcome::Taken => {
                self.last_taken.extend(self.waiting.front().map(|it| (it.line.group, cx.now)));
                self.taken.extend(self.waiting.pop_front().map(|it| (it, cx.now)));
            }
        }
        self.is_under_way = false;
        self.answered = Some(cx.now);
    }

    pub fn pump(&mut self, cx: &mut Context) {
        let now = cx.now;
        self.awake +=
            self.pumped.replace(now).map_or(Duration::ZERO, |it| (now - it).min(LONGEST_STEP));
        // While no tracker answers, it is not known which of them got through.
        let is_old = |at: Time| now - at > DELIVERY_TIMEOUT && !cx.tracker.silent;
        while self.taken.len() > MAX_PUBLICATIONS
            || self.taken.front().is_some_and(|it| is_old(it.1))
        {
            self.taken.pop_front();
        }
        self.last_taken.retain(|_, at| now - *at <= LINE_LIFE);
        let Some(Held { line, since }) = self.waiting.front() else {
            return self.answered = None;
        };
        if now - *self.answered.get_or_insert(now) > DELIVERY_TIMEOUT {
            self.abandon(&mut cx.events, SendFailure::NoTracker);
        } else if !self.is_under_way && Some(now) >= self.paused_until && cx.tracker.link.is_some()
        {
            self.is_under_way = true;
            cx.send_to_tracker(
                Channel::Reliable,
                &ToTracker::Line(line.after(self.awake - *since)),
            );
        }
    }

    pub fn abandon(&mut self, events: &mut Events, reason: SendFailure) {
        self.is_under_way = false;
        self.answered = None;
        for Held { line, .. } in self.waiting.drain(..) {
            events.push(Event::SendFailed { id: MessageId(line.id), to: None, reason });
        }
    }
}

/// The last line of each author in each group, so that no repeat is delivered.
#[derive(Debug, Default)]
pub(super) struct LinesIn(Table<(Author, GroupId), u64>);

impl LinesIn {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether a line is new. When the table is full, the authors first heard of make way.
    pub fn accept(&mut self, line: &Line) -> bool {
        if self.0.len() >= MAX_LINE_AUTHORS {
            self.0.drain(..MAX_LINE_AUTHORS / 4);
        }
        let last = self.0.entry((line.author, line.group)).or_default();
        let is_new = line.id > *last;
        *last = line.id.max(*last);
        is_new
    }
}
