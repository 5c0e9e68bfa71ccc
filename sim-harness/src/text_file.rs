//! Text files as people save them: perhaps gzipped, and with any line ending.

use std::{borrow::Cow, fs::File, io::Read, path::Path};

use flate2::bufread::MultiGzDecoder;
use neighbourcast_shared::text;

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

/// The content of a gzip file, or any other bytes as they are. More than `limit` are refused.
pub(crate) fn unpack(bytes: &[u8], limit: u64) -> Result<Cow<'_, [u8]>, String> {
    let decoder = MultiGzDecoder::new(bytes);
    if decoder.header().is_none() {
        return Ok(bytes.into());
    }
    let mut content = Vec::new();
    let read = decoder.take(limit + 1).read_to_end(&mut content);
    match read.map_err(|error| format!("the gzip file is damaged: {error}"))? as u64 {
        size if size <= limit => Ok(content.into()),
        _ => Err(format!("unpacked, the file is larger than the limit of {} MiB", limit >> 20)),
    }
}

/// The text in these bytes, with every line ending as `\n` or `\r\n`.
pub(crate) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, String> {
    if bytes.starts_with(b"\x1f\x8b") || bytes.starts_with(b"PK\x03\x04") {
        return Err("this is an archive or a spreadsheet; unpack it, or save it as text".into());
    }
    let text = text::decode(bytes);
    if let Some(offset) = text.find("\0\0") {
        let line = line_at(&text, offset);
        return Err(format!("line {line}: this is not a text file; save it as UTF-8"));
    }
    Ok(with_plain_lines(text))
}

/// Without padding NULs, the Ctrl-Z that ends a DOS file, and the bare CRs of old Mac programs.
fn with_plain_lines(mut text: Cow<'_, str>) -> Cow<'_, str> {
    if text.contains('\0') {
        text = text.replace('\0', "").into();
    }
    let bare_return = text.match_indices('\r').any(|(at, _)| !text[at + 1..].starts_with('\n'));
    if bare_return || text.ends_with('\x1a') {
        text = text.trim_end_matches('\x1a').replace("\r\n", "\n").replace('\r', "\n").into();
    }
    text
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
