//! The figures that tables and plots can show, and how each is written.

use std::collections::BTreeSet;

use crate::Outcome;

/// How a figure is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// A share that should be near 1, as a percentage that never rounds up to 100.
    Nines,
    /// Any other share, as a percentage.
    Percent,
    /// A number.
    Plain,
    /// Bytes, in thousands.
    Kilo,
    /// Seconds, in thousandths.
    Milli,
}

/// Where a figure is shown unless the user chooses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    /// The main table.
    Main,
    /// A second table, for what only some runs have: faults, shards and a strategy's own counts.
    Special,
    /// Only where everything is listed.
    Detail,
}

/// One figure of an outcome.
#[derive(Clone, Debug)]
pub struct Metric {
    /// Its key in the JSON and the CSV.
    pub key: String,
    /// Its name in a table.
    pub label: String,
    /// Its unit as written; may be empty.
    pub unit: &'static str,
    /// How it is written.
    pub style: Style,
    /// Where it is shown.
    pub group: Group,
    read: fn(&Outcome, &str) -> Option<f64>,
}

macro_rules! metrics {
    ($($group:ident $style:ident $key:ident $label:literal $unit:literal $($read:expr)?;)*) => {
        vec![$(Metric {
            key: stringify!($key).into(),
            label: $label.into(),
            unit: $unit,
            style: Style::$style,
            group: Group::$group,
            read: metrics!(@read $key $($read)?),
        }),*]
    };
    (@read $key:ident) => { |outcome, _| Some(outcome.$key as f64) };
    (@read $key:ident $read:expr) => { $read };
}

#[allow(clippy::unnecessary_cast, reason = "the macro casts whole numbers and fractions alike")]
fn fixed() -> Vec<Metric> {
    metrics! {
        Main Nines consistency "Consistency" "";
        Main Nines fresh "Fresh" "";
        Main Percent ghosts "Ghosts" "";
        Main Plain errors "Errors" "";
        Main Plain inconsistencies "Inconsistencies" "";
        Main Plain mst_builds "MST builds" "";
        Detail Plain steps "Steps" "";
        Detail Plain messages "Messages" "in all";
        Main Plain messages_per_peer_s "Messages" "/peer·s";
        Main Kilo wire_bytes_per_peer_s "Wire" "kB/peer·s";
        Main Plain tracker_bytes_per_peer_s "Tracker" "B/peer·s";
        Detail Kilo upload_peak_per_s "Peak upload" "kB/s";
        Detail Plain handshakes "Handshakes" "";
        Detail Plain drift_mean "Drift" "mean";
        Detail Plain drift_p99 "Drift" "p99";
        Main Milli discovery_delay_mean "Discovery" "ms";
        Detail Milli discovery_delay_p99 "Discovery" "ms, p99";
        Detail Plain linger_max "Lingering" "s, longest";
        Special Nines consistency_during "During faults" ""
            |o, _| o.recoveries.iter().map(|fault| fault.consistency_during).reduce(f64::min);
        Special Plain recovery_time "Recovery" "s" |o, _| recovery_time(o);
        Special Plain shards_allocated_mean "Shards" "allocated"
            |o, _| Some(o.shards?.shards_allocated_mean);
        Special Plain zones_mean "Zones" "mean" |o, _| Some(o.shards?.zones_mean);
        Detail Plain handoffs "Hand-offs" "in all" |o, _| Some(o.shards?.handoffs as f64);
        Special Plain handoffs_per_s "Hand-offs" "/s" |o, _| Some(o.shards?.handoffs_per_s);
        Special Percent optimisation_factor "Optimisation" "factor"
            |o, _| Some(o.shards?.optimisation_factor);
        Special Plain shard_load_max "Busiest shard" "peak"
            |o, _| Some(o.shards?.shard_load_max as f64);
        Detail Plain shard_load_mean "Busiest shard" "mean" |o, _| Some(o.shards?.shard_load_mean);
    }
}

