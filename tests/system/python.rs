//! The example client in Python.

use std::{path::Path, process::Command};

use serde_json::json;

use crate::{
    needs,
    support::{BINARY, Node, Process, Tracker},
};

fn client(flags: &[&str]) -> Option<Process> {
    let mut command = Command::new(needs::program(&["python3"])?);
    command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/client.py")).args(flags);
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders =
        [Path::new(BINARY).parent()?.into()].into_iter().chain(std::env::split_paths(&path));
    command.env("PATH", std::env::join_paths(folders).unwrap());
    Some(Process::spawn(command))
}

#[test]
fn it_greets_a_neighbour_and_leaves_cleanly() {
    let tracker = Tracker::start(&[]);
    let flags = ["--tracker", &tracker.pinned(), "--listen", "127.0.0.1:0"];
    let Some(mut client) = client(&flags) else { return };
    let mut node = Node::join(&tracker, (0.0, 0.0), &["--name", "Bob"]);
    let greeting = node.expect("message");
    assert_eq!(greeting["data"], "hello, Bob");
    assert_eq!(client.line(), "met 'Bob'");
    node.send(json!({"cmd": "send", "to": greeting["from"], "data": "hi\u{1b}"}));
    assert_eq!(client.line(), r"heard 'hi\x1b'");
    client.signal("TERM");
    assert_eq!(node.expect("left")["reason"], "quit");
    client.wait().assert(0, "leaving");
}

#[test]
fn it_passes_on_the_nodes_refusal() {
    let Some(mut client) = client(&["--tracker", "127.0.0.1:1", "--sight=-1"]) else { return };
    client.wait().assert(2, "sight");
}
