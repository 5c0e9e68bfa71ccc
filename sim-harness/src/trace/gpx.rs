//! GPX 1.0 and 1.1, as receivers and sports apps write it. Each track is an entity.
//!
//! The gpx crate is not used, since its errors name no line.

use neighbourcast_shared::{
    geometry::{Vec3, is_coordinate},
    table::Set,
};

use super::{
    Refusal,
    number::{instant, number, place},
    sample::Sample,
    samples::{Meaning, Samples, check_size},
    xml::{Part, Walk, attribute},
};

pub(super) const ROOT: &str = "gpx";

/// Its time is NaN until one is read, and so is its height.
type Point = Sample;

#[derive(Default)]
struct Track {
    name: String,
    points: Vec<Point>,
}

pub(super) fn read(text: &str) -> Result<Samples, Refusal> {
    let (tracks, plans) = tracks(text)?;
    let mut samples = Samples::new("GPX", Meaning::Sightings);
    samples.degrees = true;
    samples.axes = ["lon", "lat", "ele"].map(Into::into);
    let mut names = Set::default();
    let mut untimed = 0;
    let mut repeated = 0;
    for (Track { name, mut points }, number) in tracks.into_iter().zip(1..) {
        untimed += points.extract_if(.., |point| point.t.is_nan()).count();
        // A receiver that takes several fixes a second may write only whole seconds.
        let timed = points.len();
        points.dedup_by(|a, b| a.t == b.t);
        repeated += timed - points.len();
        // Apps give every track the same name, such as "Morning Run".
        let mut name = if name.is_empty() { format!("track {number}") } else { name };
        while !points.is_empty() && !names.insert(name.clone()) {
            name = format!("{name}, track {number}");
        }
        points.into_iter().try_for_each(|point| samples.push(&name, point))?;
    }
    if names.is_empty() && untimed + plans > 0 {
        return Err(
            "this GPX file has no track with times; a planned route cannot be replayed".into()
        );
    }
    for (count, what) in [
        (untimed, "points without a time"),
        (repeated, "points that repeat a time"),
        (plans, "waypoints and routes left out"),
    ] {
        samples.account.extend((count > 0).then(|| format!("{what}: {count}")));
    }
    Ok(samples)
}

/// The tracks, and how many waypoints and routes there are besides.
fn tracks(text: &str) -> Result<(Vec<Track>, usize), Refusal> {
    let mut walk = Walk::new(text);
    let mut tracks = Vec::new();
    let mut track = Track::default();
    let mut content = String::new();
    let mut plans = 0;
    let mut count = 0;
    while let Some(part) = walk.advance()? {
        let line = walk.line;
        let path = Vec::from_iter(walk.path.iter().skip(1).map(String::as_str));
        match (part, &path[..], track.points.last_mut()) {
            (Part::Open(point), ["trk", "trkseg", "trkpt"], _) => {
                let value = |name| attribute(&point, name, line);
                let at = Vec3 { z: f64::NAN, ..place(&value("lon")?, &value("lat")?, None, line)? };
                track.points.push(Point { t: f64::NAN, at, line });
                count += 1;
                check_size(tracks.len(), count, line)?;
            }
            (Part::Open(_), ["wpt" | "rte"], _) => plans += 1,
            (Part::Open(_), ..) => content.clear(),
            (Part::Text(text), ..) => content += &text,
            (Part::Close, ["trk", "trkseg", "trkpt", "time"], Some(point))
                if !content.trim().is_empty() =>
            {
                point.t = instant(content.trim(), line)?;
            }
            (Part::Close, ["trk", "trkseg", "trkpt", "ele"], Some(point)) => {
                let height = number(content.trim()).filter(|&z| is_coordinate(z));
                point.at.z = height.unwrap_or(f64::NAN);
            }
            (Part::Close, ["trk", "name"], _) => track.name = content.trim().into(),
            (Part::Close, ["trk"], _) => {
                tracks.push(std::mem::take(&mut track));
                check_size(tracks.len(), count, line)?;
            }
            _ => {}
        }
    }
    Ok((tracks, plans))
}
