//! The secrets and keys that a tracker goes by.

use neighbourcast_shared::secret::Secret;

use super::IssuerKey;

/// The secrets and keys that a tracker goes by. All of a list are valid at once, so that one can be
/// replaced while peers play. Start from the default, and set what you need.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Credentials {
    /// A peer must hold one of these, if there are any.
    pub secrets: Vec<Secret>,
    /// Another shard must hold one of these, and is shown the first. If there are none, shards
    /// prove the players' secret to each other.
    pub cluster_secrets: Vec<Secret>,
    /// A peer must have a ticket that one of these has signed, if there are any.
    pub issuers: Vec<IssuerKey>,
    /// What a ticket's `aud` must name. Without it, a ticket must have no `aud`.
    pub ticket_audience: Option<String>,
    /// What a ticket's `iss` must be, if anything.
    pub ticket_issuer: Option<String>,
    /// The bearer token of the admin API, which is off without one.
    pub admin_token: Option<Secret>,
}
