//! The flags that say where a cluster's etcd is, and how to prove ourselves to it.

use std::path::PathBuf;

use neighbourcast_shared::text::decode;
use neighbourcast_tracker::Etcd;

use crate::failure::Failure;

const PASSWORD_VARIABLE: &str = "NEIGHBOURCAST_ETCD_PASSWORD";

#[derive(clap::Args)]
pub struct EtcdFlags {
    /// The etcd through which trackers form a cluster; repeat it, or use commas, for each member
    #[arg(long, value_name = "URL", value_delimiter = ',')]
    etcd: Vec<String>,
    /// What the cluster's keys in etcd start with [default: /neighbourcast]
    #[arg(long, value_name = "PREFIX", requires = "etcd")]
    etcd_prefix: Option<String>,
    /// Trust the authorities in this PEM file for an https etcd
    #[arg(long, value_name = "FILE", requires = "etcd")]
    etcd_ca: Option<PathBuf>,
    /// Show etcd the client certificate in this PEM file
    #[arg(long, value_name = "FILE", requires_all = ["etcd", "etcd_key"])]
    etcd_cert: Option<PathBuf>,
    /// The PEM file with that certificate's private key
    #[arg(long, value_name = "FILE", requires = "etcd_cert")]
    etcd_key: Option<PathBuf>,
    /// Log in to etcd as this user, with the password in a file or in NEIGHBOURCAST_ETCD_PASSWORD
    #[arg(long, value_name = "NAME", requires = "etcd")]
    etcd_user: Option<String>,
    /// The file with that user's password
    #[arg(long, value_name = "FILE", requires = "etcd_user")]
    etcd_password_file: Option<PathBuf>,
}

impl EtcdFlags {
    pub fn etcd(&self) -> Result<Option<Etcd>, Failure> {
        if self.etcd.is_empty() {
            return Ok(None);
        }
        let mut etcd = Etcd::new(&self.etcd);
        if let Some(prefix) = &self.etcd_prefix {
            etcd.prefix = prefix.clone();
        }
        etcd.ca_file = self.etcd_ca.clone();
        etcd.client_files = self.etcd_cert.clone().zip(self.etcd_key.clone());
        match (&self.etcd_user, &self.etcd_password_file) {
            (Some(name), Some(file)) => etcd.set_user_with_file(name, file),
            (Some(name), None) => etcd.set_user(name, password_from_environment()?),
            (None, _) => {}
        }
        Ok(Some(etcd))
    }
}

/// No flag takes the password itself, since any user of the machine can read a command line.
fn password_from_environment() -> Result<String, Failure> {
    match std::env::var(PASSWORD_VARIABLE) {
        // `$(cat FILE)` keeps a byte-order mark and a carriage return.
        Ok(text) => Ok(decode(text.as_bytes()).trim_end_matches(['\r', '\n']).into()),
        Err(std::env::VarError::NotPresent) => Err(Failure::input(format!(
            "--etcd-user needs a password: give --etcd-password-file, or set {PASSWORD_VARIABLE}"
        ))),
        Err(_) => Err(Failure::input(format!("{PASSWORD_VARIABLE} is not text in UTF-8"))),
    }
}
