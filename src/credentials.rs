//! The files that say whom a tracker admits. They are read at the start, and again on SIGHUP.

use std::{
    fs,
    path::{Path, PathBuf},
};

use neighbourcast_shared::quic::{read_public_text, read_secret, read_text};
use neighbourcast_tracker::{Credentials, IssuerKey, Secret};

use crate::{failure::Failure, issuer};

/// The most secrets, or keys, of one kind. Each join may be checked against all.
const MAX_AT_ONCE: usize = 16;

#[derive(clap::Args)]
pub struct CredentialFiles {
    /// Admit only peers that hold the secret in this file. Repeat it, or name a folder, to accept several
    #[arg(long, value_name = "FILE")]
    pub secret_file: Vec<PathBuf>,
    /// Admit only holders of tickets signed by a public key in this PEM file. Repeat it, or name a folder
    #[arg(long, value_name = "FILE")]
    pub tickets: Vec<PathBuf>,
    /// The secret that shards prove to each other, in place of the players'. Of several, the first is shown
    #[arg(long, value_name = "FILE")]
    cluster_secret_file: Vec<PathBuf>,
    /// Serve the admin API under /api/v1/ to those who show the token in this file
    #[arg(long, value_name = "FILE", requires = "http")]
    admin_token_file: Option<PathBuf>,
}

impl CredentialFiles {
    pub fn is_empty(&self) -> bool {
        let lists = [&self.secret_file, &self.tickets, &self.cluster_secret_file];
        lists.iter().all(|list| list.is_empty()) && self.admin_token_file.is_none()
    }

    pub fn read(&self) -> Result<Credentials, Failure> {
        let secret = |path: &Path| read_secret(path).map(|it| vec![it]).map_err(Failure::input);
        let mut credentials = Credentials::default();
        credentials.secrets = read_all("--secret-file", &self.secret_file, secret)?;
        credentials.cluster_secrets =
            read_all("--cluster-secret-file", &self.cluster_secret_file, secret)?;
        credentials.issuers = read_all("--tickets", &self.tickets, read_issuers)?;
        let token = self.admin_token_file.as_deref().map(read_token).transpose()?;
        credentials.admin_token = token.map(|token| Secret::new(token.as_bytes()));
        Ok(credentials)
    }
}

pub fn read_token(path: &Path) -> Result<String, Failure> {
    let token = read_text("token file", path).map_err(Failure::input)?;
    if token.contains(char::is_control) {
        return Err(Failure::input(format!(
            "token file {}: the token must be one line of text",
            path.display()
        )));
    }
    Ok(token)
}

fn read_issuers(path: &Path) -> Result<Vec<IssuerKey>, Failure> {
    let text = read_public_text("issuer's key file", path).map_err(Failure::input)?;
    issuer::public_keys(&text)
        .map_err(|cause| Failure::input(format!("issuer's key file {}: {cause}", path.display())))
}

fn read_all<T>(
    flag: &str,
    paths: &[PathBuf],
    read: impl Fn(&Path) -> Result<Vec<T>, Failure>,
) -> Result<Vec<T>, Failure> {
    let mut all = Vec::new();
    for path in paths {
        for file in files_at(path)
            .map_err(|cause| Failure::input(format!("{flag} {}: {cause}", path.display())))?
        {
            all.extend(read(&file)?);
            if all.len() > MAX_AT_ONCE {
                return Err(Failure::input(format!(
                    "{flag} gives more than {MAX_AT_ONCE} at once"
                )));
            }
        }
    }
    Ok(all)
}

/// A file, or those in a folder in order of name. An empty folder must not open the world to all.
fn files_at(path: &Path) -> Result<Vec<PathBuf>, Box<dyn std::error::Error>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let mut files =
        fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    // An editor's backup of a withdrawn secret must not keep it valid.
    files.retain(|file| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        !(file.is_dir() || name.starts_with('.') || name.ends_with('~'))
    });
    files.sort();
    if files.is_empty() { Err("the folder holds no file".into()) } else { Ok(files) }
}
