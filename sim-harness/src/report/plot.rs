//! Drawing one plot as SVG.

use neighbourcast_shared::text::printable;
use plotters::{
    coord::Shift,
    prelude::*,
    style::text_anchor::{HPos, Pos, VPos},
};

use super::axis::Axis;

/// The page's style sheet knows these three, and changes them in the dark.
const INK: RGBColor = RGBColor(0x1F, 0x29, 0x33);
const FAINT: RGBColor = RGBColor(0x61, 0x6E, 0x7C);
const GRID: RGBColor = RGBColor(0xE4, 0xE7, 0xEB);
const FAULT: RGBColor = RGBColor(0xD5, 0x5E, 0x00);

/// Okabe and Ito's colours, which suit colour-blind readers, and four more.
const COLOURS: [u32; 10] = [
    0x0072B2, 0xE69F00, 0x009E73, 0xCC79A7, 0xD55E00, 0x56B4E9, 0x8A63D2, 0x7B8794, 0xA6761D,
    0x1BA3A3,
];

const FONT: &str = "Helvetica, Arial, sans-serif";
/// About the width of a letter, and the height of a line, in pixels.
const LETTER: i32 = 7;
const LINE: i32 = 18;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

/// The colour of the series with this number, as `0xRRGGBB`.
pub(super) fn colour(number: usize) -> u32 {
    COLOURS[number % COLOURS.len()]
}

/// One of `count` shades of a colour, from light to dark. A single shade is the colour itself.
pub(super) fn shade(colour: u32, number: usize, count: usize) -> u32 {
    let darkness = (2.0 * number as f64 + 1.0) / count as f64 - 1.0;
    let (towards, share) = (if darkness < 0.0 { 255.0 } else { 0.0 }, 0.7 * darkness.abs());
    let mix = |part: u8| (f64::from(part) * (1.0 - share) + towards * share).round() as u8;
    let [_, red, green, blue] = colour.to_be_bytes().map(mix);
    u32::from_be_bytes([0, red, green, blue])
}

/// How a plot's series are drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Look {
    /// Dots with each series' name beside its first, on a wide canvas.
    Named,
    /// Dots joined by lines.
    Curves,
    /// Lines alone.
    Lines,
}

/// A point, with half the height of its error bar.
#[derive(Clone, Copy, Debug)]
pub(super) struct Dot {
    pub x: f64,
    pub y: f64,
    pub margin: f64,
}

#[derive(Clone, Debug)]
pub(super) struct Series {
    pub name: String,
    pub colour: u32,
    pub dots: Vec<Dot>,
    /// Small print for each dot, or for none.
    pub notes: Vec<String>,
}

/// One figure.
#[derive(Clone, Debug)]
pub struct Plot {
    /// Its file's name, without `.svg`.
    pub name: String,
    pub(super) look: Look,
    pub(super) x: Axis,
    pub(super) y: Axis,
    pub(super) series: Vec<Series>,
    /// Stretches of x to shade.
    pub(super) faults: Vec<(f64, f64)>,
}

fn text(size: i32, colour: &RGBColor) -> TextStyle<'static> {
    // plotters divides a size by 1.24 on its way to SVG.
    (FONT, f64::from(size) * 1.24).into_font().color(colour)
}

impl Series {
    fn ink(&self) -> RGBColor {
        let [_, red, green, blue] = self.colour.to_be_bytes();
        RGBColor(red, green, blue)
    }

    fn label(&self) -> (String, i32) {
        let name: String = printable(&self.name).chars().take(60).collect();
        let width = name.chars().count() as i32 * LETTER;
        (name, width)
    }
}

impl Plot {
    /// The plot as an SVG document.
    pub fn svg(&self) -> String {
        let (width, height) = if self.look == Look::Named { (820, 420) } else { (540, 320) };
        let legend = self.legend(width);
        let top = legend.last().map_or(0, |&(_, y)| y + LINE / 2);
        let mut svg = String::new();
        let size = (width as u32, (height + top) as u32);
        let area = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        self.draw(&area, &legend, top).expect("drawing into a string cannot fail");
        drop(area);
        svg
    }

    /// Where each series' entry starts, filling line after line.
    fn legend(&self, width: i32) -> Vec<(i32, i32)> {
        let (left, mut x, mut y) = (24, 24, LINE);
        let listed = self.series.iter().filter(|_| self.look != Look::Named);
        let places = listed.map(|series| {
            let needs = series.label().1 + 30;
            if x > left && x + needs > width {
                (x, y) = (left, y + LINE);
            }
            x += needs;
            (x - needs, y)
        });
        places.collect()
    }

