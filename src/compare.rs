//! `neighbourcast compare`.

use neighbourcast_node::Strategies;
use neighbourcast_sim_harness::command::Compare;

use crate::{failure::Failure, process::print_line};

/// Compare strategies on the same movement and faults
#[derive(clap::Args)]
#[command(after_help = "Example:
  neighbourcast compare --report report.html
  neighbourcast compare --strategies predictive,voronoi --seeds 5 --sweep latency=1,20,100
  neighbourcast compare --strategies probabilistic --sweep t=2,10,50 --csv t.csv
  neighbourcast compare --seeds 30 --keep study.jsonl --table table.tex")]
pub struct Args {
    #[command(flatten)]
    compare: Compare,
}

pub fn run(args: Args) -> Result<(), Failure> {
    print_line(args.compare.run(Strategies::default())?)
}
