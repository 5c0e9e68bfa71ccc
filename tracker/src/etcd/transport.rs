//! One request to one member of etcd, and why it failed.

use std::time::Duration;

use neighbourcast_shared::text::printable;
use rustls::{AlertDescription, CertificateError};
use serde_json::Value;
use ureq::{Agent, http::StatusCode, tls::TlsConfig};

use super::refusal::Refusal;

/// A third of a lease, so that one hung endpoint leaves time to try the next.
const CALL_TIMEOUT: Duration = Duration::from_secs(1);
/// Checking a password is slow by design.
const LOGIN_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_ANSWER: u64 = 16 << 20;

pub const LOGIN: &str = "auth/authenticate";

pub enum Failure {
    /// Another member may do better.
    Endpoint(String),
    Refused(Refusal),
}

pub struct Transport {
    agent: Agent,
}

impl Transport {
    pub fn new(tls: TlsConfig) -> Self {
        let config = Agent::config_builder()
            .timeout_global(Some(CALL_TIMEOUT))
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(None)
            .tls_config(tls);
        Self { agent: config.build().into() }
    }

    pub fn post(
        &self,
        endpoint: &str,
        method: &str,
        request: &Value,
        token: Option<&str>,
    ) -> Result<Value, Failure> {
        let url = format!("{endpoint}/v3/{method}");
        let mut post = self.agent.post(url).content_type("application/json");
        if let Some(token) = token {
            post = post.header("authorization", token);
        }
        if method == LOGIN {
            post = post.config().timeout_global(Some(LOGIN_TIMEOUT)).build();
        }
        let broken = |error| Failure::Endpoint(explain(endpoint, &error));
        let mut response = post.send(request.to_string()).map_err(broken)?;
        let body = response.body_mut().with_config().limit(MAX_ANSWER).read_to_vec();
        let body = body.map_err(broken)?;
        let answer: Value = serde_json::from_slice(&body).unwrap_or_default();
        if answer.get("header").or(answer["result"].get("header")).is_some() {
            return Ok(answer);
        }
        let message = answer["message"].as_str().or(answer["error"]["message"].as_str());
        let words = message.map_or_else(|| String::from_utf8_lossy(&body), Into::into);
        Err(match Refusal::recognise(method, &words) {
            Some(refusal) => Failure::Refused(refusal),
            None => Failure::Endpoint(self.diagnose(endpoint, response.status(), message)),
        })
    }

    /// Why an endpoint that speaks HTTP gave no answer of etcd's.
    fn diagnose(&self, endpoint: &str, status: StatusCode, message: Option<&str>) -> String {
        match message.map(printable) {
            // The gateway is itself a client of etcd, and shows it the server's certificate.
            Some(message) if endpoint.starts_with("https:") && is_about_connection(&message) => {
                format!(
                    "its JSON gateway cannot reach etcd itself ({message}); with \
                     --client-cert-auth, etcd's own certificate needs the clientAuth usage"
                )
            }
            Some(message) => message,
            None if status == StatusCode::NOT_FOUND && self.is_etcd(endpoint) => {
                "its JSON gateway is off; put `enable-grpc-gateway: true` in etcd's config file, \
                 and check that this is a client URL, not a peer URL, of etcd 3.4 or later"
                    .into()
            }
            None if status == StatusCode::MISDIRECTED_REQUEST => {
                "it refuses this host name; add the name to etcd's --host-whitelist".into()
            }
            None => format!("it does not answer as etcd 3.4 or later does ({status})"),
        }
    }

    fn is_etcd(&self, endpoint: &str) -> bool {
        let version = self.agent.get(format!("{endpoint}/version")).call();
        let version = version.and_then(|mut response| response.body_mut().read_to_string());
        version.is_ok_and(|text| text.contains("\"etcdserver\""))
    }
}

fn is_about_connection(message: &str) -> bool {
    ["connection", "transport", "tls"].iter().any(|word| message.contains(word))
}

/// The error, with its cure if that is known.
fn explain(endpoint: &str, error: &ureq::Error) -> String {
    use std::io::ErrorKind::{ConnectionReset, UnexpectedEof};
    let cure = match error {
        ureq::Error::Rustls(tls) => cure_for(tls),
        ureq::Error::Io(io) => match io.get_ref().and_then(|inner| inner.downcast_ref()) {
            Some(tls) => cure_for(tls),
            None if !matches!(io.kind(), ConnectionReset | UnexpectedEof) => None,
            None if endpoint.starts_with("http:") => Some("if etcd serves TLS, use https://"),
            None => Some("check that etcd serves TLS, and that it accepts the --etcd-cert"),
        },
        _ => None,
    };
    let cause = printable(&error.to_string());
    cure.map_or(cause.clone(), |cure| format!("{cause}; {cure}"))
}

fn cure_for(error: &rustls::Error) -> Option<&'static str> {
    use AlertDescription::{BadCertificate, CertificateExpired, CertificateRequired, UnknownCA};
    match error {
        rustls::Error::AlertReceived(
            BadCertificate | CertificateExpired | CertificateRequired | UnknownCA,
        ) => Some(
            "etcd demands a valid client certificate from its --trusted-ca-file; give one with \
             --etcd-cert and --etcd-key",
        ),
        rustls::Error::InvalidCertificate(
            CertificateError::UnknownIssuer | CertificateError::BadSignature,
        ) => Some("give the authority that signed etcd's certificate with --etcd-ca"),
        rustls::Error::InvalidMessage(_) => Some("if etcd serves no TLS, use http://"),
        _ => None,
    }
}
