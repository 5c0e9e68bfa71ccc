//! Tickets: JSON Web Tokens that a game's login service signs with Ed25519.
//!
//! The `jsonwebtoken` crate no longer works on ring, and reads the machine's clock, which a core may not.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use neighbourcast_shared::{
    id::WorldId,
    wire::{MAX_SUBJECT, MAX_TICKET},
};
use ring::signature::{ED25519, UnparsedPublicKey};
use serde_json::Value;

/// Seconds by which an issuer's clock may be ahead of ours.
const CLOCK_SKEW: f64 = 60.0;

/// The public key of a service that signs tickets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IssuerKey([u8; 32]);

impl IssuerKey {
    /// The Ed25519 public key with these bytes.
    pub fn new(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }
}

/// Why a ticket does not admit. A player reads it after "refused this node".
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum TicketError {
    #[error("its ticket is not a JWT, which is three parts of base64url with dots between")]
    Malformed,
    #[error("its ticket is unsigned")]
    Unsigned,
    #[error("its ticket is not signed with EdDSA")]
    Algorithm,
    #[error("its ticket is not signed by an issuer that the tracker trusts")]
    Foreign,
    #[error("its ticket's claim `{0}` must be {1}")]
    Claim(&'static str, &'static str),
    #[error("its ticket expired {0} s ago")]
    Expired(u64),
    #[error("its ticket is not valid for another {0} s")]
    Early(u64),
    #[error("its ticket is for another world")]
    OtherWorld,
}

/// What a ticket says.
#[derive(Debug, PartialEq)]
pub struct Claims {
    pub subject: String,
    expires: f64,
    starts: Option<f64>,
    world: Option<WorldId>,
}

impl Claims {
    /// The claims of a ticket that admits to `world` at `time` since 1970.
    pub fn verify(
        ticket: &str,
        issuers: &[IssuerKey],
        world: WorldId,
        time: Duration,
    ) -> Result<Self, TicketError> {
        let [header, _, signature] = parts(ticket)?;
        let header = object(header)?;
        match header["alg"].as_str() {
            Some("none") => return Err(TicketError::Unsigned),
            _ if signature.is_empty() => return Err(TicketError::Unsigned),
            // No extension is understood here, so one that is critical must fail (RFC 7515, 4.1.11).
            Some("EdDSA" | "Ed25519") if header.get("crit").is_none() => {}
            _ => return Err(TicketError::Algorithm),
        }
        let (signed, signature) =
            (&ticket.as_bytes()[..ticket.len() - signature.len() - 1], decode(signature)?);
        let has_signed = |IssuerKey(key): &IssuerKey| {
            UnparsedPublicKey::new(&ED25519, key).verify(signed, &signature).is_ok()
        };
        if !issuers.iter().any(has_signed) {
            return Err(TicketError::Foreign);
        }
        let (claims, now) = (Self::read(ticket)?, time.as_secs_f64());
        match claims.starts {
            _ if now >= claims.expires => Err(TicketError::Expired((now - claims.expires) as u64)),
            Some(start) if start > now + CLOCK_SKEW => {
                Err(TicketError::Early((start - now) as u64))
            }
            _ if claims.world.is_some_and(|its| its != world) => Err(TicketError::OtherWorld),
            _ => Ok(claims),
        }
    }

    /// The claims of a ticket that has been verified before.
    pub fn read(ticket: &str) -> Result<Self, TicketError> {
        const TIME: &str = "a number of seconds since 1970";
        let claims = object(parts(ticket)?[1])?;
        let optional = |name| claims.get(name).filter(|value: &&Value| !value.is_null());
        let subject = claims["sub"].as_str().filter(|it| (1..=MAX_SUBJECT).contains(&it.len()));
        let starts = optional("nbf").map(|it| it.as_f64().ok_or(TicketError::Claim("nbf", TIME)));
        let world = optional("world")
            .map(|it| it.as_str().map(WorldId::named).ok_or(TicketError::Claim("world", "text")));
        Ok(Self {
            subject: subject.ok_or(TicketError::Claim("sub", "text of 1 to 255 bytes"))?.into(),
            expires: claims["exp"].as_f64().ok_or(TicketError::Claim("exp", TIME))?,
            starts: starts.transpose()?,
            world: world.transpose()?,
        })
    }
}

