//! The truth, and every list and view, at one instant.

use std::ops::Range;

use neighbourcast_shared::geometry::Point;

use super::Body;

const NOT_LIVE: u32 = u32::MAX;

/// What the oracle judges. Peers are named by their index among the tracks.
#[derive(Default)]
pub(crate) struct Sample {
    /// Seconds after the warm-up.
    pub t: f64,
    /// The live peers, in order of index.
    pub bodies: Vec<Body>,
    /// Where each index is in `bodies`.
    places: Vec<u32>,
    /// Where each body's list and view end.
    ends: Vec<(usize, usize)>,
    listed: Vec<u32>,
    shown: Vec<(u32, Point)>,
}

impl Sample {
    pub fn clear(&mut self, t: f64) {
        self.t = t;
        self.bodies.drain(..).for_each(|body| self.places[body.index as usize] = NOT_LIVE);
        self.ends.clear();
        self.listed.clear();
        self.shown.clear();
    }

    /// Adds a live peer. An entry that is repeated counts once.
    pub fn push(&mut self, body: Body, listed: &mut Vec<u32>, shown: &mut Vec<(u32, Point)>) {
        let index = body.index as usize;
        if index >= self.places.len() {
            self.places.resize(index + 1, NOT_LIVE);
        }
        self.places[index] = self.bodies.len() as u32;
        self.bodies.push(body);
        listed.sort_unstable();
        listed.dedup();
        shown.sort_unstable_by_key(|(index, _)| *index);
        shown.dedup_by_key(|(index, _)| *index);
        self.listed.append(listed);
        self.shown.append(shown);
        self.ends.push((self.listed.len(), self.shown.len()));
    }

    /// Where a peer is in `bodies`, if it is live.
    #[inline]
    pub fn place(&self, index: u32) -> Option<usize> {
        self.places.get(index as usize).filter(|&&place| place != NOT_LIVE).map(|&p| p as usize)
    }

    /// The list of the body at `place`, sorted.
    #[inline]
    pub fn list(&self, place: usize) -> &[u32] {
        &self.listed[self.span(place, |ends| ends.0)]
    }

    /// The view of the body at `place`, sorted.
    #[inline]
    pub fn view(&self, place: usize) -> &[(u32, Point)] {
        &self.shown[self.span(place, |ends| ends.1)]
    }

    #[inline]
    fn span(&self, place: usize, end: fn((usize, usize)) -> usize) -> Range<usize> {
        place.checked_sub(1).map_or(0, |before| end(self.ends[before]))..end(self.ends[place])
    }

    /// List entries whose other end is gone or does not list back.
    pub fn one_sided_entries(&self) -> u64 {
        let mut mutual = 0;
        for (place, body) in self.bodies.iter().enumerate() {
            let later = self.list(place).iter().filter(|&&other| other > body.index);
            let lists = later.filter_map(|&other| self.place(other)).map(|place| self.list(place));
            mutual += lists.filter(|list| list.contains(&body.index)).count();
        }
        (self.listed.len() - 2 * mutual) as u64
    }
}
