//! How tables and plots describe a swept parameter.

use crate::scenario::parameter;

/// The sweep over whole scenarios.
pub(crate) const SCENARIO: &str = "scenario";

/// A swept parameter.
#[derive(Clone, Debug)]
pub struct Swept<'a> {
    key: &'a str,
    /// Its unit; empty for a word or a bare number.
    pub unit: &'static str,
    /// What it sets, in a sentence.
    pub definition: String,
    /// Whether it belongs to a strategy, and so leaves the conditions as they are.
    pub is_of_a_strategy: bool,
}

impl<'a> Swept<'a> {
    /// The parameter with this key.
    pub fn of(key: &'a str) -> Self {
        let parameter = parameter::find(key).ok();
        let unit = match parameter.map_or("", |parameter| parameter.value_name) {
            "MS" => "ms",
            "S" => "s",
            "HZ" => "/s",
            "R" | "SIZE" | "DISTANCE" => "units",
            "UNITS_PER_S" => "units/s",
            "BYTES_PER_S" => "B/s",
            "FRACTION" => "share",
            "FRACTION_PER_S" => "share/s",
            "PACKETS" => "packets",
            _ => "",
        };
        let definition = match parameter {
            Some(parameter) => format!("{}.", parameter.help.trim_end_matches("; repeatable")),
            None if key == SCENARIO => "The scenario that was run.".into(),
            None => {
                "A parameter of the strategy. A dash means that it has none of this name.".into()
            }
        };
        Self { key, unit, definition, is_of_a_strategy: key != SCENARIO && parameter.is_none() }
    }

    /// Its key and unit in one.
    pub fn title(&self) -> String {
        if self.unit.is_empty() { self.key.into() } else { format!("{} ({})", self.key, self.unit) }
    }
}
