//! One run of a scenario, from its movement to its outcome.

mod faults;
mod film;
mod meter;
mod observe;
mod runner;
mod system;

use std::{io, sync::atomic::AtomicBool, time::Duration};

use neighbourcast_node::Strategies;
use neighbourcast_shared::spec::SpecError;

use self::{runner::Runner, system::System};
use crate::{
    Movement, Outcome, Scenario, Transport,
    net::Conditions,
    stage::{Loopback, Simulated},
};

/// The most peers at once over real QUIC: each takes a socket, and each link about 80 kB.
const MAX_REAL_PEERS: usize = 2000;

/// What a run may be given besides its scenario.
#[derive(Default)]
#[non_exhaustive]
pub struct RunOptions<'a> {
    /// The strategies that the scenario may name, other than the rival designs.
    pub strategies: Strategies,
    /// Where to write every sample, as JSON Lines.
    pub record: Option<&'a mut dyn io::Write>,
    /// Whether to keep frames in [`Outcome::replay`].
    pub replay: bool,
    /// Told, ten times in each second of the run, the share of it that is done.
    pub progress: Option<&'a (dyn Fn(f64) + Sync)>,
    /// Once this is set, the run ends with [`RunError::Stopped`].
    pub stop: Option<&'a AtomicBool>,
    /// Told each measured second what the run holds.
    #[doc(hidden)]
    pub gauges: Option<&'a mut dyn FnMut(Gauges)>,
}

/// What a run holds at one moment.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Gauges {
    /// Seconds after the warm-up.
    pub t: f64,
    /// Live peers.
    pub peers: usize,
    /// Ends of links, open or opening.
    pub links: usize,
    /// The runtime's tasks; 0 on the virtual network.
    pub tasks: usize,
}

/// Why a run gave no outcome.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// The scenario asks for what cannot be run.
    #[error("{0}")]
    Refused(String),
    /// The record could not be written.
    #[error("cannot write the record: {0}")]
    Record(#[source] io::Error),
    /// A socket could not be opened, or a core broke the transport's rules.
    #[error("{0}")]
    Failed(String),
    /// It was told to stop.
    #[error("interrupted")]
    Stopped,
}

impl RunError {
    /// Whether the fault lies in what was asked for.
    pub fn is_bad_input(&self) -> bool {
        matches!(self, Self::Refused(_))
    }

    pub(crate) fn refused(cause: impl ToString) -> Self {
        Self::Refused(cause.to_string())
    }
}

impl From<SpecError> for RunError {
    fn from(error: SpecError) -> Self {
        Self::refused(error)
    }
}

/// Refuses, without running it, a scenario that [`run`] would refuse.
pub fn check_run(
    scenario: &Scenario,
    movement: &Movement,
    strategies: &Strategies,
) -> Result<(), RunError> {
    prepare(scenario, movement, strategies).map(drop)
}

fn prepare(
    scenario: &Scenario,
    movement: &Movement,
    strategies: &Strategies,
) -> Result<System, RunError> {
    scenario.check().map_err(RunError::refused)?;
    let peak = movement.peak();
    if scenario.transport == Transport::Quic {
        if scenario.network.duplication > 0.0 {
            return Err(RunError::refused(
                "duplication needs the virtual transport: real QUIC discards the copies",
            ));
        }
        if peak > MAX_REAL_PEERS {
            return Err(RunError::refused(format!(
                "the quic transport runs at most {MAX_REAL_PEERS} peers, not {peak}"
            )));
        }
    }
    System::new(scenario, movement.world, peak, strategies)
}

/// Runs a scenario along a movement, and measures it.
///
/// On the virtual network the same arguments give the same outcome. Over QUIC the run takes real
/// time and all cores. It blocks, so do not call it from an async task.
///
/// ```
/// use neighbourcast_sim_harness::{Movement, RunOptions, Scenario, run};
///
/// let mut scenario = Scenario::default();
/// scenario.set("peers", "20")?;
/// scenario.set("duration", "5")?;
/// let outcome = run(&scenario, &Movement::of(&scenario)?, RunOptions::default())?;
/// assert!(outcome.consistency > 0.99);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn run(
    scenario: &Scenario,
    movement: &Movement,
    options: RunOptions,
) -> Result<Outcome, RunError> {
    let system = prepare(scenario, movement, &options.strategies)?;
    let (seed, conditions) = (scenario.seed, conditions(scenario));
    match scenario.transport {
        Transport::Virtual => {
            let stage = Simulated::new(seed, conditions);
            Runner::new(stage, &system, scenario, movement, options)?.run()
        }
        Transport::Quic => {
            let stage = Loopback::new(seed, conditions)?;
            Runner::new(stage, &system, scenario, movement, options)?.run()
        }
    }
}

fn conditions(scenario: &Scenario) -> Conditions {
    let network = scenario.network;
    Conditions {
        latency: Duration::from_micros(to_micros(network.latency / 1e3)),
        jitter: Duration::from_micros(to_micros(network.jitter / 1e3)),
        loss: network.loss,
        burst: network.burst,
        duplication: network.duplication,
        reordering: network.reordering,
        uplink: network.uplink.map(f64::from),
        unreachable: network.unreachable,
    }
}

fn to_micros(seconds: f64) -> u64 {
    (seconds * 1e6).round() as u64
}

fn to_seconds(micros: u64) -> f64 {
    micros as f64 / 1e6
}
