//! `compare`: strategies side by side, over seeds and sweeps.

use std::{
    io::{self, IsTerminal},
    path::PathBuf,
};

use clap::builder::RangedU64ValueParser;
use neighbourcast_node::Strategies;
use neighbourcast_shared::text::printable;
use terminal_size::terminal_size;

use super::{
    keep::Keep,
    output::{Output, Request},
    progress::tell,
    repeat::CommandLine,
};
use crate::{
    RunError,
    scenario::parameter::nearest,
    study::{Findings, Metric, Plan, Setup, Sweep, Table},
};

const USUAL: [&str; 4] = ["basic", "log-ttl", "probabilistic", "predictive"];

/// The flags of `compare`.
#[derive(clap::Args, Clone, Debug)]
pub struct Compare {
    /// Strategies and the baselines mesh, server, snapshots, cells and voronoi, with any parameters as in
    /// cells:size=50 [default: basic, log-ttl, probabilistic, predictive]
    #[arg(long, value_name = "A,B,…", value_delimiter = ',', conflicts_with = "strategy")]
    strategies: Vec<String>,
    /// Run this many seeds, counting up from --seed, and give means with 95% intervals
    #[arg(long, value_name = "N", default_value = "1", value_parser = count(10_000))]
    seeds: usize,
    /// Run each value of a flag, or of a strategy's parameter (t, or cells.size); several make a grid
    #[arg(long, value_name = "PARAMETER=V1,V2,…")]
    sweep: Vec<Sweep>,
    /// The figures for the table and the report, by their keys in the CSV
    #[arg(long, value_name = "KEY,…", value_delimiter = ',')]
    show: Vec<String>,
    /// The most threads, and so runs at once [default: one for each core]
    #[arg(long, value_name = "N", value_parser = count(1024))]
    jobs: Option<usize>,
    /// Keep finished runs in this file, and run only those that it lacks [default: a file that
    /// lasts until the study is done]
    #[arg(long, value_name = "FILE")]
    keep: Option<PathBuf>,
    /// The name of a program that is `compare` alone.
    #[arg(skip)]
    pub(super) program: Option<String>,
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
    ///
    /// After Ctrl-C or a failed write, it prints the text of what was done and gives the error.
    pub fn run(self, strategies: Strategies) -> Result<String, RunError> {
        let request = self.request(strategies)?;
        let runs = request.plan.runs();
        self.output.run(request, |findings| self.text(findings, runs)).map(|(_, text)| text)
    }

    /// Runs everything and writes the files that were asked for. Only `--keep` keeps the runs.
    pub fn findings(&self, strategies: Strategies) -> Result<Findings, RunError> {
        let mut request = self.request(strategies)?;
        if self.keep.is_none() {
            request.keep = Keep::Nowhere;
        }
        let runs = request.plan.runs();
        self.output.run(request, |findings| self.text(findings, runs)).map(|(findings, _)| findings)
    }

    /// The keys that `--show` gave.
    pub fn shown(&self) -> &[String] {
        &self.show
    }

    /// The tables that `--show` chooses, or the usual ones.
    pub fn tables(&self, findings: &Findings) -> Vec<Table> {
        findings.columns(&self.show).iter().map(|metrics| findings.table(metrics)).collect()
    }

    fn request(&self, strategies: Strategies) -> Result<Request<'_>, RunError> {
        self.check_show()?;
        let mut names = self.strategies.clone();
        if names.is_empty() && self.setup.settings.iter().all(|(key, _)| key != "strategy") {
            names.extend(USUAL.map(String::from));
            names.extend(strategies.names().filter(|name| !USUAL.contains(name)).map(String::from));
        }
        let plan = Plan::new(&self.setup, &names, &self.sweep, self.seeds, strategies)?;
        let program =
            self.program.as_deref().map_or(vec!["neighbourcast", "compare"], |it| vec![it]);
        let mut line = CommandLine::new(&program, &self.setup, &self.sweep, &plan);
        line.push("seeds", &self.seeds.to_string());
        match &names[..] {
            [] => line.push("strategy", &plan.base().strategy),
            names => line.push("strategies", &names.join(",")),
        }
        let keep = match &self.keep {
            Some(path) => Keep::In(path.clone()),
            None if plan.runs() > 1 => Keep::UntilDone(line.text()),
            None => Keep::Nowhere,
        };
        if !self.show.is_empty() {
            line.push("show", &self.show.join(","));
        }
        let jobs = self.jobs.unwrap_or(0);
        Ok(Request { plan, command: line.text(), show: &self.show, jobs, keep })
    }

    fn check_show(&self) -> Result<(), RunError> {
        let known = Metric::known();
        let keys: Vec<_> = known.iter().map(|metric| &*metric.key).collect();
        self.show.iter().find(|key| !keys.contains(&key.as_str())).map_or(Ok(()), |key| {
            Err(RunError::refused(printable(&format!(
                "--show: there is no figure `{key}`; the nearest is `{}`. The figures are {}",
                nearest(key, keys.iter().copied()),
                keys.join(", ")
            ))))
        })
    }

    /// What is printed of a study of so many runs.
    fn text(&self, findings: &Findings, runs: usize) -> String {
        for key in self.show.iter().filter(|key| findings.metric(key).is_none()) {
            tell(&format!("warning: no run has the figure `{key}`"));
        }
        if self.output.json {
            return findings.to_json();
        }
        let mut conditions = printable(&findings.conditions().join(", "));
        if findings.seeds() != Some(1) {
            conditions += "; means ± 95% intervals";
        }
        let terminal = terminal_size().filter(|_| io::stdout().is_terminal());
        let room = terminal.map_or(usize::MAX, |(width, _)| width.0.into());
        let columns = findings.columns(&self.show);
        let tables = Vec::from_iter(columns.iter().map(|metrics| findings.to_text(metrics, room)));
        let last_words = match findings.runs() {
            done if done < runs => {
                format!("This study is unfinished: {done} of {runs} runs are done.")
            }
            _ => findings.verdict(&self.show).join("\n"),
        };
        format!("{conditions}\n\n{}\n{last_words}", tables.join("\n")).trim_end().into()
    }
}
