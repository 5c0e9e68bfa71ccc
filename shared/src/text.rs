//! Text for people to read, and text that people have saved.

#[cfg(feature = "quic")]
use std::borrow::Cow;

/// The text in a file: UTF-8, or UTF-16 if a byte-order mark says so. The mark is dropped, and
/// whatever is not text becomes U+FFFD.
#[cfg(feature = "quic")]
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// As [`decode`], but none unless all of it is text. It is for secrets, where every byte counts.
#[cfg(feature = "quic")]
pub fn decode_strictly(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let (text, _, has_bad_bytes) = encoding_rs::UTF_8.decode(bytes);
    (!has_bad_bytes).then_some(text)
}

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
    #[cfg(feature = "quic")]
    fn a_mark_chooses_the_encoding_and_nothing_else_does() {
        for saved in [&b"Zo\xc3\xab"[..], b"\xef\xbb\xbfZo\xc3\xab", b"\xff\xfeZ\0o\0\xeb\0"] {
            assert_eq!(super::decode(saved), "Zoë");
            assert_eq!(super::decode_strictly(saved).unwrap(), "Zoë");
        }
        assert_eq!(super::decode(b"Zo\xeb"), "Zo\u{fffd}");
        assert_eq!(super::decode_strictly(b"Zo\xeb"), None);
    }

    #[test]
    fn escapes_and_line_breaks_do_not_survive() {
        assert_eq!(super::printable("Zoë\x1b[2J\n\u{202e}"), "Zoë\u{fffd}[2J\u{fffd}\u{fffd}");
    }
}
