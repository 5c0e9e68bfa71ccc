//! A scenario in a few words, for the top of a table or a report.

use super::{definition::Scenario, parameter::PARAMETERS};

/// Parameters that are worth stating even at their defaults.
const ALWAYS: [&str; 4] = ["sight", "world", "speed", "latency"];
/// Parameters that are stated in other ways.
const ELSEWHERE: [&str; 7] = ["name", "strategy", "seed", "duration", "peers", "trace", "columns"];

impl Scenario {
    /// Its name; for a trace that nobody has named, the file's.
    pub(crate) fn title(&self) -> String {
        let file = self.trace.as_ref().and_then(|path| path.file_name());
        let file = file.filter(|_| Self::built_in_names().any(|name| name == self.name));
        file.map_or_else(|| self.name.clone(), |file| file.to_string_lossy().into_owned())
    }

    /// A phrase for each parameter that sets it apart, such as `latency 20 ms`.
    pub(crate) fn highlights(&self) -> Vec<String> {
        let mut usual = Self::default();
        if self.name == self.mobility.to_string() {
            usual.mobility = self.mobility;
        }
        let relevant = PARAMETERS.iter().filter(|parameter| parameter.matters_to(self));
        let phrases = relevant.filter(|p| !ELSEWHERE.contains(&p.key)).filter_map(|parameter| {
            let value = parameter.get(self)?;
            let notable =
                ALWAYS.contains(&parameter.key) || parameter.get(&usual) != Some(value.clone());
            let unit = if parameter.value_name == "MS" { " ms" } else { "" };
            notable.then(|| format!("{} {value}{unit}", parameter.key))
        });
        phrases.collect()
    }
}
