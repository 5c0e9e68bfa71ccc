//! A strategy of your own in `compare`, with all its flags.
//!
//! ```sh
//! cargo run --release -p neighbourcast-sim-harness --example own_strategy -- \
//!     --strategies basic,wide --sweep margin=1,1.2,1.5
//! ```

use std::process::ExitCode;

use neighbourcast_node::{Overlay, PeerId, Strategies, Strategy};
use neighbourcast_sim_harness::compare_main;

/// Like `basic`, but lists peers out to `margin` times sight, so as to know them before they arrive.
struct Wide {
    margin: f64,
}

impl Strategy for Wide {
    fn on_step(&mut self, overlay: &mut Overlay) {
        overlay.send_status(u8::from(overlay.is_moving()));
    }

    fn on_status(&mut self, overlay: &mut Overlay, from: PeerId) {
        if overlay.range(from) <= self.margin { overlay.add(from) } else { overlay.remove(from) }
    }
}

pub(crate) fn strategies() -> Strategies {
    Strategies::default().with("wide", |spec| {
        spec.allow_only(&["margin"])?;
        Ok(Box::new(Wide { margin: spec.number("margin", 1.2, 1.0..=3.0)? }))
    })
}

fn main() -> ExitCode {
    compare_main(strategies())
}
