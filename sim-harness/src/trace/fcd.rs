//! SUMO's floating car data: `<timestep>` elements that hold vehicles, persons and containers.

use quick_xml::{
    Reader,
    events::{BytesStart, Event},
};

use super::{
    Refusal, at_line,
    number::{instant, place},
    sample::Sample,
    samples::{Meaning, Samples},
    xml::{Part, Walk, attribute},
};

pub(super) const ROOT: &str = "fcd-export";
/// SUMO lists its options in a comment or as metadata. Nothing else says that x and y are degrees.
const GEO_OPTION: &str = "fcd-output.geo";
/// The ways in which SUMO lets an option be turned on, in either case.
const ON: [&str; 6] = ["true", "1", "yes", "on", "x", "t"];

pub(super) fn read(text: &str) -> Result<Samples, Refusal> {
    let mut samples = Samples::new("SUMO FCD", Meaning::Sightings);
    let mut walk = Walk::new(text);
    let mut time = None;
    while let Some(part) = walk.advance()? {
        let line = walk.line;
        match (part, walk.path.last().map(String::as_str)) {
            (Part::Open(step), Some("timestep")) if walk.path.len() == 2 => {
                time = Some(instant(&attribute(&step, "time", line)?, line)?);
            }
            (Part::Open(element), Some(kind @ ("vehicle" | "person" | "container"))) => {
                let value = |name| attribute(&element, name, line);
                let outside = || at_line(line, format!("this {kind} is in no timestep"));
                let t = time.filter(|_| walk.path.len() > 2).ok_or_else(outside)?;
                let at = place(&value("x")?, &value("y")?, value("z").ok().as_deref(), line)?;
                // Each kind numbers its own ids.
                let id = value("id")?;
                let name = if kind == "vehicle" { id } else { format!("{kind} {id}") };
                samples.push(&name, Sample { t, at, line })?;
            }
            (Part::Open(option), Some(GEO_OPTION)) => samples.degrees |= is_geo_on(&option),
            (Part::Comment(remark), _) => {
                let option = remark.find(&format!("<{GEO_OPTION}")).map(|start| &remark[start..]);
                if let Some(Ok(Event::Empty(option))) =
                    option.map(|it| Reader::from_str(it).read_event())
                {
                    samples.degrees |= is_geo_on(&option);
                }
            }
            _ => {}
        }
    }
    Ok(samples)
}

fn is_geo_on(option: &BytesStart<'_>) -> bool {
    attribute(option, "value", 0).is_ok_and(|value| ON.contains(&&*value.to_lowercase()))
}
