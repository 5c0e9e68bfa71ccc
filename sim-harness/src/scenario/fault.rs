//! Things that go wrong on schedule.

use std::{fmt, str::FromStr};

use super::{error::ScenarioError, range::MAX_SECONDS};

/// A fault. Its times are seconds after the warm-up. As text it is what `--fault` takes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Fault {
    /// `tracker-down@10..40`: every tracker is dead for a while.
    TrackerDown {
        /// When they die.
        from: f64,
        /// When they start again.
        to: f64,
    },
    /// `partition@10..20`: a random half of the peers lose the rest and the trackers.
    Partition {
        /// When it begins.
        from: f64,
        /// When it heals.
        to: f64,
    },
    /// `crash@10:0.3`: a share of the peers die without a word.
    Crash {
        /// When.
        at: f64,
        /// The share of those alive.
        share: f64,
    },
    /// `teleport@10:0.1`: a share of the peers jump elsewhere.
    Teleport {
        /// When.
        at: f64,
        /// The share of those alive.
        share: f64,
    },
    /// `shard-down@10` or `shard-down@10..20`: one shard dies.
    ShardDown {
        /// When.
        at: f64,
        /// When it starts again, if it does.
        until: Option<f64>,
    },
}

impl Fault {
    /// When it strikes.
    pub fn start(&self) -> f64 {
        match *self {
            Self::TrackerDown { from, .. } | Self::Partition { from, .. } => from,
            Self::Crash { at, .. } | Self::Teleport { at, .. } | Self::ShardDown { at, .. } => at,
        }
    }

    /// When its cause is over; `None` for a shard that stays down.
    pub fn end(&self) -> Option<f64> {
        match *self {
            Self::TrackerDown { to, .. } | Self::Partition { to, .. } => Some(to),
            Self::Crash { at, .. } | Self::Teleport { at, .. } => Some(at),
            Self::ShardDown { until, .. } => until,
        }
    }

    /// Whether a run of this length lacks the second after the fault that it takes to show a recovery.
    pub(crate) fn outlasts(&self, duration: f64) -> bool {
        self.end().unwrap_or(self.start()) + 1.0 > duration
    }
}

fn time(text: &str) -> Option<f64> {
    text.parse().ok().filter(|seconds| (0.0..=MAX_SECONDS).contains(seconds))
}

fn span(text: &str) -> Option<(f64, f64)> {
    let (from, to) = text.split_once("..")?;
    time(from).zip(time(to)).filter(|(from, to)| from < to)
}

fn time_and_share(text: &str) -> Option<(f64, f64)> {
    let (at, share) = text.split_once(':')?;
    time(at).zip(share.parse().ok().filter(|share| (0.0..=1.0).contains(share)))
}

impl FromStr for Fault {
    type Err = ScenarioError;

    fn from_str(text: &str) -> Result<Self, ScenarioError> {
        const SPAN: &str = "a start and a later end, as in @10..40";
        const SHARE: &str = "a time and a share from 0 to 1, as in @10:0.3";
        let (kind, when) = text.split_once('@').unwrap_or((text, ""));
        let (fault, needs) = match kind {
            "tracker-down" => (span(when).map(|(from, to)| Self::TrackerDown { from, to }), SPAN),
            "partition" => (span(when).map(|(from, to)| Self::Partition { from, to }), SPAN),
            "crash" => (time_and_share(when).map(|(at, share)| Self::Crash { at, share }), SHARE),
            "teleport" => {
                (time_and_share(when).map(|(at, share)| Self::Teleport { at, share }), SHARE)
            }
            "shard-down" => {
                let times = span(when).map(|(at, until)| (at, Some(until)));
                let times = times.or_else(|| Some((time(when)?, None)));
                (times.map(|(at, until)| Self::ShardDown { at, until }), "a time, as in @10")
            }
            _ => (None, "to be tracker-down, partition, crash, teleport or shard-down"),
        };
        fault.ok_or_else(|| ScenarioError::new(format!("`{text}` needs {needs}")))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TrackerDown { from, to } => write!(f, "tracker-down@{from}..{to}"),
            Self::Partition { from, to } => write!(f, "partition@{from}..{to}"),
            Self::Crash { at, share } => write!(f, "crash@{at}:{share}"),
            Self::Teleport { at, share } => write!(f, "teleport@{at}:{share}"),
            Self::ShardDown { at, until: None } => write!(f, "shard-down@{at}"),
            Self::ShardDown { at, until: Some(until) } => write!(f, "shard-down@{at}..{until}"),
        }
    }
}
