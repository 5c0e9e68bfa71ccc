//! Keeps evenly spaced frames within a fixed size, however long or big the run.

use neighbourcast_shared::geometry::Rect;

use crate::{Frame, Replay, oracle::Sample};

/// The most peers, links, pairs and zones in all frames together.
const MAX_ITEMS: usize = 250_000;
/// The most frames.
const MAX_FRAMES: usize = 600;

#[derive(Default)]
pub(super) struct Film {
    frames: Vec<Frame>,
    /// One sample in 2 to this power is kept.
    halvings: u32,
    items: usize,
}

fn items(frame: &Frame) -> usize {
    let pairs = frame.links.len() + frame.mst.len() + frame.missed.len();
    frame.peers.len() + pairs + frame.zones.len()
}

impl Film {
    /// Whether the sample of this number is to be kept.
    pub fn wants(&self, number: usize) -> bool {
        number.trailing_zeros() >= self.halvings
    }

    pub fn add(
        &mut self,
        sample: &Sample,
        missed: &[(u32, u32)],
        mst: impl Iterator<Item = (u32, u32)>,
        zones: Vec<(Rect, Option<u32>)>,
    ) {
        let between_live = |pairs: &mut dyn Iterator<Item = (u32, u32)>| {
            let live = pairs.filter(|&(a, b)| sample.place(a).and(sample.place(b)).is_some());
            let mut pairs: Vec<_> = live.map(|(a, b)| (a.min(b), a.max(b))).collect();
            pairs.sort_unstable();
            pairs.dedup();
            pairs
        };
        let mut entries =
            sample.bodies.iter().enumerate().flat_map(|(place, body)| {
                sample.list(place).iter().map(|&other| (body.index, other))
            });
        let frame = Frame {
            t: sample.t,
            peers: sample.bodies.iter().map(|body| (body.index, body.at.x, body.at.y)).collect(),
            links: between_live(&mut entries),
            mst: between_live(&mut { mst }),
            missed: missed.to_vec(),
            zones,
        };
        self.items += items(&frame);
        self.frames.push(frame);
        if self.frames.len() > MAX_FRAMES || self.items > MAX_ITEMS && self.frames.len() > 2 {
            self.frames = std::mem::take(&mut self.frames).into_iter().step_by(2).collect();
            self.halvings += 1;
            self.items = self.frames.iter().map(items).sum();
        }
    }

    pub fn finish(self) -> Replay {
        Replay { frames: self.frames }
    }
}
