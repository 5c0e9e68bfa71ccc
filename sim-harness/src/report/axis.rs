//! The scale and the ticks of a plot's axis.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};

use crate::study::{Metric, Style};

/// The most ticks that a sweep's own values may give.
const MAX_TICKS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Scale {
    Linear,
    Log,
    /// Evenly spaced 90%, 99%, 99.9% and so on. 100% has the place after the last of them.
    Nines {
        perfect: f64,
    },
}

/// An axis that runs from its first tick to its last, with a margin.
#[derive(Clone, Debug)]
pub(super) struct Axis {
    pub title: String,
    scale: Scale,
    ticks: Vec<(f64, String)>,
    /// The share of the span that is left free before the first tick and after the last.
    margin: f64,
}

fn extent(values: &[f64]) -> (f64, f64) {
    let finite = || values.iter().copied().filter(|value| value.is_finite());
    finite().reduce(f64::min).zip(finite().reduce(f64::max)).unwrap_or((0.0, 1.0))
}

/// Values over a wide range, none of them zero, want a logarithmic axis.
fn is_wide(values: &[f64]) -> bool {
    let (low, high) = extent(values);
    low > 0.0 && high / low >= 10.0
}

/// A round number without the noise of binary fractions.
fn tidy(value: f64) -> String {
    let rounded: f64 = format!("{value:.9e}").parse().unwrap_or(value);
    if rounded >= 1e4 { Style::Plain.write(rounded) } else { rounded.to_string() }
}

/// Round numbers from 0 to `high` or just beyond.
fn round_steps(high: f64) -> Vec<f64> {
    let high = if high > 0.0 { high } else { 1.0 };
    let power = 10_f64.powf((high / 6.0).log10().floor());
    let step = [1.0, 2.0, 5.0].map(|n| n * power).into_iter().find(|step| high / step <= 6.0);
    let step = step.unwrap_or(10.0 * power);
    (0..=(high / step - 1e-9).ceil() as u32).map(|count| f64::from(count) * step).collect()
}

/// Round numbers that enclose `low` to `high`: powers of ten, and between them if there is room.
fn round_powers(low: f64, high: f64) -> Vec<f64> {
    let multiples = if high / low < 300.0 { &[1.0, 2.0, 5.0][..] } else { &[1.0] };
    let decades = low.log10().floor() as i32..=high.log10().ceil() as i32;
    let all: Vec<_> =
        decades.flat_map(|d| multiples.iter().map(move |n| n * 10_f64.powi(d))).collect();
    let first = all.iter().rposition(|&tick| tick <= low).unwrap_or(0);
    let last = all.iter().position(|&tick| tick >= high).unwrap_or(all.len() - 1);
    all[first..=last].into()
}

fn nines(share: f64) -> f64 {
    -(1.0 - share).log10()
}

impl Axis {
    /// An axis that holds these values of a figure.
    pub fn of(metric: &Metric, values: &[f64]) -> Self {
        if metric.style == Style::Nines {
            return Self::of_nines(metric.title(), values);
        }
        let (factor, (low, high)) = (metric.style.factor(), extent(values));
        let (scale, ticks) = match is_wide(values) {
            true => (Scale::Log, round_powers(low * factor, high * factor)),
            false => (Scale::Linear, round_steps(high * factor)),
        };
        let sign = if metric.style == Style::Percent { "%" } else { "" };
        let ticks = ticks.into_iter().map(|tick| (tick / factor, tidy(tick) + sign)).collect();
        Self { title: metric.title(), scale, ticks, margin: 0.03 }
    }

    fn of_nines(title: String, values: &[f64]) -> Self {
        let imperfect: Vec<_> = values.iter().filter(|&&v| v < 1.0).map(|&v| nines(v)).collect();
        let (low, high) = if imperfect.is_empty() { (2.0, 4.0) } else { extent(&imperfect) };
        let (first, last) = (low.floor() as i32, high.ceil().max(low.floor() + 1.0) as i32);
        let tick = |count: i32| {
            let share = 1.0 - 0.1_f64.powi(count);
            (share, format!("{:.*}%", (count - 2).max(0) as usize, 100.0 * share))
        };
        let mut ticks: Vec<_> = (first..=last).map(tick).collect();
        ticks.extend(values.contains(&1.0).then(|| (1.0, "100%".into())));
        Self { title, scale: Scale::Nines { perfect: f64::from(last) + 1.0 }, ticks, margin: 0.05 }
    }

