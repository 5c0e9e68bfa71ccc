//! Dates and times of day, as seconds since 1970. One without an offset is taken as UTC.

use jiff::{
    civil::{Date, DateTime},
    fmt::temporal::Pieces,
    tz::Offset,
};

/// Week dates and ordinal dates, with and without hyphens. jiff reads calendar dates unasked.
const OTHER_DATES: [&str; 4] = ["%G-W%V-%u", "%GW%V%u", "%Y-%j", "%Y%j"];
/// A long number is taken for a date only within these years.
const COMPACT_YEARS: std::ops::Range<i16> = 1970..2100;

/// An ISO 8601 date, date and time, or time of day after a `T` or before an offset.
pub(super) fn iso(text: &str) -> Option<f64> {
    let (day, time) = match text.split_once(['T', 't', ' ']).filter(|(day, _)| !day.contains(':')) {
        Some(parts) => parts,
        None if text.matches(':').count() >= 2 || text.ends_with('Z') => ("", text),
        None => (text, "00"),
    };
    let other = || OTHER_DATES.iter().find_map(|format| Date::strptime(format, day).ok());
    let day = if day.is_empty() {
        Date::constant(1970, 1, 1)
    } else {
        day.parse().ok().or_else(other)?
    };

    // jiff takes neither 24:00 nor fractions of an hour or a minute, which ISO 8601 allows.
    let (clock, zone) = time.split_at(
        time.find(|c: char| !c.is_ascii_digit() && !":.,".contains(c)).unwrap_or(time.len()),
    );
    let (whole, fraction) = clock.split_once(['.', ',']).unwrap_or((clock, "0"));
    let unit = *[3600.0, 60.0, 1.0].get((whole.replace(':', "").len() / 2).checked_sub(1)?)?;
    let is_day_end =
        whole.strip_prefix("24").is_some_and(|rest| rest.chars().all(|c| "0:".contains(c)));
    let extra = unit * format!("0.{fraction}").parse::<f64>().ok()?
        + if is_day_end { 86_400.0 } else { 0.0 };
    let zone = if zone.trim() == "UTC" { "Z" } else { zone.trim() };
    let usual = format!("{day}T{}{zone}", if is_day_end { "00" } else { whole });
    let pieces = Pieces::parse(&usual).ok()?;
    let offset = pieces.to_numeric_offset().unwrap_or(Offset::UTC);
    Some(
        offset.to_timestamp(DateTime::from_parts(day, pieces.time()?)).ok()?.as_second() as f64
            + extra,
    )
}

/// `YYYYMMDDhhmm`, perhaps with seconds and their fraction. It is also a number, so a whole column must agree.
pub(super) fn compact(text: &str) -> Option<f64> {
    let (day, time) = text.split_at_checked(8)?;
    let time = match time.find(['.', ',']).unwrap_or(time.len()) {
        4 | 6 => time.into(),
        9 => format!("{}.{}", time.get(..6)?, time.get(6..)?),
        _ => return None,
    };
    day.parse::<Date>().ok().filter(|day| COMPACT_YEARS.contains(&day.year()))?;
    iso(&format!("{day}T{time}"))
}

/// The seconds in the unit that would make this a time since 1970 in the present century.
pub(super) fn unit_since_1970(time: f64) -> Option<(&'static str, &'static str)> {
    let units = [
        ("milliseconds", "0.001", 1e-3),
        ("microseconds", "0.000001", 1e-6),
        ("nanoseconds", "0.000000001", 1e-9),
    ];
    let fitting = units.into_iter().find(|unit| (9.4e8..4.1e9).contains(&(time * unit.2)));
    fitting.map(|(name, seconds, _)| (name, seconds))
}
