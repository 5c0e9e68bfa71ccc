//! Numbers and times as they are written in traces.

use neighbourcast_shared::geometry::is_coordinate;
use toml::value::{Date, Datetime, Offset};

use super::{Refusal, at_line};
use crate::text_file::excerpt;

/// Nanoseconds since 1970 stay below this.
const MAX_TIME: f64 = 1e20;

/// A finite number with a decimal point or a decimal comma.
pub(super) fn number(text: &str) -> Option<f64> {
    let respelt = || text.replace(',', ".").replace('−', "-").parse();
    text.parse().or_else(|_| respelt()).ok().filter(|number: &f64| number.is_finite())
}

/// A number, a clock time such as `1:02:03.5`, or an ISO 8601 date and time, in seconds.
pub(super) fn time(text: &str) -> Option<f64> {
    number(text).or_else(|| clock(text)).or_else(|| date(text)).filter(|t| t.abs() < MAX_TIME)
}

/// `[days:]hours:minutes:seconds`. Two parts could be either end of that, so they are refused.
fn clock(text: &str) -> Option<f64> {
    let parts: Vec<_> = text.rsplit(':').take(5).collect();
    let seconds = parts.iter().zip([1.0, 60.0, 3600.0, 86_400.0]).map(|(part, unit)| {
        number(part).filter(|number| number.is_sign_positive()).map(|number| number * unit)
    });
    (3..=4).contains(&parts.len()).then(|| seconds.sum())?
}

fn date(text: &str) -> Option<f64> {
    // ISO 8601 also allows an offset without a colon.
    let with_colon = || {
        let (start, minutes) = text.split_at_checked(text.len().checked_sub(2)?)?;
        format!("{start}:{minutes}").parse().ok()
    };
    let Datetime { date, time, offset } = text.parse().ok().or_else(with_colon)?;
    let (Date { year, month, day }, time) = date.zip(time)?;
    // Years that start in March end with the leap day.
    let (year, month) = (i64::from(year) - i64::from(month < 3), (i64::from(month) + 9) % 12);
    let days = 365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5;
    let days = days + i64::from(day) - 719_469;
    let ahead = match offset {
        Some(Offset::Custom { minutes }) => i64::from(minutes),
        _ => 0,
    };
    let minutes = (days * 24 + i64::from(time.hour)) * 60 + i64::from(time.minute) - ahead;
    Some((minutes * 60 + i64::from(time.second)) as f64 + f64::from(time.nanosecond) * 1e-9)
}

/// Reads the value of `what` on a line, which must be fit for a coordinate.
pub(super) fn coordinate(text: &str, what: &str, line: usize) -> Result<f64, Refusal> {
    let number = number(text).ok_or_else(|| misread(text, what, "a number", line))?;
    let within = is_coordinate(number).then_some(number + 0.0);
    within.ok_or_else(|| misread(text, what, "between -1e15 and 1e15", line))
}

/// Reads the time on a line.
pub(super) fn instant(text: &str, line: usize) -> Result<f64, Refusal> {
    time(text).ok_or_else(|| misread(text, "the time", "a number, h:mm:ss or an ISO date", line))
}

fn misread(text: &str, what: &str, wanted: &str, line: usize) -> Refusal {
    let digits: String =
        text.chars().filter(|c| !c.is_whitespace() && !",.'".contains(*c)).collect();
    let hint = match number(text).is_none() && number(&digits).is_some() {
        true => "; write it without thousands separators",
        false => "",
    };
    match text {
        "" => at_line(line, format!("{what} is missing")),
        _ => at_line(line, format!("{what} is `{}`, which is not {wanted}{hint}", excerpt(text))),
    }
}
