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
};
use crate::text_file::{excerpt, line_at};

const ROOT: &str = "fcd-export";
/// SUMO lists its options in a comment or as metadata. Nothing else says that x and y are degrees.
const GEO_OPTION: &str = "fcd-output.geo";
/// The ways in which SUMO lets an option be turned on, in either case.
const ON: [&str; 6] = ["true", "1", "yes", "on", "x", "t"];
/// Far deeper than any real file; the XML reader keeps every open name.
const MAX_DEPTH: usize = 64;

pub(super) fn recognises(text: &str) -> bool {
    ["<?xml", "<!", "<fcd-export"].iter().any(|opening| text.trim_start().starts_with(opening))
}

pub(super) fn read(text: &str) -> Result<Samples, Refusal> {
    let mut samples = Samples::new("SUMO FCD", Meaning::Sightings);
    let mut reader = Reader::from_str(text);
    let (mut line, mut counted, mut depth, mut time) = (1, 0, 0, None);
    loop {
        let offset = text.floor_char_boundary(reader.buffer_position() as usize);
        line += line_at(&text[counted..offset], usize::MAX) - 1;
        counted = offset;
        let event = reader.read_event().map_err(|error| at_line(line, error))?;
        if let Event::Start(element) | Event::Empty(element) = &event {
            let value = |name| attribute(element, name, line);
            match (depth, &*String::from_utf8_lossy(element.name().as_ref())) {
                (0, ROOT) => {}
                (0, other) => {
                    let why = format!("this XML is `<{}>`, not SUMO's `<{ROOT}>`", excerpt(other));
                    return Err(at_line(line, why));
                }
                (1, "timestep") => time = Some(instant(&value("time")?, line)?),
                (_, kind @ ("vehicle" | "person" | "container")) => {
                    let outside = || at_line(line, format!("this {kind} is in no timestep"));
                    let t = time.filter(|_| depth > 1).ok_or_else(outside)?;
                    let (x, y, z) = (value("x")?, value("y")?, value("z").ok());
                    let at = place(&x, &y, z.as_deref(), line)?;
                    // Each kind numbers its own ids.
                    let id = value("id")?;
                    let name = if kind == "vehicle" { id } else { format!("{kind} {id}") };
                    samples.push(&name, Sample { t, at, line })?;
                }
                (_, GEO_OPTION) => samples.degrees |= is_geo_on(element),
                (MAX_DEPTH.., _) => return Err(at_line(line, "elements are nested too deeply")),
                _ => {}
            }
        }
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth = depth.saturating_sub(1),
            Event::Comment(remark) => {
                let remark = String::from_utf8_lossy(&remark);
                let option = remark.find(&format!("<{GEO_OPTION}")).map(|start| &remark[start..]);
                if let Some(Ok(Event::Empty(option))) =
                    option.map(|it| Reader::from_str(it).read_event())
                {
                    samples.degrees |= is_geo_on(&option);
                }
            }
            Event::Eof if depth == 0 => return Ok(samples),
            Event::Eof => return Err(at_line(line, format!("the file ends before `</{ROOT}>`"))),
            _ => {}
        }
    }
}

fn is_geo_on(option: &BytesStart<'_>) -> bool {
    attribute(option, "value", 0).is_ok_and(|value| ON.contains(&&*value.to_lowercase()))
}

fn attribute(element: &BytesStart<'_>, name: &str, line: usize) -> Result<String, Refusal> {
    let found = element.try_get_attribute(name).map_err(|error| at_line(line, error))?;
    let found = found.ok_or_else(|| at_line(line, format!("the attribute `{name}` is missing")))?;
    found.unescape_value().map(|value| value.trim().into()).map_err(|error| at_line(line, error))
}
