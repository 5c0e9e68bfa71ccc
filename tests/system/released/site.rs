//! Where trackers and peers of either version run: on loopback, or on hosts in a lab.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use tempfile::TempDir;

use crate::{
    etcd::{self, Etcd},
    lab::{Host, Lab},
    nat::Home,
    needs, scrape,
    support::{BINARY, Node, Place, Process, Tracker},
};

/// How many peers a site has room for.
pub const SEATS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Version {
    Released,
    Current,
}

impl Version {
    pub fn other(self) -> Self {
        if self == Self::Released { Self::Current } else { Self::Released }
    }

    fn binary(self) -> PathBuf {
        let release = || env::var_os("NEIGHBOURCAST_RELEASE").expect("run .ci/check-releases");
        match self {
            Self::Released => Path::new(&release()).join("neighbourcast"),
            Self::Current => BINARY.into(),
        }
    }
}

/// A tracker process.
pub struct Server {
    pub version: Version,
    pub tracker: Tracker,
    host: Option<Host>,
}

impl Server {
    /// A metric's value on each shard.
    pub fn samples(&self, name: &str) -> Vec<u64> {
        let text = match &self.host {
            None => self.tracker.get("/metrics").body,
            Some(host) => host.get(self.tracker.http(), "/metrics"),
        };
        scrape::samples(&text, name)
    }

    pub fn metric(&self, name: &str) -> u64 {
        self.samples(name).iter().sum()
    }
}

/// Declare it before the processes that run in it, so that it outlives them.
pub struct Site {
    /// The trackers' host, and one for each peer. There are none on loopback.
    server: Option<Host>,
    seats: Vec<Host>,
    /// Flags that every tracker gets, and every peer.
    tracker_flags: Vec<String>,
    peer_flags: Vec<String>,
    etcd_on_loopback: Option<Etcd>,
    etcd_in_lab: Option<Process>,
    files: TempDir,
    _lab: Option<Lab>,
}

impl Site {
    pub fn loopback() -> Self {
        let listen = vec!["--listen=127.0.0.1:0".to_owned()];
        Self {
            server: None,
            seats: Vec::new(),
            tracker_flags: listen.clone(),
            peer_flags: listen,
            etcd_on_loopback: None,
            etcd_in_lab: None,
            files: TempDir::new().unwrap(),
            _lab: None,
        }
    }

    /// Every host on one switch.
    pub fn lan() -> Option<Self> {
        Self::in_lab(None)
    }

    /// Each peer behind a router of its own. [`Host::masquerade`] explains `mapping`.
    pub fn homes(mapping: &str) -> Option<Self> {
        Self::in_lab(Some(mapping))
    }

    fn in_lab(mapping: Option<&str>) -> Option<Self> {
        let mut lab = Lab::new()?;
        let (switch, server) = (lab.switch(), lab.host());
        lab.plug(&server, &switch, &["198.18.0.1/24"]);
        let seats = Vec::from_iter((2..).take(SEATS).map(|number| match mapping {
            Some(mapping) => Home::new(&mut lab, &switch, number, mapping).resident(&mut lab, 0),
            None => {
                let host = lab.host();
                lab.plug(&host, &switch, &[&format!("198.18.0.{number}/24")]);
                host
            }
        }));
        Some(Self {
            server: Some(server),
            seats,
            tracker_flags: vec!["--listen=198.18.0.1:0".into()],
            peer_flags: Vec::new(),
            _lab: Some(lab),
            ..Self::loopback()
        })
    }

    /// Peers prove a secret and name their world, so both versions must hash those alike.
    pub fn private(mut self) -> Self {
        let file = self.files.path().join("secret");
        fs::write(&file, "a secret that both versions hold\n").unwrap();
        let secret = format!("--secret-file={}", file.display());
        self.tracker_flags.push(secret.clone());
        self.peer_flags.extend([secret, "--world-name=cave".into()]);
        self
    }

    /// Its trackers form a cluster.
    pub fn with_etcd(mut self) -> Option<Self> {
        let url = match &self.server {
            None => &self.etcd_on_loopback.insert(Etcd::start()?).url,
            Some(host) => {
                let mut command = host.command(needs::program(&["etcd"])?);
                command.current_dir(&self.files);
                self.etcd_in_lab = Some(etcd::launch(command));
                "http://127.0.0.1:2379"
            }
        };
        self.tracker_flags.push(format!("--etcd={url}"));
        Some(self)
    }

    pub fn tracker(&self, version: Version, flags: &[&str]) -> Server {
        let mut command = command(self.server.as_ref(), version);
        command.args(["tracker", "--json", "--http=127.0.0.1:0"]);
        command.args(&self.tracker_flags).args(flags);
        Server { version, tracker: Tracker::spawn(command), host: self.server.clone() }
    }

    /// A peer that has joined. The flags say how it finds its tracker.
    pub fn node(&self, seat: usize, version: Version, at: Place, flags: &[&str]) -> Node {
        let mut command = command(self.seats.get(seat), version);
        command.args(["node", "--stdio", &format!("--at={},{}", at.0, at.1)]);
        command.args(&self.peer_flags).args(flags);
        let mut node = Node::spawn(command);
        node.at = at;
        node
    }
}

fn command(host: Option<&Host>, version: Version) -> Command {
    match host {
        Some(host) => host.command(version.binary()),
        None => Command::new(version.binary()),
    }
}
