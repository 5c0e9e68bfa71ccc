//! What a caller may add to a run, and what it is told meanwhile.

use std::{io, sync::atomic::AtomicBool};

use neighbourcast_node::Strategies;

/// What a run may be given besides its scenario.
#[derive(Default)]
#[non_exhaustive]
pub struct RunOptions<'a> {
    /// The strategies that the scenario may name, other than the rival designs.
    pub strategies: Strategies,
    /// Where to write every sample, as JSON Lines.
    pub record: Option<&'a mut dyn io::Write>,
    /// Whether to keep frames in [`Outcome::replay`](crate::Outcome::replay).
    pub replay: bool,
    /// Told, ten times in each second of the run, the share of it that is done.
    pub progress: Option<&'a (dyn Fn(f64) + Sync)>,
    /// Once this is set, the run ends with [`RunError::Stopped`](crate::RunError::Stopped).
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
