//! Where the registry's records outlive a tracker: a database on disk, or etcd.

mod disk;
mod in_etcd;
mod jsonl;
mod layout;
mod serving;

use std::{io::Write, path::PathBuf};

use neighbourcast_shared::{
    id::WorldId,
    object::ObjectId,
    quic::{random, system_time},
};

pub(crate) use self::serving::Service;
use self::{disk::Disk, in_etcd::InEtcd};
use crate::{Etcd, StartError, core::Record};

type Row = (WorldId, ObjectId, Record);
/// A record to write, or none to delete it.
type Change = (WorldId, ObjectId, Option<Record>);

/// Every call blocks, and an error names its cause in words.
trait Store: Send {
    /// Begins a later term than any before, which ends the last one's right to write. Gives the
    /// term, and the seed that the store has or has now been given.
    fn begin_term(&mut self, least_term: u32, seed: [u8; 32]) -> Result<(u32, [u8; 32]), String>;
    fn read(&mut self) -> Result<Vec<Row>, String>;
    /// Makes changes durable. It fails if another term has begun, even with nothing to write.
    fn write(&mut self, term: u32, changes: &[Change]) -> Result<(), String>;
}

/// Where objects are kept.
#[derive(Clone, Debug)]
pub enum Location {
    /// A lone tracker's directory.
    Directory(PathBuf),
    /// A cluster's etcd.
    Etcd(Etcd),
}

impl Location {
    fn open(&self) -> Result<Box<dyn Store>, StartError> {
        Ok(match self {
            Self::Directory(directory) => Box::new(Disk::open(directory)?),
            Self::Etcd(etcd) => Box::new(InEtcd::new(etcd).map_err(StartError::Invalid)?),
        })
    }

    /// Writes the persistent objects as JSON Lines, and gives how many there were.
    pub fn export(&self, out: impl Write) -> Result<std::io::Result<usize>, StartError> {
        if let Self::Directory(directory) = self {
            Disk::check_exists(directory)?;
        }
        Ok(jsonl::write(self.open()?.read().map_err(StartError::Failed)?, out))
    }

    /// Adds the objects in a file of JSON Lines, in place of any with the same ids, and gives how
    /// many there were. If any line is bad, nothing is changed.
    pub fn import(&self, file: &[u8]) -> Result<usize, StartError> {
        let rows = jsonl::read(file).map_err(StartError::Invalid)?;
        if let Self::Etcd(etcd) = self {
            InEtcd::new(etcd)
                .map_err(StartError::Invalid)?
                .check_idle()
                .map_err(StartError::Failed)?;
        }
        let mut store = self.open()?;
        let begun = store.begin_term(system_time().as_secs() as u32, random());
        let (term, _) = begun.map_err(StartError::Failed)?;
        // Later than any epoch under which a peer may still hold one of them.
        let epoch = u64::from(term) << 32;
        let dated =
            |(world, id, record)| (world, id, Some(Record { epoch, state_epoch: epoch, ..record }));
        let changes: Vec<Change> = rows.into_iter().map(dated).collect();
        store.write(term, &changes).map_err(StartError::Failed)?;
        Ok(changes.len())
    }
}
