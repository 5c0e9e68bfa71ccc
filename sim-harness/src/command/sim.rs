//! `sim`: one run.

use neighbourcast_node::Strategies;
use neighbourcast_shared::text::printable;

use super::{
    keep::Keep,
    output::{Output, Request},
    repeat::CommandLine,
};
use crate::{
    Outcome, RunError,
    study::{Cell, Findings, Plan, Setup, Style, Table},
};

/// The flags of `sim`.
#[derive(clap::Args, Clone, Debug)]
pub struct Sim {
    #[command(flatten)]
    setup: Setup,
    /// Print the scenario as a file, with the flags applied, and run nothing
    #[arg(long)]
    print_scenario: bool,
    #[command(flatten)]
    output: Output,
}

impl Sim {
    /// Does what the flags ask, and gives the text for standard output.
    pub fn run(self, strategies: Strategies) -> Result<String, RunError> {
        if self.print_scenario {
            let scenario = self.setup.scenario().map_err(RunError::refused)?;
            return Ok(scenario.to_toml().trim_end().into());
        }
        let plan = Plan::new(&self.setup, &[], &[], 1, strategies)?;
        let mut line = CommandLine::new(&["neighbourcast", "sim"], &self.setup, &[], &plan);
        line.push("strategy", &plan.base().strategy);
        let request =
            Request { plan, command: line.text(), show: &[], jobs: 0, keep: Keep::Nowhere };
        self.output.run(request, |findings| self.text(findings)).map(|(_, text)| text)
    }

    fn text(&self, findings: &Findings) -> String {
        let outcome = &findings.rows[0].outcomes[0];
        if self.output.json {
            return serde_json::to_string(outcome).expect("every key is a string");
        }
        let conditions = printable(&findings.conditions().join(", "));
        let tables = [Some(figures(findings, outcome)), Some(traffic(outcome)), faults(outcome)];
        let tables: Vec<_> = tables.iter().flatten().map(Table::to_string).collect();
        format!("{conditions}\n\n{}", tables.join("\n").trim_end())
    }
}

fn table<const N: usize>(head: [&str; N], rows: impl Iterator<Item = [String; N]>) -> Table {
    let rows = rows.map(|row| row.iter().map(|text| Cell::new(text)).collect()).collect();
    Table { labels: 1, head: head.map(Cell::new).into(), rows, left_out: 0 }
}

fn figures(findings: &Findings, outcome: &Outcome) -> Table {
    let rows = findings.metrics().into_iter().filter_map(|metric| {
        metric.of(outcome).map(|value| [metric.title(), metric.style.write(value)])
    });
    table(["Strategy", &outcome.strategy], rows)
}

fn traffic(outcome: &Outcome) -> Table {
    let mut kinds: Vec<_> = outcome.wire_bytes_by_kind.iter().collect();
    kinds.sort_by_key(|&(_, bytes)| std::cmp::Reverse(bytes));
    let rate = |&count: &u64| Style::Plain.write(count as f64 / outcome.peer_seconds.max(1e-9));
    let rows = kinds.into_iter().map(|(kind, bytes)| {
        [
            kind.clone(),
            outcome.messages_by_kind.get(kind).map(rate).unwrap_or_default(),
            rate(bytes),
        ]
    });
    table(["Traffic a peer-second", "Messages", "Bytes"], rows)
}

fn faults(outcome: &Outcome) -> Option<Table> {
    let rows = outcome.recoveries.iter().map(|recovery| {
        let seconds =
            recovery.time_in(outcome.duration).map_or("–".into(), |it| Style::Plain.write(it));
        [recovery.fault.clone(), Style::Nines.write(recovery.consistency_during), seconds]
    });
    (rows.len() > 0).then(|| table(["Fault", "Consistency during", "Recovery (s)"], rows))
}
