//! One line of `node --stdio` input to one command. Nothing here has state or does I/O.

use std::time::Duration;

use neighbourcast_node::{
    Disc, PeerId, Point, Position, SendOptions, Sphere, Target, Up, Velocity, perception::Player,
};
use serde_json::Value;

use super::{fields::*, object_commands::ObjectCommand, record_commands::RecordCommand};

/// The most bytes in a line: room for the largest transaction in Base64.
pub const MAX_LINE: usize = 512 * 1024;
const COMMANDS: &str = "move, teleport, view, state, send, cast, sight, presence, subscribe, \
    unsubscribe, join_group, leave_group, publish, spawn, update, despawn, claim, take, release, \
    objects, get, watch, unwatch, put, transact, enter_world, worlds, kick, ban, \
    block, unblock, ticket, perceive, time, limits, stats and quit";

#[derive(Debug, PartialEq)]
pub enum Command {
    Move(Move),
    Teleport(Position),
    View { ahead: Duration },
    State(Vec<u8>),
    Send(PeerId, Vec<u8>, SendOptions),
    Cast { data: Vec<u8>, options: SendOptions, radius: Option<f64> },
    Sight(f64),
    Presence(f64),
    Subscribe(Area),
    Unsubscribe(Area),
    JoinGroup(String),
    LeaveGroup(String),
    Publish(Target, Vec<u8>),
    Object(Box<ObjectCommand>),
    Record(Box<RecordCommand>),
    Block(PeerId),
    Unblock(PeerId),
    Ticket(String),
    Perceive(Frame),
    Time,
    Limits,
    Stats,
    Quit,
}

#[derive(Debug, Default, PartialEq)]
pub struct Move {
    pub to: Position,
    pub velocity: Option<Velocity>,
    pub facing: Option<[f64; 4]>,
    pub pose: Option<String>,
}

/// A place with no height is a disc on the ground.
#[derive(Debug, PartialEq)]
pub enum Area {
    Disc(Disc),
    Sphere(Sphere),
}

/// One frame for the perception filter.
#[derive(Debug, PartialEq)]
pub struct Frame {
    pub elapsed: Duration,
    pub local: Player,
    pub players: Vec<(PeerId, Player)>,
    pub places: Vec<Position>,
    pub flights: Vec<Throw>,
}

/// A passive entity that flies straight from where it began.
#[derive(Debug, PartialEq)]
pub struct Throw {
    pub id: String,
    pub from: Position,
    pub velocity: Velocity,
    pub age: Duration,
}

/// What a line asks for, or why it is bad.
#[derive(Debug, PartialEq)]
pub struct Line {
    /// The user's own mark, which comes back in whatever answers this line.
    pub tag: Option<Value>,
    pub command: Result<Command, String>,
}

/// Reads a line. A blank one asks for nothing.
pub fn parse(line: &[u8], up: Up) -> Option<Line> {
    if line.len() > MAX_LINE {
        let command = Err(format!("the line is longer than {MAX_LINE} bytes"));
        return Some(Line { tag: None, command });
    }
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
    let mut tag = None;
    let mut command = || {
        if line.contains(&0) {
            return Err("the line has a zero byte; input must be UTF-8, not UTF-16".into());
        }
        let json = serde_json::from_slice(line).map_err(|error| format!("not JSON: {error}"))?;
        Fields::read(json, "a line", |fields| {
            tag = fields.optional("tag", short_tag)?;
            fields.command(up)
        })
    };
    let command = (!line.is_empty()).then(&mut command)?;
    Some(Line { tag, command })
}

