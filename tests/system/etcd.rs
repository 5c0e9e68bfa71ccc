//! A real etcd on loopback.

use std::{
    net::TcpListener,
    path::{Path, PathBuf},
    process::Command,
};

use base64::prelude::*;
use tempfile::TempDir;

use crate::{
    needs, scrape,
    support::{Process, Tracker},
};

pub struct Etcd {
    pub process: Process,
    pub url: String,
    program: PathBuf,
    flags: Vec<String>,
    data: TempDir,
}

impl Etcd {
    /// Skips the test if etcd is not installed.
    pub fn start() -> Option<Self> {
        Self::start_with("http", &[])
    }

    pub fn start_with(scheme: &str, flags: &[&str]) -> Option<Self> {
        let program = needs::program(&["etcd"])?;
        let listeners = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [clients, peers] = listeners.map(|listener| listener.local_addr().unwrap());
        let (url, data) = (format!("{scheme}://{clients}"), TempDir::new().unwrap());
        let mut flags: Vec<_> = flags.iter().map(ToString::to_string).collect();
        flags.extend([
            format!("--data-dir={}/data", data.path().display()),
            format!("--listen-client-urls={url}"),
            format!("--advertise-client-urls={url}"),
            format!("--listen-peer-urls=http://{peers}"),
            format!("--initial-advertise-peer-urls=http://{peers}"),
            format!("--initial-cluster=default=http://{peers}"),
        ]);
        Some(Self { process: launch(command(&program, &flags)), url, program, flags, data })
    }

    /// Starts it again after a crash that lost all of its data.
    pub fn restart_empty(&mut self) {
        self.process.kill();
        std::fs::remove_dir_all(self.data.path().join("data")).unwrap();
        self.process = launch(command(&self.program, &self.flags));
    }

    pub fn put(&self, key: &str, value: &str) {
        let [key, value] = [key, value].map(|text| BASE64_STANDARD.encode(text));
        let body = serde_json::json!({"key": key, "value": value}).to_string();
        let addr = self.url.trim_start_matches("http://");
        assert_eq!(scrape::send(addr, "POST /v3/kv/put", &body).unwrap().status, 200);
    }

    /// A tracker in this etcd's cluster, whose zones split at the third peer.
    pub fn tracker(&self, flags: &[&str]) -> Tracker {
        let fixed = ["--etcd", &self.url, "--http", "127.0.0.1:0", "--zone-capacity", "2"];
        Tracker::start(&[&fixed, flags].concat())
    }
}

fn command(program: &Path, flags: &[String]) -> Command {
    let mut command = Command::new(program);
    command.args(flags);
    command
}

/// Runs a whole etcd command, and waits until it serves.
pub fn launch(command: Command) -> Process {
    let process = Process::spawn(command);
    process.wait_for_log("ready to serve client requests");
    process.wait_for_log("serving ");
    process
}
