//! The game's command line.

use std::{
    fs::{self, File},
    hash::BuildHasher,
    io::{self, IsTerminal},
    net::SocketAddr,
    path::PathBuf,
    process::ExitCode,
    time::Duration,
};

use clap::Parser;
use neighbourcast_game::{FIELD, SIGHT, play};
use neighbourcast_node::{Config, FrameNode, JoinError, Point};

/// A game of catch for a LAN, with proximity chat, bullet time, sheep and apples.
#[derive(Parser)]
#[command(
    version,
    after_help = "Example:\n  neighbourcast-game --tracker 127.0.0.1:4000 --name Ada"
)]
struct Options {
    /// The tracker to join
    #[arg(long, value_name = "[KEY@]HOST:PORT", required_unless_present = "discover")]
    tracker: Option<String>,
    /// Find a tracker that was started with --announce
    #[arg(long, conflicts_with = "tracker")]
    discover: bool,
    /// The name that others see
    #[arg(long, value_name = "TEXT", default_value = "Player")]
    name: String,
    /// Where to start, from -40,-20 to 40,20 [default: near the middle]
    #[arg(long, value_name = "X,Y", value_parser = place, allow_hyphen_values = true)]
    at: Option<Point>,
    /// See and hear others this much later, to watch the perception filter hide it
    #[arg(long, value_name = "MS", default_value = "0", value_parser = clap::value_parser!(u64).range(..=2000))]
    lag: u64,
    /// The UDP address to listen on [default: any free port]
    #[arg(long, value_name = "ADDR")]
    listen: Option<SocketAddr>,
    /// The key that makes you the same player each time [default: one for each name, in your data folder]
    #[arg(long, value_name = "FILE")]
    key_file: Option<PathBuf>,
    /// A copy of the tracker's secret file
    #[arg(long, value_name = "FILE")]
    secret_file: Option<PathBuf>,
    /// A ticket, for a tracker that demands one
    #[arg(long, value_name = "FILE")]
    ticket_file: Option<PathBuf>,
}

fn place(text: &str) -> Result<Point, &'static str> {
    let (x, y) = text.split_once(',').ok_or("write it as X,Y")?;
    let [x, y] = [x, y].map(|number| number.trim().parse::<f64>().unwrap_or(f64::NAN));
    let inside = x.abs() <= FIELD.x && y.abs() <= FIELD.y;
    inside.then_some(Point::new(x, y)).ok_or("the field goes from -40,-20 to 40,20")
}

/// Within earshot of all others who start so.
#[expect(clippy::disallowed_types, reason = "each player starts somewhere else")]
fn near_the_middle() -> Point {
    let draw = std::hash::RandomState::new().hash_one(0);
    Point::new((draw % 9) as f64 - 4.0, (draw / 9 % 5) as f64 - 2.0)
}

/// The key file of this name, and a lock on it; none while another game here plays under the name.
fn usual_key(name: &str) -> Option<(PathBuf, File)> {
    let folder = directories::BaseDirs::new()?.data_local_dir().join("neighbourcast-game");
    let file =
        folder.join(String::from_iter(name.bytes().map(|byte| format!("{byte:02x}"))) + "-player");
    fs::create_dir_all(folder).ok()?;
    let lock = File::create(file.with_extension("lock")).ok().filter(|it| it.try_lock().is_ok())?;
    Some((file.with_extension("key"), lock))
}

fn run(options: Options) -> Result<(), (u8, String)> {
    if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        return Err((2, "the game needs a terminal".into()));
    }
    let at = options.at.unwrap_or_else(near_the_middle);
    let mut config = options.tracker.map_or_else(Config::discover, Config::new);
    config = config.world("catch").name(&options.name).at(at).sight(SIGHT);
    if let Some(addr) = options.listen {
        config = config.listen(addr);
    }
    if let Some(path) = options.ticket_file {
        config = config.ticket_file(path);
    }
    if let Some(path) = options.secret_file {
        config = config.secret_file(path);
    }
    let (usual, _lock) =
        options.key_file.is_none().then(|| usual_key(&options.name)).flatten().unzip();
    if let Some(path) = options.key_file.or(usual) {
        config = config.key_file(path);
    }
    eprintln!("Joining…");
    let node = FrameNode::join(config).map_err(|error| {
        let is_bad_input = matches!(error, JoinError::Config(_) | JoinError::File(_));
        (if is_bad_input { 2 } else { 1 }, error.to_string())
    })?;
    play(&node, &options.name, at, Duration::from_millis(options.lag))
        .map_err(|error| (1, format!("the terminal failed: {error}")))
}

fn main() -> ExitCode {
    run(Options::parse()).map_or_else(
        |(code, message)| {
            eprintln!("error: {message}");
            code.into()
        },
        |()| ExitCode::SUCCESS,
    )
}
