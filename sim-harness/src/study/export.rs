//! Findings for other programs: JSON and CSV.

use std::collections::BTreeMap;

use neighbourcast_shared::text::printable;
use serde::Serialize;
use serde_json::{Number, Value};

use super::{Estimate, Findings, Metric, Row};
use crate::Outcome;

type Swept<'a> = BTreeMap<&'a str, Value>;

#[derive(Serialize)]
struct Comparison<'a> {
    format: u32,
    runs: Vec<Run<'a>>,
    means: Vec<Means<'a>>,
}

#[derive(Serialize)]
struct Run<'a> {
    #[serde(flatten)]
    outcome: &'a Outcome,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    sweep: Swept<'a>,
}

#[derive(Serialize)]
struct Means<'a> {
    strategy: &'a str,
    sweep: Swept<'a>,
    seeds: usize,
    #[serde(flatten)]
    figures: BTreeMap<&'a str, Estimate>,
}

impl Findings {
    fn swept_in(&self, row: &Row) -> Swept<'_> {
        let typed =
            |text: &String| text.parse::<Number>().map_or(text.clone().into(), Value::Number);
        let values = self.swept.iter().zip(&row.case.values);
        values.filter_map(|(key, value)| Some((&**key, typed(value.as_ref()?)))).collect()
    }

    /// Every run's outcome, and the means over seeds.
    pub fn to_json(&self) -> String {
        let metrics = self.metrics();
        let runs = self.rows.iter().flat_map(|row| {
            row.outcomes.iter().map(|outcome| Run { outcome, sweep: self.swept_in(row) })
        });
        let means = self.rows.iter().map(|row| Means {
            strategy: &row.outcomes[0].strategy,
            sweep: self.swept_in(row),
            seeds: row.outcomes.len(),
            figures: metrics.iter().filter_map(|m| Some((&*m.key, row.estimate(m)?))).collect(),
        });
        let comparison = Comparison { format: 1, runs: runs.collect(), means: means.collect() };
        serde_json::to_string(&comparison).expect("every key is a string")
    }

    /// A row for each run, with the JSON's keys and units.
    pub fn to_csv(&self) -> Vec<u8> {
        const FIRST: [&str; 4] = ["scenario", "strategy", "peers", "seed"];
        let metrics = self.metrics();
        let swept: Vec<_> =
            (0..self.swept.len()).filter(|&index| !FIRST.contains(&&*self.swept[index])).collect();
        let keys =
            swept.iter().map(|&index| &self.swept[index]).chain(metrics.iter().map(|m| &m.key));
        let head = FIRST.into_iter().chain(keys.map(String::as_str)).map(inert).collect();
        let line = |row: &Row, outcome: &Outcome| -> Vec<String> {
            let names = [inert(&row.case.scenario.title()), inert(&outcome.strategy)];
            let counts = [outcome.peers.to_string(), outcome.seed.to_string()];
            let values = swept.iter().map(|&index| row.case.values[index].as_deref().map(inert));
            let figures = metrics.iter().map(|metric| {
                metric.of(outcome).filter(|value| value.is_finite()).map(|value| value.to_string())
            });
            let rest = values.chain(figures).map(Option::unwrap_or_default);
            names.into_iter().chain(counts).chain(rest).collect()
        };
        let lines = self.rows.iter().flat_map(|row| row.outcomes.iter().map(|o| line(row, o)));
        csv_of([head].into_iter().chain(lines))
    }

    /// A row for each of the table's, with the JSON's keys and units. A figure's column has its mean,
    /// which is `inf` for "never", and the next has half the width of its 95% interval.
    pub fn means_csv(&self, metrics: &[Metric]) -> Vec<u8> {
        let labels = self.swept.iter().map(String::as_str).chain(["strategy", "seeds"]).map(inert);
        let keys = metrics.iter().flat_map(|it| [it.key.clone(), format!("{}_ci95", it.key)]);
        let line = |row: &Row| {
            let values = row.case.values.iter().map(|value| inert(value.as_deref().unwrap_or("")));
            let names = [inert(&row.case.strategy), row.outcomes.len().to_string()];
            let figures = metrics.iter().map(|metric| row.estimate(metric));
            let figures =
                figures.flat_map(|it| [it.map(|it| it.mean), it.and_then(|it| it.margin)]);
            let figures = figures.map(|number| number.map(|it| it.to_string()).unwrap_or_default());
            values.chain(names).chain(figures).collect()
        };
        csv_of([labels.chain(keys).collect()].into_iter().chain(self.rows.iter().map(line)))
    }
}

fn csv_of(lines: impl Iterator<Item = Vec<String>>) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for cells in lines {
        writer.write_record(cells).expect("the rows are equally long");
    }
    writer.into_inner().expect("memory takes any write")
}

/// Text that a spreadsheet will not take for a formula.
fn inert(text: &str) -> String {
    let text = printable(text);
    let formula =
        text.trim_start().starts_with(['=', '+', '-', '@']) && text.parse::<f64>().is_err();
    if formula { format!("'{text}") } else { text }
}
