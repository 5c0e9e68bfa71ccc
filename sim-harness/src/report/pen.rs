//! The colours, markers and dashes that tell series apart.

use std::f64::consts::{FRAC_PI_4, PI, TAU};

use super::canvas::{Canvas, Pixel};

/// The first six hues are Okabe and Ito's, which suit colour-blind readers. Each colour has a
/// contrast of 3 or more with both the light page and the dark one.
const COLOURS: [&str; 10] = [
    "#0A78BA", "#C48200", "#009E73", "#C872A2", "#D55E00", "#3A9BD0", "#8A63D2", "#7B8794",
    "#7F8F1E", "#D9486B",
];
const DASHES: [&str; 5] = ["9 6", "2 5", "10 5 2 5", "4 10", "2 4 2 11"];
/// Regular polygons: the number of corners, and the angle from straight up to the first.
const SHAPES: [(u8, f64); 5] = [(4, FRAC_PI_4), (3, 0.0), (4, 0.0), (3, PI), (5, 0.0)];

/// The colour with this number.
pub(super) fn colour(number: usize) -> &'static str {
    COLOURS[number % COLOURS.len()]
}

/// How one series is drawn. Marker 0 is a disc, and dash 0 is a solid line.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pen {
    pub colour: &'static str,
    pub marker: usize,
    pub dash: usize,
}

impl Pen {
    pub fn line(self, canvas: &mut Canvas, path: &[Pixel], width: f64) {
        let dashes = self.dash.checked_sub(1).map_or("none", |dash| DASHES[dash % DASHES.len()]);
        canvas.line("line", path, self.colour, width, dashes);
    }

    pub fn mark(self, canvas: &mut Canvas, at: Pixel, radius: f64) {
        self.shape(canvas, at, radius, self.colour);
    }

    /// A hollow marker, which leaves those inside it in view.
    pub fn ring(self, canvas: &mut Canvas, at: Pixel, radius: f64) {
        self.shape(canvas, at, radius, "none");
    }

    fn shape(self, canvas: &mut Canvas, (x, y): Pixel, radius: f64, fill: &str) {
        let Some(shape) = (self.marker % (SHAPES.len() + 1)).checked_sub(1) else {
            return canvas.disc("marker", (x, y), radius, fill, self.colour);
        };
        let (count, first) = SHAPES[shape];
        let angles = (0..count).map(|corner| first + TAU * f64::from(corner) / f64::from(count));
        let reach = 1.2 * radius;
        let corners: Vec<_> = angles.map(|a| (x + reach * a.sin(), y - reach * a.cos())).collect();
        canvas.polygon("marker", &corners, fill, self.colour);
    }
}
