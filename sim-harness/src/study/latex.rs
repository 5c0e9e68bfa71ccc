//! A table of findings for a paper.

use neighbourcast_shared::text::printable;

use super::{Cell, Findings, Metric, Table};

/// The characters of a table that fit in the 345 pt of an article's text.
const PAGE: usize = 60;

/// Text that LaTeX sets as it stands.
fn escaped(text: &str) -> String {
    let letter = |c: char| match c {
        '%' | '&' | '#' | '$' | '_' | '{' | '}' => format!("\\{c}"),
        // After a line break, these would be read as its options.
        '[' | '*' => format!("{{{c}}}"),
        '<' | '>' | '|' => format!("${c}$"),
        '\\' => "\\textbackslash{}".into(),
        '~' => "\\textasciitilde{}".into(),
        '^' => "\\textasciicircum{}".into(),
        '±' => "$\\pm$\\,".into(),
        '·' => "$\\cdot$".into(),
        '–' => "--".into(),
        char::REPLACEMENT_CHARACTER => "?".into(),
        _ => c.into(),
    };
    text.chars().map(letter).collect()
}

fn tabular(table: &Table) -> String {
    let line = |cells: &[Cell], part: fn(&Cell) -> &str| {
        Vec::from_iter(cells.iter().map(|cell| escaped(part(cell)))).join(" & ") + " \\\\\n"
    };
    let head = line(&table.head, |cell| &cell.text) + &line(&table.head, |cell| &cell.note);
    let rows = String::from_iter(table.rows.iter().map(|row| line(row, |cell| &cell.text)));
    let columns = "l".repeat(table.labels) + &"r".repeat(table.head.len() - table.labels);
    format!(
        "\\begin{{tabular}}{{{columns}}}\n\\hline\n{head}\\hline\n{rows}\\hline\n\\end{{tabular}}\n"
    )
}

impl Findings {
    /// A `tabular` of these figures that needs no package. A comment cites `command`.
    ///
    /// One that would be wider than a page holds its parts one below the other.
    pub fn to_latex(&self, metrics: &[Metric], command: &str) -> String {
        let mut table = self.table(metrics);
        for unit in table.head.iter_mut().filter(|cell| !cell.note.is_empty()) {
            unit.note = format!("({})", unit.note);
        }
        for cell in table.rows.iter_mut().flatten() {
            *cell = Cell::new(format!("{} {}", cell.text, cell.note).trim_end());
        }
        let body = match &Vec::from_iter(table.folded(PAGE).iter().map(tabular))[..] {
            [] => tabular(&table),
            [whole] => whole.clone(),
            parts => format!(
                "\\begin{{tabular}}{{@{{}}l@{{}}}}\n{}\\end{{tabular}}\n",
                parts.join("\\\\ \\noalign{\\medskip}\n")
            ),
        };
        let basis = match self.seeds() {
            Some(1) => "One seed.",
            _ => "Means over the seeds, with half the width of their 95% intervals.",
        };
        let origin = format!("Neighbourcast {}: {command}", env!("CARGO_PKG_VERSION"));
        let comments = [origin, basis.into()].into_iter().chain(self.left_out(metrics));
        let comments: String = comments.map(|line| format!("% {}\n", printable(&line))).collect();
        comments + &body
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_is_never_a_command() {
        assert_eq!(
            super::escaped(r"[\input{x}] 5% a_b & ±2"),
            r"{[}\textbackslash{}input\{x\}] 5\% a\_b \& $\pm$\,2"
        );
    }
}