fn parts(ticket: &str) -> Result<[&str; 3], TicketError> {
    match Vec::from_iter(ticket.splitn(4, '.'))[..] {
        _ if ticket.len() > MAX_TICKET => Err(TicketError::Malformed),
        [header, claims, signature] => Ok([header, claims, signature]),
        [header, claims] => Ok([header, claims, ""]),
        _ => Err(TicketError::Malformed),
    }
}

fn decode(part: &str) -> Result<Vec<u8>, TicketError> {
    BASE64_URL_SAFE_NO_PAD.decode(part.trim_end_matches('=')).map_err(|_| TicketError::Malformed)
}

fn object(part: &str) -> Result<Value, TicketError> {
    serde_json::from_slice(&decode(part)?)
        .ok()
        .filter(Value::is_object)
        .ok_or(TicketError::Malformed)
}

#[cfg(test)]
mod tests {
    use ring::signature::{Ed25519KeyPair, KeyPair};

    use super::{TicketError::*, *};

    const HEADER: &str = r#"{"alg":"EdDSA"}"#;

    fn pair(seed: u8) -> Ed25519KeyPair {
        Ed25519KeyPair::from_seed_unchecked(&[seed; 32]).unwrap()
    }

    fn sign(seed: u8, header: &str, claims: &str) -> String {
        let signed = [header, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part)).join(".");
        format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(pair(seed).sign(signed.as_bytes())))
    }

    fn judge(ticket: &str) -> Result<String, TicketError> {
        let issuers =
            [1, 2].map(|it| IssuerKey(pair(it).public_key().as_ref().try_into().unwrap()));
        Claims::verify(ticket, &issuers, WorldId::named("moon"), Duration::from_secs(1000))
            .map(|claims| claims.subject)
    }

    #[test]
    fn only_a_trusted_signature_over_the_whole_ticket_counts() {
        let claims = r#"{"sub":"ada","exp":1001}"#;
        let good = sign(2, HEADER, claims);
        assert_eq!(judge(&good).unwrap(), "ada");
        assert_eq!(judge(&sign(3, HEADER, claims)), Err(Foreign));
        assert_eq!(judge(&sign(1, r#"{"alg":"none"}"#, claims)), Err(Unsigned));
        assert_eq!(judge(&sign(1, r#"{"alg":"HS256"}"#, claims)), Err(Algorithm));
        assert_eq!(judge(&sign(1, r#"{"alg":"EdDSA","crit":["b64"]}"#, claims)), Err(Algorithm));
        let (signed, signature) = good.rsplit_once('.').unwrap();
        assert_eq!([signed, &format!("{signed}.")].map(judge), [Err(Unsigned), Err(Unsigned)]);
        let other = sign(2, HEADER, r#"{"sub":"bob","exp":1001}"#);
        let spliced = format!("{}.{signature}", other.rsplit_once('.').unwrap().0);
        assert_eq!(judge(&spliced), Err(Foreign));
        for text in ["", "..", "é.é.é", &format!("{good}.x"), &sign(1, "[]", claims)] {
            assert_eq!(judge(text), Err(Malformed), "{text}");
        }
    }

    #[test]
    fn each_claim_is_held_to() {
        let with = |claims: &str| judge(&sign(1, HEADER, claims));
        assert!(with(r#"{"sub":"a","exp":1000.5,"nbf":1030,"world":"moon","x":1}"#).is_ok());
        assert_eq!(with(r#"{"sub":"a","exp":990}"#), Err(Expired(10)));
        assert_eq!(with(r#"{"sub":"a","exp":9e9,"nbf":1100}"#), Err(Early(100)));
        assert_eq!(with(r#"{"sub":"a","exp":9e9,"world":""}"#), Err(OtherWorld));
        assert!(matches!(with(r#"{"sub":"a"}"#), Err(Claim("exp", _))));
        assert!(matches!(with(r#"{"sub":7,"exp":9e9}"#), Err(Claim("sub", _))));
        assert!(matches!(with(r#"{"sub":"a","exp":9e9,"world":1}"#), Err(Claim("world", _))));
    }
}
