//! A real etcd on loopback.

use std::{net::TcpListener, path::PathBuf, process::Command};

use tempfile::TempDir;

use crate::{
    needs,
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
        Some(Self { process: launch(&program, &flags), url, program, flags, data })
    }

    /// Starts it again after a crash that lost all of its data.
    pub fn restart_empty(&mut self) {
        self.process.kill();
        std::fs::remove_dir_all(self.data.path().join("data")).unwrap();
        self.process = launch(&self.program, &self.flags);
    }

    /// A tracker in this etcd's cluster, whose zones split at the third peer.
    pub fn tracker(&self, flags: &[&str]) -> Tracker {
        let fixed = ["--etcd", &self.url, "--http", "127.0.0.1:0", "--zone-capacity", "2"];
        Tracker::start(&[&fixed, flags].concat())
    }
}

fn launch(program: &PathBuf, flags: &[String]) -> Process {
    let mut command = Command::new(program);
    command.args(flags);
    let process = Process::spawn(command);
    process.wait_for_log("ready to serve client requests");
    process.wait_for_log("serving ");
    process
}
