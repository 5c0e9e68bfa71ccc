//! Other people's text, made safe to print.

/// Replaces whatever could steer a terminal or reorder a line with U+FFFD.
pub fn printable(text: &str) -> String {
    let steers =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars().map(|c| if steers(c) { char::REPLACEMENT_CHARACTER } else { c }).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn escapes_and_line_breaks_do_not_survive() {
        assert_eq!(super::printable("Zoë\x1b[2J\n\u{202e}"), "Zoë\u{fffd}[2J\u{fffd}\u{fffd}");
    }
}
