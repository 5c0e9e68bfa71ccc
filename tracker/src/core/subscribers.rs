//! Who listens to which areas and groups. Every shard knows every subscriber.

use std::{ops::ControlFlow, time::Duration};

use neighbourcast_shared::{
    id::{GroupId, PeerId, WorldId},
    table::{Set, Table},
    time::Time,
    wire::{
        Audience, Found, Lookup, LookupRefusal, MAX_AUDIENCE, Message, Subscriptions,
        shard::{ShardMessage, Subscriber},
    },
};

use super::{
    Shard,
    grid::{Grid, Search, Span},
};

/// How long subscriptions outlive their shard's word, while the peer settles on another.
const LINGER: Duration = Duration::from_secs(6);

/// One shard's word on a peer. During a hand-off there are two, and the later counts.
struct Entry {
    shard: PeerId,
    subscriber: Subscriber,
}

#[derive(Default)]
pub struct Subscribers {
    entries: Table<PeerId, Vec<Entry>>,
    /// When entries lapse, by peer and shard.
    lapsing: Table<(PeerId, PeerId), Time>,
    areas: Grid<(PeerId, u8)>,
    groups: Table<(WorldId, GroupId), Set<PeerId>>,
}

impl Subscribers {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// All that `shard` vouches for.
    pub fn of_shard(&self, shard: PeerId) -> impl Iterator<Item = &Subscriber> {
        let peers = self.entries.keys();
        peers.filter_map(move |&peer| self.vouched(peer, shard))
    }

    fn vouched(&self, peer: PeerId, shard: PeerId) -> Option<&Subscriber> {
        let entry = self.entries.get(&peer)?.iter().find(|entry| entry.shard == shard)?;
        (!self.lapsing.contains_key(&(peer, shard))).then_some(&entry.subscriber)
    }

    fn current(&self, peer: PeerId) -> Option<&Subscriber> {
        self.entries.get(&peer)?.last().map(|entry| &entry.subscriber)
    }

    pub fn set(&mut self, shard: PeerId, subscriber: Subscriber) {
        let peer = subscriber.card.id;
        let listens = subscriber.subscriptions != Subscriptions::default();
        // Word from the peer's present shard ends whatever lingers from an earlier one.
        let holders = self.entries.get(&peer).into_iter().flatten().map(|entry| entry.shard);
        let mut ended: Vec<PeerId> = holders.collect();
        ended.retain(|&holder| self.lapsing.swap_remove(&(peer, holder)).is_some());
        self.edit(peer, |entries| {
            entries.retain(|entry| entry.shard != shard && !ended.contains(&entry.shard));
            entries.extend(listens.then_some(Entry { shard, subscriber }));
        });
    }

    pub fn withdraw(&mut self, now: Time, peer: PeerId, shard: PeerId, linger: bool) {
        let is_alone = self.entries.get(&peer).is_some_and(|entries| entries.len() == 1);
        if linger && is_alone && self.entries[&peer][0].shard == shard {
            self.lapsing.entry((peer, shard)).or_insert(now + LINGER);
        } else {
            self.lapsing.swap_remove(&(peer, shard));
            self.edit(peer, |entries| entries.retain(|entry| entry.shard != shard));
        }
    }

    /// Lets all that `shard` said lapse, unless it says it again.
    pub fn doubt(&mut self, now: Time, shard: PeerId) {
        for peer in self.of_shard(shard).map(|peer| peer.card.id).collect::<Vec<_>>() {
            self.withdraw(now, peer, shard, true);
        }
    }

    pub fn expire(&mut self, now: Time) {
        let lapsed = self.lapsing.iter().filter(|&(_, &until)| now >= until);
        for (peer, shard) in lapsed.map(|(&key, _)| key).collect::<Vec<_>>() {
            self.withdraw(now, peer, shard, false);
        }
    }

