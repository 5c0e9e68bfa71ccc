//! Reads the `--stdio` commands about records, transactions and worlds, and a referee's.

use neighbourcast_node::{Change, Entrance, PeerId, RecordKey, Removal, Transaction};

use super::fields::{
    Fields, Parsed, access, any_seconds, boolean, peer, player, players, text, version, with,
};

#[derive(Debug, PartialEq)]
pub enum RecordCommand {
    /// The record, how the answer names it, and whether it is to be watched.
    Get(RecordKey, String, bool),
    Unwatch(RecordKey),
    Transact(Transaction),
    Enter(Entrance),
    Worlds,
    Remove(PeerId, Removal, String),
}

impl Fields {
    /// The command of this name, if it is one of these.
    pub fn record_command(&mut self, name: &str) -> Parsed<Option<RecordCommand>> {
        Ok(Some(match name {
            "get" | "watch" => {
                let (key, record) = self.record()?;
                RecordCommand::Get(key, record, name == "watch")
            }
            "unwatch" => RecordCommand::Unwatch(self.record()?.0),
            "put" => {
                let change = Change::record(self.record()?.0).data(self.data()?);
                let change =
                    with(change, self.optional("if_version", version)?, Change::if_version);
                RecordCommand::Transact(Transaction::new([change]))
            }
            "transact" => {
                RecordCommand::Transact(Transaction::new(self.list("changes", Self::change)?))
            }
            "enter_world" => {
                let entrance = Entrance::new(self.required("world", text)?, self.position()?)
                    .listed(self.flag("listed")?);
                RecordCommand::Enter(with(
                    entrance,
                    self.optional("password", text)?,
                    Entrance::password,
                ))
            }
            "worlds" => RecordCommand::Worlds,
            "kick" | "ban" => {
                let how = if name == "ban" {
                    Removal::Ban(self.optional("seconds", any_seconds)?)
                } else {
                    Removal::Kick
                };
                RecordCommand::Remove(
                    self.required("peer", peer)?,
                    how,
                    self.optional("reason", text)?.unwrap_or_default(),
                )
            }
            _ => return Ok(None),
        }))
    }

    fn record(&mut self) -> Parsed<(RecordKey, String)> {
        let name = self.required("record", text)?;
        let key = self
            .optional("player", player)?
            .map_or(name.clone().into(), |it| RecordKey::of(it, &name));
        Ok((key, name))
    }

    fn change(&mut self) -> Parsed<Change> {
        let change = match ["record", "object", "spawn"].map(|name| self.has(name)) {
            [true, false, false] => Change::record(self.record()?.0),
            [false, true, false] => Change::object(self.object()?),
            [false, false, true] => {
                Change::spawn(Self::read(self.required("spawn", Ok)?, "\"spawn\"", Self::spawn)?)
            }
            _ => return Err("give one of \"record\", \"object\" and \"spawn\"".into()),
        };
        let change = match (self.optional_data()?, self.optional("remove", boolean)?) {
            (Some(_), Some(true)) => return Err("give either data or \"remove\"".into()),
            (None, Some(true)) => change.remove(),
            (data, _) => with(change, data, Change::data),
        };
        let change = with(change, self.optional("if_version", version)?, Change::if_version);
        let change = with(change, self.optional("access", access)?, Change::access);
        Ok(with(change, self.optional("editors", players)?, Change::editors))
    }
}
