//! A cluster's store: a key in etcd for each record, and a header that fences a deposed leader.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD as BASE64};
use neighbourcast_shared::text::printable;

use super::{
    Change, Row, Store,
    layout::{self, Header},
};
use crate::{
    Etcd,
    etcd::{EtcdError, Gateway, Guard},
};

/// The records in one write. By default etcd allows 128 operations, and the header takes one.
const BATCH: usize = 120;
/// The records in one read. So many of the largest fit an answer.
const PAGE: usize = 2000;

pub struct InEtcd {
    gateway: Gateway,
    members_prefix: String,
    header_key: String,
    records_prefix: String,
    /// The header as we last wrote it.
    header: Option<Header>,
}

fn words(error: EtcdError) -> String {
    error.to_string()
}

impl InEtcd {
    pub fn new(etcd: &Etcd) -> Result<Self, String> {
        // Beside the cluster's prefix and not under it, since every tracker reads all that is there.
        let prefix = etcd.prefix.trim_end_matches('/');
        Ok(Self {
            gateway: etcd.gateway()?,
            members_prefix: format!("{prefix}/members/"),
            header_key: format!("{prefix}.objects/header"),
            records_prefix: format!("{prefix}.objects/records/"),
            header: None,
        })
    }

    /// Fails if a tracker runs, which would go on from the records that it has read.
    pub fn check_idle(&mut self) -> Result<(), String> {
        match self.gateway.list(&self.members_prefix, 0).map_err(words)?.count {
            0 => Ok(()),
            count => {
                Err(format!("the cluster is running, with {count} in it; stop its trackers first"))
            }
        }
    }

    /// The stored header, and the revision at which it was written.
    fn read_header(&mut self) -> Result<(Option<Header>, i64), String> {
        let entry =
            self.gateway.list(&self.header_key, 0).map_err(words)?.entries.into_iter().next();
        let header = entry.as_ref().map(|entry| Header::decode(&entry.value)).transpose();
        let header =
            header.map_err(|cause| format!("cannot read {} in etcd: {cause}", self.header_key))?;
        Ok((header, entry.map_or(0, |entry| entry.modified)))
    }

    fn write_batch(&mut self, last: Header, batch: &[Change]) -> Result<(), String> {
        let mut next = last;
        let change = |(world, id, record): &Change| {
            let key = self.records_prefix.clone() + &BASE64.encode(layout::key(*world, *id));
            (key, record.as_ref().map(layout::value))
        };
        let mut changes: Vec<_> = batch.iter().map(change).collect();
        if !changes.is_empty() {
            next.writes += 1;
            changes.push((self.header_key.clone(), Some(next.encode().into())));
        }
        let guard = Guard::Holds(&self.header_key, &last.encode());
        let is_written = self.gateway.change_if(&[guard], &changes).map_err(words)?;
        self.header = is_written.then_some(next);
        Ok(())
    }
}

impl Store for InEtcd {
    fn begin_term(&mut self, least_term: u32, seed: [u8; 32]) -> Result<(u32, [u8; 32]), String> {
        let (last, revision) = self.read_header()?;
        let header = Header::after(last, least_term, seed);
        let guard = Guard::ModifiedAt(&self.header_key, revision);
        let has_begun = self.gateway.put_if(&[guard], &self.header_key, &header.encode(), 0);
        self.header = has_begun.map_err(words)?.then_some(header);
        self.write(header.term, &[]).map(|()| (header.term, header.seed))
    }

    fn read(&mut self) -> Result<Vec<Row>, String> {
        self.read_header()?;
        let (mut rows, mut after) = (Vec::new(), String::new());
        loop {
            let page = self.gateway.page(&self.records_prefix, &after, PAGE).map_err(words)?;
            for entry in &page {
                let key = entry
                    .key
                    .strip_prefix(&self.records_prefix)
                    .and_then(|it| BASE64.decode(it).ok()?.try_into().ok());
                let row = key
                    .ok_or("it is not an object's key".into())
                    .and_then(|key| layout::row(&key, &entry.value));
                rows.push(row.map_err(|cause| {
                    format!("cannot read {} in etcd: {cause}", printable(&entry.key))
                })?);
            }
            match page.into_iter().nth(PAGE - 1) {
                Some(last) => after = last.key,
                None => return Ok(rows),
            }
        }
    }

    fn write(&mut self, term: u32, changes: &[Change]) -> Result<(), String> {
        let own = |header: Option<Header>| {
            header
                .filter(|it| it.term == term)
                .ok_or("another tracker has taken over the objects in etcd")
        };
        for batch in changes.chunks(BATCH).chain(changes.is_empty().then_some(changes)) {
            self.write_batch(own(self.header)?, batch)?;
        }
        Ok(own(self.header).map(drop)?)
    }
}
