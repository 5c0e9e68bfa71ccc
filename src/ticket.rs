//! `neighbourcast ticket`: stands in for a game's login service.

use std::{
    io,
    path::{Path, PathBuf},
};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use neighbourcast_shared::{
    quic::{create_private, read_text, system_time},
    wire::{MAX_SUBJECT, MAX_TICKET},
};
use serde_json::json;

use crate::{failure::Failure, flags, issuer, process};

const EXAMPLE: &str = "Example:
  neighbourcast ticket keygen issuer.key > issuer.pub    # for `tracker --tickets issuer.pub`
  neighbourcast ticket issue --key issuer.key --subject ada > ada.ticket";

/// Make an issuer's key, and the tickets that admit players
#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Save a new private key in a file, and print its public key
    Keygen {
        /// The file, which must not exist
        file: PathBuf,
    },
    /// Print a ticket
    Issue(Issue),
}

#[derive(clap::Args)]
struct Issue {
    /// The issuer's private key, in PEM form
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    /// The player, as the game's login service knows them
    #[arg(long, value_name = "TEXT")]
    subject: String,
    /// For how long the player can join with it
    #[arg(long, value_name = "S", default_value_t = 3600, value_parser = flags::count(1..=1_000_000_000))]
    lifetime: usize,
    /// The one world that it admits to [default: any]
    #[arg(long, value_name = "NAME")]
    world_name: Option<String>,
    /// Make its holder a referee
    #[arg(long)]
    referee: bool,
    /// The service that it is for, which a tracker names with --ticket-audience
    #[arg(long, value_name = "TEXT")]
    audience: Option<String>,
}

pub fn run(args: Args) -> Result<(), Failure> {
    process::print_line(match args.action {
        Action::Keygen { file } => keygen(&file)?,
        Action::Issue(args) => issue(args)?,
    })
}

fn keygen(file: &Path) -> Result<String, Failure> {
    let [private, public] = issuer::generate();
    create_private(file, &private).map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => {
            Failure::input(format!("{} exists already, and is left as it is", file.display()))
        }
        _ => Failure::input(format!("cannot create {}: {error}", file.display())),
    })?;
    Ok(public.trim_end().into())
}

fn issue(args: Issue) -> Result<String, Failure> {
    let Issue { key, subject, lifetime, world_name, referee, audience } = args;
    if !(1..=MAX_SUBJECT).contains(&subject.len()) {
        return Err(Failure::input(format!("--subject must have 1 to {MAX_SUBJECT} bytes")));
    }
    let text = read_text("issuer's key file", &key).map_err(Failure::input)?;
    let pair = issuer::private_key(&text)
        .map_err(|cause| Failure::input(format!("issuer's key file {}: {cause}", key.display())))?;
    let mut claims = json!({"sub": subject, "exp": system_time().as_secs() + lifetime as u64});
    if let Some(world) = world_name {
        claims["world"] = world.into();
    }
    if referee {
        claims["role"] = "referee".into();
    }
    if let Some(audience) = audience {
        claims["aud"] = audience.into();
    }
    let signed = [json!({"alg": "EdDSA", "typ": "JWT"}), claims]
        .map(|it| BASE64.encode(it.to_string()))
        .join(".");
    let ticket = format!("{signed}.{}", BASE64.encode(pair.sign(signed.as_bytes())));
    if ticket.len() > MAX_TICKET {
        return Err(Failure::input(format!("the ticket would be longer than {MAX_TICKET} bytes")));
    }
    Ok(ticket)
}
