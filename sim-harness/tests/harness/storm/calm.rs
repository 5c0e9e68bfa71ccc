//! What must come to hold once faults and movement stop.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use neighbourcast_node::Neighbour;
use neighbourcast_shared::{
    id::PeerId,
    wire::{PeerMessage, ToTracker, Wire},
};
use neighbourcast_sim_harness::net::{Node, Tap};
use rand::Rng;

use super::{Storm, Verdict, loads::Load};

/// All must be well within this many seconds of the calm, and then stay so for `STEADY` more.
const PATIENCE: f64 = 25.0;
const STEADY: f64 = 5.0;
/// That wait begins only once the unsent bytes are fewer than this, or have stopped falling.
const LARGE_BACKLOG: usize = 1 << 20;
/// Under the classic strategies a repair is dropped again with the next status, by design, so
/// their overlay is the pairs between which a status went in the last few seconds.
const CLASSIC_MEMORY: f64 = 3.0;

/// When each peer last sent each other its status, or a bundle. A crowd's grid holds it together without lists.
pub type Statuses = Arc<Mutex<BTreeMap<(Node, PeerId), f64>>>;

impl Storm {
    /// Keeps [`Storm::statuses`].
    pub fn status_counter(&self) -> Tap {
        let statuses = self.statuses.clone();
        let is_classic = !self.climate.is_predictive();
        let is_status = move |bytes: &[u8]| match PeerMessage::decode(bytes) {
            Ok(PeerMessage::Status(_)) => is_classic,
            message => matches!(message, Ok(PeerMessage::Bundle(_))),
        };
        let mut aliases = BTreeMap::new();
        Box::new(move |sent| {
            let link = (sent.from, sent.link);
            let receivers = match ToTracker::decode(&sent.bytes) {
                Ok(ToTracker::Alias(alias)) => {
                    aliases.insert((link, alias.number), alias.peer);
                    return true;
                }
                Ok(ToTracker::Multicasts(all)) => (all.iter().filter(|it| is_status(&it.payload)))
                    .flat_map(|it| &it.receivers)
                    .filter_map(|&number| aliases.get(&(link, number)).copied())
                    .collect(),
                Ok(ToTracker::Relay(relay)) if is_status(&relay.payload) => vec![relay.peer],
                _ if is_status(&sent.bytes) => vec![sent.to_id],
                _ => return true,
            };
            let at = sent.at.as_secs_f64();
            statuses.lock().unwrap().extend(receivers.into_iter().map(|to| ((sent.from, to), at)));
            true
        })
    }

    pub fn settle(&mut self) -> Verdict {
        self.stop_faults()?;
        let mut began = self.world.now();
        let mut well_since = began;
        let mut last_backlog = 0;
        while self.world.now() < well_since + STEADY {
            self.halt_objects();
            self.round(None)?;
            self.check_events()?;
            let backlog = self.backlog();
            if (LARGE_BACKLOG..last_backlog).contains(&backlog) {
                began = self.world.now();
            }
            last_backlog = backlog;
            if let Err(broken) = self.check_calm() {
                self.tell(|_| format!("not yet: {broken}"));
                well_since = self.world.now();
                if well_since > began + self.patience() {
                    let strategy = &self.climate.shard.strategy;
                    return Err(format!("under {strategy}, long after the storm, {broken}"));
                }
            }
        }
        Ok(())
    }

    /// A peer outside a crowd may have to dial every member, and a budget lets it dial five a second.
    fn patience(&self) -> f64 {
        let dials = if self.climate.load == Some(Load::Crowd) { self.climate.peers } else { 0 };
        PATIENCE + dials as f64 / 5.0
    }

    fn backlog(&mut self) -> usize {
        let peers = self.active_peers().into_iter();
        peers.map(|peer| self.world.peer(peer, |core, _| core.stats().waiting_bytes)).sum()
    }

    fn stop_faults(&mut self) -> Verdict {
        self.tell(|_| "Calm".into());
        self.world.net.paths().heal();
        self.world.fail_store(0.0);
        self.world.net.set_conditions(self.climate.calm);
        (0..self.world.net.hosts() as u32).for_each(|host| self.world.net.resume(Node(host)));
        // A shard may stay dead, unless it is one that some peer was told of at its start.
        let survivor = self.rng.random_range(0..self.climate.shards);
        for shard in self.world.shards() {
            let needed = shard.index() == survivor || self.climate.shards > 3;
            if !self.world.is_running(shard) && (needed || self.rng.random()) {
                self.tell(|_| format!("Restart {shard:?}"));
                self.restart(shard);
            }
        }
        self.audit()?;
        for peer in self.world.peers() {
            self.world.set_reading(peer, true);
            self.world.walk(peer, 0.0, 0.0);
        }
        Ok(())
    }

