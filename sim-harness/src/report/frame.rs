//! The rectangle in which a plot's data lie, with its grid, labels and titles.

use super::{
    axis::Axis,
    canvas::{Anchor, Canvas, FAINT, Font, GRID, LINE, Pixel, shortened, width},
    labels::spread,
};

/// The free border of a plot.
pub(super) const PAD: f64 = 8.0;
/// The longest label of a swept value.
const MAX_LABEL: f64 = 170.0;

pub(super) struct Frame<'a> {
    pub x: &'a Axis,
    pub y: &'a Axis,
    pub left: f64,
    pub right: f64,
    pub top: f64,
    pub height: f64,
    /// The width of the whole plot.
    pub room: f64,
}

fn widest<'a>(labels: impl IntoIterator<Item = &'a String>) -> f64 {
    labels.into_iter().map(|label| width(label)).fold(0.0, f64::max)
}

impl<'a> Frame<'a> {
    pub fn new(x: &'a Axis, y: &'a Axis, room: f64, height: f64) -> Self {
        let titles = LINE * if y.scale_note().is_some() { 2.0 } else { 1.0 };
        let left = PAD + titles + widest(y.ticks.iter().map(|tick| &tick.1)) + PAD;
        Self { x, y, left, right: room - 2.0 * PAD, top: PAD, height, room }
    }

    pub fn bottom(&self) -> f64 {
        self.top + self.height
    }

    pub fn across(&self, x: f64) -> f64 {
        self.left + self.x.share(x) * (self.right - self.left)
    }

    pub fn down(&self, y: f64) -> f64 {
        self.bottom() - self.y.share(y) * self.height
    }

    pub fn pixel(&self, x: f64, y: f64) -> Pixel {
        (self.across(x), self.down(y))
    }

    /// Draws both axes, and gives the height at which they end.
    pub fn draw(&self, canvas: &mut Canvas) -> f64 {
        canvas.group("y axis", "", |canvas| self.draw_y(canvas));
        let mut end = 0.0;
        canvas.group("x axis", "", |canvas| end = self.draw_x(canvas));
        end
    }

    fn draw_y(&self, canvas: &mut Canvas) {
        for (value, label) in &self.y.ticks {
            let y = self.down(*value);
            let (colour, dashes) =
                if self.y.sets_apart(*value) { (FAINT, "1 3") } else { (GRID, "none") };
            canvas.line("grid", &[(self.left, y), (self.right, y)], colour, 1.0, dashes);
            canvas.text((self.left - 5.0, y), label, Font::NOTE.anchored(Anchor::End));
        }
        let (x, middle) = (PAD + 4.0, self.top + self.height / 2.0);
        canvas.text((x, middle), &self.y.title, Font::TITLE.turned(-90.0));
        if let Some(note) = self.y.scale_note() {
            let font = Font::NOTE.anchored(Anchor::Middle).turned(-90.0);
            canvas.text((x + LINE, middle), note, font);
        }
    }

    fn draw_x(&self, canvas: &mut Canvas) -> f64 {
        let ticks = self.x.ticks.iter();
        let mut ticks: Vec<_> = ticks
            .map(|(value, label)| (self.across(*value), shortened(label, MAX_LABEL)))
            .collect();
        let (span, level) =
            (self.right - self.left, widest(ticks.iter().map(|tick| &tick.1)) + 4.0);
        // A sweep's labels stand on end rather than be left out.
        let on_end = self.x.is_swept && level * ticks.len() as f64 > span + 2.0 * PAD;
        let pitch = if on_end { LINE - 2.0 } else { level };
        let stride = (pitch * (ticks.len() - 1) as f64 / span).ceil().max(1.0) as usize;
        ticks = ticks.into_iter().step_by(stride).collect();
        let wanted: Vec<_> = ticks.iter().map(|tick| tick.0).collect();
        let places = spread(&wanted, pitch, pitch / 2.0, self.room - pitch / 2.0);
        let (bottom, start) = (self.bottom(), self.bottom() + 9.0);
        for ((x, label), place) in ticks.iter().zip(places) {
            let path = [(*x, self.top), (*x, bottom)];
            canvas.line("grid", &path, GRID, 1.0, "none");
            canvas.line("tick", &[(*x, bottom), (place, start - 2.0)], FAINT, 1.0, "none");
            match on_end {
                true => canvas.text(
                    (place, start),
                    label,
                    Font::NOTE.anchored(Anchor::End).turned(-90.0),
                ),
                false => {
                    canvas.text((place, start + 6.0), label, Font::NOTE.anchored(Anchor::Middle))
                }
            }
        }
        let y = start + if on_end { level } else { LINE } + LINE / 2.0;
        let note = self.x.scale_note().map(|note| format!(", {note}")).unwrap_or_default();
        let title = shortened(&format!("{}{note}", self.x.title), span);
        canvas.text(((self.left + self.right) / 2.0, y), &title, Font::TITLE);
        y + LINE / 2.0
    }
}
