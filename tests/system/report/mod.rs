//! The HTML report, in a real browser.

mod plots;
mod replay;
mod screens;
mod tables;

use serde::de::DeserializeOwned;
use serde_json::Value;
use tempfile::TempDir;

use crate::{browser::Browser, research::run_in};

/// Shorthands for the tests' scripts. `ticks` gives each label of an axis with its grid line's pixel.
const SHORTHANDS: &str = r#"
    const all = (root, selector) => [...root.querySelectorAll(selector)];
    const texts = (root, selector) => all(root, selector).map((it) => it.textContent);
    const style = (element) => getComputedStyle(element);
    const plot = (name) => document.querySelector(`[data-name="${name}"] svg`);
    const points = (line) => [...line.points].map(({ x, y }) => [x, y]);
    const ticks = (svg, axis) => all(svg, `.${axis}.axis .grid`).map((line, index) =>
        [texts(svg, `.${axis}.axis text`)[index], line.points[0][axis]]);
    const saved = (link) => link.href.includes(";base64,")
        ? atob(link.href.split(",")[1]) : decodeURIComponent(link.href.split(",")[1]);
"#;

fn open(folder: &TempDir) -> Option<Browser> {
    let mut page = Browser::open(&format!("file://{}/report.html", folder.path().display()))?;
    page.eval(SHORTHANDS);
    Some(page)
}

fn assert_quiet_and_offline(page: &Browser) {
    assert_eq!(page.problems, [""; 0]);
    let own = |url: &&String| url.ends_with("/report.html") || url.starts_with("data:");
    assert_eq!(page.requests.iter().find(|url| !own(url)), None);
}

/// A small study's report, with the JSON that it should agree with.
struct Report {
    page: Browser,
    json: Value,
    folder: TempDir,
}

impl Report {
    fn of(flags: &str) -> Option<Self> {
        let folder = TempDir::new().unwrap();
        let line = format!("compare --peers 12 --world 300 {flags} --report report.html --json");
        let exit = run_in(folder.path(), &line);
        exit.assert(0, "");
        let json = serde_json::from_str(&exit.stdout).unwrap();
        Some(Self { page: open(&folder)?, json, folder })
    }

    /// The value of a JavaScript expression.
    #[track_caller]
    fn get<T: DeserializeOwned>(&mut self, expression: &str) -> T {
        let value = self.page.eval(expression);
        T::deserialize(&value).unwrap_or_else(|why| panic!("{expression} is {value}: {why}"))
    }
}
