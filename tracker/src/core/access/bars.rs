//! Those who are kept out for a while. Unlike bans, these are held in memory only.

use std::hash::Hash;

use neighbourcast_shared::{table::Table, time::Time, wire::Dismissal};

/// The most in one table. Beyond it the older half is let back.
const MAX_BARS: usize = 8192;

/// Each with the end of its term and what it is told, oldest first.
pub struct Bars<K>(Table<K, (Time, Dismissal)>);

impl<K> Default for Bars<K> {
    fn default() -> Self {
        Self(Table::default())
    }
}

impl<K: Hash + Eq> Bars<K> {
    pub fn insert(&mut self, who: K, until: Time, why: Dismissal) {
        if self.0.len() >= MAX_BARS {
            self.0.drain(..MAX_BARS / 2);
        }
        self.0.insert(who, (until, why));
    }

    pub fn get(&self, now: Time, who: &K) -> Option<&Dismissal> {
        self.0.get(who).filter(|(until, _)| now < *until).map(|(_, why)| why)
    }

    /// Those whose terms end after `time`, newest first.
    pub fn ending_after(&self, time: Time) -> impl Iterator<Item = &K> {
        self.0.iter().rev().take_while(move |(_, (until, _))| *until > time).map(|(who, _)| who)
    }
}
