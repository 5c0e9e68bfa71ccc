//! A real PostgreSQL on loopback.

use std::{
    fs,
    net::TcpListener,
    os::unix::{self, fs::MetadataExt, process::CommandExt},
    path::{Path, PathBuf},
    process::Command,
};

use tempfile::TempDir;

use crate::{needs, support::Process};

/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65534;

pub struct Postgres {
    pub url: String,
    process: Option<Process>,
    programs: PathBuf,
    port: u16,
    data: TempDir,
}

impl Postgres {
    /// Skips the test if PostgreSQL is not where Debian puts it.
    pub fn start() -> Option<Self> {
        let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
        let programs =
            versions.map(|it| it.path().join("bin")).find(|it| it.join("initdb").is_file());
        let programs = programs.or_else(|| needs::skip("postgresql is not installed"))?;
        let data = TempDir::new_in("/tmp").unwrap();
        if owner(data.path()) == 0 {
            unix::fs::chown(&data, Some(NOBODY), None).unwrap();
        }
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let url = format!("postgres://tracker@127.0.0.1:{port}/postgres");
        let mut postgres = Self { url, process: None, programs, port, data };
        let made = postgres
            .command("initdb")
            .args(["--username=tracker", "--auth=trust", "--no-sync", "--no-locale"])
            .output();
        assert!(made.as_ref().unwrap().status.success(), "{made:?}");
        postgres.restart();
        Some(postgres)
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(self.programs.join(program));
        command.uid(owner(self.data.path())).current_dir(&self.data).args(["-D", "data"]);
        command
    }

    /// Ends all of its processes at once and with no checkpoint, as a crash would.
    pub fn crash(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.signal("QUIT");
            process.wait();
        }
    }

    pub fn restart(&mut self) {
        self.crash();
        let mut command = self.command("postgres");
        command.args(["-h", "127.0.0.1", "-k", "", "-p", &self.port.to_string()]);
        self.process.insert(Process::spawn(command)).wait_for_log("ready to accept connections");
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.crash();
    }
}

fn owner(path: &Path) -> u32 {
    fs::metadata(path).unwrap().uid()
}
