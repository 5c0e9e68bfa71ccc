//! Messages to bytes and back. Nothing else knows that this is bincode.

use bincode::{config, enc::write::SizeWriter, serde as coder};
use bytes::Bytes;
use serde::{Serialize, de::DeserializeOwned};

use super::{Capabilities, FIRST_KINDS, KINDS, Message, Sighting, WireError, check::at_most};
use crate::transport::{MAX_DATAGRAM, MAX_MESSAGE};

/// bincode's limit counts decoded bytes, and a one-byte integer can decode to eight.
const DECODED_LIMIT: usize = 8 * MAX_MESSAGE;

impl Message {
    /// The bytes to send.
    pub fn encode(&self) -> Bytes {
        to_bytes(self)
    }

    /// Whether `bytes` would decode as a `Relay`, if at all.
    pub fn is_relay(bytes: &[u8]) -> bool {
        is_kind(bytes, "relay")
    }

    /// The same for a `Signal`.
    pub fn is_signal(bytes: &[u8]) -> bool {
        is_kind(bytes, "signal")
    }

    /// The message in `bytes`, if they hold exactly one and it keeps every limit.
    pub fn decode(bytes: &[u8]) -> Result<Self, WireError> {
        Self::decode_for(Capabilities::ALL, bytes)
    }

    /// The same for a reader with these capabilities. One with none knows only the first kinds.
    pub fn decode_for(reader: Capabilities, bytes: &[u8]) -> Result<Self, WireError> {
        let known = if reader == Capabilities::NONE { FIRST_KINDS } else { KINDS.len() };
        if let Some(&kind) = bytes.first().filter(|&&kind| usize::from(kind) >= known) {
            return Err(WireError::UnknownKind(kind));
        }
        let message: Self = from_bytes(bytes)?;
        message.check()?;
        Ok(message)
    }
}

fn is_kind(bytes: &[u8], name: &str) -> bool {
    bytes.first().is_some_and(|&kind| KINDS.get(usize::from(kind)) == Some(&name))
}

/// Encodes any value as messages are encoded.
pub fn to_bytes(value: &impl Serialize) -> Bytes {
    // Nearly all messages are small, and an exact copy takes one allocation rather than two.
    let mut small = [0; 192];
    if let Ok(length) = coder::encode_into_slice(value, &mut small, config::standard()) {
        return Bytes::copy_from_slice(&small[..length]);
    }
    let mut bytes = Vec::new();
    coder::encode_into_std_write(value, &mut bytes, config::standard())
        .expect("plain data of known length always encodes into a vector");
    bytes.into()
}

/// Decodes what [`to_bytes`] made, refusing spare bytes. The caller checks the values.
pub fn from_bytes<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, WireError> {
    at_most("message", bytes.len(), MAX_MESSAGE)?;
    match coder::decode_from_slice(bytes, config::standard().with_limit::<DECODED_LIMIT>()) {
        Ok((value, used)) if used == bytes.len() => Ok(value),
        _ => Err(WireError::Malformed),
    }
}

/// How many bytes a value takes on the wire.
pub fn encoded_len(value: &impl Serialize) -> usize {
    let mut size = SizeWriter::default();
    coder::encode_into_writer(value, &mut size, config::standard())
        .expect("counting plain data cannot fail");
    size.bytes_written
}

/// Splits sightings into batches that each fit a datagram, even a relayed one.
pub fn datagram_batches(sightings: impl IntoIterator<Item = Sighting>) -> Vec<Vec<Sighting>> {
    const ROOM: usize = MAX_DATAGRAM - 32;
    let (mut batches, mut used) = (Vec::<Vec<Sighting>>::new(), 0);
    for sighting in sightings {
        let length = encoded_len(&sighting);
        used += length;
        match batches.last_mut() {
            Some(batch) if used <= ROOM => batch.push(sighting),
            _ => {
                batches.push(vec![sighting]);
                used = length;
            }
        }
    }
    batches
}
