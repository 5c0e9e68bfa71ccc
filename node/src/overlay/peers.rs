//! The table of other peers, the list among them, and when each next needs attention.

use std::ops::{Index, IndexMut};

use neighbourcast_shared::{id::PeerId, table::Table, time::Time, wire::MAX_LIST};
use slotmap::{SecondaryMap, SlotMap};

use super::peer::PeerRecord;
use crate::tuning::{CROWD, OVERLOAD_BACKOFF};

slotmap::new_key_type! {
    /// Names a record until the sweep that removes it, and never another.
    pub(crate) struct PeerHandle;
}

#[derive(Debug, Default)]
pub(crate) struct Peers {
    records: SlotMap<PeerHandle, PeerRecord>,
    /// In order of arrival.
    handles: Table<PeerId, PeerHandle>,
    /// Kept apart from the records, so that finding those awake reads little memory.
    asleep_until: SecondaryMap<PeerHandle, Time>,
    /// Nobody wakes before this, so that a calm step need not look at anybody. None if unknown.
    all_asleep_until: Option<Time>,
    /// The peer last dealt with, which is nearly always the next to be looked up.
    recent: Option<(PeerId, PeerHandle)>,
    listed: usize,
    /// Those in view with whom there is no route yet, as of the last tick.
    pub unlinked: usize,
    /// Whether this peer was overloaded then.
    pub is_overloaded: bool,
    pub list_changes: ListChanges,
}

/// What the tracker has yet to hear about the list.
#[derive(Debug, Default)]
pub(crate) struct ListChanges {
    pub any: bool,
    /// Whether an entry was dropped, which may have split the overlay.
    pub shrank: bool,
}

impl Peers {
    pub fn len(&self) -> usize {
        self.records.len()
    }

    #[inline]
    pub fn find(&self, id: PeerId) -> Option<PeerHandle> {
        match self.recent {
            Some((recent, handle)) if recent == id => Some(handle),
            _ => self.handles.get(&id).copied(),
        }
    }

    /// As [`Self::find`], and makes the next search for the same peer quick.
    #[inline]
    pub fn select(&mut self, id: PeerId) -> Option<PeerHandle> {
        let handle = self.find(id)?;
        self.recent = Some((id, handle));
        Some(handle)
    }

    /// As [`Self::select`], given a handle of that peer which may still hold.
    #[inline]
    pub fn select_at(&mut self, id: PeerId, earlier: Option<PeerHandle>) -> Option<PeerHandle> {
        if let Some(handle) = earlier.filter(|&handle| self.records.contains_key(handle)) {
            self.recent = Some((id, handle));
        }
        self.select(id)
    }

    #[inline]
    pub fn get(&self, id: PeerId) -> Option<&PeerRecord> {
        self.find(id).map(|handle| &self[handle])
    }

    pub fn get_mut(&mut self, id: PeerId) -> Option<&mut PeerRecord> {
        self.find(id).map(|handle| &mut self[handle])
    }

    pub fn insert(&mut self, record: PeerRecord) -> PeerHandle {
        let (id, handle) = (record.id, self.records.insert(record));
        self.handles.insert(id, handle);
        self.wake(handle);
        handle
    }

    /// Forgets the peers that are not to be kept. None of them may be listed.
    pub fn retain(&mut self, mut keep: impl FnMut(&PeerRecord) -> bool) {
        self.recent = None;
        let before = self.len();
        self.handles.retain(|_, &mut handle| {
            keep(&self.records[handle]) || self.records.remove(handle).is_none()
        });
        if self.len() != before {
            self.asleep_until.values_mut().for_each(|until| *until = Time::EARLIEST);
            self.all_asleep_until = None;
        }
    }

    #[inline]
    pub fn entries(&self) -> impl Iterator<Item = (PeerId, PeerHandle)> + '_ {
        self.handles.iter().map(|(&id, &handle)| (id, handle))
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = &PeerRecord> {
        self.handles.values().map(|&handle| &self[handle])
    }

    /// The handles of the peers that are chosen, so that the caller may change the table meanwhile.
    #[inline]
    pub fn those(&self, mut choose: impl FnMut(&PeerRecord) -> bool) -> Vec<PeerHandle> {
        self.handles.values().copied().filter(|&handle| choose(&self[handle])).collect()
    }

    #[inline]
    pub fn is_awake(&self, now: Time, handle: PeerHandle) -> bool {
        self.asleep_until[handle] <= now
    }

    #[inline]
    fn is_any_awake(&self, now: Time) -> bool {
        self.all_asleep_until <= Some(now)
    }

    #[inline]
    pub fn awake(&mut self, now: Time) -> Vec<PeerHandle> {
        if self.is_any_awake(now) {
            let earliest = self.handles.values().map(|&handle| self.asleep_until[handle]).min();
            self.all_asleep_until = Some(earliest.unwrap_or(Time::NEVER));
        }
        if !self.is_any_awake(now) {
            return Vec::new();
        }
        self.handles.values().copied().filter(|&handle| self.is_awake(now, handle)).collect()
    }

    #[inline]
    pub fn sleep(&mut self, handle: PeerHandle, until: Time) {
        self.asleep_until.insert(handle, until);
        self.all_asleep_until = self.all_asleep_until.min(Some(until));
    }

    #[inline]
    pub fn wake(&mut self, handle: PeerHandle) {
        self.sleep(handle, Time::EARLIEST);
    }

    pub fn list(&self) -> impl Iterator<Item = PeerId> + '_ {
        self.iter().filter(|peer| peer.listed.is_some()).map(|peer| peer.id)
    }

    #[inline]
    pub fn list_len(&self) -> usize {
        self.listed
    }

    /// Puts a peer on the list if there is room, or takes it off.
    pub fn set_listed(&mut self, now: Time, handle: PeerHandle, listed: bool) {
        let entry = &mut self.records[handle].listed;
        match (entry.is_some(), listed) {
            (false, true) if self.listed < MAX_LIST => {
                self.listed += 1;
                self.list_changes.any = true;
            }
            (true, false) => {
                self.listed -= 1;
                self.list_changes = ListChanges { any: true, shrank: true };
            }
            (true, true) => {}
            (false, _) => return,
        }
        *entry = listed.then_some(now);
    }

    /// How many times longer to wait before adding to the load of a peer that may just be behind.
    ///
    /// In a crowd everybody would ask it, or dial it, at once. When we are overloaded, it is we who are late.
    #[inline]
    pub fn crowding(&self) -> f64 {
        ((self.listed + self.unlinked) as f64 / CROWD).max(if self.is_overloaded {
            OVERLOAD_BACKOFF
        } else {
            1.0
        })
    }
}

impl Index<PeerHandle> for Peers {
    type Output = PeerRecord;

    #[inline]
    fn index(&self, handle: PeerHandle) -> &PeerRecord {
        &self.records[handle]
    }
}

impl IndexMut<PeerHandle> for Peers {
    #[inline]
    fn index_mut(&mut self, handle: PeerHandle) -> &mut PeerRecord {
        &mut self.records[handle]
    }
}
