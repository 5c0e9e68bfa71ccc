//! `compare`: strategies side by side, over seeds and sweeps.

use std::io::{self, IsTerminal};

use clap::builder::RangedU64ValueParser;
use neighbourcast_node::Strategies;
use neighbourcast_shared::text::printable;
use terminal_size::terminal_size;

use super::{output::Output, progress::tell};
use crate::{
    RunError,
    scenario::parameter::nearest,
    study::{Findings, Group, Metric, Plan, Setup, Sweep, Table},
};

const USUAL: [&str; 4] = ["basic", "log-ttl", "probabilistic", "predictive"];

/// The flags of `compare`.
#[derive(clap::Args, Clone, Debug)]
pub struct Compare {
    /// Strategies and the baselines mesh, server, cells and voronoi, with any parameters as in
    /// cells:size=50 [default: basic, log-ttl, probabilistic, predictive]
    #[arg(long, value_name = "A,B,…", value_delimiter = ',', conflicts_with = "strategy")]
    strategies: Vec<String>,
    /// Run this many seeds, counting up from --seed, and give means with 95% intervals
    #[arg(long, value_name = "N", default_value = "1", value_parser = count(10_000))]
    seeds: usize,
    /// Run each value of a flag, or of a strategy's parameter (t, or cells.size); several make a grid
    #[arg(long, value_name = "PARAMETER=V1,V2,…")]
    sweep: Vec<Sweep>,
    /// The table's columns, by their keys in the CSV
    #[arg(long, value_name = "KEY,…", value_delimiter = ',')]
    show: Vec<String>,
    /// The most runs at once [default: one for each core]
    #[arg(long, value_name = "N", value_parser = count(1024))]
    jobs: Option<usize>,
    #[command(flatten)]
    setup: Setup,
    #[command(flatten)]
    output: Output,
}

fn count(most: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=most)
}

impl Compare {
    /// Does what the flags ask, and gives the text for standard output.
    pub fn run(self, strategies: Strategies) -> Result<String, RunError> {
        let findings = self.findings(strategies)?;
        if self.output.json {
            return Ok(findings.to_json());
        }
        let mut conditions = printable(&findings.conditions().join(", "));
        if self.seeds > 1 {
            conditions += "; means ± 95% intervals";
        }
        let terminal = terminal_size().filter(|_| io::stdout().is_terminal());
        let room = terminal.map_or(usize::MAX, |(width, _)| width.0.into());
        let parts = self.tables(&findings).into_iter().flat_map(|table| table.folded(room));
        let tables: Vec<_> = parts.map(|part| part.to_string()).collect();
        Ok(format!("{conditions}\n\n{}", tables.join("\n").trim_end()))
    }

    /// Runs everything and writes the files that were asked for.
    pub fn findings(&self, strategies: Strategies) -> Result<Findings, RunError> {
        let mut names = self.strategies.clone();
        if names.is_empty() && self.setup.settings.iter().all(|(key, _)| key != "strategy") {
            names.extend(USUAL.map(String::from));
            names.extend(strategies.names().filter(|name| !USUAL.contains(name)).map(String::from));
        }
        let plan = Plan::new(&self.setup, &names, &self.sweep, self.seeds, strategies)?;
        self.output.run(plan, self.jobs.unwrap_or(0))
    }

    /// Strategies count things of their own, so only now can a key be found wanting. That is no
    /// reason to throw the runs away.
    pub fn tables(&self, findings: &Findings) -> Vec<Table> {
        let chosen = self.show.iter().filter_map(|key| {
            let metric = findings.metric(key);
            if metric.is_none() {
                let all = findings.metrics();
                let nearest = nearest(key, all.iter().map(|metric| &*metric.key));
                tell(&format!(
                    "warning: no run has the figure `{key}`; the nearest is `{nearest}`"
                ));
            }
            metric
        });
        let chosen: Vec<Metric> = chosen.collect();
        if chosen.is_empty() {
            return [Group::Main, Group::Special]
                .iter()
                .flat_map(|&g| findings.group_table(g))
                .collect();
        }
        vec![findings.table(&chosen)]
    }
}
