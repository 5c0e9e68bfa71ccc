//! The admin API's lists, for a person to read.

use neighbourcast_shared::text::printable;
use serde_json::Value;
use unicode_width::UnicodeWidthStr;

/// A column for each of these keys. Whatever players have chosen stays text.
pub fn table(rows: &[Value], keys: &[&str]) -> String {
    let cell = |value: &Value| match value {
        Value::Null => "-".into(),
        Value::String(text) if text.is_empty() => "-".into(),
        Value::String(text) => printable(text),
        Value::Number(number) if number.is_f64() => {
            format!("{:.1}", number.as_f64().unwrap_or_default())
        }
        other => other.to_string(),
    };
    let mut lines = vec![Vec::from_iter(keys.iter().map(|key| key.to_uppercase()))];
    lines.extend(rows.iter().map(|row| Vec::from_iter(keys.iter().map(|&key| cell(&row[key])))));
    let widths = Vec::from_iter(
        (0..keys.len()).map(|at| lines.iter().map(|line| line[at].width()).max().unwrap_or(0)),
    );
    let padded = |(cell, width): (&String, &usize)| {
        format!("{cell}{}", " ".repeat(width + 2 - cell.width()))
    };
    let line = |line: &Vec<String>| {
        String::from_iter(line.iter().zip(&widths).map(padded)).trim_end().to_owned()
    };
    Vec::from_iter(lines.iter().map(line)).join("\n")
}
