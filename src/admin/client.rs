//! Requests to a tracker's admin API.

use std::time::Duration;

use neighbourcast_shared::text::printable;
use serde_json::Value;
use ureq::{Agent, http::Request};

use crate::failure::Failure;

const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_ANSWER: u64 = 64 << 20;

pub struct Client {
    agent: Agent,
    url: String,
    token: String,
}

/// A tracker's `--http` value, or the URL of a proxy in front of it.
pub fn url(text: &str) -> Result<String, String> {
    let url = match text.trim().trim_end_matches('/') {
        port if port.parse::<u16>().is_ok() => format!("http://127.0.0.1:{port}"),
        url if url.contains("://") => url.into(),
        addr => format!("http://{addr}"),
    };
    match url.parse::<ureq::http::Uri>() {
        Ok(uri) if matches!(uri.scheme_str(), Some("http" | "https")) && uri.query().is_none() => {
            Ok(url)
        }
        _ => Err("it must be a port, HOST:PORT, or an http or https URL".into()),
    }
}

impl Client {
    pub fn new(url: String, token: String) -> Self {
        #[expect(
            deprecated,
            reason = "it lacks post-quantum key exchange, which needs a second library"
        )]
        let _ = rustls::crypto::ring::default_provider().install_default();
        // The token goes to the address that was named, and to no other.
        let config =
            Agent::config_builder().timeout_global(Some(TIMEOUT)).proxy(None).max_redirects(0);
        Self { agent: config.http_status_as_error(false).build().into(), url, token }
    }

    pub fn call(&self, method: &str, path: &str, body: Option<Value>) -> Result<Value, Failure> {
        let request = Request::builder()
            .method(method)
            .uri(format!("{}/api/v1/{path}", self.url))
            .header("authorization", format!("Bearer {}", self.token));
        let answer = match body {
            Some(body) => self.agent.run(request.body(body.to_string()).map_err(Failure::input)?),
            None => self.agent.run(request.body(()).map_err(Failure::input)?),
        };
        let unreachable =
            |error| Failure::runtime(format!("cannot reach the tracker at {}: {error}", self.url));
        let mut answer = answer.map_err(unreachable)?;
        let bytes =
            answer.body_mut().with_config().limit(MAX_ANSWER).read_to_vec().map_err(unreachable)?;
        let (status, json) =
            (answer.status(), serde_json::from_slice::<Value>(&bytes).unwrap_or_default());
        match json["error"].as_str().map(printable) {
            Some(cause) if status == 400 => Err(Failure::input(cause)),
            Some(cause) => Err(Failure::runtime(cause)),
            None if status.is_success() && json.is_object() => Ok(json),
            None => Err(Failure::runtime(format!(
                "{} answered {status}, and not as a tracker's admin API does",
                self.url
            ))),
        }
    }
}
