//! Where a table's rows hold their times, and each of their places.

use super::{
    super::Refusal,
    columns::{self, Columns, ROLES},
    guess,
    layout::Layout,
    wide,
};
use crate::{scenario::Scenario, text_file::excerpt};

pub(super) struct Shape {
    pub time: usize,
    /// One in a long table, and one for each entity in a wide one.
    pub places: Vec<Place>,
    /// How the table was understood.
    pub account: String,
}

/// The columns of one place in a row.
pub(super) struct Place {
    pub owner: Owner,
    pub x: usize,
    pub y: usize,
    pub z: Option<usize>,
}

/// Whose a place is.
pub(super) enum Owner {
    InColumn(usize),
    Named(String),
}

impl Shape {
    pub fn of(layout: &Layout<'_>, width: usize, scenario: &Scenario) -> Result<Self, Refusal> {
        let names = &layout.names;
        let option = scenario.columns.as_deref();
        // Any other choice of columns asks for a long table.
        let time =
            option.and_then(|it| it.trim().strip_prefix("t=")).filter(|it| !it.contains('='));
        if option.is_some() == time.is_some() && wide::recognises(names) {
            let time = columns::time(names, time, scenario.time_scale.is_some())?;
            let places = wide::places(names)?;
            let [t, x, y] = [time, places[0].x, places[0].y].map(|column| excerpt(&names[column]));
            let account = format!(
                "a table with t = `{t}`, and {} pairs of columns such as `{x}` and `{y}`",
                places.len()
            );
            return Ok(Self { time, places, account });
        }
        let columns @ [id, time, x, y] = choose(layout, width, scenario)?;
        let z = columns::height(names, option, columns)?;
        let roles = ROLES.into_iter().zip(columns).chain(z.map(|column| ("z", column)));
        let parts = roles.map(|(role, column)| match names.get(column) {
            Some(name) => format!("{role} = `{}`", excerpt(name)),
            None => format!("{role} = column {}", column + 1),
        });
        let account = format!("a table with {}", parts.collect::<Vec<_>>().join(", "));
        Ok(Self { time, places: vec![Place { owner: Owner::InColumn(id), x, y, z }], account })
    }

    pub fn is_wide(&self) -> bool {
        self.places.len() > 1
    }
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
