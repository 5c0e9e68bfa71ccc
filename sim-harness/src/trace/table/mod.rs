//! Delimited tables with a row for each sample, as people and spreadsheets save them.

mod cells;
mod columns;
mod guess;
mod layout;
mod marks;

use neighbourcast_shared::geometry::{Vec3, is_coordinate};

use self::{
    cells::Cells,
    columns::{Columns, ROLES},
    layout::Layout,
    marks::Marks,
};
use super::{
    Refusal, at_line, dates,
    number::{coordinate, instant, number, place},
    sample::Sample,
    samples::{Meaning, Samples},
};
use crate::{
    scenario::{Axis, Scenario},
    text_file::excerpt,
};

pub(super) fn read(text: &str, scenario: &Scenario) -> Result<Samples, Refusal> {
    let layout = layout::find(text)?;
    let Layout { separator, ref names, .. } = layout;
    let width = match layout.rows.clone().next().transpose()? {
        Some((_, cells)) if names.is_empty() => cells.len(),
        _ => names.len(),
    };
    let columns = choose(&layout, width, scenario).map_err(|why| at_line(layout.line, why))?;
    let name = |role: usize| names.get(columns[role]).map_or("", |name| name);
    let height = columns::height(names, scenario.columns.as_deref(), columns);
    let height = height.map_err(|why| at_line(layout.line, why))?;
    let mut samples = Samples::new(describe(names, columns, height), Meaning::Sightings);
    for (axis, column) in samples.axes.iter_mut().zip([Some(columns[2]), Some(columns[3]), height])
    {
        *axis = column
            .map_or(String::new(), |it| names.get(it).map_or(axis.clone(), |name| excerpt(name)));
    }
    samples.time_unit = columns::time_unit(name(1));
    samples.degrees = columns::is_degrees(name(2)) && columns::is_degrees(name(3));
    let are_dates = samples.time_unit.is_none() && has_compact_dates(&layout, columns[1]);
    if are_dates {
        samples.account.push("times are read as YYYYMMDDhhmmss".into());
    } else if columns::counts_frames(name(1)) && scenario.time_scale.is_none() {
        samples.account.push("a frame is taken to last 1 s, as there is no --time-scale".into());
    } else if names.is_empty() && scenario.time_scale.is_none() {
        samples.account.push("times are taken as seconds, as there is no --time-scale".into());
    }

    let (mut marks, mut unplaced, mut heightless) = (Marks::default(), 0, 0);
    let mut rows = layout.rows.enumerate().peekable();
    while let Some((index, row)) = rows.next() {
        let (line, cells) = row?;
        let [id, t, x, y] = columns.map(|column| cells.get(column).map_or("", |cell| cell));
        let is_units = || index == 0 && [t, x, y].iter().all(|cell| is_unit(cell));
        if !names.is_empty() && is_units() {
            samples.time_unit = columns::time_unit(t).or(samples.time_unit);
            continue;
        } else if cells == *names {
            continue;
        } else if rows.peek().is_none() && is_total(&cells) {
            samples.account.push(format!("the totals on line {line} are left out"));
            continue;
        }
        // Between blanks a missing cell leaves no trace, and shifts the others.
        if cells.len() > width || separator == ' ' && cells.len() < width {
            return Err(at_line(line, misfit(cells.len(), width, separator)));
        }
        let t_value =
            dates::compact(t).filter(|_| are_dates).map_or_else(|| instant(t, line), Ok)?;
        if x.is_empty() && y.is_empty() {
            unplaced += 1;
            continue;
        }
        let z = height.map(|column| cells.get(column).map_or("", |cell| cell));
        let z = match z {
            Some(z) if scenario.up == Some(Axis::Y) => coordinate(z, "z", line)?,
            // Loggers often lack a height for some rows. The entity then keeps its last.
            Some(z) => number(z).filter(|&z| is_coordinate(z)).unwrap_or(f64::NAN),
            None => 0.0,
        };
        heightless += usize::from(z.is_nan());
        let at = Vec3 { z, ..place(x, y, None, line)? };
        [(t, false), (x, true), (y, true)].iter().for_each(|&(n, is)| marks.note(n, is, line));
        if id.is_empty() {
            return Err(at_line(line, "the id is missing"));
        }
        samples.push(whole(id), Sample { t: t_value, at, line })?;
    }
    marks.check(separator)?;
    samples.account.extend((unplaced > 0).then(|| format!("rows without a place: {unplaced}")));
    samples
        .account
        .extend((heightless > 0).then(|| format!("rows without a height: {heightless}")));
    Ok(samples)
}

/// Whether every number in the column of times is a date such as 20240301100000.
fn has_compact_dates(layout: &Layout<'_>, column: usize) -> bool {
    let cells =
        layout.rows.clone().flatten().filter_map(|(_, cells)| cells.into_iter().nth(column));
    let mut numbers = cells.filter(|cell| number(cell).is_some()).peekable();
    numbers.peek().is_some() && numbers.all(|cell| dates::compact(&cell).is_some())
}

fn choose(layout: &Layout<'_>, width: usize, scenario: &Scenario) -> Result<Columns, Refusal> {
    let option = scenario.columns.as_deref();
    if option.is_some() || !layout.names.is_empty() {
        let columns = columns::choose(&layout.names, option, scenario.time_scale.is_some())?;
        let needed = columns.iter().max().map_or(0, |last| last + 1);
        let too_few = || format!("--columns needs {needed} columns, and there are {width}");
        return (needed <= width).then_some(columns).ok_or_else(too_few);
    }
    let guessed = if width == ROLES.len() { guess::columns(layout.rows.clone()) } else { None };
    guessed.ok_or_else(|| {
        format!(
            "there is no header, and it is not plain which of the {width} columns hold id, time, \
             x and y; give their order, as in --columns id,t,x,y or --columns t,id,x,y"
        )
    })
}

fn describe(names: &Cells<'_>, columns: Columns, height: Option<usize>) -> String {
    let roles = ROLES.into_iter().zip(columns).chain(height.map(|column| ("z", column)));
    let parts = roles.map(|(role, column)| match names.get(column) {
        Some(name) => format!("{role} = `{}`", excerpt(name)),
        None => format!("{role} = column {}", column + 1),
    });
    format!("a table with {}", parts.collect::<Vec<_>>().join(", "))
}

/// Whether a cell could be part of a row of units below the header, such as `s` or `[m]`.
fn is_unit(cell: &str) -> bool {
    !cell.contains(char::is_numeric) && cell.parse::<f64>().is_err()
}

fn is_total(cells: &Cells<'_>) -> bool {
    let label = cells.first().map(|cell| cell.trim_end_matches(':').to_lowercase());
    matches!(
        label.as_deref(),
        Some("total" | "totals" | "grand total" | "sum" | "mean" | "average")
    )
}

fn misfit(cells: usize, width: usize, separator: char) -> String {
    let hint = match separator {
        ',' => "; a comma inside a number or a name needs quotes",
        ' ' if cells > width => "; a space inside a name needs quotes",
        _ => "",
    };
    format!("the row has {cells} cells, but the table has {width} columns{hint}")
}

/// An id without the `.0` that some programs add. Long ids would not survive as numbers.
fn whole(id: &str) -> &str {
    match id.split_once(['.', ',']) {
        Some((whole, zeros)) if number(whole).is_some() && zeros.bytes().all(|b| b == b'0') => {
            whole
        }
        _ => id,
    }
}
