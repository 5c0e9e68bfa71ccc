//! Wide tables, which have a row for each time and a pair of columns for each entity.

use std::borrow::Cow;

use neighbourcast_shared::table::Table;

use super::{
    super::Refusal,
    columns::{self, LENGTH_UNITS, PLACES, among},
    shape::{Owner, Place},
};
use crate::text_file::excerpt;

/// What a header may call x, y and z. Of a table that has both kinds, the first is read.
const AXES: [[&str; 3]; 2] =
    [["x", "y", "z"], ["lon lng long longitude", "lat latitude", "alt altitude ele elevation"]];
/// A pair of columns with one of these words holds no place.
const NOT_PLACES: &str = "vel velocity speed acc accel acceleration dir direction rot rotation \
                          facing heading delta scale size err error";
/// The most bytes in a column's name. Any line above the rows is tried as a header.
const MAX_NAME: usize = 256;

/// The columns that are named as an entity's x, y and z.
type Found = [Vec<usize>; 3];

/// The words of a name, which also part where digits or a capital begin, as in `p1X`.
fn words(name: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for mut rest in name.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()) {
        while let Some((_, (end, _))) =
            rest.chars().zip(rest.char_indices().skip(1)).find(|&(last, (_, next))| {
                last.is_numeric() != next.is_numeric() || last.is_lowercase() && next.is_uppercase()
            })
        {
            words.push(&rest[..end]);
            rest = &rest[end..];
        }
        words.push(rest);
    }
    words
}

/// The entity and the axis that a column is of, as `Ann` and 0 for `Ann.pos_x (m)`.
fn read_name(name: &str, axes: [&str; 3]) -> Option<(String, usize)> {
    let is = |list: &str, word: &str| among(list, &word.to_lowercase());
    let axis = |word: &str| axes.iter().position(|names| is(names, word));
    let mut words = words(name);
    if matches!(words[..], [_, .., before, unit] if axis(before).is_some() && is(LENGTH_UNITS, unit))
        || name.ends_with([')', ']']) && words.last().is_some_and(|unit| is(LENGTH_UNITS, unit))
    {
        words.pop();
    }
    words.retain(|word| !is(PLACES, word));
    let index = words.iter().rposition(|word| axis(word).is_some())?;
    let is_rate = index > 0 && words[index - 1] == "v";
    let found = axis(words.remove(index))?;
    let is_place = !is_rate && !words.iter().any(|word| is(NOT_PLACES, word));
    (is_place && !words.is_empty()).then(|| (words.join(" "), found))
}

fn entities(names: &[Cow<'_, str>]) -> Option<Table<String, Found>> {
    let by_entity = |axes| {
        let mut entities = Table::<String, Found>::default();
        for (column, name) in names.iter().enumerate().filter(|(_, it)| it.len() <= MAX_NAME) {
            if let Some((entity, axis)) = read_name(name, axes) {
                entities.entry(entity).or_default()[axis].push(column);
            }
        }
        entities
    };
    let is_pair = |[x, y, _]: &&Found| !x.is_empty() && !y.is_empty();
    AXES.into_iter().map(by_entity).find(|entities| entities.values().filter(is_pair).count() > 1)
}

/// With a column of ids a table is long, and its further pairs are something else, such as a target.
pub(super) fn recognises(names: &[Cow<'_, str>]) -> bool {
    entities(names).is_some() && !names.iter().any(|name| columns::is_id(name))
}

pub(super) fn places(names: &[Cow<'_, str>]) -> Result<Vec<Place>, Refusal> {
    let name = |column: usize| excerpt(&names[column]);
    let place = |(entity, [x, y, z]): (String, Found)| match (&x[..], &y[..], &z[..]) {
        (&[a, b, ..], ..) | (_, &[a, b, ..], _) | (.., &[a, b, ..]) => Some(Err(format!(
            "both `{}` and `{}` are that axis of `{}`; rename one",
            name(a),
            name(b),
            excerpt(&entity)
        ))),
        (&[x], &[y], z) => {
            Some(Ok(Place { owner: Owner::Named(entity), x, y, z: z.first().copied() }))
        }
        (&[lone], ..) => Some(Err(format!("`{}` has no column of y to go with it", name(lone)))),
        (_, &[lone], _) => Some(Err(format!("`{}` has no column of x to go with it", name(lone)))),
        _ => None,
    };
    entities(names).into_iter().flatten().filter_map(place).collect()
}

pub(super) fn is_degrees(name: &str) -> bool {
    read_name(name, AXES[0]).is_none() && read_name(name, AXES[1]).is_some()
}

/// Whether a cell says that its entity is not there, as a player on the bench is not.
pub(super) fn is_absent(cell: &str) -> bool {
    cell.is_empty() || among("nan na n/a #n/a null none -", &cell.to_lowercase())
}
