//! The least that a peer can do: join, walk, and print who comes and goes.
//!
//! `cargo run -p neighbourcast-node --example minimal -- 127.0.0.1:4000`

use neighbourcast_node::{Config, Event, Node};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let tracker = std::env::args().nth(1).ok_or("usage: minimal [KEY@]HOST:PORT")?;
    let node = Node::join(Config::new(tracker).name("Walker")).await?;
    node.move_with_velocity((0.0, 0.0), (1.0, 0.0))?;
    while let Some(event) = node.next_event().await {
        match event {
            Event::Entered(peer) => println!("{} entered, named {:?}", peer.id, peer.name),
            Event::Left { peer, reason, .. } => println!("{peer} left: {reason}"),
            _ => {}
        }
    }
    Ok(())
}
