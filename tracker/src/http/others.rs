//! Fetches the other trackers' parts of the map, and only while somebody looks at it.

use std::{
    net::SocketAddr,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use neighbourcast_shared::table::Table;
use tokio::{
    sync::watch,
    task::spawn_blocking,
    time::{Instant, timeout_at},
};
use tracing::debug;
use ureq::Agent;

use super::{AGE_HEADER, access::PROOF_HEADER, part, reading::Reading};
use crate::server::OtherMap;

/// The most trackers that are asked. Each takes a thread while it answers.
const MAX_TRACKERS: usize = 64;
/// How long a frame waits for an answer. A later one serves the next frame.
const WAIT: Duration = Duration::from_millis(300);
/// How long an answer may take, and how long it stands in for the next.
const PATIENCE: Duration = Duration::from_secs(3);

pub struct Others {
    agent: Agent,
    sources: Mutex<Table<SocketAddr, Source>>,
}

#[derive(Clone)]
struct Source {
    asked: Instant,
    /// The fetch holds the sender, so this is closed when none is under way.
    latest: watch::Receiver<Option<Arc<Fetched>>>,
}

pub struct Fetched {
    readings: Vec<Reading>,
    came: Instant,
    /// How old it was then.
    age: Duration,
}

impl Others {
    pub fn new() -> Self {
        let config = Agent::config_builder().timeout_global(Some(PATIENCE));
        Self {
            agent: config.max_redirects(0).proxy(None).build().into(),
            sources: Mutex::default(),
        }
    }

    /// The parts of those that answer. One that hangs does not hold up the rest.
    pub async fn gather(&self, maps: Vec<OtherMap>, proof: Option<String>) -> Vec<Arc<Fetched>> {
        let mut parts = Vec::new();
        for Source { asked, mut latest } in self.ask(maps, proof) {
            let ended = async { while latest.changed().await.is_ok() {} };
            let _ = timeout_at(asked + WAIT, ended).await;
            parts.extend(latest.borrow().clone().filter(|part| part.came.elapsed() < PATIENCE));
        }
        parts
    }

    fn ask(&self, maps: Vec<OtherMap>, proof: Option<String>) -> Vec<Source> {
        let mut sources = self.sources.lock().unwrap_or_else(PoisonError::into_inner);
        let mut earlier = std::mem::take(&mut *sources);
        for map in maps.into_iter().take(MAX_TRACKERS) {
            let addr = map.addr;
            let source = match earlier.swap_remove(&addr) {
                Some(source) if source.latest.has_changed().is_ok() => source,
                ended => {
                    let last = ended.and_then(|source| source.latest.borrow().clone());
                    self.start(map, proof.clone(), last)
                }
            };
            sources.insert(addr, source);
        }
        sources.values().cloned().collect()
    }

    fn start(&self, map: OtherMap, proof: Option<String>, last: Option<Arc<Fetched>>) -> Source {
        let (agent, (sender, latest)) = (self.agent.clone(), watch::channel(last));
        spawn_blocking(move || match fetch(&agent, &map, proof) {
            Ok(part) => drop(sender.send_replace(Some(Arc::new(part)))),
            Err(error) => debug!(addr = %map.addr, %error, "another tracker's map is out of reach"),
        });
        Source { asked: Instant::now(), latest }
    }
}

impl Fetched {
    /// Carried forward to the present.
    pub fn readings(&self) -> impl Iterator<Item = Reading> {
        let age = self.age + self.came.elapsed();
        self.readings.iter().map(move |reading| reading.clone().later(age))
    }
}

fn fetch(
    agent: &Agent,
    map: &OtherMap,
    proof: Option<String>,
) -> Result<Fetched, Box<dyn std::error::Error>> {
    let mut request = agent.get(format!("http://{}{}", map.addr, part::PATH));
    if let Some(proof) = proof {
        request = request.header(PROOF_HEADER, proof);
    }
    let mut answer = request.call()?;
    let age = answer.headers().get(AGE_HEADER).ok_or("it is no tracker")?.to_str()?;
    let (age, came) = (Duration::from_millis(age.parse::<u32>()?.into()), Instant::now());
    let body = answer.body_mut().with_config().limit(part::MAX_BYTES).read_to_vec()?;
    let mut readings = part::decode(&body).ok_or("its answer cannot be read")?;
    // The port may have passed to a tracker of another cluster.
    readings.retain(|reading| map.shards.contains(&reading.shard));
    Ok(Fetched { readings, came, age })
}
