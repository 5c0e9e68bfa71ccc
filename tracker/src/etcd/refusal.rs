//! The refusals that no other member of etcd would answer differently, each with its cure.

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error(
        "etcd is full and takes no writes; free its space with `etcdctl compact REVISION` and \
         `etcdctl defrag --cluster`, then run `etcdctl alarm disarm`"
    )]
    Full,
    #[error("etcd has found its data corrupt; replace the member that `etcdctl alarm list` names")]
    Corrupt,
    #[error("etcd refuses a record as too large; raise its --max-request-bytes")]
    TooLarge,
    #[error("etcd demands a user and a password; give --etcd-user and --etcd-password-file")]
    NeedsUser,
    #[error("etcd refuses the user name or the password; check --etcd-user and its password")]
    WrongPassword,
    #[error("{0}")]
    UnreadablePassword(String),
    #[error(
        "etcd refuses a token that it has just issued; give all its members the same \
         --auth-token, with a longer life"
    )]
    StaleToken,
    #[error("etcd does not let this user read the cluster's keys; {GRANT}")]
    MayNotRead,
    #[error("etcd does not let this user write the cluster's keys; {GRANT}")]
    MayNotWrite,
    #[error(
        "etcd does not let this user compact its history, which takes the role root; start etcd \
         with --auto-compaction-retention=1h and the trackers with --etcd-history all, or run \
         `etcdctl user grant-role USER root`"
    )]
    MayNotCompact,
    #[error(
        "an etcd with users refuses a client certificate that has a CommonName; use one whose \
         subject has no CN, together with --etcd-user"
    )]
    CommonName,
    #[error("the lease in etcd has run out")]
    NoSuchLease,
    #[error("etcd's history is compacted already")]
    AlreadyCompacted,
}

const GRANT: &str = "run `etcdctl role grant-permission ROLE --prefix=true readwrite PREFIX/` \
                     with the user's role and the --etcd-prefix, and again with PREFIX.objects/ \
                     and PREFIX.bans/";

impl Refusal {
    /// Reads etcd's answer to `method`. Its codes are too coarse, so its own client also goes by
    /// the words.
    pub fn recognise(method: &str, message: &str) -> Option<Self> {
        let forbidden = match method {
            "kv/range" => Self::MayNotRead,
            "kv/compaction" => Self::MayNotCompact,
            _ => Self::MayNotWrite,
        };
        let known = [
            ("database space exceeded", Self::Full),
            ("corrupt cluster", Self::Corrupt),
            ("request is too large", Self::TooLarge),
            ("message larger than max", Self::TooLarge),
            ("user name is empty", Self::NeedsUser),
            ("authentication failed", Self::WrongPassword),
            ("invalid auth token", Self::StaleToken),
            ("revision of auth store is old", Self::StaleToken),
            ("revision in header is old", Self::StaleToken),
            ("etcdserver: permission denied", forbidden),
            ("CommonName of client", Self::CommonName),
            ("lease not found", Self::NoSuchLease),
            ("has been compacted", Self::AlreadyCompacted),
        ];
        known.into_iter().find(|(words, _)| message.contains(words)).map(|(_, refusal)| refusal)
    }

    /// Whether a new token may help.
    pub fn asks_for_login(&self) -> bool {
        matches!(self, Self::NeedsUser | Self::StaleToken)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_user_that_may_not_compact_is_told_both_cures() {
        let refusal = Refusal::recognise("kv/compaction", "etcdserver: permission denied").unwrap();
        let words = refusal.to_string();
        assert!(words.contains("--auto-compaction-retention") && words.contains("USER root"));
    }
}
