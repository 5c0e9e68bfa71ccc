//! A `tracker` process.

use std::process::Command;

use serde_json::Value;

use super::{Process, neighbourcast};

pub struct Tracker {
    pub process: Process,
    /// Its first line.
    pub listening: Value,
    pub addr: String,
    pub key: String,
}

impl Tracker {
    /// A tracker on a free port of loopback.
    pub fn start(flags: &[&str]) -> Self {
        Self::start_at("127.0.0.1:0", flags)
    }

    pub fn start_at(addr: &str, flags: &[&str]) -> Self {
        let mut command =
            neighbourcast(&[&["tracker", "--json", "--listen", addr], flags].concat());
        // Otherwise one on a fixed port would use the data folder of whoever runs the tests.
        let is_store = |flag: &&str| flag.starts_with("--data") || flag.starts_with("--etcd");
        command.args((!flags.iter().any(is_store)).then_some("--no-data"));
        Self::spawn(command)
    }

    /// Runs a whole `tracker --json` command, and waits until it listens.
    pub fn spawn(command: Command) -> Self {
        let mut process = Process::spawn(command);
        let listening: Value = serde_json::from_str(&process.line()).unwrap();
        assert_eq!(listening["event"], "listening");
        let [addr, key] = ["addr", "key"].map(|field| listening[field].as_str().unwrap().into());
        Self { process, listening, addr, key }
    }

    /// `KEY@HOST:PORT`.
    pub fn pinned(&self) -> String {
        format!("{}@{}", self.key, self.addr)
    }
}
