//! The report: one HTML page that needs nothing else, and the plots in it.

mod axis;
mod figures;
mod film;
mod plot;

use neighbourcast_shared::text::printable;
use quick_xml::escape::escape;

pub use self::plot::Plot;
use crate::study::{Cell, Findings, Group, Table};

const STYLE: &str = include_str!("page/report.css");
const REPLAY: &str = include_str!("page/replay.html");
const TERMS: &str = include_str!("page/terms.html");
const SCRIPTS: [&str; 4] = [
    include_str!("page/film.js"),
    include_str!("page/stage.js"),
    include_str!("page/replay.js"),
    include_str!("page/plots.js"),
];
/// The browser itself keeps the page from loading anything.
const POLICY: &str =
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

/// Every plot of the report.
pub fn plots(findings: &Findings) -> Vec<Plot> {
    let sweeps = (0..findings.swept.len()).flat_map(|index| figures::sweep(findings, index));
    figures::cost(findings).into_iter().chain(figures::over_time(findings)).chain(sweeps).collect()
}

/// The whole page.
pub fn page(findings: &Findings) -> String {
    let conditions = findings.conditions();
    let title = findings.rows[0].case.scenario.title();
    let title = if conditions.contains(&title) { title } else { "Several scenarios".into() };
    let chips = conditions.iter().filter(|&phrase| *phrase != title);
    let chips: String = chips.map(|phrase| format!("<li>{}</li>", text(phrase))).collect();
    let (title, version) = (text(&title), env!("CARGO_PKG_VERSION"));
    let (sections, script) = (sections(findings).concat(), script());
    format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<link rel="icon" href="data:,">
<title>{title} · Neighbourcast</title>
<style>{STYLE}</style>
<header><p>Neighbourcast report</p><h1>{title}</h1><ul>{chips}</ul></header>
<main>{sections}</main>
<footer>Neighbourcast {version}</footer>
<script type="module">{script}</script>
</html>
"#
    )
}

/// The modules as one, which has no need to import its own parts.
fn script() -> String {
    let lines = SCRIPTS.iter().flat_map(|module| module.split_inclusive('\n'));
    lines.filter(|line| !line.starts_with("import ")).collect()
}

fn sections(findings: &Findings) -> Vec<String> {
    let seeds = findings.rows[0].outcomes.len();
    let basis = match seeds {
        1 => "One seed. Every strategy faced the same movement and faults.".into(),
        _ => format!(
            "Means over {seeds} seeds, ± their 95% intervals. Every strategy faced the same movement and faults."
        ),
    };
    let tables =
        |group| findings.group_table(group).map(|t| table(findings, &t)).unwrap_or_default();
    let (main, special, detail) =
        (tables(Group::Main), tables(Group::Special), tables(Group::Detail));
    let more = format!("<details><summary>More figures</summary>{detail}</details>");
    let mut sections = vec![
        section("Results", &basis, &format!("{main}{special}{more}")),
        section(
            "Consistency against bytes",
            "Up and to the left is better. Each step up leaves a tenth as many neighbours unseen.",
            &gallery(figures::cost(findings)),
        ),
    ];
    sections.extend(film::films(findings).map(|films| {
        let data = format!(r#"<script type="application/json" id="films">{films}</script>"#);
        let lead = "The first seed, as the oracle saw it. Point at a peer to see its sight.";
        section("Replay", lead, &format!("{REPLAY}{data}"))
    }));
    sections.extend(findings.swept.iter().enumerate().map(|(index, key)| {
        let lead = if seeds > 1 { "Bars are 95% intervals." } else { "" };
        section(&format!("Sweep of {key}"), lead, &gallery(figures::sweep(findings, index)))
    }));
    let faulty = findings.rows.iter().any(|row| !row.case.scenario.faults.is_empty());
    let remarks = [
        (findings.rows.len() > figures::MAX_LINES, "Only the table's first rows are drawn. "),
        (seeds > 1, "Lines are means over the seeds. "),
        (faulty, "Faults are shaded."),
    ];
    let lead: String = remarks.iter().filter(|(due, _)| *due).map(|&(_, remark)| remark).collect();
    sections.push(section("Over time", &lead, &gallery(figures::over_time(findings))));
    let file = text_block(&findings.rows[0].case.scenario.to_toml());
    let again =
        format!("<details><summary>The first row's scenario, as a file</summary>{file}</details>");
    sections.push(section("What is counted", "", &format!("{TERMS}{again}")));
    sections
}

fn text(plain: &str) -> String {
    escape(printable(plain)).into_owned()
}

fn text_block(plain: &str) -> String {
    format!("<pre>{}</pre>", plain.lines().map(text).collect::<Vec<_>>().join("\n"))
}

fn section(title: &str, lead: &str, html: &str) -> String {
    format!(
        "\n<section><h2>{}</h2><p class=\"lead\">{}</p>{html}</section>",
        text(title),
        text(lead)
    )
}

fn gallery(plots: impl IntoIterator<Item = Plot>) -> String {
    let figures = plots.into_iter().map(|plot| {
        let about = text(&format!("{} against {}", plot.y.title, plot.x.title));
        format!(
            "<figure data-name=\"{}\" aria-label=\"{about}\">{}</figure>",
            plot.name,
            plot.svg()
        )
    });
    format!("<div class=\"gallery\">{}</div>", figures.collect::<String>())
}

fn table(findings: &Findings, table: &Table) -> String {
    let line = |tag: &str, cells: &[Cell]| {
        let cells = cells.iter().enumerate().map(|(column, cell)| {
            let named = findings.rows.iter().find(|row| printable(&row.case.strategy) == cell.text);
            let swatch = named.filter(|_| column + 1 == table.labels).map(|row| {
                format!(
                    "<i style=\"background:#{:06x}\"></i>",
                    figures::strategy_colour(findings, row)
                )
            });
            let class = if column < table.labels { " class=\"label\"" } else { "" };
            let (swatch, main, note) =
                (swatch.unwrap_or_default(), text(&cell.text), text(&cell.note));
            format!("<{tag}{class}>{swatch}{main}<small>{note}</small></{tag}>")
        });
        format!("<tr>{}</tr>", cells.collect::<String>())
    };
    let body: String = table.rows.iter().map(|row| line("td", row)).collect();
    let head = line("th", &table.head);
    format!("<div class=\"sheet\"><table><thead>{head}</thead><tbody>{body}</tbody></table></div>")
}
