//! A bundle as bits. Each snapshot leaves out what those before it have said.

use std::io::{self, ErrorKind};

use arrayvec::ArrayVec;
use bitstream_io::BitsWritten;

use super::{
    ALIAS_BITS, Bundle, CLOCK_BITS, Capacity, ObjectAlias, SEAT_BITS, Seat, Snapshot, TELEPORT_BITS,
};
use crate::{
    appearance::Pose,
    wire::{
        Motion,
        packing::{BitRead, BitWrite, MAX_PACKED_ITEMS, Pack, flag},
    },
};

/// The bits that name a pose which has been spelt out earlier in the bundle.
const POSE_BITS: u32 = 3;
/// The bits that say in how many low bits all seats agree, as those of one row do.
const SHARED_BITS: u32 = 3;

/// What all snapshots of one subject have in common, as a rule.
#[derive(Clone, Copy, PartialEq)]
struct Head {
    seat: Seat,
    object: Option<ObjectAlias>,
    teleports: u8,
    capacity: Capacity,
}

/// What the snapshots of a bundle have said so far.
pub struct Packer {
    /// The low bits in which all seats agree.
    shared: u32,
    last: Option<Head>,
    poses: ArrayVec<Pose, { 1 << POSE_BITS }>,
}

impl Packer {
    /// For a bundle that is about one row, in a grid of so many.
    pub fn new(rows: usize) -> Self {
        Self::sharing(rows.trailing_zeros())
    }

    fn sharing(bits: u32) -> Self {
        Self { shared: bits.min((1 << SHARED_BITS) - 1), last: None, poses: ArrayVec::new() }
    }

    /// Adds a snapshot, and gives the bits that it takes.
    #[inline]
    pub fn add(&mut self, snapshot: &Snapshot) -> usize {
        let mut count = BitsWritten::<u32>::new();
        self.pack(snapshot, &mut count).expect("each number is given the bits that it needs");
        count.written() as usize
    }

    /// The low bits that the next seat leaves out, and their value.
    #[inline]
    fn omitted(&self) -> (u32, u16) {
        self.last.map_or((0, 0), |last| (self.shared, last.seat.0 % (1 << self.shared)))
    }

    #[inline]
    fn pack(&mut self, snapshot: &Snapshot, out: &mut impl BitWrite) -> io::Result<()> {
        let &Snapshot { seat, object, clock, teleports, capacity, motion } = snapshot;
        let head = Head { seat, object, teleports: teleports % (1 << TELEPORT_BITS), capacity };
        if !flag(out, self.last == Some(head))? {
            let (omitted, _) = self.omitted();
            out.write_unsigned_var(SEAT_BITS - omitted, seat.0 >> omitted)?;
            object.pack(out)?;
            out.write_unsigned::<TELEPORT_BITS, _>(head.teleports)?;
            if flag(out, capacity != Capacity::Spare)? {
                out.write_bit(capacity == Capacity::Full)?;
            }
        }
        self.last = Some(head);
        out.write_unsigned::<CLOCK_BITS, _>(clock % (1 << CLOCK_BITS))?;
        let pose = motion.appearance.pose;
        let known = self.poses.iter().position(|&it| !motion.keeps_pose && it == pose);
        let keeps_pose = motion.keeps_pose || known.is_some();
        Motion { keeps_pose, ..motion }.pack(out)?;
        if !keeps_pose {
            _ = self.poses.try_push(pose);
        } else if flag(out, known.is_some())? {
            out.write_unsigned::<POSE_BITS, _>(known.unwrap_or_default() as u8)?;
        }
        Ok(())
    }

    #[inline]
    fn unpack_head(&self, bits: &mut impl BitRead) -> io::Result<Head> {
        if bits.read_bit()? {
            return self.last.ok_or(ErrorKind::InvalidData.into());
        }
        let (omitted, low) = self.omitted();
        let seat = Seat(bits.read_unsigned_var::<u16>(SEAT_BITS - omitted)? << omitted | low);
        let object = Option::unpack(bits)?;
        let teleports = bits.read_unsigned::<TELEPORT_BITS, _>()?;
        let capacity = match bits.read_bit()? {
            false => Capacity::Spare,
            true if bits.read_bit()? => Capacity::Full,
            true => Capacity::Lacking,
        };
        Ok(Head { seat, object, teleports, capacity })
    }

