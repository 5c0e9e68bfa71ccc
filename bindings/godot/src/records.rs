//! The connection's calls about records, transactions and worlds, and a referee's.

use godot::{global::Error, prelude::*};
use neighbourcast_node::{Change, Entrance, RecordKey, Removal, Transaction};

use crate::{
    connection::Neighbourcast,
    objects::spawn,
    values::{self, Fault, text},
};

#[godot_api(secondary)]
impl Neighbourcast {
    /// The player, which is the same each time for one ticket subject, or else for one `key_file`.
    #[func]
    fn get_player(&self) -> GString {
        self.node().map(|node| text(node.player())).unwrap_or_default()
    }

    /// Whether the tracker has made this game a referee.
    #[func]
    fn is_referee(&self) -> bool {
        self.has_joined && self.is_referee
    }

    /// Asks for a record. `record_received` follows. Only a referee may name a `player`.
    #[func]
    fn get_record(&mut self, record: GString, #[opt(default = "")] player: GString) -> Error {
        self.act(|node| Ok(node.get(key(&record, &player)?)?))
    }

    /// As `get_record()`, and the signal comes again at each change.
    #[func]
    fn watch(&mut self, record: GString, #[opt(default = "")] player: GString) -> Error {
        self.act(|node| Ok(node.watch(key(&record, &player)?)?))
    }

    /// Undoes a `watch()`.
    #[func]
    fn unwatch(&mut self, record: GString, #[opt(default = "")] player: GString) -> Error {
        self.act(|node| Ok(node.unwatch(key(&record, &player)?)?))
    }

    /// Replaces a record's data, whatever its version. It gives what `transact()` gives.
    #[func]
    fn put(&mut self, record: GString, data: Variant) -> i64 {
        self.call(|node| Ok(node.put(record.to_string(), values::bytes(&data)?)?))
            .map_or(-1, |id| id.0 as i64)
    }

    /// Makes up to 16 changes, all or none. Gives an id, or -1 if it is refused. `transacted` follows.
    ///
    /// Each is a dictionary with `record` or `object`, and any of `if_version`, `data`, `remove`,
    /// `player`, `access` and `editors`. Or it has `spawn`, which is a place, and the fields of
    /// `spawn()`. The `tag` comes back even to a later session of this player.
    #[func]
    fn transact(&mut self, changes: AnyArray, #[opt(default = "")] tag: GString) -> i64 {
        let made = self.call(|node| {
            let changes =
                changes.iter_shared().map(|it| change(&it)).collect::<Result<Vec<_>, _>>()?;
            Ok(node.transact(Transaction::new(changes).tag(tag.to_string()))?)
        });
        made.map_or(-1, |id| id.0 as i64)
    }

    /// Goes to another world, with tied objects and parties. `world_entered` follows, and is the
    /// moment to put the player's node at its new place.
    #[func]
    fn enter_world(
        &mut self,
        world: GString,
        at: Variant,
        #[opt(default = "")] password: GString,
        #[opt(default = false)] listed: bool,
    ) -> Error {
        self.act(|node| {
            let entrance = Entrance::new(world.to_string(), values::position("a position", &at)?)
                .listed(listed);
            let password = (!password.is_empty()).then(|| password.to_string());
            Ok(node.enter_world(password.into_iter().fold(entrance, Entrance::password))?)
        })
    }

    /// Asks for the listed worlds. `worlds_listed` follows.
    #[func]
    fn list_worlds(&mut self) -> Error {
        self.act(|node| Ok(node.worlds()?))
    }

    /// As a referee, removes a peer of this world. It may come back at once.
    #[func]
    fn kick(&mut self, peer_id: GString, #[opt(default = "")] reason: GString) -> Error {
        self.act(|node| {
            Ok(node.remove_peer(values::id(&peer_id)?, Removal::Kick, &reason.to_string())?)
        })
    }

    /// As a referee, removes a peer and keeps its player out for `seconds`, or with 0 for good.
    #[func]
    fn ban(
        &mut self,
        peer_id: GString,
        #[opt(default = "")] reason: GString,
        #[opt(default = 0.0)] seconds: f64,
    ) -> Error {
        self.act(|node| {
            let ban =
                Removal::Ban(Some(values::seconds("seconds", seconds)?).filter(|it| !it.is_zero()));
            Ok(node.remove_peer(values::id(&peer_id)?, ban, &reason.to_string())?)
        })
    }
}

fn key(record: &GString, player: &GString) -> Result<RecordKey, Fault> {
    let name = record.to_string();
    Ok(if player.is_empty() { name.into() } else { RecordKey::of(values::id(player)?, name) })
}

fn change(given: &Variant) -> Result<Change, Fault> {
    let mut fields: VarDictionary = VarDictionary::new();
    for (name, value) in values::dictionary("a change", given)?.iter_shared() {
        fields.set(&text(name), &value);
    }
    let first = match ["record", "object", "spawn"].map(|name| fields.remove(name)) {
        [Some(record), None, None] => {
            let player = fields.remove("player").map(text).unwrap_or_default();
            Change::record(key(&text(values::string("a record", &record)?), &player)?)
        }
        [None, Some(object), None] => Change::object(values::word("an object", &object)?),
        [None, None, Some(at)] => return Ok(Change::spawn(spawn(&at, &fields)?)),
        _ => return Err(Fault::invalid("a change needs one of record, object and spawn")),
    };
    if fields.contains_key("data") && fields.get("remove") == Some(true.to_variant()) {
        return Err(Fault::invalid("a change has either data or remove"));
    }
    fields.iter_shared().try_fold(first, |change, (name, value)| {
        let name = name.to_string();
        Ok(match name.as_str() {
            "if_version" => {
                let version = value.try_to::<i64>().ok().and_then(|it| it.try_into().ok());
                change.if_version(
                    version
                        .ok_or_else(|| Fault::invalid("if_version must be an int of 0 or more"))?,
                )
            }
            "data" => change.data(values::bytes(&value)?),
            "remove" if values::flag(&name, &value)? => change.remove(),
            "remove" => change,
            "access" => change.access(values::word(&name, &value)?),
            "editors" => change.editors(values::players(&value)?),
            _ => return Err(Fault::invalid(format!("a change has no field {name:?}"))),
        })
    })
}
