//! Ways to damage a message on its way.

use libfuzzer_sys::arbitrary::{Result, Unstructured};
use neighbourcast_node::Bytes;

/// The numbers at which arithmetic goes wrong, if it does.
const EXTREMES: [f64; 8] = [0.0, 1e15, -1e15, 1e-300, 1e-45, 1e9, -1.0, 3e38];

/// Replaces part of a message. A real message with one wrong field gets further than random bytes.
pub struct Edit {
    offset: usize,
    removed: usize,
    inserted: Vec<u8>,
}

impl Edit {
    pub fn read(script: &mut Unstructured<'_>) -> Result<Self> {
        let offset = script.arbitrary::<u8>()?.into();
        let extreme = *script.choose(&EXTREMES)?;
        let (removed, inserted) = match script.int_in_range(0..=5_u8)? {
            0 => (8, extreme.to_le_bytes().into()),
            1 => (4, (extreme as f32).to_le_bytes().into()),
            // The largest integers of 16, 32 and 64 bits, in place of a small one.
            2 => (1, script.choose(&[(251, 2), (252, 4), (253, 8)]).map(largest)?),
            3 => (script.arbitrary::<u8>()?.into(), script.arbitrary()?),
            _ => (1, vec![script.arbitrary()?]),
        };
        Ok(Self { offset, removed, inserted })
    }

    pub fn applied(&self, message: &[u8]) -> Bytes {
        let start = self.offset % message.len().max(1);
        let rest = message.get(start + self.removed..).unwrap_or_default();
        [&message[..start], &self.inserted, rest].concat().into()
    }
}

fn largest(&(marker, bytes): &(u8, usize)) -> Vec<u8> {
    [vec![marker], vec![0xff; bytes]].concat()
}
