//! What every request to a web server has in common.

use std::time::Duration;

use ureq::{Agent, config::ConfigBuilder, typestate::AgentScope};

/// The settings of a client that gives up after `timeout`.
pub fn settings(timeout: Duration) -> ConfigBuilder<AgentScope> {
    #[expect(
        deprecated,
        reason = "it lacks post-quantum key exchange, which needs a second library"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    Agent::config_builder().timeout_global(Some(timeout))
}
