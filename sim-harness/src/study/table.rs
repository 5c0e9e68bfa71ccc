//! Findings as rows and columns of text, and those in a terminal.

use std::fmt;

use neighbourcast_shared::text::printable;

use super::{Findings, Group, Metric, Row};

/// Stands where a row has no value.
const NOTHING: &str = "–";
/// Stands between columns.
const GAP: &str = "  ";

/// A value, or a heading.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cell {
    /// The main text.
    pub text: String,
    /// Small print: a heading's unit, or a value's 95% interval. It may be empty.
    pub note: String,
}

impl Cell {
    /// A cell without small print.
    pub fn new(text: &str) -> Self {
        Self { text: printable(text), note: String::new() }
    }
}

/// A table. It displays as aligned text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table {
    /// How many columns at the left say what was run; the rest are figures.
    pub labels: usize,
    /// The headings.
    pub head: Vec<Cell>,
    /// The rows.
    pub rows: Vec<Vec<Cell>>,
}

impl Findings {
    /// These figures, for each row that has any of them.
    pub fn table(&self, metrics: &[Metric]) -> Table {
        let labels = self.swept.iter().map(|key| Cell::new(key)).chain([Cell::new("Strategy")]);
        let heads = metrics.iter().map(|m| Cell { note: m.unit.into(), ..Cell::new(&m.label) });
        let cells = |row: &Row| {
            let values = row.case.values.iter().map(|value| value.as_deref().unwrap_or(NOTHING));
            let labels = values.chain([&*row.case.strategy]).map(Cell::new);
            labels.chain(metrics.iter().map(|metric| figure(row, metric))).collect()
        };
        let filled = |row: &&Row| metrics.iter().any(|metric| row.estimate(metric).is_some());
        Table {
            labels: self.swept.len() + 1,
            head: labels.chain(heads).collect(),
            rows: self.rows.iter().filter(filled).map(cells).collect(),
        }
    }

    /// The figures of one group, if there are any.
    pub fn group_table(&self, group: Group) -> Option<Table> {
        let mut metrics = self.metrics();
        metrics.retain(|metric| metric.group == group);
        (!metrics.is_empty()).then(|| self.table(&metrics))
    }
}

fn figure(row: &Row, metric: &Metric) -> Cell {
    row.estimate(metric).map_or(Cell::new(NOTHING), |estimate| Cell {
        text: metric.style.write(estimate.mean),
        note: estimate.margin.map(|margin| metric.style.write_margin(margin)).unwrap_or_default(),
    })
}

impl Table {
    fn widths(&self) -> Vec<usize> {
        let width = |column: usize| {
            let cells = self.rows.iter().chain([&self.head]).map(|row| &row[column]);
            cells.flat_map(|cell| [&cell.text, &cell.note]).map(|text| text.chars().count()).max()
        };
        (0..self.head.len()).filter_map(width).collect()
    }

    /// The table in parts that are at most `room` characters wide, each with all the labels.
    pub fn folded(&self, room: usize) -> Vec<Self> {
        let widths: Vec<_> = self.widths().iter().map(|width| width + GAP.len()).collect();
        let (mut parts, mut first) = (Vec::new(), self.labels);
        while first < widths.len() {
            let needs =
                |end| widths[..self.labels].iter().chain(&widths[first..end]).sum::<usize>();
            let fits = (first + 1..=widths.len())
                .rfind(|&end| needs(end) <= room.saturating_add(GAP.len()));
            let end = fits.unwrap_or(first + 1);
            let cut = |row: &Vec<Cell>| [&row[..self.labels], &row[first..end]].concat();
            let rows = self.rows.iter().map(cut).collect();
            parts.push(Self { labels: self.labels, head: cut(&self.head), rows });
            first = end;
        }
        parts
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let widths = self.widths();
        let line = |row: &[Cell], part: fn(&Cell) -> &str| {
            let padded =
                row.iter().map(part).zip(&widths).enumerate().map(|(column, (text, width))| {
                    if column < self.labels {
                        format!("{text:width$}")
                    } else {
                        format!("{text:>width$}")
                    }
                });
            padded.collect::<Vec<_>>().join(GAP).trim_end().to_owned()
        };
        let both = |row| [line(row, |cell| &cell.text), line(row, |cell| &cell.note)];
        let rule = widths.iter().map(|&width| "─".repeat(width)).collect::<Vec<_>>().join(GAP);
        let body = self.rows.iter().flat_map(|row| both(row));
        let lines = both(&self.head).into_iter().chain([rule]).chain(body);
        lines.filter(|line| !line.is_empty()).try_for_each(|line| writeln!(f, "{line}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_narrow_terminal_gets_the_table_in_parts() {
        let row = |texts: [&str; 4]| texts.map(Cell::new).to_vec();
        let head = row(["Who", "a", "b", "c"]);
        let table = Table { labels: 1, head, rows: vec![row(["Zoë", "100", "20", "3"])] };
        let parts: Vec<_> = table.folded(12).iter().map(Table::to_string).collect();
        assert_eq!(
            parts,
            ["Who    a   b\n───  ───  ──\nZoë  100  20\n", "Who  c\n───  ─\nZoë  3\n"]
        );
        assert_eq!((table.folded(15), table.folded(1).len()), (vec![table], 3));
    }
}
