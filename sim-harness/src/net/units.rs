//! How the network counts hosts and time.

use std::time::Duration;

/// A host, numbered in the order of adding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(pub u32);

impl Node {
    /// The number, as an index.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[inline]
pub(crate) const fn micros(span: Duration) -> u64 {
    span.as_micros() as u64
}
