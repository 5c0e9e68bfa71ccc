//! Where a cluster's etcd is, and how to prove ourselves to it.

use std::path::{Path, PathBuf};

use rustls::sign::CertifiedKey;
use ureq::{
    http::Uri,
    tls::{Certificate, ClientCert, PemItem, PrivateKey, RootCerts, TlsConfig, parse_pem},
};

use super::gateway::Gateway;

/// The etcd through which tracker processes form a cluster.
///
/// Whoever can write under the prefix can add a shard, so keep etcd private or use client certificates.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Etcd {
    /// The client URLs of its members, such as `http://10.0.0.5:2379`. Any one that answers will do.
    pub urls: Vec<String>,
    /// What the cluster's keys start with; `/neighbourcast` by default. Each cluster needs its own.
    pub prefix: String,
    /// A PEM file of the authorities to trust for `https`, in place of the public ones.
    pub ca_file: Option<PathBuf>,
    /// A PEM file with a client certificate, and one with its private key.
    pub client_files: Option<(PathBuf, PathBuf)>,
}

impl Etcd {
    /// The etcd at these URLs, with the default prefix and no certificates.
    pub fn new(urls: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let urls = urls.into_iter().map(Into::into).collect();
        Self { urls, prefix: "/neighbourcast".into(), ca_file: None, client_files: None }
    }

    /// Checks the URLs and reads the certificates. Nothing is sent yet.
    pub(crate) fn gateway(&self) -> Result<Gateway, String> {
        let endpoints: Vec<_> =
            self.urls.iter().map(|url| endpoint(url)).collect::<Result<_, _>>()?;
        if endpoints.is_empty() {
            return Err("etcd needs at least one URL".into());
        }
        let has_certificates = self.ca_file.is_some() || self.client_files.is_some();
        if let Some(plain) =
            endpoints.iter().find(|url| has_certificates && url.starts_with("http:"))
        {
            return Err(format!("certificates are given for etcd, but {plain} is not https"));
        }
        #[allow(
            deprecated,
            reason = "it lacks post-quantum key exchange, which needs a second library"
        )]
        let ring = rustls::crypto::ring::default_provider();
        let mut tls = TlsConfig::builder().unversioned_rustls_crypto_provider(ring.clone().into());
        if let Some(file) = &self.ca_file {
            tls = tls.root_certs(RootCerts::new_with_certs(&certificates(file)?));
        }
        if let Some((chain, key_file)) = &self.client_files {
            let key = PrivateKey::from_pem(&read(key_file)?)
                .map_err(|_| format!("{} holds no private key in PEM form", key_file.display()))?;
            let certificates = certificates(chain)?;
            // ureq would panic on a pair that does not match.
            let der = certificates.iter().map(|it| it.der().to_vec().into()).collect();
            let own = key.der().to_vec().try_into().map_err(|error: &str| error.to_string());
            own.and_then(|own| {
                CertifiedKey::from_der(der, own, &ring).map_err(|it| it.to_string())
            })
            .map_err(|error| {
                format!("{} is not the key of {}: {error}", key_file.display(), chain.display())
            })?;
            tls = tls.client_cert(Some(ClientCert::new_with_certs(&certificates, key)));
        }
        Ok(Gateway::new(endpoints, tls.build()))
    }
}

/// As etcd's own tools do, this takes `HOST:PORT` for plain HTTP.
fn endpoint(url: &str) -> Result<String, String> {
    let url = url.trim().trim_end_matches('/');
    if url.contains('@') {
        return Err("an etcd URL cannot hold a password; use a client certificate".into());
    }
    let full = if url.contains("://") { url.into() } else { format!("http://{url}") };
    let is_sound = |uri: Uri| {
        let has_sound_port =
            uri.port().is_some() || uri.authority().map(|a| a.as_str()) == uri.host();
        matches!(uri.scheme_str(), Some("http" | "https")) && has_sound_port
    };
    match full.parse().is_ok_and(is_sound) {
        true => Ok(full),
        false => Err(format!("{url:?} is not an etcd URL, such as http://10.0.0.5:2379")),
    }
}

fn certificates(file: &Path) -> Result<Vec<Certificate<'static>>, String> {
    let pem = read(file)?;
    let certificates = parse_pem(&pem).map_while(Result::ok).filter_map(|item| match item {
        PemItem::Certificate(certificate) => Some(certificate),
        _ => None,
    });
    Some(certificates.collect::<Vec<_>>())
        .filter(|found| !found.is_empty())
        .ok_or_else(|| format!("{} holds no certificate in PEM form", file.display()))
}

/// PEM is ASCII, so dropping every other byte undoes a byte-order mark and UTF-16 alike.
fn read(file: &Path) -> Result<Vec<u8>, String> {
    use std::io::Read;
    const MAX_PEM: u64 = 4 << 20;
    let mut bytes = Vec::new();
    std::fs::File::open(file)
        .and_then(|opened| opened.take(MAX_PEM).read_to_end(&mut bytes))
        .map_err(|error| format!("cannot read {}: {error}", file.display()))?;
    bytes.retain(|byte| matches!(byte, b'\n' | b'\r' | b' '..=b'~'));
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_are_completed_or_refused() {
        assert_eq!(endpoint("127.0.0.1:2379").unwrap(), "http://127.0.0.1:2379");
        assert_eq!(endpoint(" https://[::1]:2379/").unwrap(), "https://[::1]:2379");
        for broken in ["", "ftp://localhost", "http://", "local host", "localhost:99999"] {
            assert!(endpoint(broken).unwrap_err().contains("is not an etcd URL"), "{broken}");
        }
        assert!(!endpoint("http://root:hunter2@localhost").unwrap_err().contains("hunter2"));
    }

    #[test]
    fn a_certificate_reads_the_same_however_it_was_saved() {
        let pem = "\u{feff}-----BEGIN CERTIFICATE-----\r\nAQID\r\n-----END CERTIFICATE-----\r\n";
        let file = tempfile::NamedTempFile::new().unwrap();
        for saved in [pem.into(), pem.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()]
        {
            std::fs::write(&file, saved).unwrap();
            assert_eq!(certificates(file.path()).unwrap()[0].der(), [1, 2, 3]);
        }
        std::fs::write(&file, "AQID").unwrap();
        assert!(certificates(file.path()).unwrap_err().contains("no certificate"));
    }
}
