//! Splitting text into rows of cells.
//!
//! The `csv` crate cannot split on runs of blanks, or pass over comments of more than one kind.

use std::borrow::Cow;

use super::super::{Refusal, at_line, comment};

/// The most cells in a row.
const MAX_CELLS: usize = 4096;

/// What may separate cells, in the order in which to try them. A space stands for any run of blanks.
pub(super) const SEPARATORS: [char; 5] = ['\t', ';', '|', ',', ' '];

/// A row's cells, trimmed and unquoted, without the empty ones at its end.
pub(super) type Cells<'a> = Vec<Cow<'a, str>>;

/// The rows of a text, without comments and rows that hold neither letters nor digits.
#[derive(Clone)]
pub(super) struct Rows<'a> {
    rest: &'a str,
    line: usize,
    separator: char,
}

impl<'a> Rows<'a> {
    /// `line` is the number of the first line of `text`.
    pub fn new(text: &'a str, line: usize, separator: char) -> Self {
        Self { rest: text, line, separator }
    }

    fn ends_cell(&self, c: char) -> bool {
        c == '\n' || c == self.separator || self.separator == ' ' && c.is_whitespace()
    }

    fn skip_blanks(&mut self) {
        let separator = self.separator;
        let blank = |c: char| c.is_whitespace() && c != '\n' && (c != separator || c == ' ');
        self.rest = self.rest.trim_start_matches(blank);
    }

    fn cell(&mut self) -> Result<Cow<'a, str>, &'static str> {
        self.skip_blanks();
        let Some(quoted) = self.rest.strip_prefix('"') else {
            let end = self.rest.find(|c| self.ends_cell(c)).unwrap_or(self.rest.len());
            let (cell, rest) = self.rest.split_at(end);
            self.rest = rest;
            return Ok(cell.trim_end().into());
        };
        let mut end = 0;
        loop {
            end += quoted[end..].find('"').ok_or("a quote is never closed")?;
            if !quoted[end + 1..].starts_with('"') {
                break;
            }
            end += 2;
        }
        let (cell, rest) = (&quoted[..end], &quoted[end + 1..]);
        self.line += cell.matches('\n').count();
        self.rest = rest;
        if self.separator != ' ' {
            self.skip_blanks();
        }
        if self.rest.starts_with(|c| !self.ends_cell(c)) {
            return Err("text follows a closing quote");
        }
        Ok(if cell.contains('"') { cell.replace("\"\"", "\"").into() } else { cell.trim().into() })
    }

    /// The cells up to the end of the row, whatever they hold.
    pub fn row(&mut self) -> Result<Cells<'a>, &'static str> {
        let mut cells = Vec::new();
        loop {
            cells.push(self.cell()?);
            let mut rest = self.rest.chars();
            let ending = rest.next();
            self.rest = rest.as_str();
            if matches!(ending, None | Some('\n')) {
                self.line += 1;
                while cells.pop_if(|cell| cell.is_empty()).is_some() {}
                return Ok(cells);
            } else if cells.len() == MAX_CELLS {
                return Err("the row has more than 4096 cells");
            }
        }
    }
}

impl<'a> Iterator for Rows<'a> {
    /// The row's line, and its cells.
    type Item = Result<(usize, Cells<'a>), Refusal>;

    fn next(&mut self) -> Option<Self::Item> {
        while !self.rest.is_empty() {
            let (first, rest) = self.rest.split_once('\n').unwrap_or((self.rest, ""));
            if comment(first).is_none() && first.contains(char::is_alphanumeric) {
                let line = self.line;
                return Some(self.row().map(|cells| (line, cells)).map_err(|why| {
                    self.rest = "";
                    at_line(line, why)
                }));
            }
            (self.rest, self.line) = (rest, self.line + 1);
        }
        None
    }
}
