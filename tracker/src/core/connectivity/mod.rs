//! Keeps each world's overlay in one piece.
//!
//! Each shard surveys its own lists. One shard, the checker, joins the surveys, and builds an MST
//! for each world that is in pieces. Each shard then repairs the edges that its peers lack.

mod graph;
mod mst;
mod repair;

use std::{any::Any, collections::VecDeque, time::Duration};

use neighbourcast_shared::{
    id::{PeerId, WorldId},
    table::Table,
    time::Time,
    transport::{Job, Output},
    wire::shard::{MAX_ITEMS, ShardMessage, Survey, TreeEdge},
};

use self::graph::{Build, Listing};
pub use self::mst::minimum_spanning_tree;
use super::{Repair, Shard};

/// Checks are at least this far apart for each peer, which holds them to a tenth of a core or so.
const SPACING_PER_PEER: Duration = Duration::from_micros(50);
/// With introductions a repair is not urgent, and the last one needs time to show in the lists.
const SPACING_WITH_INTRODUCTIONS: Duration = Duration::from_secs(1);
/// With introductions, the time that a joiner is given to find its neighbours unaided.
const SETTLING: Duration = Duration::from_secs(2);
/// A check runs this often even if nobody asks, in case a request or a repair was lost.
const UNASKED: Duration = Duration::from_secs(10);
/// How often the checker asks for surveys while it wants them. They come for twice as long.
const RENEWAL: Duration = Duration::from_secs(1);

enum Finished {
    Survey { parts: Vec<Survey>, asked: bool },
    Check(Vec<Build>),
}

pub struct Connectivity {
    /// When a check was first wanted, since the last survey.
    asked_at: Time,
    earliest_survey: Time,
    /// The checker wants our surveys until then.
    wanted_until: Time,
    surveying: bool,
    checker: Checker,
    /// Edges of the last builds that have yet to be compared with the lists.
    unrepaired: VecDeque<(WorldId, Vec<TreeEdge>)>,
    repair_at: Time,
    pub repairs: VecDeque<(Time, Repair)>,
}

/// What the shard that joins the surveys keeps.
#[derive(Default)]
struct Checker {
    /// Surveys that are still arriving, with the number of items in each.
    partial: Table<PeerId, (Vec<Survey>, usize)>,
    complete: Table<PeerId, (Vec<Survey>, Time)>,
    asked_since: Option<Time>,
    renewed: Time,
    busy: bool,
}

impl Default for Connectivity {
    fn default() -> Self {
        Self {
            asked_at: Time::NEVER,
            earliest_survey: Time(0),
            wanted_until: Time(0),
            surveying: false,
            checker: Checker::default(),
            unrepaired: VecDeque::new(),
            repair_at: Time::NEVER,
            repairs: VecDeque::new(),
        }
    }
}

impl Connectivity {
    /// Asks for a check, no sooner than `when`.
    pub fn ask(&mut self, when: Time) {
        self.asked_at = self.asked_at.min(when);
    }

    pub fn deadline(&self) -> Time {
        self.survey_at().min(self.repair_at)
    }

    fn survey_at(&self) -> Time {
        match () {
            () if self.surveying => Time::NEVER,
            () if self.earliest_survey < self.wanted_until => self.earliest_survey,
            () => self.asked_at.max(self.earliest_survey),
        }
    }

    pub fn forget_shard(&mut self, shard: PeerId) {
        self.checker.partial.swap_remove(&shard);
        self.checker.complete.swap_remove(&shard);
    }
}

impl Shard {
    /// The least time between checks: the limit on MST requests in total.
    fn spacing(&self) -> Duration {
        let least = match self.config.services.introductions {
            true => SPACING_WITH_INTRODUCTIONS,
            false => Duration::from_millis(1),
        };
        let others = self.cluster.alive(self.now).map(|sibling| sibling.load.peers);
        let peers = others.fold(self.roster.residents.len() as u32, u32::saturating_add);
        self.config.step.max(least).max(SPACING_PER_PEER * peers)
    }

    pub(super) fn survey_if_due(&mut self) {
        let now = self.now;
        if now < self.connectivity.survey_at() {
            return;
        }
        let (spacing, asked) = (self.spacing(), self.connectivity.asked_at <= now);
        let applied = now + self.survey_delay(spacing);
        let state = &mut self.connectivity;
        (state.surveying, state.earliest_survey) = (true, now + spacing);
        if asked {
            state.asked_at =
                if self.roster.residents.is_empty() { Time::NEVER } else { now + UNASKED };
        }
        let mut listings = Vec::with_capacity(self.roster.residents.len());
        for (&id, peer) in &self.roster.residents {
            let is_new = self.config.services.introductions && now < peer.joined + SETTLING;
            if is_new && peer.list.is_empty() {
                state.ask(peer.joined + SETTLING);
            } else if !peer.track.is_doubtful(now) {
                let (world, at) = (peer.track.world, peer.track.course_at(applied).ground());
                listings.push(Listing { id, world, at, list: peer.list.clone() });
            }
        }
        self.work(move || Finished::Survey { parts: graph::survey(listings), asked });
    }

