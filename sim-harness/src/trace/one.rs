//! The ONE simulator's external movement: a line of bounds, then `time id x y` rows. Its path
//! files have `id time,x,y time,x,y …` rows instead.

use super::{
    Refusal, at_line, data_lines,
    number::{instant, place},
    sample::Sample,
    samples::{Meaning, Samples},
};
use crate::text_file::excerpt;

fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().collect()
}

fn is_path(row: &str) -> bool {
    row.split_whitespace().nth(1).is_some_and(|word| word.matches(',').count() == 2)
}

pub(super) fn recognises(text: &str) -> bool {
    let mut lines = data_lines(text).map(|(_, line)| line);
    let bounds = lines.next().map(|line| words(line).into_iter().map(str::parse).collect());
    let (Some(Ok::<Vec<f64>, _>(bounds)), Some(row)) = (bounds, lines.next()) else { return false };
    match bounds.len() {
        7 => is_path(row),
        // The least and greatest time, x, y and perhaps z. BonnMotion's `#3D` can look the same.
        6 | 8 => {
            let is_row = |row: &str| (4..=bounds.len() / 2 + 1).contains(&words(row).len());
            let are_bounds = bounds.chunks(2).all(|pair| pair[0] <= pair[1]);
            are_bounds
                && is_row(row)
                && lines.take(3).all(is_row)
                && !text.trim_start().starts_with("#3D")
        }
        _ => false,
    }
}

pub(super) fn read(text: &str) -> Result<Samples, Refusal> {
    let rows = data_lines(text).skip(1);
    let has_paths = rows.clone().next().is_some_and(|(_, row)| is_path(row));
    let mut samples = match has_paths {
        true => Samples::new("the ONE's paths", Meaning::Waypoints),
        false => Samples::new("the ONE's external movement", Meaning::Sightings),
    };
    for (line, row) in rows {
        let mut push = |id, t, x, y, z| {
            samples.push(id, Sample { t: instant(t, line)?, at: place(x, y, z, line)?, line })
        };
        let misfit = |wanted| at_line(line, format!("`{}` is not `{wanted}`", excerpt(row)));
        match words(row)[..] {
            [id, ref waypoints @ ..] if has_paths => {
                for waypoint in waypoints {
                    let [t, x, y] = waypoint.split(',').collect::<Vec<_>>()[..] else {
                        return Err(misfit("id time,x,y …"));
                    };
                    push(id, t, x, y, None)?;
                }
            }
            [t, id, x, y] => push(id, t, x, y, None)?,
            [t, id, x, y, z] => push(id, t, x, y, Some(z))?,
            _ => return Err(misfit("time id x y")),
        }
    }
    Ok(samples)
}
