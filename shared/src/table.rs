//! Maps for the cores, whose order of iteration depends only on the order of operations.

/// A hash map that iterates in a repeatable order. Remove with `swap_remove`.
pub type Table<K, V> = indexmap::IndexMap<K, V, foldhash::fast::RandomState>;

/// A hash set that iterates in a repeatable order. Remove with `swap_remove`.
pub type Set<K> = indexmap::IndexSet<K, foldhash::fast::RandomState>;

pub use indexmap::map::Entry;
