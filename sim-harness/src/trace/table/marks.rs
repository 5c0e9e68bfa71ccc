//! Making sure that a comma in a number is a decimal comma, and not a thousands separator.

use super::super::{Refusal, at_line};

/// The decimal marks seen so far, each with the line and text of its first use.
#[derive(Default)]
pub(super) struct Marks {
    point: Option<(usize, String)>,
    comma: Option<(usize, String)>,
    /// A comma has stood where a thousands separator cannot.
    surely_decimal: bool,
    /// A coordinate has had no comma.
    bare: bool,
}

impl Marks {
    pub fn note(&mut self, number: &str, is_coordinate: bool, line: usize) {
        if number.contains('.') {
            self.point.get_or_insert_with(|| (line, number.into()));
        }
        match number.trim_start_matches(['-', '+', '−']).split_once(',') {
            Some((whole, part)) => {
                self.comma.get_or_insert_with(|| (line, number.into()));
                let grouped = (1..=3).contains(&whole.len()) && part.len() == 3;
                self.surely_decimal |= !grouped || whole.starts_with('0');
            }
            None => self.bare |= is_coordinate,
        }
    }

    /// Semicolons go with decimal commas, and commas with decimal points.
    pub fn check(self, separator: char) -> Result<(), Refusal> {
        let Some((line, number)) = self.comma else { return Ok(()) };
        let why = match self.point {
            Some((other, point)) => {
                format!("`{number}` has a comma but `{point}` on line {other} a point")
            }
            None if !self.surely_decimal && (separator == ',' || separator != ';' && self.bare) => {
                format!("the comma in `{number}` may mark decimals or thousands")
            }
            None => return Ok(()),
        };
        Err(at_line(line, format!("{why}; use one decimal mark and no thousands separators")))
    }
}