impl Fields {
    fn command(&mut self, up: Up) -> Parsed<Command> {
        let name = self.required("cmd", text)?;
        if let Some(command) = self.object_command(&name)? {
            return Ok(Command::Object(Box::new(command)));
        }
        if let Some(command) = self.record_command(&name)? {
            return Ok(Command::Record(Box::new(command)));
        }
        Ok(match name.as_str() {
            "move" => Command::Move(Move {
                to: self.position()?,
                velocity: self.velocity()?,
                facing: self.optional("facing", quaternion)?,
                pose: self.optional("pose", text)?,
            }),
            "teleport" => Command::Teleport(self.position()?),
            "view" => Command::View { ahead: self.optional("ahead", seconds)?.unwrap_or_default() },
            "state" => Command::State(self.data()?),
            "send" => Command::Send(self.required("to", peer)?, self.data()?, self.options()?),
            "cast" => Command::Cast {
                data: self.data()?,
                options: self.options()?,
                radius: self.optional("radius", number)?,
            },
            "sight" => Command::Sight(self.required("radius", number)?),
            "presence" => Command::Presence(self.required("radius", number)?),
            "subscribe" => Command::Subscribe(self.area(up)?),
            "unsubscribe" => Command::Unsubscribe(self.area(up)?),
            "join_group" => Command::JoinGroup(self.required("group", text)?),
            "leave_group" => Command::LeaveGroup(self.required("group", text)?),
            "publish" => Command::Publish(self.target(up)?, self.data()?),
            "block" => Command::Block(self.required("peer", peer)?),
            "unblock" => Command::Unblock(self.required("peer", peer)?),
            "ticket" => Command::Ticket(self.required("ticket", text)?),
            "perceive" => Command::Perceive(self.frame()?),
            "time" => Command::Time,
            "limits" => Command::Limits,
            "stats" => Command::Stats,
            "quit" => Command::Quit,
            other => return Err(format!("unknown command {}; there are {COMMANDS}", quote(other))),
        })
    }

    fn area(&mut self, up: Up) -> Parsed<Area> {
        let (across, upward) = if up == Up::Y { ("z", "y") } else { ("y", "z") };
        if self.has(upward) {
            return Ok(Area::Sphere(Sphere::new(
                self.position()?,
                self.required("radius", number)?,
            )));
        }
        self.optional(upward, number)?;
        let centre = Point::new(self.required("x", number)?, self.required(across, number)?);
        Ok(Area::Disc(Disc { centre, radius: self.required("radius", number)? }))
    }

    fn target(&mut self, up: Up) -> Parsed<Target> {
        match (self.optional("group", text)?, self.has("x")) {
            (Some(group), false) => Ok(Target::Group(group)),
            (None, true) => Ok(match self.area(up)? {
                Area::Disc(disc) => Target::Area(disc),
                Area::Sphere(sphere) => Target::Sphere(sphere),
            }),
            _ => Err("give either \"group\", or \"x\", \"y\" and \"radius\"".into()),
        }
    }

    fn options(&mut self) -> Parsed<SendOptions> {
        let options = match self.optional("reliable", boolean)? {
            Some(false) => SendOptions::unreliable(),
            _ => SendOptions::reliable(),
        };
        let options = options.priority(self.optional("priority", priority)?.unwrap_or(0));
        Ok(self.optional("max_age", seconds)?.map_or(options, |age| options.max_age(age)))
    }

    fn frame(&mut self) -> Parsed<Frame> {
        Ok(Frame {
            elapsed: self.required("elapsed", seconds)?,
            local: self.player()?,
            players: self.list("players", |each| {
                let delay = each.required("delay", seconds)?;
                Ok((each.required("peer", peer)?, each.player()?.with_delay(delay)))
            })?,
            places: self.list("places", Self::position)?,
            flights: self.list("flights", |each| {
                Ok(Throw {
                    id: each.required("id", text)?,
                    from: each.position()?,
                    velocity: Velocity {
                        x: each.required("vx", number)?,
                        y: each.required("vy", number)?,
                        z: each.optional("vz", number)?.unwrap_or_default(),
                    },
                    age: each.optional("age", seconds)?.unwrap_or_default(),
                })
            })?,
        })
    }

