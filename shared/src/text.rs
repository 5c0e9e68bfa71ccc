//! Text for people to read.

/// Makes other people's text safe to print. It replaces whatever could steer a terminal or reorder a line with U+FFFD.
pub fn printable(text: &str) -> String {
    let steers =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars().map(|c| if steers(c) { char::REPLACEMENT_CHARACTER } else { c }).collect()
}

/// A length of time, roughly.
pub fn span(seconds: u64) -> String {
    let rounded = |unit: u64| seconds.saturating_add(unit / 2) / unit;
    match seconds {
        0..120 => format!("{seconds} s"),
        120..7200 => format!("{} minutes", rounded(60)),
        7200..172_800 => format!("{} hours", rounded(3600)),
        _ => format!("{} days", rounded(86_400)),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_span_is_given_to_the_nearest_unit() {
        let spans = [119, 599, 601, 7201, 259_199, 259_201].map(super::span);
        assert_eq!(spans, ["119 s", "10 minutes", "10 minutes", "2 hours", "3 days", "3 days"]);
    }

    #[test]
    fn escapes_and_line_breaks_do_not_survive() {
        assert_eq!(super::printable("Zoë\x1b[2J\n\u{202e}"), "Zoë\u{fffd}[2J\u{fffd}\u{fffd}");
    }
}
