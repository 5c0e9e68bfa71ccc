//! Which plots a set of findings calls for.

use neighbourcast_shared::table::{Set, Table};

use super::{
    axis::Axis,
    plot::{Dot, Look, Plot, Series, colour, shade},
};
use crate::{
    Second,
    scenario::parameter,
    study::{Findings, Group, Metric, Row},
};

const BYTES: &str = "wire_bytes_per_peer_s";
const MESSAGES: &str = "messages_per_peer_s";
/// The most lines in a plot over time, and the most points on each.
pub(super) const MAX_LINES: usize = 10;
const MAX_POINTS: usize = 500;

/// Reads one figure of a second.
type Reading = fn(&Second) -> f64;

const OVER_TIME: [(&str, Reading); 6] = [
    ("consistency", |second| second.consistency),
    (BYTES, |second| second.wire_bytes_per_peer_s),
    ("fresh", |second| second.fresh),
    (MESSAGES, |second| second.messages_per_peer_s),
    ("ghosts", |second| second.ghosts),
    ("mst_builds", |second| second.mst_builds as f64),
];

/// The colour of a row's strategy.
pub(super) fn strategy_colour(findings: &Findings, row: &Row) -> u32 {
    let strategies: Set<_> = findings.rows.iter().map(|row| &row.case.strategy).collect();
    colour(strategies.get_index_of(&row.case.strategy).unwrap_or(0))
}

/// The colour of one of a plot's series, given a row of each.
///
/// A strategy keeps its colour of the table, in a shade for each of its series. A lone strategy
/// cannot be mistaken, so its series get the colours that are easiest to tell apart.
fn series_colour(findings: &Findings, rows: &[&Row], number: usize) -> u32 {
    let strategy = &rows[number].case.strategy;
    let alike = |rows: &[&Row]| rows.iter().filter(|row| &row.case.strategy == strategy).count();
    let count = alike(rows);
    if count > 1 && count == rows.len() {
        return colour(number);
    }
    shade(strategy_colour(findings, rows[number]), alike(&rows[..number]), count)
}

/// Gathers the rows' dots into series by name.
fn series<'a>(
    findings: &Findings,
    dots: impl Iterator<Item = (&'a Row, String, Dot)>,
) -> Vec<Series> {
    let mut named = Table::<String, (&Row, Vec<Dot>)>::default();
    for (row, name, dot) in dots {
        named.entry(name).or_insert((row, Vec::new())).1.extend(dot.y.is_finite().then_some(dot));
    }
    let rows: Vec<&Row> = named.values().map(|(row, _)| *row).collect();
    let all = named.into_iter().enumerate().map(|(number, (name, (_, dots)))| Series {
        name,
        colour: series_colour(findings, &rows, number),
        dots,
        notes: Vec::new(),
    });
    all.filter(|series| !series.dots.is_empty()).collect()
}

fn values(series: &[Series], coordinate: fn(&Dot) -> f64) -> Vec<f64> {
    series.iter().flat_map(|series| &series.dots).map(coordinate).collect()
}

fn plot(name: String, look: Look, x: Axis, y: &Metric, series: Vec<Series>) -> Plot {
    let y = Axis::of(y, &values(&series, |dot| dot.y));
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
    Plot { name, look, x, y, series, faults: Vec::new() }
}

fn dot(row: &Row, x: f64, metric: &Metric) -> Dot {
    let estimate = row.estimate(metric);
    let margin = estimate.and_then(|estimate| estimate.margin).unwrap_or(0.0);
    Dot { x, y: estimate.map_or(f64::NAN, |estimate| estimate.mean), margin }
}

/// Consistency against bytes: a dot for each row, joined by strategy.
pub(super) fn cost(findings: &Findings) -> Option<Plot> {
    let (bytes, consistency) = (findings.metric(BYTES)?, findings.metric("consistency")?);
    let mut series = series(
        findings,
        findings.rows.iter().filter_map(|row| {
            Some((
                row,
                row.case.strategy.clone(),
                dot(row, row.estimate(&bytes)?.mean, &consistency),
            ))
        }),
    );
    for series in series.iter_mut().filter(|series| series.dots.len() > 1) {
        let rows = findings.rows.iter().filter(|row| row.case.strategy == series.name);
        let values = rows.map(|row| Vec::from_iter(row.case.values.iter().flatten().cloned()));
        series.notes = values.map(|values| values.join(", ")).collect();
    }
    let x = Axis::of(&bytes, &values(&series, |dot| dot.x));
    Some(plot("cost".into(), Look::Named, x, &consistency, series))
}

