//! A table of findings for a paper.

use neighbourcast_shared::text::printable;

use super::{Cell, Findings, Metric};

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

impl Findings {
    /// A `tabular` of these figures that needs no package. A comment cites `command`.
    pub fn to_latex(&self, metrics: &[Metric], command: &str) -> String {
        let table = self.table(metrics);
        let line = |cells: &[Cell], part: fn(&Cell) -> String| {
            cells.iter().map(|cell| escaped(part(cell).trim_end())).collect::<Vec<_>>().join(" & ")
                + " \\\\\n"
        };
        let unit = |cell: &Cell| {
            if cell.note.is_empty() { String::new() } else { format!("({})", cell.note) }
        };
        let head = line(&table.head, |cell| cell.text.clone()) + &line(&table.head, unit);
        let rows =
            table.rows.iter().map(|row| line(row, |cell| format!("{} {}", cell.text, cell.note)));
        let columns = "l".repeat(table.labels) + &"r".repeat(table.head.len() - table.labels);
        let basis = match self.seeds() {
            Some(1) => "One seed.",
            _ => "Means over the seeds, with half the width of their 95% intervals.",
        };
        let origin = format!("Neighbourcast {}: {command}", env!("CARGO_PKG_VERSION"));
        let comments = [origin, basis.into()].into_iter().chain(table.remark());
        let comments: String = comments.map(|line| format!("% {}\n", printable(&line))).collect();
        format!(
            "{comments}\\begin{{tabular}}{{{columns}}}\n\\hline\n{head}\\hline\n{}\\hline\n\\end{{tabular}}\n",
            rows.collect::<String>()
        )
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
