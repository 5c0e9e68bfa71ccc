//! Fault storms: one seed draws a world and all that goes wrong in it.
//!
//! `NEIGHBOURCAST_STORMS=0..20000` picks the seeds. With one seed, the storm's story is printed, and
//! `NEIGHBOURCAST_STORM_HOSTS=0,4,7` adds the messages among those hosts.

mod calm;
mod climate;
mod gusts;
mod ledger;
mod loads;
mod objects;
mod sabotage;
mod trade;

use std::{env, fmt::Debug, ops::Range, panic};

use neighbourcast_shared::wire::{FromTracker, PeerMessage, ToTracker, Wire, shard::ShardMessage};
use neighbourcast_sim_harness::{
    net::{Conditions, Tap},
    world::World,
};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use self::{
    calm::Statuses,
    climate::Climate,
    ledger::Ledger,
    loads::{Load, MUSTER},
    objects::Inventory,
    sabotage::Sabotage,
    trade::Market,
};

const SEEDS: Range<u64> = 0..300;
/// Storms beyond those that each hold a rare trouble: a crashed run's late join, a hidden peer that
/// has gone, a jump of the clock, a lock that crosses a hand-over, a path that grows longer, a
/// refused spawn that is repeated after its despawn, a peer that stops during its hand-off, an
/// audit across a border, news of a crashed run that waits out a partition, or a slow repair that needs the relay.
const RARE_SEEDS: [u64; 16] = [
    441, 860, 1498, 2954, 3005, 4708, 6477, 8607, 8933, 10770, 13759, 1200469, 1200497, 1200535,
    3000327, 5006508,
];
const TRADE_SEEDS: Range<u64> = 0..100;
/// In this, a peer jumps while the shard that watches it is silent.
const RARE_TRADE_SEEDS: [u64; 1] = [5008405];
/// Storms under load are larger, so there are fewer: three for each load.
const LOADED_SEEDS: Range<u64> = 0..21;
/// In these, all shards restart while a publisher is being handed off, two restart in turn, or a
/// large group shrinks while a shard is paused.
const RARE_LOADED_SEEDS: [u64; 5] = [36, 68, 96, 4002066, 4010036];
/// The seconds between two rounds of faults and checks.
const ROUND: f64 = 0.1;

/// An invariant that does not hold, in words.
type Verdict = Result<(), String>;

/// What a storm has besides its gusts.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Plain,
    Objects,
    Trade,
    Loaded,
}

struct Storm {
    rng: ChaCha8Rng,
    climate: Climate,
    world: World,
    ledger: Ledger,
    inventory: Inventory,
    market: Market,
    kind: Kind,
    statuses: Statuses,
    sabotage: Option<Sabotage>,
    verbose: bool,
}

impl Storm {
    fn play(seed: u64, kind: Kind, sabotage: Option<Sabotage>, verbose: bool) -> Verdict {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let mut climate = Climate::draw(&mut rng);
        if kind == Kind::Loaded {
            Load::ALL[seed as usize % Load::ALL.len()].shape(&mut climate, &mut rng);
        }
        let conditions = Conditions { uplink: climate.uplink, ..climate.calm };
        let world = World::new(seed, conditions, climate.shard.clone(), climate.shards);
        let (ledger, inventory, market, statuses) = Default::default();
        let mut storm = Self {
            rng,
            climate,
            world,
            ledger,
            inventory,
            market,
            kind,
            statuses,
            sabotage,
            verbose,
        };
        storm.tell(|storm| format!("{:#?}", storm.climate));
        let is_crowd = storm.climate.load == Some(Load::Crowd);
        let taps = [
            sabotage.map(|sabotage| sabotage.tap(&storm.climate)),
            verbose.then(eavesdropper).flatten(),
            (!storm.climate.is_predictive() || is_crowd).then(|| storm.status_counter()),
        ];
        let mut taps: Vec<Tap> = taps.into_iter().flatten().collect();
        storm.world.net.set_tap(Some(Box::new(move |sent| taps.iter_mut().all(|tap| tap(sent)))));
        (0..storm.climate.peers).for_each(|_| storm.add_peer());
        while storm.climate.follows_publications() && storm.world.now() < MUSTER {
            storm.round(None)?;
        }
        while storm.world.now() < storm.climate.length {
            while storm.rng.random_bool(storm.climate.fury) {
                storm.gust();
                // The next gust may be a restart, which begins a new account.
                storm.world.peers().try_for_each(|peer| storm.take_events(peer))?;
            }
            while (kind == Kind::Objects || is_crowd) && storm.rng.random_bool(0.5) {
                storm.handle_an_object();
            }
            if kind == Kind::Trade {
                storm.trade();
            }
            storm.round(storm.climate.load)?;
        }
        storm.settle()
    }

