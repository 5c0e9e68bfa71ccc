//! Bans as rows of a database. Any tracker of a cluster may write them.

use std::collections::BTreeMap;

use neighbourcast_shared::wire::{Ban, Who, to_bytes};

use super::record::{decode, encode};
use crate::{
    core::layout::{Key, Section},
    store::Service,
};

pub struct BanRows {
    store: Service,
    /// As this tracker last read or wrote them.
    stored: BTreeMap<Who, Ban>,
}

fn key(who: &Who) -> Key {
    Key(Section::Bans, to_bytes(who).into())
}

impl BanRows {
    pub async fn read(store: Service) -> Result<Self, String> {
        let rows = store.rows(Key(Section::Bans, Vec::new())).await?;
        let bans = rows.iter().map(|(_, value)| decode(value).map(|ban| (ban.target.clone(), ban)));
        let stored = bans
            .collect::<Result<_, _>>()
            .map_err(|cause| format!("cannot read a ban in the database: {cause}"))?;
        Ok(Self { store, stored })
    }

    pub fn bans(&self) -> Vec<Ban> {
        self.stored.values().cloned().collect()
    }

    /// Writes what differs.
    pub fn write(&mut self, bans: &[Ban]) -> Result<(), String> {
        let now = BTreeMap::from_iter(bans.iter().map(|ban| (ban.target.clone(), ban.clone())));
        let changed = now.iter().filter(|&(who, ban)| self.stored.get(who) != Some(ban));
        let gone =
            self.stored.keys().filter(|who| !now.contains_key(who)).map(|who| (key(who), None));
        let rows = Vec::from_iter(
            changed.map(|(who, ban)| (key(who), Some(encode(ban).into()))).chain(gone),
        );
        if !rows.is_empty() {
            self.store.write_unfenced(rows)?;
            self.stored = now;
        }
        Ok(())
    }
}
