//! Messages to bytes and back. Nothing else knows that this is bincode.

use bincode::{config, enc::write::SizeWriter, serde as coder};
use bytes::Bytes;
use serde::{Serialize, de::DeserializeOwned};

use super::{Sighting, WireError, check::at_most, kind_name};
use crate::transport::{MAX_DATAGRAM, MAX_MESSAGE};

/// bincode's limit counts decoded bytes, and a one-byte integer can decode to eight.
const DECODED_LIMIT: usize = 8 * MAX_MESSAGE;

/// What one direction of one kind of link carries.
pub trait Wire: Sized {
    /// The bytes to send.
    fn encode(&self) -> Bytes;

    /// The message in `bytes`, if it belongs on this link and keeps every limit.
    fn decode(bytes: &[u8]) -> Result<Self, WireError>;
}

/// Declares the messages of one link: each with its first byte, its name and its fields.
macro_rules! messages {
    (
        $(#[$meta:meta])*
        pub enum $link:ident {
            $($(#[$doc:meta])* $byte:literal $name:literal $kind:ident $(($($field:ident: $type:ty),+))?,)+
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq)]
        pub enum $link {
            $($(#[$doc])* $kind $(($($type),+))?,)+
        }

        impl $link {
            /// The first byte and the name of each kind.
            pub const KINDS: &[(u8, &str)] = &[$(($byte, $name)),+];
        }

        impl $crate::wire::Wire for $link {
            fn encode(&self) -> bytes::Bytes {
                let mut out = Vec::with_capacity(64);
                match self {
                    $(Self::$kind $(($($field),+))? => {
                        out.push($byte);
                        $($($crate::wire::codec::Field::put($field, &mut out);)+)?
                    })+
                }
                out.into()
            }

            fn decode(bytes: &[u8]) -> Result<Self, $crate::wire::WireError> {
                let (byte, mut rest) = $crate::wire::codec::split_kind(bytes)?;
                let message = match byte {
                    $($byte => Self::$kind $(($(<$type as $crate::wire::codec::Field>::take(&mut rest)?),+))?,)+
                    _ => return Err($crate::wire::codec::unexpected(byte)),
                };
                message.check().map(|()| message)
            }
        }
    };
}

/// One field of a message.
pub(super) trait Field: Sized {
    fn put(&self, out: &mut Vec<u8>);
    fn take(bytes: &mut &[u8]) -> Result<Self, WireError>;
}

impl<T: Serialize + DeserializeOwned> Field for T {
    #[inline]
    fn put(&self, out: &mut Vec<u8>) {
        coder::encode_into_std_write(self, out, config::standard())
            .expect("plain data of known length always encodes into a vector");
    }

    #[inline]
    fn take(bytes: &mut &[u8]) -> Result<Self, WireError> {
        let config = config::standard().with_limit::<DECODED_LIMIT>();
        let (value, used) =
            coder::decode_from_slice(bytes, config).map_err(|_| WireError::Malformed)?;
        *bytes = &bytes[used..];
        Ok(value)
    }
}

pub(super) fn split_kind(bytes: &[u8]) -> Result<(u8, &[u8]), WireError> {
    at_most("message", bytes.len(), MAX_MESSAGE)?;
    bytes.split_first().map(|(&byte, rest)| (byte, rest)).ok_or(WireError::Malformed)
}

/// A kind that belongs on another link is a fault. One that we have never heard of may be newer.
pub(super) fn unexpected(byte: u8) -> WireError {
    kind_name(byte).map_or(WireError::UnknownKind(byte), |_| WireError::Malformed)
}

/// Whether `bytes` are a relayed message, to or from a tracker.
pub fn is_relay(bytes: &[u8]) -> bool {
    bytes.first().and_then(|&byte| kind_name(byte)) == Some("relay")
}

/// Whether `bytes` are a step towards a link between pages.
pub fn is_signal(bytes: &[u8]) -> bool {
    bytes.first().and_then(|&byte| kind_name(byte)) == Some("signal")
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
    batches(sightings, encoded_len, (MAX_DATAGRAM - 32, usize::MAX))
}

/// Splits items into runs, each with sizes that add up to at most `room`, and with at most `most` items.
pub fn batches<T>(
    items: impl IntoIterator<Item = T>,
    size_of: impl Fn(&T) -> usize,
    (room, most): (usize, usize),
) -> Vec<Vec<T>> {
    let mut batches = Vec::<Vec<T>>::new();
    let mut used = 0;
    for item in items {
        let size = size_of(&item);
        used += size;
        match batches.last_mut() {
            Some(batch) if used <= room && batch.len() < most => batch.push(item),
            _ => {
                batches.push(vec![item]);
                used = size;
            }
        }
    }
    batches
}