    /// Lets a little time pass, and checks what must always hold.
    fn round(&mut self, load: Option<Load>) -> Verdict {
        match load {
            Some(load) => self.bear(load),
            None => self.world.run_for(ROUND),
        }
        self.audit().map_err(|broken| format!("at {:.1} s, {broken}", self.world.now()))
    }

    fn tell(&self, story: impl FnOnce(&Self) -> String) {
        if self.verbose {
            println!("{:7.3} {}", self.world.now(), story(self));
        }
    }
}

fn in_words<M: Wire + Debug>(bytes: &[u8]) -> Option<String> {
    M::decode(bytes).ok().map(|message| format!("{message:?}"))
}

fn eavesdropper() -> Option<Tap> {
    let hosts = env::var("NEIGHBOURCAST_STORM_HOSTS").ok()?;
    let hosts: Vec<u32> = hosts.split(',').map(|host| host.parse().expect("a number")).collect();
    Some(Box::new(move |sent| {
        let at = sent.at.as_secs_f64();
        let from = sent.from.0;
        let to = sent.to.0;
        if hosts.contains(&from) && hosts.contains(&to) {
            let message = in_words::<PeerMessage>(&sent.bytes)
                .or_else(|| in_words::<ToTracker>(&sent.bytes))
                .or_else(|| in_words::<FromTracker>(&sent.bytes))
                .or_else(|| in_words::<ShardMessage>(&sent.bytes))
                .expect("a valid message");
            println!("{at:7.3}         {from} > {to} on {:x}: {message:.400}", sent.link.0);
        }
        true
    }))
}

fn seeds(kind: Kind) -> Vec<u64> {
    let Ok(text) = env::var("NEIGHBOURCAST_STORMS") else {
        return match kind {
            Kind::Loaded => LOADED_SEEDS.chain(RARE_LOADED_SEEDS).collect(),
            Kind::Trade => TRADE_SEEDS.chain(RARE_TRADE_SEEDS).collect(),
            _ => SEEDS.chain(RARE_SEEDS).collect(),
        };
    };
    let number = |text: &str| text.parse::<u64>().expect("a seed, or FIRST..END");
    match text.split_once("..") {
        Some((first, end)) => (number(first)..number(end)).collect(),
        None => vec![number(&text)],
    }
}

#[test]
fn every_storm_is_weathered() {
    weather(Kind::Plain, "every_storm_is");
}

#[test]
fn every_storm_with_objects_is_weathered() {
    weather(Kind::Objects, "every_storm_with");
}

#[test]
fn every_storm_of_traders_is_weathered() {
    weather(Kind::Trade, "every_storm_of");
}

#[test]
fn every_storm_under_load_is_weathered() {
    weather(Kind::Loaded, "every_storm_under");
}

fn weather(kind: Kind, test: &str) {
    let seeds = seeds(kind);
    let verbose = seeds.len() == 1;
    let failure = |seed| {
        let verdict = panic::catch_unwind(|| Storm::play(seed, kind, None, verbose));
        let broken = verdict.unwrap_or_else(|_| Err("a panic".into())).err()?;
        Some(format!(
            "{broken}\n    NEIGHBOURCAST_STORMS={seed} cargo test -p neighbourcast-sim-harness \
             --test harness {test} -- --nocapture"
        ))
    };
    let failures: Vec<String> = seeds.into_par_iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{} storms failed:\n{}", failures.len(), failures.join("\n"));
}

#[test]
fn the_checks_catch_a_broken_protocol() {
    for (sabotage, complaint) in Sabotage::ALL {
        let kind = sabotage.kind();
        let caught = |&seed: &u64| {
            Storm::play(seed, kind, Some(sabotage), false)
                .is_err_and(|broken| broken.contains(complaint))
        };
        let seed = (0..30).find(caught).unwrap_or_else(|| panic!("{sabotage:?} went unnoticed"));
        assert_eq!(
            Storm::play(seed, kind, None, false),
            Ok(()),
            "it fails without {sabotage:?} too"
        );
    }
}