    fn draw(&self, area: &Area<'_>, legend: &[(i32, i32)], top: i32) -> Drawn {
        area.fill(&WHITE)?;
        let mut chart = ChartBuilder::on(area)
            .margin(12)
            .margin_top(top + 12)
            .margin_right(24)
            .x_label_area_size(44)
            .y_label_area_size(88)
            .build_cartesian_2d(self.x.clone(), self.y.clone())?;
        (chart.configure_mesh().bold_line_style(GRID).axis_style(TRANSPARENT))
            .label_style(text(12, &FAINT))
            .axis_desc_style(text(13, &INK))
            .x_desc(printable(&self.x.title))
            .y_desc(printable(&self.y.title))
            .draw()?;
        let (across, down) = chart.plotting_area().get_pixel_range();
        let pixel = |x, y| chart.backend_coord(&(x, y));
        for &(from, to) in &self.faults {
            let corners = [(pixel(from, 0.0).0 - 1, down.start), (pixel(to, 0.0).0 + 1, down.end)];
            area.draw(&Rectangle::new(corners, FAULT.mix(0.13).filled()))?;
        }
        for series in &self.series {
            self.draw_series(area, series, pixel)?;
        }
        for (series, &(x, y)) in self.series.iter().zip(legend) {
            area.draw(&Circle::new((x, y), 5, series.ink().filled()))?;
            write(area, series, (x + 10, y))?;
        }
        if self.look == Look::Named {
            let dots =
                |series: &Series| series.dots.iter().map(|dot| pixel(dot.x, dot.y)).collect();
            self.note_dots(area, pixel)?;
            self.name_dots(area, &self.series.iter().map(dots).collect::<Vec<_>>(), across.end)?;
        }
        area.present()
    }

    fn draw_series(
        &self,
        area: &Area<'_>,
        series: &Series,
        pixel: impl Fn(f64, f64) -> (i32, i32),
    ) -> Drawn {
        let ink = series.ink();
        let path: Vec<_> = series.dots.iter().map(|dot| pixel(dot.x, dot.y)).collect();
        let strength = if self.look == Look::Named { 0.35 } else { 0.9 };
        area.draw(&PathElement::new(path, ink.mix(strength).stroke_width(2)))?;
        let dotted = self.look != Look::Lines || series.dots.len() == 1;
        for &Dot { x, y, margin } in series.dots.iter().filter(|_| dotted) {
            if margin > 0.0 {
                let bar = vec![pixel(x, y - margin), pixel(x, y + margin)];
                area.draw(&PathElement::new(bar, ink.mix(0.3).stroke_width(3)))?;
            }
            let radius = if self.look == Look::Named { 6 } else { 4 };
            area.draw(&Circle::new(pixel(x, y), radius, ink.filled()))?;
        }
        Ok(())
    }

    /// Writes each dot's note below it, unless another note is there.
    fn note_dots(&self, area: &Area<'_>, pixel: impl Fn(f64, f64) -> (i32, i32)) -> Drawn {
        let mut taken: Vec<(i32, i32, i32)> = Vec::new();
        let style = text(11, &FAINT).pos(Pos::new(HPos::Center, VPos::Center));
        for (dot, note) in self.series.iter().flat_map(|it| it.dots.iter().zip(&it.notes)) {
            let ((x, y), half) = (pixel(dot.x, dot.y), note.chars().count() as i32 * LETTER / 2);
            let clear = |&(at, row, other): &(i32, i32, i32)| {
                (x - at).abs() > half + other || (y - row).abs() > 12
            };
            if taken.iter().all(clear) {
                taken.push((x, y, half));
                area.draw(&Text::new(printable(note), (x, y + LINE - 2), &style))?;
            }
        }
        Ok(())
    }

    /// Puts each name in the first place beside its series where it covers no dot and no other name.
    fn name_dots(&self, area: &Area<'_>, dots: &[Vec<(i32, i32)>], right: i32) -> Drawn {
        let mut taken: Vec<_> = dots.iter().flatten().map(|&(x, y)| (x - 6, x + 6, y)).collect();
        for (series, dots) in self.series.iter().zip(dots) {
            let (Some(&(x, y)), width) = (dots.first(), series.label().1) else { continue };
            let rows = [0, 1, -1, 2, -2, 3].map(|row| y + row * LINE);
            let places = rows.into_iter().flat_map(|y| [(x + 11, y), (x - 9 - width, y)]);
            let free = |&(x, y): &(i32, i32)| {
                let covers = |&(from, to, row): &(i32, i32, i32)| {
                    from < x + width && x < to && (row - y).abs() < LINE - 4
                };
                x + width < right + 20 && y > LINE / 2 && !taken.iter().any(covers)
            };
            let place = places.into_iter().find(free).unwrap_or((x + 11, y));
            taken.push((place.0, place.0 + width, place.1));
            if place.0 > x {
                write(area, series, place)?;
            } else {
                let style = text(13, &INK).pos(Pos::new(HPos::Right, VPos::Center));
                area.draw(&Text::new(series.label().0, (x - 11, place.1), style))?;
            }
        }
        Ok(())
    }
}

fn write(area: &Area<'_>, series: &Series, at: (i32, i32)) -> Drawn {
    let style = text(13, &INK).pos(Pos::new(HPos::Left, VPos::Center));
    area.draw(&Text::new(series.label().0, at, style))
}
