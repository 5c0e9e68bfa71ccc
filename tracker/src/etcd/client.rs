//! Gets a request through to etcd: to a member that answers, and with a token if one is demanded.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::Instant;

use super::{
    EtcdError,
    refusal::Refusal,
    transport::{Failure, LOGIN, Transport},
    user::User,
};

/// The pause after a wrong password, each of which costs etcd a slow hash.
const LOGIN_PAUSE: Duration = Duration::from_secs(2);

pub struct Client {
    transport: Transport,
    /// The one in use comes first.
    endpoints: Vec<String>,
    user: Option<User>,
    token: Option<String>,
    password_refused: Option<Instant>,
}

impl Client {
    pub fn new(transport: Transport, endpoints: Vec<String>, user: Option<User>) -> Self {
        Self { transport, endpoints, user, token: None, password_refused: None }
    }

    /// Blocks. The request may be sent more than once.
    pub fn call(&mut self, method: &str, request: Value) -> Result<Value, EtcdError> {
        let mut failures = Vec::new();
        for _ in 0..self.endpoints.len() {
            match self.post_logged_in(method, &request) {
                Ok(answer) => return Ok(answer),
                Err(Failure::Refused(refusal)) => return Err(refusal.into()),
                Err(Failure::Endpoint(cause)) => {
                    failures.push(format!("{}: {cause}", self.endpoints[0]));
                }
            }
            // An etcd that was wiped or restored hangs on a token from its future.
            self.token = None;
            self.endpoints.rotate_left(1);
        }
        Err(EtcdError::Unreachable(failures.join("; ")))
    }

    /// Logs in only when etcd asks, so that its users can be turned on and off under a cluster.
    fn post_logged_in(&mut self, method: &str, request: &Value) -> Result<Value, Failure> {
        match self.post(method, request) {
            Err(Failure::Refused(refusal)) if refusal.asks_for_login() => {
                self.log_in()?;
                self.post(method, request)
            }
            result => result,
        }
    }

    fn log_in(&mut self) -> Result<(), Failure> {
        self.token = None;
        let user = self.user.as_ref().ok_or(Failure::Refused(Refusal::NeedsUser))?;
        if self.password_refused.is_some_and(|when| when.elapsed() < LOGIN_PAUSE) {
            return Err(Failure::Refused(Refusal::WrongPassword));
        }
        let password = user.password.read().map_err(Refusal::UnreadablePassword);
        let request = json!({"name": user.name, "password": password.map_err(Failure::Refused)?});
        let answer = self.post(LOGIN, &request);
        if let Err(Failure::Refused(Refusal::WrongPassword)) = answer {
            self.password_refused = Some(Instant::now());
        }
        self.token = answer?["token"].as_str().map(Into::into);
        Ok(())
    }

    fn post(&self, method: &str, request: &Value) -> Result<Value, Failure> {
        self.transport.post(&self.endpoints[0], method, request, self.token.as_deref())
    }
}