    /// Changes a peer's entries, and keeps the indexes on whichever is last.
    fn edit(&mut self, peer: PeerId, change: impl FnOnce(&mut Vec<Entry>)) {
        let mut entries = self.entries.swap_remove(&peer).unwrap_or_default();
        if let Some(Entry { subscriber: old, .. }) = entries.last() {
            (0..old.subscriptions.areas.len()).for_each(|i| self.areas.remove((peer, i as u8)));
            for key in old.subscriptions.groups.iter().map(|&group| (old.world, group)) {
                let members = self.groups.entry(key).or_default();
                members.swap_remove(&peer);
                if members.is_empty() {
                    self.groups.swap_remove(&key);
                }
            }
        }
        change(&mut entries);
        let Some(Entry { subscriber: new, .. }) = entries.last() else { return };
        for (index, area) in new.subscriptions.areas.iter().enumerate() {
            let span = Span { presence: area.radius, ..Span::default() };
            self.areas.put((peer, index as u8), new.world, area.centre, span);
        }
        for &group in &new.subscriptions.groups {
            self.groups.entry((new.world, group)).or_default().insert(peer);
        }
        entries.shrink_to_fit();
        self.entries.insert(peer, entries);
    }

    /// The audience, or enough of it to show that it is too large; and the work done.
    fn find(&self, world: WorldId, audience: Audience) -> (Set<PeerId>, usize) {
        let enough = MAX_AUDIENCE + 2;
        let area = match audience {
            Audience::Area(area) => area,
            Audience::Group(group) => {
                let members = self.groups.get(&(world, group)).into_iter().flatten();
                return (members.copied().take(enough).collect(), 1);
            }
        };
        let mut found = Set::default();
        let search = Search { world, at: area.centre, budget: usize::MAX, turn: 0 };
        let range = |widest: Span| (area.radius + widest.presence) * (1.0 + 1e-9);
        let work = self.areas.search(search, range, |(peer, index), _| {
            let own = self.current(peer).map(|peer| peer.subscriptions.areas[usize::from(index)]);
            found.extend(own.filter(|own| own.meets(area)).map(|_| peer));
            if found.len() < enough { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        (found, work)
    }
}

impl Shard {
    pub(super) fn on_subscriptions(&mut self, id: PeerId, subscriptions: Subscriptions) {
        if subscriptions == Subscriptions::default() && self.subscribers.current(id).is_none() {
            return;
        }
        let track = &self.roster.residents[&id].track;
        let subscriber = Subscriber { world: track.world, card: track.card.clone(), subscriptions };
        self.queue_for_all(ShardMessage::Subscribed(subscriber.clone()));
        self.subscribers.set(self.id, subscriber);
    }

    pub(super) fn readdress_subscriber(&mut self, id: PeerId) {
        if let Some(subscriber) = self.subscribers.vouched(id, self.id) {
            self.on_subscriptions(id, subscriber.subscriptions.clone());
        }
    }

    pub(super) fn withdraw_subscriber(&mut self, peer: PeerId, moved: bool) {
        if self.subscribers.vouched(peer, self.id).is_some() {
            self.subscribers.withdraw(self.now, peer, self.id, moved);
            self.queue_for_all(ShardMessage::Unsubscribed { peer, moved });
        }
    }

    pub(super) fn on_lookup(&mut self, id: PeerId, Lookup { ticket, audience }: Lookup) {
        let (now, peer) = (self.now, &mut self.roster.residents[&id]);
        let mut subscribers = Err(LookupRefusal::Busy);
        if peer.limits.questions.take(now, 1.0)
            && peer.limits.cards.available(now) > 0.0
            && self.limits.lookup_work.available(now) > 0.0
        {
            let (mut found, work) = self.subscribers.find(peer.track.world, audience);
            found.swap_remove(&id);
            // A long search costs its asker too, so that one peer cannot use up the total.
            peer.limits.cards.charge(now, (found.len() + work / 16) as f64);
            self.limits.lookup_work.charge(now, (work + 8 * found.len()) as f64);
            let receiver = peer.track.card.addr.ip();
            let card = |&other| self.subscribers.current(other)?.card.for_receiver(receiver);
            subscribers = match found.len() {
                ..=MAX_AUDIENCE => Ok(found.iter().filter_map(card).collect()),
                _ => Err(LookupRefusal::TooMany),
            };
        }
        *(if subscribers.is_ok() { &mut self.stats.lookups } else { &mut self.stats.limited }) += 1;
        self.out.reliable(peer.link, &Message::Found(Found { ticket, subscribers }));
    }
}
