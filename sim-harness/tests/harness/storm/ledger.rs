//! What must hold at every moment of a storm.

use std::collections::{BTreeMap, BTreeSet};

use neighbourcast_node::{Event, MessageId};
use neighbourcast_sim_harness::net::Node;
use neighbourcast_tracker::core::ZoneMap;

use super::{Kind, Storm, Verdict};

/// An unreliable cast that is only there to load the network.
pub const NOISE: [u8; 300] = [0xff; 300];

/// Publications wait for the tracker, so they keep their order only among themselves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    Sent,
    Published,
}

/// What one peer's game has done and been told in its present life.
#[derive(Default)]
pub struct Account {
    pub life: u32,
    first_interest: (f64, f64),
    /// Its sight and presence.
    pub interest: (f64, f64),
    pub state: Option<[u8; 8]>,
    pub leaving: bool,
    /// Those who have entered and not left.
    pub entered: BTreeSet<Node>,
    /// The messages that have neither arrived nor been reported failed, by number and receiver.
    pub owed: BTreeMap<(u64, Node), MessageId>,
}

#[derive(Default)]
pub struct Ledger {
    accounts: BTreeMap<Node, Account>,
    /// The sender, its life and the lane of every reliable message, by its number.
    messages: Vec<(Node, u32, Lane)>,
    /// The number of the last message that each receiver had from each of those.
    heard: BTreeMap<(Node, (Node, u32, Lane)), u64>,
    maps: BTreeMap<u64, ZoneMap>,
    /// The peers that have at some time stopped reading their events.
    pub deaf: BTreeSet<Node>,
    /// Those of them whose process ended, perhaps with delivered messages unread.
    died_deaf: BTreeSet<Node>,
    /// The peers that have not been there throughout, and so may have missed publications.
    pub absent: BTreeSet<Node>,
}

impl Ledger {
    pub fn of(&mut self, peer: Node) -> &mut Account {
        self.accounts.entry(peer).or_default()
    }

    pub fn enrol(&mut self, peer: Node, interest: (f64, f64)) {
        self.of(peer).first_interest = interest;
    }

    /// A message of this peer that nobody has heard of again, and its receiver.
    pub fn unaccounted(&self, peer: Node) -> Option<(u64, Node)> {
        let is_excused = |number: u64, to| match self.messages[number as usize].2 {
            Lane::Sent => self.died_deaf.contains(&to),
            Lane::Published => {
                [peer, to].iter().any(|it| self.absent.contains(it))
                    || self.deaf.contains(&to)
                    || self.accounts[&to].leaving
            }
        };
        self.accounts[&peer].owed.keys().copied().find(|&(number, to)| !is_excused(number, to))
    }

    /// A peer has been told that it may have missed those so far.
    fn excuse_publications_to(&mut self, peer: Node) {
        for account in self.accounts.values_mut() {
            account.owed.retain(|&(number, to), _| {
                to != peer || self.messages[number as usize].2 == Lane::Sent
            });
        }
    }

    fn note_end(&mut self, peer: Node) {
        self.died_deaf.extend(self.deaf.get(&peer));
    }

    pub fn restart(&mut self, peer: Node) {
        self.note_end(peer);
        // A new run is a new member, which may be sent the lines from just before it joined.
        self.heard.retain(|&(receiver, (.., lane)), _| receiver != peer || lane == Lane::Sent);
        let &mut Account { life, first_interest, .. } = self.of(peer);
        let interest = first_interest;
        *self.of(peer) = Account { life: life + 1, first_interest, interest, ..Account::default() };
    }

    /// A new message and its number, which it starts with.
    pub fn write(&mut self, sender: Node, lane: Lane, padding: usize) -> (u64, Vec<u8>) {
        let number = self.messages.len() as u64;
        let life = self.of(sender).life;
        self.messages.push((sender, life, lane));
        (number, [&number.to_le_bytes()[..], &vec![0; padding]].concat())
    }

    fn read(&mut self, receiver: Node, from: Node, data: &[u8]) -> Verdict {
        if data == NOISE {
            return Ok(());
        }
        let number = u64::from_le_bytes(*data.first_chunk().unwrap());
        let source = self.messages[number as usize];
        if source.0 != from {
            return Err(format!("message {number} of {:?} came as from {from:?}", source.0));
        }
        self.of(from).owed.remove(&(number, receiver));
        match self.heard.insert((receiver, source), number) {
            Some(last) if last >= number => Err(format!(
                "{receiver:?} had message {number} after {last} from {from:?}: a repeat or out of order"
            )),
            _ => Ok(()),
        }
    }

