//! The public keys of the services that sign tickets.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use ring::signature::{
    ECDSA_P256_SHA256_FIXED, ED25519, RSA_PKCS1_2048_8192_SHA256, RsaPublicKeyComponents,
    UnparsedPublicKey,
};
use serde::Deserialize;

/// The most bytes in a key. An RSA key of 4,096 bits fits.
const MAX_KEY: usize = 540;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Algorithm {
    EdDsa,
    Es256,
    Rs256,
}

impl Algorithm {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "EdDSA" | "Ed25519" => Some(Self::EdDsa),
            "ES256" => Some(Self::Es256),
            "RS256" => Some(Self::Rs256),
            _ => None,
        }
    }
}

/// The public key of a service that signs tickets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IssuerKey {
    algorithm: Algorithm,
    bytes: [u8; MAX_KEY],
    length: usize,
    /// For an RSA key that is not in DER, where its modulus ends and its exponent begins.
    exponent_at: Option<usize>,
}

/// One key of a JWKS (RFC 7517).
#[derive(Default, Deserialize)]
#[serde(default)]
struct Jwk {
    kty: String,
    crv: String,
    #[serde(rename = "use")]
    purpose: Option<String>,
    x: String,
    y: String,
    n: String,
    e: String,
}

impl Jwk {
    fn key(&self) -> Option<IssuerKey> {
        let part = |text: &str| BASE64_URL_SAFE_NO_PAD.decode(text.trim_end_matches('=')).ok();
        match (&*self.kty, &*self.crv) {
            _ if self.purpose.as_ref().is_some_and(|it| it != "sig") => None,
            ("OKP", "Ed25519") => IssuerKey::of(Algorithm::EdDsa, &part(&self.x)?),
            ("EC", "P-256") => {
                IssuerKey::of(Algorithm::Es256, &[vec![4], part(&self.x)?, part(&self.y)?].concat())
            }
            ("RSA", _) => {
                let modulus =
                    Vec::from_iter(part(&self.n)?.into_iter().skip_while(|&byte| byte == 0));
                let key =
                    IssuerKey::of(Algorithm::Rs256, &[&modulus[..], &part(&self.e)?].concat())?;
                Some(IssuerKey { exponent_at: Some(modulus.len()), ..key })
            }
            _ => None,
        }
    }
}

impl IssuerKey {
    /// The Ed25519 public key with these bytes.
    pub fn new(bytes: [u8; 32]) -> Self {
        Self::of(Algorithm::EdDsa, &bytes).expect("32 bytes fit")
    }

    fn of(algorithm: Algorithm, key: &[u8]) -> Option<Self> {
        let mut bytes = [0; MAX_KEY];
        bytes.get_mut(..key.len())?.copy_from_slice(key);
        Some(Self { algorithm, bytes, length: key.len(), exponent_at: None })
    }

    /// The key in the contents of a PEM block `PUBLIC KEY`, if it is Ed25519, P-256 or RSA of up to 4,096 bits.
    pub fn from_spki(der: &[u8]) -> Option<Self> {
        let info = spki::SubjectPublicKeyInfoRef::try_from(der).ok()?;
        let (algorithm, curve) = info.algorithm.oids().unwrap_or((info.algorithm.oid, None));
        let algorithm = match (&*algorithm.to_string(), curve.map(|it| it.to_string()).as_deref()) {
            ("1.3.101.112", _) => Algorithm::EdDsa,
            ("1.2.840.10045.2.1", Some("1.2.840.10045.3.1.7")) => Algorithm::Es256,
            ("1.2.840.113549.1.1.1", _) => Algorithm::Rs256,
            _ => return None,
        };
        Self::of(algorithm, info.subject_public_key.as_bytes()?)
    }

    /// The keys of those kinds in a JWKS. Others are passed over, as RFC 7517 asks.
    pub fn from_jwks(json: &str) -> Result<Vec<Self>, String> {
        #[derive(Deserialize)]
        struct Set {
            keys: Vec<Jwk>,
        }
        let set: Set =
            serde_json::from_str(json).map_err(|error| format!("it is not a JWKS: {error}"))?;
        let keys = Vec::from_iter(set.keys.iter().filter_map(Jwk::key));
        if keys.is_empty() {
            Err("the JWKS has no signing key for EdDSA, ES256 or RS256".into())
        } else {
            Ok(keys)
        }
    }

    pub(super) fn has_signed(
        &self,
        algorithm: Algorithm,
        message: &[u8],
        signature: &[u8],
    ) -> bool {
        let key = &self.bytes[..self.length];
        let verdict = match (self.algorithm, self.exponent_at) {
            (ours, _) if ours != algorithm => return false,
            (Algorithm::EdDsa, _) => {
                UnparsedPublicKey::new(&ED25519, key).verify(message, signature)
            }
            (Algorithm::Es256, _) => {
                UnparsedPublicKey::new(&ECDSA_P256_SHA256_FIXED, key).verify(message, signature)
            }
            (Algorithm::Rs256, None) => {
                UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, key).verify(message, signature)
            }
            (Algorithm::Rs256, Some(at)) => RsaPublicKeyComponents { n: &key[..at], e: &key[at..] }
                .verify(&RSA_PKCS1_2048_8192_SHA256, message, signature),
        };
        verdict.is_ok()
    }
}