    #[inline]
    fn unpack(&mut self, bits: &mut impl BitRead) -> io::Result<Snapshot> {
        let head = self.unpack_head(bits)?;
        self.last = Some(head);
        let clock = bits.read_unsigned::<CLOCK_BITS, _>()?;
        let mut motion = Motion::unpack(bits)?;
        if !motion.keeps_pose {
            _ = self.poses.try_push(motion.appearance.pose);
        } else if bits.read_bit()? {
            let known = self.poses.get(usize::from(bits.read_unsigned::<POSE_BITS, u8>()?));
            motion.appearance.pose = *known.ok_or(ErrorKind::InvalidData)?;
            motion.keeps_pose = false;
        }
        let Head { seat, object, teleports, capacity } = head;
        Ok(Snapshot { seat, object, clock, teleports, capacity, motion })
    }
}

impl Pack for ObjectAlias {
    fn pack(&self, out: &mut impl BitWrite) -> io::Result<()> {
        out.write_unsigned::<ALIAS_BITS, _>(self.0)
    }

    fn unpack(bits: &mut impl BitRead) -> io::Result<Self> {
        bits.read_unsigned::<ALIAS_BITS, _>().map(Self)
    }
}

impl Pack for Bundle {
    fn pack(&self, out: &mut impl BitWrite) -> io::Result<()> {
        let differing =
            self.snapshots.windows(2).fold(0, |all, it| all | it[0].seat.0 ^ it[1].seat.0);
        let mut packer = Packer::sharing(differing.trailing_zeros());
        (self.tag, (self.number, self.next)).pack(out)?;
        (self.snapshots.len() as u32).pack(out)?;
        out.write_unsigned::<SHARED_BITS, _>(packer.shared)?;
        self.snapshots.iter().try_for_each(|it| packer.pack(it, out))
    }

    fn unpack(bits: &mut impl BitRead) -> io::Result<Self> {
        let (tag, (number, next)) = Pack::unpack(bits)?;
        let length @ 0..=MAX_PACKED_ITEMS = u32::unpack(bits)? as usize else {
            return Err(ErrorKind::InvalidData.into());
        };
        let mut packer = Packer::sharing(bits.read_unsigned::<SHARED_BITS, _>()?);
        let snapshots = (0..length).map(|_| packer.unpack(bits)).collect::<io::Result<_>>()?;
        Ok(Self { tag, number, next, snapshots })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        appearance::Appearance,
        wire::{PeerMessage, Wire},
    };

    fn snapshot(number: usize, pose: Option<&str>) -> Snapshot {
        let appearance = Appearance {
            pose: pose.and_then(Pose::new).unwrap_or_default(),
            ..Appearance::default()
        };
        Snapshot {
            seat: Seat::first(number),
            object: None,
            clock: number as u16,
            teleports: 0,
            capacity: [Capacity::Spare, Capacity::Lacking, Capacity::Full][number % 3],
            motion: Motion { appearance, keeps_pose: pose.is_none(), ..Motion::default() },
        }
    }

    #[test]
    fn any_seats_and_more_poses_than_can_be_named_come_back_as_they_were() {
        for step in [0, 1, 32, 128] {
            let pose = |it: usize| (!it.is_multiple_of(5)).then(|| format!("pose {}", it % 11));
            let snapshots =
                (0..30).map(|it| snapshot(5 + step * it, pose(it).as_deref())).collect();
            let message = PeerMessage::Bundle(Bundle { snapshots, ..Bundle::default() });
            assert_eq!(PeerMessage::decode(&message.encode()), Ok(message));
        }
    }

    #[test]
    fn a_row_a_subject_and_a_pose_are_each_spelt_out_once() {
        let mut packer = Packer::new(32);
        let bits = [3, 99, 99].map(|number| packer.add(&snapshot(number, Some("strafe"))));
        assert_eq!([bits[0] - bits[1], bits[1] - bits[2]], [53, 14]);
    }
}
