//! A ban as it is stored: one JSON object, with its format.

use neighbourcast_shared::wire::{Ban, Who};
use serde::{Deserialize, Serialize};

use crate::etcd::Format;

#[derive(Serialize, Deserialize)]
struct Record {
    format: Format,
    target: Name,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    partner: Option<Name>,
    reason: String,
    changed_us: u64,
    until: Option<u64>,
    lifted: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Name {
    Peer(String),
    Subject(String),
}

impl Name {
    fn of(who: &Who) -> Self {
        match who {
            Who::Key(id) => Self::Peer(id.to_string()),
            Who::Subject(subject) => Self::Subject(subject.clone()),
        }
    }

    fn who(self) -> Result<Who, String> {
        match self {
            Self::Peer(id) => id.parse().map(Who::Key).map_err(|error| error.to_string()),
            Self::Subject(subject) => Ok(Who::Subject(subject)),
        }
    }
}

pub fn encode(ban: &Ban) -> String {
    let record = Record {
        format: Format,
        target: Name::of(&ban.target),
        partner: ban.partner.as_ref().map(Name::of),
        reason: ban.reason.clone(),
        changed_us: ban.changed,
        until: ban.until,
        lifted: ban.is_lifted,
    };
    serde_json::to_string(&record).expect("a record is plain data")
}

pub fn decode(text: &[u8]) -> Result<Ban, String> {
    let record: Record = serde_json::from_slice(text).map_err(|error| error.to_string())?;
    let ban = Ban {
        target: record.target.who()?,
        partner: record.partner.map(Name::who).transpose()?,
        reason: record.reason,
        changed: record.changed_us,
        until: record.until,
        is_lifted: record.lifted,
    };
    ban.check().map(|()| ban).map_err(|error| error.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    const GOLDEN: &str = include_str!("format-1.jsonl");

    #[test]
    fn a_ban_keeps_its_stored_form_and_a_later_format_is_refused_by_name() {
        let ban = decode(GOLDEN.as_bytes()).unwrap();
        assert_eq!(
            (&ban.partner, ban.until),
            (&Some(Who::Subject("Zoë".into())), Some(1_800_000_600))
        );
        assert_eq!(encode(&ban), GOLDEN.trim_end());
        assert!(decode(br#"{"format":2}"#).unwrap_err().contains("it has format 2"));
    }
}
