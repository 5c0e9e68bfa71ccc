//! One line of `node --stdio` input to one command. Nothing here has state or does I/O.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use neighbourcast_node::{
    Disc, PeerId, Point, Position, SendOptions, Sphere, Target, Up, Velocity, perception::Player,
};
use serde_json::{Map, Value};

/// The most bytes in a line: room for the largest message with every byte escaped.
pub const MAX_LINE: usize = 256 * 1024;
/// The most bytes in a tag, as JSON.
const MAX_TAG: usize = 128;
/// The most entries in a list.
const MAX_ITEMS: usize = 1024;
/// The most characters of the user's text to quote in an error.
const MAX_QUOTE: usize = 40;

const COMMANDS: &str = "move, teleport, view, state, send, cast, sight, presence, subscribe, \
    unsubscribe, join_group, leave_group, publish, perceive, time, limits, stats and quit";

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

/// The fields of an object that have not been read yet.
struct Fields(Map<String, Value>);

type Parsed<T> = Result<T, String>;

impl Fields {
    /// A field that is left over is an error: a misspelt `radius` must not widen a cast.
    fn read<T>(json: Value, what: &str, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let Value::Object(map) = json else { return Err(format!("{what} must be a JSON object")) };
        let mut fields = Self(map);
        let value = read(&mut fields)?;
        fields
            .0
            .keys()
            .next()
            .map_or(Ok(value), |name| Err(format!("unknown field {}", quote(name))))
    }

    fn command(&mut self, up: Up) -> Parsed<Command> {
        Ok(match self.required("cmd", text)?.as_str() {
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
            "perceive" => Command::Perceive(self.frame()?),
            "time" => Command::Time,
            "limits" => Command::Limits,
            "stats" => Command::Stats,
            "quit" => Command::Quit,
            other => return Err(format!("unknown command {}; there are {COMMANDS}", quote(other))),
        })
    }

    fn optional<T>(&mut self, name: &str, convert: fn(Value) -> Parsed<T>) -> Parsed<Option<T>> {
        let value = self.0.remove(name).filter(|value| !value.is_null());
        value.map(convert).transpose().map_err(|rule| format!("\"{name}\" must be {rule}"))
    }

    fn required<T>(&mut self, name: &str, convert: fn(Value) -> Parsed<T>) -> Parsed<T> {
        self.optional(name, convert)?.ok_or_else(|| format!("\"{name}\" is missing"))
    }

    fn list<T>(&mut self, name: &str, read: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let items = self.optional(name, items)?.unwrap_or_default().into_iter();
        let read = |item| Self::read(item, "each entry", read);
        items.map(read).collect::<Parsed<_>>().map_err(|error| format!("in \"{name}\": {error}"))
    }

    fn position(&mut self) -> Parsed<Position> {
        let (x, y) = (self.required("x", number)?, self.required("y", number)?);
        Ok(Position { x, y, z: self.optional("z", number)?.unwrap_or_default() })
    }

    fn velocity(&mut self) -> Parsed<Option<Velocity>> {
        let [vx, vy, vz] = ["vx", "vy", "vz"].map(|name| self.optional(name, number));
        let parts = [vx?, vy?, vz?];
        let [x, y, z] = parts.map(Option::unwrap_or_default);
        Ok((parts != [None; 3]).then_some(Velocity { x, y, z }))
    }

    fn area(&mut self, up: Up) -> Parsed<Area> {
        let (across, upward) = if up == Up::Y { ("z", "y") } else { ("y", "z") };
        if self.0.get(upward).is_some_and(|height| !height.is_null()) {
            return Ok(Area::Sphere(Sphere::new(
                self.position()?,
                self.required("radius", number)?,
            )));
        }
        self.0.remove(upward);
        let centre = Point::new(self.required("x", number)?, self.required(across, number)?);
        Ok(Area::Disc(Disc { centre, radius: self.required("radius", number)? }))
    }

    fn target(&mut self, up: Up) -> Parsed<Target> {
        match (self.optional("group", text)?, self.0.contains_key("x")) {
            (Some(group), false) => Ok(Target::Group(group)),
            (None, true) => Ok(match self.area(up)? {
                Area::Disc(disc) => Target::Area(disc),
                Area::Sphere(sphere) => Target::Sphere(sphere),
            }),
            _ => Err("give either \"group\", or \"x\", \"y\" and \"radius\"".into()),
        }
    }

    fn data(&mut self) -> Parsed<Vec<u8>> {
        match (self.optional("data", text)?, self.optional("base64", base64)?) {
            (Some(text), None) => Ok(text.into()),
            (None, Some(bytes)) => Ok(bytes),
            _ => Err("give either \"data\" or \"base64\"".into()),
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

fn number(value: Value) -> Parsed<f64> {
    let number = value.as_f64().filter(|&number| Point::new(number, 0.0).is_valid());
    number.ok_or("a number of at most 1e15 in size".into())
}

fn quaternion(value: Value) -> Parsed<[f64; 4]> {
    serde_json::from_value(value).map_err(|_| "a list of four numbers: x, y, z and w".into())
}

fn seconds(value: Value) -> Parsed<Duration> {
    let seconds = value.as_f64().filter(|seconds| (0.0..=3600.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("from 0 to 3600 seconds".into())
}

fn priority(value: Value) -> Parsed<i8> {
    let named = [("low", -1), ("normal", 0), ("high", 1)].into_iter().find(|it| value == it.0);
    let priority = named.map(|it| it.1).or_else(|| value.as_i64()?.try_into().ok());
    priority.ok_or("a whole number from -128 to 127, or \"low\", \"normal\" or \"high\"".into())
}

fn boolean(value: Value) -> Parsed<bool> {
    value.as_bool().ok_or("true or false".into())
}

fn text(value: Value) -> Parsed<String> {
    value.as_str().map(Into::into).ok_or("a string".into())
}

fn base64(value: Value) -> Parsed<Vec<u8>> {
    BASE64_STANDARD.decode(text(value)?).map_err(|_| "standard Base64, with padding".into())
}

fn peer(value: Value) -> Parsed<PeerId> {
    let id = value.as_str().and_then(|text| text.parse().ok());
    id.ok_or("a peer's id: a string of 32 hexadecimal digits".into())
}

fn items(value: Value) -> Parsed<Vec<Value>> {
    match value {
        Value::Array(items) if items.len() <= MAX_ITEMS => Ok(items),
        _ => Err(format!("a list of at most {MAX_ITEMS} objects")),
    }
}

fn short_tag(value: Value) -> Parsed<Value> {
    let short = value.to_string().len() <= MAX_TAG;
    short.then_some(value).ok_or(format!("at most {MAX_TAG} bytes of JSON"))
}

fn quote(text: &str) -> String {
    format!("{:?}", String::from_iter(text.chars().take(MAX_QUOTE)))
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
