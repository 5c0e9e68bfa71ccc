//! Walking through XML, with the line of each part and the elements that hold it.

use quick_xml::{
    Reader,
    escape::unescape,
    events::{BytesStart, Event},
};

use super::{Refusal, at_line};
use crate::text_file::{excerpt, line_at};

/// Far deeper than any real file; every open name is kept.
const MAX_DEPTH: usize = 64;

pub(super) enum Part<'a> {
    Open(BytesStart<'a>),
    Close,
    /// Some of an element's text, without its escapes.
    Text(String),
    Comment(String),
}

pub(super) struct Walk<'a> {
    text: &'a str,
    reader: Reader<&'a [u8]>,
    /// The bytes whose lines have been counted.
    counted: usize,
    /// Whether the last part closed the last element of `path`.
    has_closed: bool,
    /// The line on which the last part starts.
    pub line: usize,
    /// The names, without prefixes, from the root down to the element that the last part is of.
    pub path: Vec<String>,
}

/// A document's outermost element.
pub(super) struct Root {
    pub name: String,
    pub line: usize,
}

/// None if the text is not XML.
pub(super) fn root(text: &str) -> Result<Option<Root>, Refusal> {
    let openings = ["<?xml", "<!", "<fcd-export", "<gpx"];
    if !openings.iter().any(|opening| text.trim_start().starts_with(opening)) {
        return Ok(None);
    }
    let mut walk = Walk::new(text);
    while walk.advance()?.is_some() {
        if let Some(name) = walk.path.pop() {
            return Ok(Some(Root { name, line: walk.line }));
        }
    }
    Err("the file holds no positions".into())
}

impl<'a> Walk<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut reader = Reader::from_str(text);
        reader.config_mut().expand_empty_elements = true;
        Self { text, reader, counted: 0, has_closed: false, line: 1, path: Vec::new() }
    }

    /// The next part, or none at the end of a whole document.
    pub fn advance(&mut self) -> Result<Option<Part<'a>>, Refusal> {
        if std::mem::take(&mut self.has_closed) {
            self.path.pop();
        }
        loop {
            let offset = self.text.floor_char_boundary(self.reader.buffer_position() as usize);
            self.line += line_at(&self.text[self.counted..offset], usize::MAX) - 1;
            self.counted = offset;
            let line = self.line;
            let part = match self.reader.read_event().map_err(|error| at_line(line, error))? {
                Event::Start(_) if self.path.len() == MAX_DEPTH => {
                    return Err(at_line(line, "elements are nested too deeply"));
                }
                Event::Start(element) => {
                    self.path.push(owned(element.local_name().as_ref()));
                    Part::Open(element)
                }
                Event::End(_) => {
                    self.has_closed = true;
                    Part::Close
                }
                Event::Text(text) => Part::Text(owned(&text)),
                Event::CData(text) => Part::Text(owned(&text)),
                Event::GeneralRef(name) => {
                    let written = format!("&{};", owned(&name));
                    Part::Text(unescape(&written).map_or(written.clone(), String::from))
                }
                Event::Comment(remark) => Part::Comment(owned(&remark)),
                Event::Eof => {
                    let Some(root) = self.path.first() else { return Ok(None) };
                    let why = format!("the file ends before `</{}>`", excerpt(root));
                    return Err(at_line(line, why));
                }
                _ => continue,
            };
            return Ok(Some(part));
        }
    }
}

fn owned(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

pub(super) fn attribute(
    element: &BytesStart<'_>,
    name: &str,
    line: usize,
) -> Result<String, Refusal> {
    let found = element.try_get_attribute(name).map_err(|error| at_line(line, error))?;
    let found = found.ok_or_else(|| at_line(line, format!("the attribute `{name}` is missing")))?;
    found.unescape_value().map(|value| value.trim().into()).map_err(|error| at_line(line, error))
}
