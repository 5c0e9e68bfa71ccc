//! What a paper needs of a report: defined columns, tables to save, and the command that repeats it.

use std::{fs, path::Path, process::Command};

use tempfile::TempDir;

use super::{Report, open};
use crate::{
    research::run_in,
    support::{BINARY, Process},
};

const ROWS: &str = "all(document.querySelector('tbody'), 'tr').map((row) => texts(row, 'td'))";

#[test]
fn every_column_has_a_unit_and_leads_to_its_definition() {
    let flags = "--strategies predictive,cells --duration 3 --sweep shards=1,2 --sweep latency=5 \
                 --fault crash@1:0.1";
    let Some(mut report) = Report::of(flags) else { return };
    let columns: Vec<[String; 4]> = report.get(
        "all(document, '.sheet th').map((th) => th.firstChild).map((link) => [link.firstChild.data,
            texts(link, 'small')[0], ...texts(document.querySelector(link.hash), 'dt, dd')])",
    );
    assert!(columns.len() > report.json["means"][1].as_object().unwrap().len());
    for [heading, unit, term, definition] in columns {
        match &*heading {
            "Strategy" | "shards" => assert_eq!(term, heading),
            _ => assert!(!unit.is_empty() && term == format!("{heading} ({unit})"), "{term}"),
        }
        assert!(definition.len() > 10 && definition.ends_with('.'), "{heading}: {definition}");
    }
}

#[test]
fn show_chooses_the_figures_and_the_saved_tables_have_their_means_and_intervals() {
    let flags = "--strategies cells,mesh,cells:size=50 --duration 3 --seeds 3 \
                 --show subscription_changes,needless_messages --table t.csv --table t.tex";
    let Some(mut report) = Report::of(flags) else { return };
    assert_eq!(
        report.get::<Vec<String>>("texts(document.querySelector('table'), 'th')"),
        ["Strategy", "Subscription changesin all", "Needless messagesin all"]
    );
    let left_out = "Left out for having none of these figures: mesh.";
    assert_eq!(report.get::<Vec<String>>("texts(document, '.saves span')")[0], left_out);

    let [csv, latex] = ["csv", "tex"].map(|ending| {
        let link = format!("document.querySelector('[download=\"results.{ending}\"]')");
        let download: String = report.get(&format!("saved({link})"));
        let file = fs::read_to_string(report.folder.path().join(format!("t.{ending}")));
        assert_eq!(download, file.unwrap());
        download
    });
    let lines: Vec<Vec<_>> = csv.lines().map(|line| line.split(',').collect()).collect();
    assert_eq!(
        lines[0][..4],
        ["strategy", "seeds", "subscription_changes", "subscription_changes_ci95"]
    );
    let figure = &report.json["means"][2]["subscription_changes"];
    assert_eq!(lines[3][..2], ["cells:size=50", "3"]);
    assert_eq!(
        [2, 3].map(|at| lines[3][at].parse().ok()),
        ["mean", "ci95"].map(|it| figure[it].as_f64())
    );

    let rows: Vec<Vec<String>> = report.get(ROWS);
    let last = rows[1].join(" & ").replace('±', r" $\pm$\,");
    assert!(latex.contains(&format!("\n{last} \\\\\n")) && last.contains("pm"), "{latex}");
    assert!(latex.contains("\\begin{tabular}{lrr}") && latex.contains(left_out), "{latex}");
}

#[test]
fn show_chooses_the_plots_and_lines_that_are_left_out_are_named() {
    let flags = "--strategies mesh,server --duration 1 --sweep latency=1,2,3,4,5,6,7 --show errors";
    let Some(mut report) = Report::of(flags) else { return };
    let shown = "all(document, 'section > div > figure').map((it) => it.dataset.name)";
    assert_eq!(report.get::<Vec<String>>(shown), ["cost", "sweep-latency-errors", "time-errors"]);
    let notes: String = report.get("texts(plot('time-errors'), '.notes text').join(' ')");
    assert_eq!(
        notes,
        "This shows 10 of 14 rows. Left out: mesh, latency 6; server, latency 6; mesh, latency 7; \
 server, latency 7."
    );
    let replay: String = report.get("replay.previousElementSibling.textContent");
    let ending = "This shows 12 of 14 rows. Left out: mesh, latency 7; server, latency 7.";
    assert!(replay.ends_with(ending), "{replay}");
}

#[test]
fn the_command_on_a_report_gives_that_report_again_without_the_scenario_file() {
    let scenario = "name = \"Zoë's $HOME\"\npeers = 9\nworld = 250\nseed = 41\nloss = 0.1\n\
                    duration = 3\nstrategy = 'log-ttl'\nfault = ['crash@1:0.2', 'partition@0..1']\n";
    let walk = "id,t,x,y\na,0,0,0\na,40,9,0\nb,0,9,1\nb,40,0,1\n";
    for (line, seeds) in [
        ("compare --scenario my.toml --jitter 7 --seeds 2 --sweep t=2,9", "--seed 41 --seeds 2"),
        ("sim --scenario my.toml --class 0.5:sight=30 --class 0.2:presence=9", "--seed 41"),
        ("compare --scenario horseshoe --duration 2 --strategy mesh --show fresh", "--seed 1"),
        ("sim --trace walk.csv --time-scale 0.05 --sight 3 --seed 5", "--seed 5"),
    ] {
        let [here, there] = [(); 2].map(|()| TempDir::new().unwrap());
        fs::write(here.path().join("my.toml"), scenario).unwrap();
        [&here, &there].iter().for_each(|it| fs::write(it.path().join("walk.csv"), walk).unwrap());
        let first = run_in(here.path(), &format!("{line} --report report.html --json"));
        first.assert(0, "");
        let Some(mut page) = open(&here) else { return };
        let [command, origin] = ["command", "origin"].map(|id| {
            page.eval(&format!("document.getElementById('{id}').innerText"))
                .as_str()
                .unwrap()
                .to_owned()
        });
        assert!(command.contains(seeds) && origin.contains(env!("CARGO_PKG_VERSION")), "{command}");
        assert_eq!(origin.contains("It reads walk.csv, SHA-256"), line.contains("--trace"));

        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", &format!("{command} --report report.html --json")]).current_dir(&there);
        shell.env("PATH", Path::new(BINARY).parent().unwrap());
        let again = Process::spawn(shell).wait();
        again.assert(0, "");
        assert!(again.stdout == first.stdout, "other figures from {command}");
        let [old, new] = [here, there].map(|it| fs::read(it.path().join("report.html")).unwrap());
        assert!(old == new, "another page from {command}");
    }
}

#[test]
fn a_wide_latex_table_comes_in_parts_that_fit_a_page_and_lose_no_column() {
    let flags =
        "--strategies basic,predictive --duration 2 --seeds 2 --sweep loss=0.001 --table t.tex";
    let Some(mut report) = Report::of(flags) else { return };
    let latex = fs::read_to_string(report.folder.path().join("t.tex")).unwrap();
    let rows = latex.lines().filter(|line| line.contains(" & "));
    for row in rows.map(|row| row.replace(r"$\pm$\,", "±").replace(r"$\cdot$", "·")) {
        assert!(row.replace(['\\', '&'], "").trim_end().chars().count() <= 60, "{row}");
    }
    let headings = "all(document.querySelector('table'), 'th a').map((it) => it.firstChild.data)";
    let headings: Vec<String> = report.get(headings);
    assert!(headings.len() > 10 && headings.iter().all(|it| latex.contains(it)), "{latex}");
}
