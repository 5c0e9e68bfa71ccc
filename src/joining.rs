//! The flags by which `node` and `swarm` join a world.

use std::{path::PathBuf, time::Duration};

use neighbourcast_node::{Config, JoinError};
use neighbourcast_shared::quic::{Address, AddressError, read_secret};

use crate::{failure::Failure, flags};

#[derive(clap::Args)]
#[group(skip)]
#[command(group = clap::ArgGroup::new("finding").args(["tracker", "discover"]).required(true))]
pub struct Joining {
    /// The tracker; KEY@ pins its key. Repeat it for others of the same cluster
    #[arg(long, value_name = "[KEY@]HOST:PORT", value_parser = tracker)]
    tracker: Vec<String>,
    /// Find a tracker on the local network, by mDNS
    #[arg(long)]
    discover: bool,
    /// A copy of the tracker's secret file
    #[arg(long, value_name = "FILE")]
    secret_file: Option<PathBuf>,
    /// Join this one of the tracker's separate worlds
    #[arg(long, value_name = "NAME")]
    world_name: Option<String>,
    /// How far a peer sees
    #[arg(long, value_name = "R", default_value_t = 100.0, value_parser = flags::positive)]
    pub sight: f64,
    /// How far beyond their own sight others see a peer
    #[arg(long, value_name = "R", default_value_t = 0.0, value_parser = flags::non_negative)]
    presence: f64,
    /// The most that a peer may upload, headers and handshakes included
    #[arg(long, value_name = "BYTES_PER_S", value_parser = flags::count(8000..=1_000_000_000))]
    budget: Option<usize>,
    /// Give up if finding a tracker, or then joining it, takes longer
    #[arg(long, value_name = "S", default_value_t = 10.0, value_parser = flags::positive)]
    join_timeout: f64,
}

fn tracker(text: &str) -> Result<String, AddressError> {
    text.parse::<Address>().map(|_| text.into())
}

impl Joining {
    pub fn config(&self) -> Result<Config, Failure> {
        let secret =
            self.secret_file.as_ref().map(read_secret).transpose().map_err(Failure::input)?;
        let config = match &self.tracker[..] {
            [] => Config::discover(),
            [first, others @ ..] => others.iter().fold(Config::new(first), Config::tracker),
        };
        let config = self.budget.into_iter().fold(config, |config, it| config.budget(it as u32));
        Ok(config
            .loaded_secret(secret)
            .world(self.world_name.as_deref().unwrap_or_default())
            .sight(self.sight)
            .presence(self.presence)
            .join_timeout(Duration::from_secs_f64(self.join_timeout)))
    }
}

impl From<JoinError> for Failure {
    fn from(error: JoinError) -> Self {
        match error {
            JoinError::Config(_) | JoinError::File(_) => Self::input(error),
            _ => Self::runtime(error),
        }
    }
}
