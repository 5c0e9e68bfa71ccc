//! Text files as people save them: any common encoding and line ending.

use std::{borrow::Cow, fs::File, io::Read, path::Path};

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// The bytes of a file or a pipe. More than `limit` are refused.
pub(crate) fn read(path: &Path, limit: u64) -> Result<Vec<u8>, String> {
    let too_large = || format!("the file is larger than the limit of {} MiB", limit >> 20);
    let unreadable = |error| format!("cannot read the file: {error}");
    let file = File::open(path).map_err(unreadable)?;
    let size = file.metadata().map_err(unreadable)?.len();
    if size > limit {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(size as usize);
    let mut file = file.take(limit);
    file.read_to_end(&mut bytes).map_err(unreadable)?;
    if file.into_inner().read(&mut [0]).map_err(unreadable)? > 0 {
        return Err(too_large());
    }
    Ok(bytes)
}

/// The text in UTF-8, UTF-16 or Windows-1252 bytes, with every line ending as `\n` or `\r\n`.
pub(crate) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, String> {
    if bytes.starts_with(b"\x1f\x8b") || bytes.starts_with(b"PK\x03\x04") {
        return Err("this is an archive or a spreadsheet; unpack it, or save it as text".into());
    }
    let wide = match bytes {
        [1..=255, 0, _, 0, ..] => Some(UTF_16LE),
        [0, 1..=255, 0, ..] => Some(UTF_16BE),
        _ => None,
    };
    let marked = Encoding::for_bom(bytes).map(|(encoding, _)| encoding);
    let text = match (marked.or(wide), str::from_utf8(bytes)) {
        (None, Ok(text)) => Cow::Borrowed(text),
        (encoding, _) => encoding.unwrap_or(WINDOWS_1252).decode(bytes).0,
    };
    if let Some(offset) = text.find('\0') {
        return Err(format!("line {}: this is not a text file", line_at(&text, offset)));
    }
    // DOS programs end a file with Ctrl-Z, and old Mac ones end a line with a bare CR.
    let bare_return = text.match_indices('\r').any(|(at, _)| !text[at + 1..].starts_with('\n'));
    if bare_return || text.ends_with('\x1a') {
        return Ok(text.trim_end_matches('\x1a').replace("\r\n", "\n").replace('\r', "\n").into());
    }
    Ok(text)
}

/// The number, from 1, of the line that holds the byte at `offset`.
pub(crate) fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

/// The start of a text, short enough to quote in a message.
pub(crate) fn excerpt(text: &str) -> String {
    let text = text.trim();
    let start: String = text.chars().take(60).map(|c| if c == '\t' { ' ' } else { c }).collect();
    if start.len() < text.len() { start + "…" } else { start }
}
