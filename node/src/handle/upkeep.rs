//! Follows a node's ticket file, and notices when the tracker has removed the node.

use std::{path::PathBuf, time::Duration};

use neighbourcast_shared::quic::{Driver, read_public_text};
use tokio::time::sleep;

use crate::core::{Peer, TrackerState};

const ROUND: Duration = Duration::from_secs(1);

/// Returns once the core has left by itself.
pub(super) async fn until_removed(driver: Driver<Peer>, ticket_file: Option<PathBuf>) {
    loop {
        sleep(ROUND).await;
        let (has_left, state) = driver.with(|peer, _| (peer.has_left(), peer.tracker_state()));
        if has_left {
            return;
        }
        // A ticket matters only on joining. A file that is being rewritten is read next time.
        if let (TrackerState::Lost { .. }, Some(path)) = (state, &ticket_file)
            && let Ok(ticket) = read_public_text("ticket file", path)
        {
            let _ = driver.with(|peer, _| peer.set_ticket(&ticket));
        }
    }
}