    /// Seconds from 0 to `end`.
    pub fn of_time(end: f64) -> Self {
        let ticks = round_steps(end).into_iter().map(|tick| (tick, tidy(tick))).collect();
        Self { title: "Seconds after the warm-up".into(), scale: Scale::Linear, ticks, margin: 0.0 }
    }

    /// An axis for a sweep, and each value's place on it. Values that are not numbers stand in a row.
    pub fn of_sweep(title: &str, values: &[&str]) -> (Self, Vec<f64>) {
        let numbers: Option<Vec<f64>> =
            values.iter().map(|text| text.parse().ok().filter(|n: &f64| n.is_finite())).collect();
        let margin = if numbers.is_some() { 0.04 } else { 0.2 };
        let places =
            numbers.unwrap_or_else(|| (0..values.len()).map(|index| index as f64).collect());
        let scale = if margin < 0.2 && is_wide(&places) { Scale::Log } else { Scale::Linear };
        let short = |text: &&str| text.chars().take(18).collect::<String>();
        let mut ticks: Vec<_> = places.iter().copied().zip(values.iter().map(short)).collect();
        ticks.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut axis = Self { title: title.into(), scale, ticks: ticks.clone(), margin };
        // Labels that would run into each other give way, but never the two that end the axis.
        let (room, mut before, last) = (0.6 / MAX_TICKS as f64, f64::MIN, ticks.len() - 1);
        let spaced = ticks.into_iter().enumerate().filter(|(index, (value, _))| {
            let share = axis.share(*value);
            let clear = share - before > room && share < 1.0 - margin - room;
            let kept = *index == 0 || *index == last || clear;
            before = if kept { share } else { before };
            kept
        });
        axis.ticks = spaced.map(|(_, tick)| tick).collect();
        (axis, places)
    }

    fn measure(&self, value: f64) -> f64 {
        match self.scale {
            Scale::Linear => value,
            Scale::Log => value.max(f64::MIN_POSITIVE).ln(),
            Scale::Nines { perfect } => nines(value.min(1.0)).min(perfect),
        }
    }

    /// How far along the axis a value lies, from 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        let Range { start, end } = self.range();
        let (start, end) = (self.measure(start), self.measure(end));
        let share = if end > start { (self.measure(value) - start) / (end - start) } else { 0.5 };
        ((share + self.margin) / (1.0 + 2.0 * self.margin)).clamp(0.0, 1.0)
    }
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (from, to): (i32, i32)) -> i32 {
        from + (self.share(*value) * f64::from(to - from)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let light = hint.weight().allow_light_points();
        self.ticks.iter().map(|&(value, _)| value).filter(|_| !light).collect()
    }

    fn range(&self) -> Range<f64> {
        self.ticks[0].0..self.ticks[self.ticks.len() - 1].0
    }
}

impl ValueFormatter<f64> for Axis {
    fn format_ext(&self, value: &f64) -> String {
        let tick = self.ticks.iter().find(|(tick, _)| tick == value);
        tick.map(|(_, label)| label.clone()).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: &Axis) -> Vec<&str> {
        axis.ticks.iter().map(|(_, label)| &**label).collect()
    }

    #[test]
    fn nines_are_evenly_spaced_and_perfection_has_its_own_place() {
        let axis = Axis::of_nines(String::new(), &[0.95, 0.9995, 1.0]);
        assert_eq!(labels(&axis), ["90%", "99%", "99.9%", "99.99%", "100%"]);
        let [a, b, c] = [0.9, 0.999, 1.0].map(|share| axis.share(share));
        assert!((b - a - (c - b)).abs() < 1e-9 && c > axis.share(0.9999));
    }

    #[test]
    fn ticks_are_round_and_enclose_the_values() {
        assert_eq!(labels(&Axis::of_time(0.3)), ["0", "0.05", "0.1", "0.15", "0.2", "0.25", "0.3"]);
        assert_eq!(round_powers(3.0, 140.0), [2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 200.0]);
        assert_eq!(labels(&Axis::of_sweep("", &["100", "0", "1", "50"]).0), ["0", "50", "100"]);
        assert_eq!(Axis::of_sweep("", &["static", "dynamic"]).1, [0.0, 1.0]);
    }
}