    fn check_events(&mut self) -> Verdict {
        for peer in self.active_peers() {
            // Reading the view may itself bring on events.
            let view = self.world.view(peer);
            self.take_events(peer)?;
            if !self.ledger.of(peer).entered.iter().eq(&view) {
                return Err(format!("the events of {peer:?} do not add up to its view"));
            }
        }
        Ok(())
    }

    fn check_calm(&mut self) -> Verdict {
        let peers = self.active_peers();
        let connected = self.check_overlay(&peers);
        for &peer in &peers {
            self.check_view(peer, &peers)?;
        }
        connected?;
        self.check_objects_in_calm(&peers)?;
        let links = self.world.net.links();
        for &peer in &peers {
            if let Some((number, to)) = self.ledger.unaccounted(peer) {
                return Err(format!("message {number} of {peer:?} to {to:?} is lost unreported"));
            }
            let stats = self.world.peer(peer, |core, _| core.stats());
            // One more link goes to the tracker, or two during a hand-off.
            if stats.waiting_bytes > 0 || links[peer.index()] > stats.links + 2 {
                return Err(format!("{peer:?} holds {} links and {stats:?}", links[peer.index()]));
            }
        }
        let shards: Vec<Node> =
            self.world.shards().filter(|&it| self.world.is_running(it)).collect();
        let load = |&shard: &Node| self.world.shard(shard, |core, _| core.stats().peers);
        let served: u64 = shards.iter().map(load).sum();
        if served != peers.len() as u64 {
            return Err(format!("the shards serve {served} peers, and {} are there", peers.len()));
        }
        Ok(())
    }

    fn check_overlay(&mut self, peers: &[Node]) -> Verdict {
        let listed: BTreeMap<_, _> = peers.iter().map(|&it| (it, self.world.list(it))).collect();
        let statuses = self.statuses.lock().unwrap();
        let since = self.world.now() - CLASSIC_MEMORY;
        let lists =
            |a, b| listed[&a].contains(&b) || statuses.get(&(a, self.world.id(b))) >= Some(&since);
        let mut apart = peers.to_vec();
        let mut frontier: Vec<Node> = apart.pop().into_iter().collect();
        while let Some(peer) = frontier.pop() {
            frontier
                .extend(apart.extract_if(.., |other| lists(peer, *other) || lists(*other, peer)));
        }
        if apart.is_empty() { Ok(()) } else { Err(format!("the overlay is in pieces: {apart:?}")) }
    }

    fn check_view(&mut self, peer: Node, peers: &[Node]) -> Verdict {
        let view: Vec<Neighbour> = self.world.peer(peer, |core, now| core.view(now).collect());
        let view: BTreeMap<Node, Neighbour> =
            view.into_iter().map(|shown| (self.world.node(shown.id), shown)).collect();
        if let Some(gone) = view.keys().find(|shown| !peers.contains(shown) || **shown == peer) {
            return Err(format!("{peer:?} shows a ghost: {gone:?} is gone"));
        }
        let sight = self.ledger.of(peer).interest.0;
        let exact = self.climate.is_predictive();
        for &other in peers.iter().filter(|&&other| other != peer) {
            let at = self.world.position(other);
            let account = self.ledger.of(other);
            let reaches = self.world.position(peer).distance(at) / (sight + account.interest.1);
            let wrong = match view.get(&other) {
                Some(_) if reaches > if exact { 1.201 } else { 1.25 } => "shows a ghost:",
                None if exact && reaches <= 1.0 => "does not show",
                Some(shown) if exact && shown.position.distance(at.into()) > 0.02 * sight => {
                    "misplaces"
                }
                // The classic strategies keep no link to a peer that is shown beyond their sight.
                Some(_) if !exact && reaches > 1.0 => continue,
                Some(shown)
                    if shown.state.as_deref() != account.state.as_ref().map(|it| &it[..]) =>
                {
                    "has the wrong state for"
                }
                _ => continue,
            };
            return Err(format!("{peer:?} {wrong} {other:?}, at {reaches:.3} of its reach"));
        }
        Ok(())
    }
}
