//! Who has which seat, and the shape of the grid that follows from that.

use std::hash::{DefaultHasher, Hash, Hasher};

use neighbourcast_shared::{
    id::PeerId,
    motion::Interest,
    object::SessionId,
    table::Table,
    time::Time,
    wire::crowd::{Capacity, Seat},
};

use super::tuning::{DELAY_MARGIN, FREE_LINKS, PERIOD_A_LINK, REPEAT_WAIT, SHORTEST_PERIOD};

/// Another member of the crowd.
#[derive(Debug)]
pub(super) struct Member {
    pub session: SessionId,
    pub seat: Seat,
    pub interest: Interest,
    /// Whether it was seated before us, so that the first dial is ours.
    pub is_earlier: bool,
    pub seated: Time,
    pub capacity: Capacity,
    /// When its first and its last snapshot came.
    pub first_heard: Option<Time>,
    pub heard: Option<Time>,
    /// The forwarders that have been given up for dropping it since.
    pub complaints: u8,
}

impl Member {
    pub fn id(&self) -> PeerId {
        self.session.peer()
    }
}

#[derive(Debug)]
pub(super) struct Seats {
    pub tag: u8,
    pub own: Seat,
    pub rows: usize,
    /// By number, of which the wire has 4,096.
    members: Vec<Option<Member>>,
    by_id: Table<PeerId, Seat>,
}

impl Seats {
    pub fn new(tag: u8, own: Seat) -> Self {
        Self { tag, own, rows: 1, members: Vec::new(), by_id: Table::default() }
    }

    pub fn own_row(&self) -> usize {
        self.own.row(self.rows)
    }

    #[inline]
    pub fn get(&self, seat: Seat) -> Option<&Member> {
        self.members.get(seat.number())?.as_ref().filter(|it| it.seat == seat)
    }

    #[inline]
    pub fn get_mut(&mut self, seat: Seat) -> Option<&mut Member> {
        self.members.get_mut(seat.number())?.as_mut().filter(|it| it.seat == seat)
    }

    pub fn of(&self, id: PeerId) -> Option<Seat> {
        self.by_id.get(&id).copied()
    }

    pub fn all(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().flatten()
    }

    pub fn all_mut(&mut self) -> impl Iterator<Item = &mut Member> {
        self.members.iter_mut().flatten()
    }

    pub fn in_row(&self, row: usize) -> impl Iterator<Item = &Member> {
        self.members.iter().skip(row).step_by(self.rows).flatten()
    }

    /// The others of our row, backwards from our own seat. If all dial in this order, nobody is dialled by all at once.
    pub fn row_mates(&self) -> impl Iterator<Item = &Member> {
        let (before, after) = self.members.split_at(self.own.number().min(self.members.len()));
        let before = before.iter().skip(self.own_row()).step_by(self.rows).rev();
        before.chain(after.iter().step_by(self.rows).rev()).flatten()
    }

    /// Seats a member, in place of any that had its number.
    pub fn insert(&mut self, member: Member) {
        let number = member.seat.number();
        self.members.resize_with(self.members.len().max(number + 1), || None);
        if let Some(earlier) = self.members[number].take() {
            self.by_id.swap_remove(&earlier.id());
        }
        self.by_id.insert(member.id(), member.seat);
        self.members[number] = Some(member);
    }

    pub fn remove(&mut self, seat: Seat) -> Option<Member> {
        let member = self.members.get_mut(seat.number())?.take_if(|it| it.seat == seat)?;
        self.by_id.swap_remove(&member.id());
        Some(member)
    }

    /// A number from 0 up to 1 that stays the same for one other seat, and differs from member to member.
    pub fn lot(&self, other: Seat) -> f64 {
        let mut hasher = DefaultHasher::new();
        (self.own, other).hash(&mut hasher);
        hasher.finish() as f64 / u64::MAX as f64
    }

    /// About how many links the grid takes of each member.
    pub fn links(&self) -> f64 {
        (self.rows + self.by_id.len() / self.rows) as f64
    }

    /// The seconds between two packets on one link of the grid. All members reckon it alike.
    ///
    /// A small crowd's bundles hold little, so that more of its bytes can go on packets.
    pub fn period(&self) -> f64 {
        (PERIOD_A_LINK * (self.links() - FREE_LINKS)).max(SHORTEST_PERIOD)
    }

    /// The seconds until the snapshot that follows an instant has come, over so many hops of this round trip.
    pub fn delay(&self, hops: f64, rtt: f64) -> f64 {
        hops * (self.period() + rtt / 2.0) + self.repeat_time() + DELAY_MARGIN
    }

    /// The seconds that are left for the repeat of a lost snapshot. The shortest period is bridged well without one.
    pub fn repeat_time(&self) -> f64 {
        (REPEAT_WAIT * (self.period() - SHORTEST_PERIOD)).min(self.period())
    }
}
