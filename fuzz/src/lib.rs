//! What the fuzz targets share.

mod edit;
mod play;

use neighbourcast_sim_harness::{Movement, ScenarioError};

pub use self::play::{Victims, play};

/// A refusal is one line of text. Tracks are in order, and in range.
pub fn check_movement(movement: Result<Movement, ScenarioError>) {
    let movement = match movement {
        Ok(movement) => movement,
        Err(error) => return assert!(!error.to_string().contains(char::is_control)),
    };
    assert!(movement.duration > 0.0 && !movement.tracks.is_empty());
    for track in &movement.tracks {
        assert_eq!(track.legs[0].start, track.joins);
        assert!(track.leaves.is_none_or(|leaves| leaves >= track.joins));
        assert!(track.legs.is_sorted_by(|a, b| a.start <= b.start), "{track:?}");
        assert!(track.legs.iter().all(|leg| leg.from.is_valid() && leg.velocity.is_valid()));
    }
}