impl Metric {
    /// The figures that at least one of the outcomes has, the strategies' own counters last.
    pub fn all_in<'a>(outcomes: impl Iterator<Item = &'a Outcome> + Clone) -> Vec<Self> {
        let mut all = fixed();
        all.retain(|metric| outcomes.clone().any(|outcome| metric.of(outcome).is_some()));
        let counters: BTreeSet<_> = outcomes.flat_map(|outcome| outcome.counters.keys()).collect();
        all.extend(counters.into_iter().map(|key| {
            let mut letters = key.chars().map(|c| if c == '_' { ' ' } else { c });
            Self {
                key: key.clone(),
                label: letters
                    .next()
                    .map(|c| c.to_ascii_uppercase())
                    .into_iter()
                    .chain(letters)
                    .collect(),
                unit: "",
                style: Style::Plain,
                group: Group::Special,
                read: |outcome, key| outcome.counters.get(key).map(|&count| count as f64),
            }
        }));
        all
    }

    /// Its value in an outcome. A recovery that never came is infinite.
    pub fn of(&self, outcome: &Outcome) -> Option<f64> {
        (self.read)(outcome, &self.key)
    }

    /// Its label and unit in one.
    pub fn title(&self) -> String {
        if self.unit.is_empty() {
            self.label.clone()
        } else {
            format!("{} ({})", self.label, self.unit)
        }
    }
}

/// The longest recovery, if the run was long enough to show them all.
fn recovery_time(outcome: &Outcome) -> Option<f64> {
    let times = outcome.recoveries.iter().map(|recovery| recovery.time_in(outcome.duration));
    times.collect::<Option<Vec<_>>>()?.into_iter().reduce(f64::max)
}

impl Style {
    /// What a value is multiplied by before it is written.
    pub fn factor(self) -> f64 {
        match self {
            Self::Nines | Self::Percent => 100.0,
            Self::Plain => 1.0,
            Self::Kilo => 1e-3,
            Self::Milli => 1e3,
        }
    }

    /// A value as text.
    pub fn write(self, value: f64) -> String {
        let scaled = value * self.factor();
        match self {
            _ if value.is_infinite() => "never".into(),
            Self::Nines | Self::Percent if value == 1.0 || value == 0.0 => format!("{scaled}%"),
            Self::Nines => format!("{:.3}%", scaled.min(99.999)),
            Self::Percent => format!("{:.2}%", scaled.clamp(0.01, 99.99)),
            _ => three_figures(scaled),
        }
    }

    /// The half-width of an interval as text; for shares, in points.
    pub fn write_margin(self, margin: f64) -> String {
        let scaled = margin * self.factor();
        match self {
            Self::Nines if margin > 0.0 => format!("±{scaled:.3}"),
            Self::Percent if margin > 0.0 => format!("±{scaled:.2}"),
            _ => format!("±{}", three_figures(scaled)),
        }
    }
}

/// Three significant figures, or all before the point, in groups of three.
fn three_figures(value: f64) -> String {
    if value.fract() != 0.0 && value < 99.95 {
        let decimals = (2.0 - value.log10().floor()).min(4.0) as usize;
        return format!("{value:.decimals$}");
    }
    let mut digits = format!("{value:.0}");
    for place in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(place, ',');
    }
    digits
}

#[cfg(test)]
mod tests {
    use super::Style::*;

    #[test]
    fn figures_are_short_and_never_flatter() {
        let shares = [1.0, 0.999_999_9, 0.976_543].map(|share| Nines.write(share));
        assert_eq!(shares, ["100%", "99.999%", "97.654%"]);
        assert_eq!([0.0, 1e-9].map(|share| Percent.write(share)), ["0%", "0.01%"]);
        let numbers = [0.0, 0.012_34, 5.0, 12.34, 999.6, 1_234_567.0, f64::INFINITY];
        assert_eq!(
            numbers.map(|number| Plain.write(number)),
            ["0", "0.0123", "5", "12.3", "1,000", "1,234,567", "never"]
        );
        assert_eq!(
            (Kilo.write(7840.0), Nines.write_margin(0.0012)),
            ("7.84".into(), "±0.120".into())
        );
    }
}
