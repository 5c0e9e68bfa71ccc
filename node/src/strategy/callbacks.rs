//! The trait that a strategy implements.

use neighbourcast_shared::id::PeerId;

use crate::{
    event::LeftReason,
    overlay::{Overlay, Profile},
};

/// Decides whom a peer lists, and what it sends them. Each peer has its own instance.
///
/// Register one with [`Strategies::with`](crate::Strategies::with). To keep simulated runs repeatable, read no clock and
/// take random numbers from [`Overlay::random`].
///
/// ```
/// use neighbourcast_node::{Overlay, PeerId, Strategies, Strategy};
///
/// /// Lists peers out to one and a half times sight, and always asks for one hop.
/// struct Wide;
///
/// impl Strategy for Wide {
///     fn on_step(&mut self, overlay: &mut Overlay) {
///         overlay.send_status(1);
///     }
///
///     fn on_status(&mut self, overlay: &mut Overlay, from: PeerId) {
///         if overlay.range(from) <= 1.5 { overlay.add(from) } else { overlay.remove(from) }
///     }
/// }
///
/// let strategies = Strategies::default().with("wide", |_| Ok(Box::new(Wide)));
/// assert!(strategies.names().any(|name| name == "wide"));
/// ```
pub trait Strategy: Send {
    /// Called each step: ten times a second, unless the peer is set otherwise.
    fn on_step(&mut self, overlay: &mut Overlay);

    /// Called once for each status of `from`, be it direct or forwarded, and when a link to it opens.
    fn on_status(&mut self, overlay: &mut Overlay, from: PeerId);

    /// Called when this peer moves or stops, or its sight, presence, facing or pose changes.
    fn on_move(&mut self, _overlay: &mut Overlay) {}

    /// Called at the time that was given to [`Overlay::set_alarm`].
    fn on_alarm(&mut self, _overlay: &mut Overlay) {}

    /// Called when the tracker orders a link to `peer`, to keep the overlay in one piece.
    fn on_repair(&mut self, overlay: &mut Overlay, peer: PeerId) {
        overlay.add(peer);
    }

    /// Called when `peer` is introduced, if the [`Profile`] asks for introductions.
    fn on_introduction(&mut self, overlay: &mut Overlay, peer: PeerId) {
        overlay.add(peer);
    }

    /// Called with what the strategy at `from` gave to [`Overlay::send_message`]. Trust none of it.
    fn on_message(&mut self, _overlay: &mut Overlay, _from: PeerId, _data: &[u8]) {}

    /// Called when a peer has quit or restarted, or has been silent for so long that it is forgotten.
    fn on_departure(&mut self, _overlay: &mut Overlay, _peer: PeerId, _reason: LeftReason) {}

    /// What this strategy needs. It is read once.
    fn profile(&self) -> Profile {
        Profile::default()
    }
}
