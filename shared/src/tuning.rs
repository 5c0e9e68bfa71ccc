//! The settings that peers and trackers must agree on. Each core has its own beside these.
//!
//! Distances are multiples of the reach, so that they suit any unit of length.

use std::time::Duration;

/// A wait that grows with the round trip.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Wait {
    round_trips: f64,
    seconds: f64,
}

impl Wait {
    /// So many round trips, and so many seconds more.
    pub const fn new(round_trips: f64, seconds: f64) -> Self {
        Self { round_trips, seconds }
    }

    /// The wait in seconds, on a path whose round trip takes `rtt` seconds.
    #[inline]
    pub fn at(self, rtt: f64) -> f64 {
        self.round_trips * rtt + self.seconds
    }
}

// When two peers should be linked.

/// Peers link within this multiple of their reach even at rest, so the link is ready when one moves.
pub const LINK_RATIO: f64 = 1.15;
/// From deciding to link until statuses flow: an introduction, a handshake, and one repeat.
pub const LINK_LEAD: Wait = Wait::new(2.5, 0.3);
/// How long a turn stays unknown to others. The margins allow for that much travel in any direction.
pub const TURN_DELAY: Wait = Wait::new(0.75, 0.02);

// When a peer is shown.

/// A peer at rest enters within this multiple of reach, which covers the error of its estimate.
pub const ENTER_RATIO: f64 = 1.01;
/// A fast peer enters up to this multiple, because its last turn may still be on its way to us.
pub const FAST_ENTER_RATIO: f64 = 1.15;
/// A peer leaves beyond this multiple, so that nobody flickers at the edge.
pub const LEAVE_RATIO: f64 = 1.2;

// Dating another machine's timestamps.

/// The estimate slips by this share of elapsed time, so that a slower remote clock is followed.
pub const CLOCK_SLIP: f64 = 1e-3;
/// Lateness beyond this is no longer jitter.
pub const VERY_LATE: Duration = Duration::from_millis(150);
/// After this long with nothing but very late stamps, the path or the remote clock has changed.
pub const REANCHOR_AFTER: Duration = Duration::from_millis(900);
