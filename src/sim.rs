//! `neighbourcast sim`.

use neighbourcast_node::Strategies;
use neighbourcast_sim_harness::command::Sim;

use crate::{failure::Failure, process::print_line};

/// Run one strategy on one scenario, and measure what the peers see
#[derive(clap::Args)]
#[command(after_help = "Example:
  neighbourcast sim --scenario town --strategy basic --loss 0.05
  neighbourcast sim --fault tracker-down@10..40 --json
  neighbourcast sim --trace walkers.csv --time-scale 0.04 --sight 3")]
pub struct Args {
    #[command(flatten)]
    sim: Sim,
}

pub fn run(args: Args) -> Result<(), Failure> {
    print_line(args.sim.run(Strategies::default())?)
}
