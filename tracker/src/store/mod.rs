//! Where the registry's rows outlive a tracker: a database on disk, etcd, or PostgreSQL.

mod disk;
mod header;
mod in_etcd;
mod jsonl;
mod postgres;
mod serving;
mod transfer;

use std::{fmt, path::PathBuf};

use neighbourcast_shared::quic::random;

pub(crate) use self::serving::Service;
use self::{disk::Disk, header::Header, in_etcd::InEtcd, postgres::Postgres};
use crate::{
    Etcd, StartError,
    core::{
        Secrets, StoreContents,
        layout::{Key, Row, Section},
    },
};

/// Takes the key and the value of one row.
type Reader<'a> = &'a mut dyn FnMut(&[u8], &[u8]) -> Result<(), String>;

/// Every call blocks, and an error names its cause in words.
trait Store: Send {
    fn header(&mut self) -> Result<Option<Header>, String>;

    /// Replaces the header if it is still `last`, and says whether it was.
    fn swap_header(&mut self, last: Option<Header>, next: Header) -> Result<bool, String>;

    /// Reads the rows of a section whose keys start so.
    fn scan(&mut self, section: Section, prefix: &[u8], each: Reader) -> Result<(), String>;

    /// Makes batches durable, each whole and in order. It fails if a term other than `term` has
    /// begun, even with nothing to write. Rows that belong to no term are written with none.
    fn write(&mut self, term: Option<u32>, batches: Vec<Vec<Row>>) -> Result<(), String>;

    fn read(&mut self, keys: Vec<Key>) -> Result<Vec<Row>, String>;

    /// Fails if a tracker runs on it, which would go on from the rows that it has read.
    fn check_idle(&mut self) -> Result<(), String>;
}

const DEPOSED: &str = "another tracker has taken over the store";

fn random_secrets() -> Secrets {
    Secrets { seed: random(), salt: random() }
}

impl dyn Store {
    /// Its secrets. An empty store is given some.
    fn secrets(&mut self) -> Result<Secrets, String> {
        if self.header()?.is_none() {
            self.swap_header(None, Header::new(random_secrets()))?;
        }
        Ok(self.header()?.ok_or("the store has lost its header")?.secrets())
    }

    /// Begins a later term than any before, which ends the last one's right to write.
    ///
    /// An empty store takes `secrets`, and any store takes a new `salt`.
    fn begin_term(
        &mut self,
        least_term: u32,
        secrets: Secrets,
        salt: Option<[u8; 32]>,
    ) -> Result<StoreContents, String> {
        let last = self.header()?;
        let next = last.unwrap_or(Header::new(secrets)).next(least_term, salt);
        let contents =
            StoreContents::new(next.term, next.secrets(), last.is_none_or(|it| it.term == 0));
        if self.swap_header(last, next)? { Ok(contents) } else { Err(DEPOSED.into()) }
    }

    fn load(&mut self, sections: &[Section], contents: &mut StoreContents) -> Result<(), String> {
        sections
            .iter()
            .try_for_each(|&it| self.scan(it, &[], &mut |key, value| contents.add(it, key, value)))
    }
}

/// Where objects and records are kept.
#[derive(Clone)]
#[non_exhaustive]
pub enum Location {
    /// A lone tracker's directory.
    Directory(PathBuf),
    /// A cluster's etcd.
    Etcd(Etcd),
    /// A PostgreSQL database, by its URL.
    Database(String),
}

impl Location {
    fn open(&self) -> Result<Box<dyn Store>, StartError> {
        Ok(match self {
            Self::Directory(directory) => Box::new(Disk::open(directory)?),
            Self::Etcd(etcd) => Box::new(InEtcd::new(etcd).map_err(StartError::Invalid)?),
            Self::Database(url) => Box::new(Postgres::new(url).map_err(StartError::Invalid)?),
        })
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Directory(directory) => f.debug_tuple("Directory").field(directory).finish(),
            Self::Etcd(etcd) => f.debug_tuple("Etcd").field(etcd).finish(),
            // The URL may hold a password.
            Self::Database(_) => f.write_str("Database(..)"),
        }
    }
}
