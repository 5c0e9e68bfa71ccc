//! The files that `sim` and `compare` can write besides what they print.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use super::progress::{Progress, tell};
use crate::{
    RunError, report,
    study::{Extras, Findings, Plan},
};

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Output")]
pub(super) struct Output {
    /// Print JSON instead of a table
    #[arg(long)]
    pub json: bool,
    /// Write a row for each run
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Write one page with tables, plots and a replay, which works offline
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Write the report's plots as SVG files
    #[arg(long, value_name = "FOLDER")]
    plots: Option<PathBuf>,
    /// Write every sample as JSON Lines; several runs write NAME.1.EXT, NAME.2.EXT and so on
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
}

fn unwritable(path: &Path, error: io::Error) -> String {
    format!("cannot write {}: {error}", path.display())
}

impl Output {
    /// Runs the plan and writes the files. A path that cannot be written is refused first.
    pub fn run(&self, plan: Plan, jobs: usize) -> Result<Findings, RunError> {
        let extras = Extras { jobs, replays: self.report.is_some(), records: self.records(&plan) };
        let paths: Vec<_> = self.csv.iter().chain(&self.report).chain(&extras.records).collect();
        for (index, path) in paths.iter().enumerate() {
            if plan.reads(path) || paths[..index.min(2)].contains(path) {
                let path = path.display();
                return Err(RunError::refused(format!("{path} is already an input or an output")));
            }
            try_writing(path).map_err(|error| RunError::refused(unwritable(path, error)))?;
        }
        if let Some(folder) = &self.plots {
            fs::create_dir_all(folder).map_err(|e| RunError::refused(unwritable(folder, e)))?;
        }
        plan.notes.iter().for_each(|note| tell(note));
        let progress = Progress::new(plan.runs());
        let findings = plan.run(&extras, &progress)?;
        drop(progress);
        self.write(&findings)?;
        Ok(findings)
    }

    fn records(&self, plan: &Plan) -> Vec<PathBuf> {
        let Some(path) = &self.record else { return Vec::new() };
        let ending = path.extension().map(|ending| format!(".{}", ending.display()));
        let ending = ending.unwrap_or_default();
        match plan.runs() {
            1 => vec![path.clone()],
            runs => (1..=runs).map(|run| path.with_extension(format!("{run}{ending}"))).collect(),
        }
    }

    fn write(&self, findings: &Findings) -> Result<(), RunError> {
        let csv = self.csv.iter().map(|path| (path.clone(), findings.to_csv()));
        let page = self.report.iter().map(|path| (path.clone(), report::page(findings).into()));
        let plots = self.plots.iter().flat_map(|folder| {
            let plots = report::plots(findings).into_iter();
            plots.map(|plot| (folder.join(format!("{}.svg", plot.name)), plot.svg().into()))
        });
        csv.chain(page).chain(plots).try_for_each(|(path, bytes)| {
            fs::write(&path, bytes).map_err(|error| RunError::Failed(unwritable(&path, error)))
        })
    }
}

/// Opens a file for writing and leaves it as it was. Pipes and devices are taken on trust.
fn try_writing(path: &Path) -> io::Result<()> {
    match fs::metadata(path) {
        Ok(found) if !found.is_file() && !found.is_dir() => Ok(()),
        Ok(_) => fs::File::options().append(true).open(path).map(drop),
        Err(_) => fs::File::create(path).and_then(|_| fs::remove_file(path.canonicalize()?)),
    }
}

/// Writes a line to standard output. That its reader has gone is no error.
pub(super) fn print(text: &str) -> Result<(), RunError> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(RunError::Failed(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}
