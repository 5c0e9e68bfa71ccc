//! The baselines' messages, rounded and packed as Neighbourcast's are.

use std::{io, net::SocketAddr};

use bytes::Bytes;
use neighbourcast_shared::{
    id::PeerId,
    motion::{Course, Interest, Mover},
    transport::MAX_DATAGRAM,
    tuning::{FINE_GRAIN, PRECISION_SHARE},
    wire::{
        Motion, Status, StatusMessage, batches, from_bytes,
        packing::{BitRead, BitWrite, MAX_PACKED_ITEMS, Pack, Packed},
        to_bytes,
    },
};
use serde::{Deserialize, Serialize};

use crate::design::FIRST_OWN_KIND;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Packet {
    /// Keeps a quiet link to the operator alive, either way.
    Alive,
    /// The sender's own status.
    Position(Packed<Status>),
    /// `mesh`, reliable: who is already here.
    Roster(Vec<(PeerId, SocketAddr)>),
    /// `server`, reliable: the short handles by which snapshots will name these players.
    Spawns(Vec<(u32, PeerId, Interest)>),
    /// `server`, reliable: these are out of range, or gone.
    Despawns(Vec<u32>),
    /// `server`: handles, and their courses at this instant of the server's clock.
    Snapshot(u32, Packed<Vec<(u32, Course)>>),
    /// `cells`, reliable.
    Subscribe { added: Vec<Cell>, removed: Vec<Cell> },
    /// `cells`: a publication, carried on to the moment of delivery.
    Delivery(PeerId, Packed<Status>),
    /// `cells`, reliable: this publisher has left.
    Gone(PeerId),
    /// `voronoi`: the sender's status, and what the receiver is to the sender.
    Move(Packed<Status>, Role),
    /// `voronoi`, reliable: peers that the receiver may not know.
    Notice(Vec<Contact>),
    /// `voronoi`, reliable: goes greedily to the peer whose region holds the seeker.
    Seek { seeker: Contact, alone: bool, hops: u16 },
    /// `server:reckon=true`, to the server.
    Reckoned(Packed<Reckoning>),
    /// `server:reckon=true`: the server's clock, and the players whose courses have changed.
    Corrections(u32, Packed<Vec<Correction>>),
    /// `server:reckon=true`: a frame of speech. From the server, it has its speaker's handle.
    Voice(u32, Bytes),
}

/// A player's status, and the error that it allows that.
#[derive(Clone, Copy, Debug)]
pub struct Reckoning {
    pub message: StatusMessage,
    /// Left out of a brief status.
    pub precision: Option<f32>,
    /// In quarters of the precision.
    pub allowed: u32,
}

impl Pack for Reckoning {
    fn pack(&self, out: &mut impl BitWrite) -> io::Result<()> {
        (self.message, (self.precision, self.allowed)).pack(out)
    }

    fn unpack(bits: &mut impl BitRead) -> io::Result<Self> {
        let (message, (precision, allowed)) = Pack::unpack(bits)?;
        Ok(Self { message, precision, allowed })
    }
}

/// One player's motion.
#[derive(Clone, Copy, Debug)]
pub struct Correction {
    pub handle: u32,
    /// Milliseconds before the packet's clock that it describes.
    pub age_ms: u32,
    pub motion: Motion,
    /// Its count of teleports, and the milliseconds that its news takes to reach the server, unless
    /// the viewer has those.
    pub rest: Option<(u8, u32)>,
}

impl Pack for Correction {
    fn pack(&self, out: &mut impl BitWrite) -> io::Result<()> {
        ((self.handle, self.age_ms), (self.motion, self.rest)).pack(out)
    }

    fn unpack(bits: &mut impl BitRead) -> io::Result<Self> {
        let ((handle, age_ms), (motion, rest)) = Pack::unpack(bits)?;
        Ok(Self { handle, age_ms, motion, rest })
    }
}

/// Splits items into lists that each fit a datagram.
pub fn datagrams<T: Pack>(items: impl IntoIterator<Item = T>) -> Vec<Packed<Vec<T>>> {
    const ROOM: usize = 8 * (MAX_DATAGRAM - 16);
    batches(items, T::packed_bits, (ROOM, MAX_PACKED_ITEMS)).into_iter().map(Packed).collect()
}

/// A status as it is sent to those who draw it as well as it can be drawn.
pub fn rounded(mut status: Status) -> Packed<Status> {
    let Mover { course, interest, .. } = status.mover;
    status.mover.course = course.rounded(FINE_GRAIN.0 * PRECISION_SHARE * interest.scale());
    Packed(status)
}

/// The name of each variant of [`Packet`], in order.
pub const KINDS: [&str; 15] = [
    "alive",
    "position",
    "roster",
    "spawns",
    "despawns",
    "snapshot",
    "subscribe",
    "delivery",
    "gone",
    "move",
    "notice",
    "seek",
    "reckoned",
    "corrections",
    "voice",
];

/// A column and a row of the grid of `cells`.
pub type Cell = (i64, i64);

/// What one peer is to another in `voronoi`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Role {
    /// Kept only while it has a use for us.
    Unwanted,
    /// In the area of interest, or was just now.
    Near,
    /// Also asked to watch for newcomers.
    Boundary,
    /// Its region borders ours. It watches too.
    Enclosing,
}

/// Second-hand word of a peer, carried on to the moment of sending.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Contact {
    pub id: PeerId,
    pub addr: SocketAddr,
    pub course: Course,
    pub interest: Interest,
}

impl Packet {
    pub fn encode(&self) -> Bytes {
        let mut bytes = Vec::from(to_bytes(self));
        bytes[0] += FIRST_OWN_KIND;
        bytes.into()
    }

    /// Only other baselines send to a baseline, so the values need no checking.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let mut bytes = bytes.to_vec();
        let kind = bytes.first_mut()?;
        *kind = kind.checked_sub(FIRST_OWN_KIND)?;
        from_bytes(&bytes).ok()
    }

    pub fn is_reliable(&self) -> bool {
        use Packet::*;
        !matches!(
            self,
            Alive
                | Position(_)
                | Snapshot(..)
                | Delivery(..)
                | Move(..)
                | Reckoned(_)
                | Corrections(..)
                | Voice(..)
        )
    }
}