    /// How long from a survey until its tree comes back. Surveys give positions for that instant.
    fn survey_delay(&self, spacing: Duration) -> Duration {
        let Some(slowest) = self.cluster.alive(self.now).map(|sibling| sibling.rtt).max() else {
            return Duration::ZERO;
        };
        let checker = self.cluster.siblings.get(&self.cluster.checker(self.now));
        (checker.map_or(Duration::ZERO, |checker| checker.rtt) + spacing + slowest) / 2
    }

    fn work(&mut self, job: impl FnOnce() -> Finished + Send + 'static) {
        self.out.0.push_back(Output::Work(Job(Box::new(|| Box::new(job())))));
    }

    pub(super) fn on_done(&mut self, result: Box<dyn Any + Send>) {
        match result.downcast().map(|finished| *finished) {
            Ok(Finished::Survey { parts, asked }) => {
                self.connectivity.surveying = false;
                self.submit_survey(parts, asked);
            }
            Ok(Finished::Check(builds)) => {
                self.connectivity.checker.busy = false;
                builds.into_iter().for_each(|build| self.announce(build));
                self.check_if_ready();
            }
            Err(_) => {}
        }
    }

    fn submit_survey(&mut self, parts: Vec<Survey>, asked: bool) {
        let checker = self.cluster.checker(self.now);
        if checker == self.id {
            self.connectivity.checker.partial.insert(checker, (parts, 0));
            return self.on_survey_end(checker, asked);
        }
        for Survey { world, peers, bridges } in parts {
            let (mut peers, mut bridges) = (peers.chunks(MAX_ITEMS), bridges.chunks(MAX_ITEMS));
            for _ in 0..peers.len().max(bridges.len()) {
                let peers = peers.next().unwrap_or_default().to_vec();
                let bridges = bridges.next().unwrap_or_default().to_vec();
                self.queue_for(checker, ShardMessage::Survey(Survey { world, peers, bridges }));
            }
        }
        self.queue_for(checker, ShardMessage::SurveyEnd { asked });
    }

    pub(super) fn on_survey_wanted(&mut self) {
        self.connectivity.wanted_until = self.now + 2 * RENEWAL;
    }

    pub(super) fn on_survey(&mut self, shard: PeerId, part: Survey) {
        let (parts, items) = self.connectivity.checker.partial.entry(shard).or_default();
        *items += 1 + part.peers.len() + part.bridges.len();
        if *items / 32 <= self.config.max_peers.max(1024) {
            parts.push(part);
        } else {
            self.stats.limited += 1;
        }
    }

    pub(super) fn on_survey_end(&mut self, shard: PeerId, asked: bool) {
        let checker = &mut self.connectivity.checker;
        let (parts, _) = checker.partial.swap_remove(&shard).unwrap_or_default();
        checker.complete.insert(shard, (parts, self.now));
        if asked {
            checker.asked_since.get_or_insert(self.now);
        }
        self.check_if_ready();
    }

    pub(super) fn tend_surveys(&mut self) {
        let stale = self.now - (2 * self.spacing() + RENEWAL);
        self.connectivity.checker.complete.retain(|_, (_, taken)| *taken >= stale);
        self.check_if_ready();
    }

    /// Checks once every shard has sent a survey that no check has used, or is too late with it.
    fn check_if_ready(&mut self) {
        let now = self.now;
        let Some(asked_since) = self.connectivity.checker.asked_since else { return };
        let siblings = self.cluster.alive_ids(now);
        if !siblings.is_empty() && now >= self.connectivity.checker.renewed + RENEWAL {
            self.connectivity.checker.renewed = now;
            self.on_survey_wanted();
            self.queue_for_all(ShardMessage::SurveyWanted);
        }
        let is_overdue = now > asked_since + 2 * (self.spacing() + RENEWAL);
        let checker = &mut self.connectivity.checker;
        let is_complete =
            siblings.iter().chain([&self.id]).all(|id| checker.complete.contains_key(id));
        if checker.busy || !(is_complete || is_overdue) {
            return;
        }
        (checker.busy, checker.asked_since) = (true, None);
        let surveys =
            checker.complete.drain(..).map(|(shard, (parts, _))| (shard, parts)).collect();
        self.stats.checks += 1;
        self.work(move || Finished::Check(graph::check(surveys)));
    }

    fn announce(&mut self, Build { world, edges }: Build) {
        self.stats.mst_builds += 1;
        for (shard, edges) in edges {
            for edges in edges.chunks(MAX_ITEMS).map(<[_]>::to_vec) {
                if shard == self.id {
                    self.on_tree(world, edges);
                } else {
                    self.queue_for(shard, ShardMessage::Tree { world, edges });
                }
            }
        }
    }
}
