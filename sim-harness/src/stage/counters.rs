//! Running totals that cores keep, summed by name.

use std::collections::BTreeMap;

#[derive(Clone, Debug, Default)]
pub(crate) struct Counters(BTreeMap<&'static str, u64>);

impl Counters {
    pub const MST_BUILDS: &str = "mst_builds";
    pub const TRADES: &str = "trades";
    pub const HANDOFFS: &str = "handoffs";

    pub fn add(&mut self, name: &'static str, count: u64) {
        *self.0.entry(name).or_default() += count;
    }

    pub fn add_all(&mut self, other: &Self) {
        other.0.iter().for_each(|(name, count)| self.add(name, *count));
    }

    pub fn get(&self, name: &str) -> u64 {
        self.0.get(name).copied().unwrap_or(0)
    }

    pub fn take(&mut self, name: &str) -> u64 {
        self.0.remove(name).unwrap_or(0)
    }

    pub fn since(mut self, earlier: &Self) -> Self {
        self.0.iter_mut().for_each(|(name, count)| *count -= earlier.get(name).min(*count));
        self
    }

    pub fn into_named(self) -> BTreeMap<String, u64> {
        self.0.into_iter().map(|(name, count)| (name.into(), count)).collect()
    }
}
