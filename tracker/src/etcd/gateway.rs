//! The few calls that we need of etcd's JSON gateway.

use std::time::Duration;

use base64::{Engine, engine::general_purpose::STANDARD as BASE64};
use serde_json::{Value, json};
use ureq::{Agent, tls::TlsConfig};

use super::EtcdError;

/// A third of a lease, so that one hung endpoint leaves time to try the next.
const CALL_TIMEOUT: Duration = Duration::from_secs(1);
const MAX_ANSWER: u64 = 16 << 20;
/// gRPC's NOT_FOUND, with which etcd answers for a lease that has run out.
const NOT_FOUND: i64 = 5;

/// A key's value, and etcd's book-keeping for it.
#[derive(Clone, Debug)]
pub struct Entry {
    pub key: String,
    pub value: Vec<u8>,
    pub created: i64,
    pub modified: i64,
    pub lease: i64,
}

/// Part of the keys under a prefix, as of one revision.
pub struct Listing {
    pub revision: i64,
    /// All the keys under the prefix, whether listed or not.
    pub count: usize,
    pub entries: Vec<Entry>,
}

/// A condition of a write. The revisions of a key that does not exist are 0.
pub enum Guard<'a> {
    CreatedAt(&'a str, i64),
    ModifiedAt(&'a str, i64),
    NoneUnderCreatedAfter(&'a str, i64),
}

/// A blocking client that moves on to the next endpoint when one fails.
pub struct Gateway {
    agent: Agent,
    endpoints: Vec<String>,
}

impl Gateway {
    pub fn new(endpoints: Vec<String>, tls: TlsConfig) -> Self {
        let config = Agent::config_builder()
            .timeout_global(Some(CALL_TIMEOUT))
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(None)
            .tls_config(tls);
        Self { agent: config.build().into(), endpoints }
    }

    pub fn grant_lease(&mut self, life: Duration) -> Result<i64, EtcdError> {
        Ok(integer(&self.call("lease/grant", json!({"TTL": life.as_secs()}))?["ID"]))
    }

    /// Whether the lease was still there to renew.
    pub fn renew_lease(&mut self, lease: i64) -> Result<bool, EtcdError> {
        let answer = self.call("lease/keepalive", json!({"ID": lease.to_string()}))?;
        Ok(integer(&answer["result"]["TTL"]) > 0)
    }

    pub fn revoke_lease(&mut self, lease: i64) -> Result<(), EtcdError> {
        self.call("lease/revoke", json!({"ID": lease.to_string()})).map(drop)
    }

    /// The keys under `prefix` that were written after revision `since`.
    pub fn list(&mut self, prefix: &str, since: i64) -> Result<Listing, EtcdError> {
        let request = json!({
            "key": BASE64.encode(prefix),
            "range_end": end_of(prefix),
            "min_mod_revision": (since + 1).to_string(),
        });
        let answer = self.call("kv/range", request)?;
        let entries = answer["kvs"].as_array().into_iter().flatten().map(|entry| Entry {
            key: String::from_utf8_lossy(&binary(&entry["key"])).into(),
            value: binary(&entry["value"]),
            created: integer(&entry["create_revision"]),
            modified: integer(&entry["mod_revision"]),
            lease: integer(&entry["lease"]),
        });
        Ok(Listing {
            revision: integer(&answer["header"]["revision"]),
            count: integer(&answer["count"]) as usize,
            entries: entries.collect(),
        })
    }

    /// Writes a key if every guard holds, and says whether they did. Lease 0 is no lease.
    pub fn put_if(
        &mut self,
        guards: &[Guard],
        key: &str,
        value: &str,
        lease: i64,
    ) -> Result<bool, EtcdError> {
        let (key, value) = (BASE64.encode(key), BASE64.encode(value));
        let request = json!({
            "compare": guards.iter().map(Guard::to_json).collect::<Vec<_>>(),
            "success": [{"request_put": {"key": key, "value": value, "lease": lease.to_string()}}],
        });
        Ok(self.call("kv/txn", request)?["succeeded"] == true)
    }

    /// Every call here is safe to repeat: writes are guarded, and a spare lease runs out.
    fn call(&mut self, method: &str, request: Value) -> Result<Value, EtcdError> {
        let (request, mut failures) = (request.to_string(), Vec::new());
        for _ in 0..self.endpoints.len() {
            match self.post(&format!("{}/v3/{method}", self.endpoints[0]), &request) {
                Ok(answer) => return Ok(answer),
                Err(cause) => failures.push(format!("{}: {cause}", self.endpoints[0])),
            }
            self.endpoints.rotate_left(1);
        }
        Err(EtcdError::Unreachable(failures.join("; ")))
    }

    fn post(&self, url: &str, request: &str) -> Result<Value, String> {
        let post = self.agent.post(url).content_type("application/json");
        let mut response = post.send(request).map_err(|error| error.to_string())?;
        let body = response.body_mut().with_config().limit(MAX_ANSWER).read_to_vec();
        let answer: Value =
            serde_json::from_slice(&body.map_err(|error| error.to_string())?).unwrap_or_default();
        let is_etcd = answer.get("header").or(answer["result"].get("header")).is_some();
        if is_etcd || (answer["code"] == NOT_FOUND && url.ends_with("revoke")) {
            return Ok(answer);
        }
        Err(match answer["message"].as_str().or(answer["error"]["message"].as_str()) {
            Some(message) => neighbourcast_shared::text::printable(message),
            None => format!("it does not answer as etcd 3.4 or later does ({})", response.status()),
        })
    }
}

impl Guard<'_> {
    fn to_json(&self) -> Value {
        match *self {
            Self::CreatedAt(key, revision) => json!({
                "key": BASE64.encode(key), "target": "CREATE", "result": "EQUAL",
                "create_revision": revision.to_string(),
            }),
            Self::ModifiedAt(key, revision) => json!({
                "key": BASE64.encode(key), "target": "MOD", "result": "EQUAL",
                "mod_revision": revision.to_string(),
            }),
            Self::NoneUnderCreatedAfter(prefix, revision) => json!({
                "key": BASE64.encode(prefix), "range_end": end_of(prefix),
                "target": "CREATE", "result": "LESS",
                "create_revision": (revision + 1).to_string(),
            }),
        }
    }
}

/// The first key after all those under `prefix`. No byte of UTF-8 is 255, so nothing carries.
fn end_of(prefix: &str) -> String {
    let mut end = prefix.as_bytes().to_vec();
    if let Some(last) = end.last_mut() {
        *last += 1;
    }
    BASE64.encode(end)
}

/// The gateway writes 64-bit integers as strings, and leaves zeros out.
fn integer(value: &Value) -> i64 {
    value.as_str().and_then(|text| text.parse().ok()).or(value.as_i64()).unwrap_or(0)
}

fn binary(value: &Value) -> Vec<u8> {
    value.as_str().and_then(|text| BASE64.decode(text).ok()).unwrap_or_default()
}
