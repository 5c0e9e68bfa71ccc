//! Carries short publications to large groups, and keeps them a while for members that are away.
//!
//! The author's shard passes each line to all others, and each shard to the members that it serves.
//! Members do not acknowledge. One that joins says how long it was away, and is sent what it missed.

use std::{collections::VecDeque, time::Duration};

use neighbourcast_shared::{
    id::{GroupId, PeerId},
    table::Table,
    time::Time,
    transport::Output,
    tuning::RELAY_OVERHEAD,
    wire::{
        Author, FromTracker, LINE_LIFE, Line, LineOutcome, MAX_AUDIENCE, MAX_GROUP, Receipt, Wire,
        shard::{ShardMessage, Subscriber},
    },
};

use super::{cluster::Cluster, context::Context, roster::Roster, subscribers::Subscribers};
use crate::tuning::{CATCH_UP_COST, CATCH_UP_MARGIN, LINE_OVERHEAD, MAX_LOG, NAMED_MISSES};

struct Kept {
    line: Line,
    at: Time,
    /// Whether its author gave it to this shard.
    is_ours: bool,
    /// How many members it is known to have missed.
    misses: usize,
}

/// The lines of the last [`LINE_LIFE`], oldest first.
#[derive(Default)]
pub struct Log {
    kept: VecDeque<Kept>,
    bytes: usize,
    /// The id of the last line that is kept, of each author in each group.
    latest: Table<(Author, GroupId), u64>,
}

fn weight(line: &Line) -> usize {
    line.data.len() + LINE_OVERHEAD
}

impl Log {
    fn has(&self, line: &Line) -> bool {
        self.latest.get(&(line.author, line.group)) >= Some(&line.id)
    }

    fn push(&mut self, kept: Kept) {
        self.bytes += weight(&kept.line);
        self.latest.insert((kept.line.author, kept.line.group), kept.line.id);
        let now = kept.at;
        self.kept.push_back(kept);
        self.expire(now);
    }

    /// Takes a pause out of every line's age, since it may be only a jump of our clock.
    pub fn excuse_pause(&mut self, length: Duration) {
        self.kept.iter_mut().for_each(|it| it.at += length);
    }

    /// Other shards may take lines at the same moment as this one, so there is room for as much again.
    pub fn expire(&mut self, now: Time) {
        while let Some(Kept { line, .. }) =
            self.kept.pop_front_if(|it| now > it.at + LINE_LIFE || self.bytes > 2 * MAX_LOG)
        {
            self.bytes -= weight(&line);
            if self.latest.get(&(line.author, line.group)) == Some(&line.id) {
                self.latest.swap_remove(&(line.author, line.group));
            }
        }
    }

    /// What was published to a subscriber's groups since it was last surely served, or a little before.
    fn missed_by(&mut self, member: &Subscriber, since: Time) -> impl Iterator<Item = &mut Kept> {
        let first = self.kept.partition_point(|it| it.at + CATCH_UP_MARGIN < since);
        self.kept.range_mut(first..).filter(|Kept { line, .. }| {
            line.group.home(line.author.world) == line.group.home(member.world)
                && line.author.peer != member.card.id
                && member.subscriptions.groups.contains(&line.group)
        })
    }
}

/// The parts of a shard that a line passes through.
pub struct Lines<'a> {
    pub cx: &'a mut Context,
    pub cluster: &'a Cluster,
    pub roster: &'a mut Roster,
    pub subscribers: &'a Subscribers,
    pub log: &'a mut Log,
}