    fn check_map(&mut self, map: &ZoneMap) -> Verdict {
        let epoch = map.epoch();
        let one_owner = match self.maps.get(&epoch) {
            Some(known) => known.zones().eq(map.zones()),
            None => {
                self.maps.insert(epoch, map.clone());
                // Squares of one quadtree overlap only by nesting, and then cover more than the world.
                let area: f64 = map.zones().map(|zone| 0.25f64.powi(zone.depth.into())).sum();
                area == 1.0 && map.zones().all(|zone| map.zone_at(zone.rect.centre()) == zone)
            }
        };
        if one_owner { Ok(()) } else { Err(format!("a zone has two owners in epoch {epoch}")) }
    }
}

impl Storm {
    pub fn audit(&mut self) -> Verdict {
        let peers = self.world.peers().count();
        for peer in self.world.peers() {
            self.take_events(peer)?;
            if !self.world.is_running(peer) {
                self.ledger.note_end(peer);
                self.ledger.absent.insert(peer);
                continue;
            }
            let (stats, table) =
                self.world.peer(peer, |core, _| (core.stats(), core.broken_bound()));
            if table.is_some() || stats.contacts >= peers || stats.malformed > 0 {
                return Err(format!("{peer:?} is out of bounds: {table:?}, {stats:?}"));
            }
        }
        self.audit_objects()?;
        if self.kind == Kind::Trade {
            self.audit_coins()?;
        }
        self.sabotage.inspect(|sabotage| sabotage.meddle(&mut self.world));
        for shard in self.world.shards() {
            if !self.world.is_running(shard) {
                continue;
            }
            let check = |core: &mut _, _| {
                let core: &neighbourcast_tracker::core::Shard = core;
                self.ledger.check_map(core.map()).map(|()| core.stats())
            };
            let stats = self.world.shard(shard, check)?;
            let most = stats.peers.max(stats.border_peers).max(stats.subscribers);
            if most > peers as u64
                || stats.links > (peers * peers) as u64
                || stats.expelled + stats.two_places > 0
            {
                return Err(format!("shard {shard:?} is out of bounds: {stats:?}"));
            }
        }
        Ok(())
    }

    pub fn take_events(&mut self, peer: Node) -> Verdict {
        let events = self.world.events(peer);
        let sabotage = self.sabotage;
        let told = |event: &Event| !sabotage.is_some_and(|sabotage| sabotage.hides(event));
        events.into_iter().filter(told).try_for_each(|event| self.take_event(peer, event))
    }

    fn take_event(&mut self, peer: Node, event: Event) -> Verdict {
        if !matches!(event, Event::Moved(_) | Event::ObjectChanged(_)) {
            self.tell(|storm| format!("    {peer:?}: {}", storm.describe(&event)));
        }
        self.take_trade_event(peer, &event);
        self.take_object_event(peer, &event)?;
        let world = &self.world;
        let account = self.ledger.of(peer);
        let in_turn = match &event {
            Event::Entered(other) => account.entered.insert(world.node(other.id)),
            Event::Left { peer, .. } => account.entered.remove(&world.node(*peer)),
            Event::Moved(other) => account.entered.contains(&world.node(other.id)),
            Event::State { peer, .. } => account.entered.contains(&world.node(*peer)),
            Event::Message { from, data, .. } => {
                return self.ledger.read(peer, world.node(*from), data);
            }
            Event::Removed { reason, .. } => return Err(format!("{peer:?} was removed: {reason}")),
            Event::SendFailed { id, to, .. } => {
                let is_named = |receiver| to.is_none_or(|to| to == world.id(receiver));
                account.owed.retain(|&(_, receiver), owed| owed != id || !is_named(receiver));
                true
            }
            Event::Lagged => {
                self.ledger.excuse_publications_to(peer);
                true
            }
            _ => true,
        };
        match in_turn {
            true => Ok(()),
            false => Err(format!("{peer:?} had an event out of turn: {}", self.describe(&event))),
        }
    }

    fn describe(&self, event: &Event) -> String {
        let node = |id| self.world.node(id);
        match event {
            Event::Entered(other) => format!("Entered {:?}", node(other.id)),
            Event::Moved(other) => format!("Moved {:?}", node(other.id)),
            Event::Left { peer, reason, .. } => format!("Left {:?} {reason}", node(*peer)),
            Event::State { peer, .. } => format!("State {:?}", node(*peer)),
            Event::Route { peer, relayed, .. } => format!("Route {:?} {relayed}", node(*peer)),
            Event::Message { from, data, .. } => {
                let number = data.first_chunk().map(|number| u64::from_le_bytes(*number));
                format!("Message {number:?} from {:?}", node(*from))
            }
            Event::ObjectEntered(it) => format!("ObjectEntered {} of {:?}", it.id, node(it.owner)),
            other => format!("{other:?}"),
        }
    }
}