    fn player(&mut self) -> Parsed<Player> {
        let player = Player::at(self.position()?);
        match self.optional("bullet_time", seconds)? {
            Some(extra) => Ok(player.with_bullet_time(extra, self.required("radius", number)?)),
            None => Ok(player),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn command(line: &str) -> Parsed<Command> {
        parse(line.as_bytes(), Up::Z).unwrap().command
    }

    #[test]
    fn marks_blanks_and_nulls_change_nothing() {
        let plain = Ok(Command::Move(Move { to: (1.0, -2.5).into(), ..Move::default() }));
        assert_eq!(command(r#"{"cmd":"move","x":1,"y":-2.5}"#), plain);
        assert_eq!(
            command("\u{feff} {\"y\":-25e-1,\"x\":1,\"vx\":null,\"cmd\":\"move\"}\r\n"),
            plain
        );
        assert_eq!(parse(b" \r\n", Up::Z), None);
    }

    #[test]
    fn one_part_of_a_velocity_gives_the_rest_as_zero() {
        let moved = Command::Move(Move { velocity: Some((0.0, 3.0).into()), ..Move::default() });
        assert_eq!(command(r#"{"cmd":"move","x":0,"y":0,"vy":3}"#), Ok(moved));
    }

    #[test]
    fn each_bad_line_gets_its_cause() {
        for (line, cause) in [
            ("move 1 2", "not JSON"),
            ("[]", "must be a JSON object"),
            ("{\0}\0", "UTF-16"),
            ("{}", "\"cmd\" is missing"),
            (r#"{"cmd":"fly"}"#, "unknown command \"fly\""),
            (r#"{"cmd":"move","x":1}"#, "\"y\" is missing"),
            (r#"{"cmd":"move","x":"1","y":2}"#, "\"x\" must be a number"),
            (r#"{"cmd":"move","x":1e300,"y":2}"#, "\"x\" must be a number"),
            (r#"{"cmd":"move","x":1,"y":2,"facing":[0,0,1]}"#, "four numbers"),
            (r#"{"cmd":"view","ahead":-1}"#, "\"ahead\" must be from 0"),
            (r#"{"cmd":"cast","data":"","raduis":5}"#, "unknown field \"raduis\""),
            (r#"{"cmd":"send","to":"Ada","data":""}"#, "32 hexadecimal digits"),
            (r#"{"cmd":"cast","data":"","priority":128}"#, "from -128 to 127"),
            (r#"{"cmd":"cast","data":"","max_age":-1}"#, "\"max_age\" must be from 0"),
            (r#"{"cmd":"state","data":{}}"#, "\"data\" must be a string"),
            (r#"{"cmd":"state","base64":"!"}"#, "Base64"),
            (r#"{"cmd":"publish","data":""}"#, "either \"group\""),
            (r#"{"cmd":"perceive","elapsed":0,"x":0,"y":0,"places":[{}]}"#, "in \"places\""),
            (&"[".repeat(100_000), "not JSON"),
            (&"1".repeat(MAX_LINE + 1), "longer than"),
        ] {
            let error = command(line).unwrap_err();
            assert!(error.contains(cause), "{line}: {error}");
        }
    }

    #[test]
    fn an_area_is_a_sphere_only_if_it_has_a_height() {
        let area = |up, fields: &str| {
            let line = format!(r#"{{"cmd":"subscribe","radius":9,"x":1,{fields}}}"#);
            parse(line.as_bytes(), up).unwrap().command
        };
        let disc = Ok(Command::Subscribe(Area::Disc(Disc::new(1.0, 2.0, 9.0))));
        assert_eq!(area(Up::Z, r#""y":2,"z":null"#), disc);
        assert_eq!(area(Up::Y, r#""z":2"#), disc);
        let sphere = Ok(Command::Subscribe(Area::Sphere(Sphere::new((1.0, 2.0, 3.0), 9.0))));
        assert_eq!(area(Up::Y, r#""y":2,"z":3"#), sphere);
    }

    #[test]
    fn a_bad_line_keeps_its_tag() {
        assert_eq!(parse(br#"{"cmd":"send","tag":7}"#, Up::Z).unwrap().tag, Some(7.into()));
    }
}