/// The main figures second by second, averaged over the seeds.
pub(super) fn over_time(findings: &Findings) -> Vec<Plot> {
    let rows = &findings.rows[..findings.rows.len().min(MAX_LINES)];
    let end = rows.iter().map(|row| row.outcomes[0].duration).fold(0.0, f64::max);
    let faults = rows.iter().flat_map(|row| &row.case.scenario.faults);
    let mut faults: Vec<_> = faults.map(|f| (f.start(), f.end().unwrap_or(f.start()))).collect();
    faults.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    faults.dedup();
    let figure = |(key, read): (&str, Reading)| {
        let mut metric = findings.metric(key)?;
        if key == "mst_builds" {
            metric.unit = "/s";
        }
        let dots = rows.iter().flat_map(|row| {
            let label = row.case.label(&findings.swept);
            seconds(row, read).into_iter().map(move |dot| (row, label.clone(), dot))
        });
        let plot = plot(
            format!("time-{key}"),
            Look::Lines,
            Axis::of_time(end),
            &metric,
            series(findings, dots),
        );
        Some(Plot { faults: faults.clone(), ..plot })
    };
    OVER_TIME.into_iter().filter_map(figure).collect()
}

/// In a long run, each dot is the mean of several seconds.
fn seconds(row: &Row, read: Reading) -> Vec<Dot> {
    let count = row.outcomes[0].series.len();
    let stride = count.div_ceil(MAX_POINTS).max(1);
    let dot = |first: usize| {
        let all = || row.outcomes.iter().flat_map(|o| o.series.iter().skip(first).take(stride));
        let mean = |read: Reading| all().map(read).sum::<f64>() / all().count() as f64;
        Dot { x: mean(|second| second.t.into()), y: mean(read), margin: 0.0 }
    };
    (0..count).step_by(stride).map(dot).collect()
}

/// The figures against one swept parameter, with a curve for each setting of everything else.
///
/// A strategy that lacks the parameter is a level line, for reference.
pub(super) fn sweep(findings: &Findings, index: usize) -> Vec<Plot> {
    let key = &findings.swept[index];
    let own = |row: &'_ Row| row.case.values[index].clone();
    let texts: Set<_> = findings.rows.iter().filter_map(own).collect();
    let in_ms = parameter::find(key).is_ok_and(|parameter| parameter.value_name == "MS");
    let title = if in_ms { format!("{key} (ms)") } else { key.clone() };
    let (axis, places) =
        Axis::of_sweep(&title, &texts.iter().map(String::as_str).collect::<Vec<_>>());
    let mut metrics = findings.metrics();
    let usual = ["consistency", BYTES, MESSAGES, "mst_builds"];
    metrics.retain(|metric| usual.contains(&&*metric.key) || metric.group == Group::Special);
    let figure = |metric: &Metric| {
        let dots = findings.rows.iter().flat_map(|row| {
            let mut others = row.case.clone();
            others.values[index] = None;
            let at = own(row).and_then(|text| texts.get_index_of(&text));
            let places = at.map_or(&places[..], |at| &places[at..=at]);
            places.iter().map(move |&x| (row, others.label(&findings.swept), dot(row, x, metric)))
        });
        let mut series = series(findings, dots);
        series.iter_mut().for_each(|series| series.dots.sort_by(|a, b| a.x.total_cmp(&b.x)));
        let telling = values(&series, |dot| dot.y).iter().any(|&y| y != 0.0);
        let name = format!("sweep-{key}-{}", metric.key);
        telling.then(|| plot(name, Look::Curves, axis.clone(), metric, series))
    };
    metrics.iter().filter_map(figure).collect()
}