impl Lines<'_> {
    /// Takes a line from the local peer `peer`.
    pub fn on_published(&mut self, peer: PeerId, mut line: Line) {
        let info = &self.roster[peer].info;
        line.author = Author { world: info.world, peer, session: info.card.session };
        let outcome = self.admit(&line);
        self.pass_on(Receipt { author: line.author, id: line.id, outcome });
        if outcome != LineOutcome::Taken {
            return self.cx.stats.limited += 1;
        }
        // A repeat goes round too, since the shard that first took it may have died halfway.
        for shard in self.cluster.ids() {
            self.cluster.send(self.cx, shard, ShardMessage::Line(Box::new(line.clone())));
        }
        self.deliver(line, true);
    }

    /// Charges for a copy to each member, and to no fewer than a direct publication could reach.
    fn admit(&mut self, line: &Line) -> LineOutcome {
        let now = self.cx.now;
        let config = &self.cx.config;
        let members = self.subscribers.members(line.author.world, line.group).len();
        if members > MAX_GROUP || config.relay_rate == 0 || config.total_relay_rate == 0 {
            return LineOutcome::Refused;
        }
        let copies = match self.log.has(line) {
            true => self.cluster.siblings().len(),
            false => members.max(MAX_AUDIENCE),
        };
        let own = &mut self.roster[line.author.peer].limits.lines;
        let total = &mut self.cx.limits.lines;
        if own.available(now) <= 0.0 || total.available(now) <= 0.0 || self.log.bytes >= MAX_LOG {
            return LineOutcome::Busy;
        }
        let cost = (copies * (weight(line) + RELAY_OVERHEAD)) as f64;
        own.charge(now, cost);
        total.charge(now, cost);
        LineOutcome::Taken
    }

    /// Sends a new line to the members that this shard serves. It `is_ours` if its author gave it to us.
    pub fn deliver(&mut self, line: Line, is_ours: bool) {
        if self.log.has(&line) {
            // An author that has moved here repeats it, and it must precede its next in a catch-up.
            let mut kept = self.log.kept.iter_mut().rev().filter(|_| is_ours);
            if let Some(kept) =
                kept.find(|it| (it.line.author, it.line.id) == (line.author, line.id))
            {
                kept.is_ours = true;
            }
            return;
        }
        let bytes = FromTracker::Line(Box::new(line.clone())).encode();
        let members = self.subscribers.members(line.author.world, line.group);
        let others = members.filter(|&member| member != line.author.peer);
        for member in others.filter_map(|member| self.roster.get(member)) {
            if member.away_since.is_none() {
                self.cx.stats.relayed += 1;
                self.cx.stats.relayed_bytes += line.data.len() as u64;
                self.cx.out.push(Output::Message(member.link, bytes.clone()));
            }
        }
        self.log.push(Kept { line, at: self.cx.now, is_ours, misses: 0 });
    }

    /// Gives a receipt to the line's author, if this shard serves it.
    pub fn pass_on(&mut self, receipt: Receipt) {
        let author = self.roster.get(receipt.author.peer);
        if let Some(author) = author.filter(|it| it.info.card.session == receipt.author.session) {
            self.cx.out.reliable(author.link, &FromTracker::Receipt(receipt));
        }
    }

    /// A local peer has said what it listens to. If it was away, it gets what it missed before any more.
    pub fn catch_up(&mut self, peer: PeerId) {
        let local = &mut self.roster[peer];
        // One that listened to nothing when it came has missed nothing.
        local.away_since.take_if(|_| self.cx.now > local.joined + CATCH_UP_MARGIN);
        if let Some((since, member)) = local.away_since.take().zip(self.subscribers.current(peer)) {
            for Kept { line, at, .. } in self.log.missed_by(member, since) {
                local.limits.messages.charge(self.cx.now, CATCH_UP_COST);
                self.cx.out.reliable(local.link, &FromTracker::Line(line.after(self.cx.now - *at)));
            }
        }
    }

    /// A link to another shard has opened, and may have been down.
    pub fn catch_up_shard(&mut self, shard: PeerId) {
        let Some(link) = self.cluster.ready_link(shard) else { return };
        for Kept { line, at, .. } in self.log.kept.iter().filter(|it| it.is_ours) {
            self.cx.out.reliable(link, &ShardMessage::Line(line.after(self.cx.now - *at)));
        }
    }

    /// A subscriber that went away at `since` has not come back, so authors are told what it missed.
    pub fn on_lapsed(&mut self, member: &Subscriber, since: Time) {
        let receipt = |Kept { line, misses, .. }: &mut Kept| {
            *misses += 1;
            let outcome = LineOutcome::Missed((*misses <= NAMED_MISSES).then_some(member.card.id));
            (*misses <= NAMED_MISSES + 1).then_some(Receipt {
                author: line.author,
                id: line.id,
                outcome,
            })
        };
        for receipt in self.log.missed_by(member, since).filter_map(receipt).collect::<Vec<_>>() {
            self.pass_on(receipt);
        }
    }
}
