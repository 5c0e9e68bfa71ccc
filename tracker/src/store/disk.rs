//! A lone tracker's store: one file, which survives a crash at any moment.

use std::{
    error::Error,
    fs::{self, File},
    path::{Path, PathBuf},
};

use redb::{Database, DatabaseError, ReadableDatabase, ReadableTable, TableDefinition};

use super::{
    Change, Row, Store,
    layout::{self, Header, Key},
};
use crate::StartError;

const FILE: &str = "objects.redb";
const HEADER: TableDefinition<(), &str> = TableDefinition::new("header");
const OBJECTS: TableDefinition<&Key, &[u8]> = TableDefinition::new("objects");
/// The registry has every record in memory, so the database need not.
const CACHE_BYTES: usize = 16 << 20;

pub struct Disk {
    path: PathBuf,
    /// None after a failure, from which a database recovers only by being opened again.
    database: Option<Database>,
    term: Option<u32>,
}

fn open_database(path: &Path) -> Result<Database, DatabaseError> {
    let mut options = File::options();
    // The header holds the key that signs grants.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.append(true).create(true).open(path)?;
    Database::builder().set_cache_size(CACHE_BYTES).set_check_integrity_on_open(true).create(path)
}

impl Disk {
    pub fn check_exists(directory: &Path) -> Result<(), StartError> {
        let cause = || format!("{} holds no objects: it has no {FILE}", directory.display());
        if directory.join(FILE).exists() { Ok(()) } else { Err(StartError::Invalid(cause())) }
    }

    /// Opens the store in this directory, and makes either if it is missing.
    pub fn open(directory: &Path) -> Result<Self, StartError> {
        let path = directory.join(FILE);
        let opened =
            fs::create_dir_all(directory).map_err(Into::into).and_then(|()| open_database(&path));
        let database = opened.map_err(|error| match error {
            DatabaseError::DatabaseAlreadyOpen => StartError::Failed(format!(
                "{} is in use; stop the tracker that has it first",
                directory.display()
            )),
            error => StartError::Invalid(format!("cannot open {}: {error}", path.display())),
        })?;
        Ok(Self { path, database: Some(database), term: None })
    }

    fn with<T>(
        &mut self,
        job: impl FnOnce(&Database) -> Result<T, Box<dyn Error>>,
    ) -> Result<T, String> {
        let attempt = || {
            let database = self.database.take().map_or_else(|| open_database(&self.path), Ok)?;
            let result = job(&database)?;
            self.database = Some(database);
            Ok::<_, Box<dyn Error>>(result)
        };
        attempt().map_err(|error| format!("cannot use {}: {error}", self.path.display()))
    }
}

fn header_in(
    table: &impl ReadableTable<(), &'static str>,
) -> Result<Option<Header>, Box<dyn Error>> {
    Ok(table.get(())?.map(|text| Header::decode(text.value().as_bytes())).transpose()?)
}

impl Store for Disk {
    fn begin_term(&mut self, least_term: u32, seed: [u8; 32]) -> Result<(u32, [u8; 32]), String> {
        let header = self.with(|database| {
            let transaction = database.begin_write()?;
            let mut table = transaction.open_table(HEADER)?;
            let header = Header::after(header_in(&table)?, least_term, seed);
            table.insert((), header.encode().as_str())?;
            drop((table, transaction.open_table(OBJECTS)?));
            transaction.commit()?;
            Ok(header)
        })?;
        self.term = Some(header.term);
        Ok((header.term, header.seed))
    }

    fn read(&mut self) -> Result<Vec<Row>, String> {
        self.with(|database| {
            let (transaction, mut rows) = (database.begin_read()?, Vec::new());
            header_in(&transaction.open_table(HEADER)?)?;
            for entry in transaction.open_table(OBJECTS)?.iter()? {
                let (key, value) = entry?;
                rows.push(layout::row(key.value(), value.value())?);
            }
            Ok(rows)
        })
    }

    fn write(&mut self, term: u32, changes: &[Change]) -> Result<(), String> {
        if self.term != Some(term) {
            return Err("another shard has opened the store".into());
        }
        if changes.is_empty() {
            return Ok(());
        }
        self.with(|database| {
            let transaction = database.begin_write()?;
            let mut table = transaction.open_table(OBJECTS)?;
            for (world, id, record) in changes {
                let key = layout::key(*world, *id);
                match record {
                    Some(record) => table.insert(&key, &*layout::value(record))?,
                    None => table.remove(&key)?,
                };
            }
            drop(table);
            Ok(transaction.commit()?)
        })
    }
}
