//! `neighbourcast objects`: takes persistent objects and records out of a tracker's store, and puts them in.

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use neighbourcast_tracker::store::Location;
use tracing::info;

use crate::{etcd_flags::EtcdFlags, failure::Failure};

const EXAMPLE: &str = "Example:
  neighbourcast objects export --data world > objects.jsonl
  neighbourcast objects import --etcd http://10.0.0.5:2379 objects.jsonl";

/// The most bytes in a file to import.
const MAX_FILE: u64 = 4 << 30;

/// Export or import a tracker's persistent objects and records, as JSON Lines
#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print them. A tracker with this --data must be stopped; `admin backup` asks a running one
    Export(Store),
    /// Add those in a file, in place of any with the same ids or names. The trackers must be stopped
    Import {
        /// The file, or - for standard input
        file: PathBuf,
        #[command(flatten)]
        store: Store,
    },
}

#[derive(clap::Args)]
struct Store {
    /// The directory of a tracker that stands alone
    #[arg(long, value_name = "DIR", conflicts_with = "etcd", required_unless_present_any = ["etcd", "database"])]
    data: Option<PathBuf>,
    /// A PostgreSQL database, as postgres://USER@HOST/NAME
    #[arg(long, value_name = "URL", conflicts_with_all = ["data", "etcd"])]
    database: Option<String>,
    #[command(flatten, next_help_heading = "Cluster")]
    etcd: EtcdFlags,
}

impl Store {
    fn location(self) -> Result<Location, Failure> {
        let etcd = self.etcd.etcd()?.map(Location::Etcd);
        Ok(self
            .database
            .map(Location::Database)
            .or(etcd)
            .unwrap_or(Location::Directory(self.data.unwrap_or_default())))
    }
}

pub fn run(args: Args) -> Result<(), Failure> {
    match args.action {
        Action::Export(store) => {
            let count = store.location()?.export(io::stdout().lock())?.map_err(Failure::output)?;
            info!("objects and records exported: {count}");
        }
        Action::Import { file, store } => {
            let unreadable =
                |error| Failure::input(format!("cannot read {}: {error}", file.display()));
            let count = store.location()?.import(&read(&file).map_err(unreadable)?)?;
            info!("objects and records imported: {count}");
        }
    }
    Ok(())
}

fn read(file: &Path) -> io::Result<Vec<u8>> {
    let too_large = || io::Error::other(format!("it is larger than {} GiB", MAX_FILE >> 30));
    let source: Box<dyn Read> =
        if file == "-" { Box::new(io::stdin()) } else { Box::new(File::open(file)?) };
    if file.metadata().is_ok_and(|it| it.len() > MAX_FILE) {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    let length = source.take(MAX_FILE + 1).read_to_end(&mut bytes)?;
    if length as u64 > MAX_FILE { Err(too_large()) } else { Ok(bytes) }
}
