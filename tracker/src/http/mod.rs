//! The live map, `/metrics` and `/healthz`. All are read-only, and cost nothing until asked for.

mod cache;
mod frame;
mod listener;
mod metrics;

use std::{
    io,
    net::SocketAddr,
    sync::{Arc, Mutex, PoisonError, Weak},
    time::Duration,
};

use axum::{
    Router,
    extract::{Path, State},
    http::{HeaderValue, StatusCode, header},
    middleware::map_response,
    response::{IntoResponse, Response},
    routing::get,
};
use neighbourcast_shared::{bucket::Bucket, time::Time};
use tokio::{task::JoinSet, time::Instant};

use self::cache::Cache;
use crate::server::Shards;

/// How long one frame, or one reading of the metrics, serves everybody.
const FRESH_FOR: Duration = Duration::from_millis(250);
/// Bytes of frames a second, for all viewers together.
const FRAME_RATE: f64 = 16e6;

const STOPPING: StatusCode = StatusCode::SERVICE_UNAVAILABLE;
const HTML: &str = "text/html; charset=utf-8";
const SCRIPT: &str = "text/javascript; charset=utf-8";

/// The name, type and content of each file under `/map/`.
const FILES: [(&str, &str, &str); 12] = [
    ("icon.svg", "image/svg+xml", include_str!("page/icon.svg")),
    ("style.css", "text/css; charset=utf-8", include_str!("page/style.css")),
    ("camera.js", SCRIPT, include_str!("page/camera.js")),
    ("card.js", SCRIPT, include_str!("page/card.js")),
    ("dom.js", SCRIPT, include_str!("page/dom.js")),
    ("ground.js", SCRIPT, include_str!("page/ground.js")),
    ("links.js", SCRIPT, include_str!("page/links.js")),
    ("main.js", SCRIPT, include_str!("page/main.js")),
    ("model.js", SCRIPT, include_str!("page/model.js")),
    ("palette.js", SCRIPT, include_str!("page/palette.js")),
    ("scene.js", SCRIPT, include_str!("page/scene.js")),
    ("sidebar.js", SCRIPT, include_str!("page/sidebar.js")),
];

#[derive(Debug, thiserror::Error)]
#[error("cannot serve HTTP on {0}: {1}")]
pub struct ListenError(SocketAddr, io::Error);

/// Serves until it is dropped.
pub struct Server {
    addr: SocketAddr,
    task: JoinSet<io::Result<()>>,
}

struct Site {
    /// Weak, so that an idle connection cannot keep a dropped tracker running.
    shards: Weak<Shards>,
    strategy: String,
    started: Instant,
    frames: Cache,
    metrics: Cache,
    allowance: Mutex<Bucket>,
}

impl Server {
    pub fn start(
        addr: SocketAddr,
        shards: &Arc<Shards>,
        strategy: &str,
    ) -> Result<Self, ListenError> {
        let listener = listener::Bounded::bind(addr).map_err(|error| ListenError(addr, error))?;
        let site = Site {
            shards: Arc::downgrade(shards),
            strategy: strategy.into(),
            started: Instant::now(),
            frames: Cache::new(FRESH_FOR),
            metrics: Cache::new(FRESH_FOR),
            allowance: Mutex::new(Bucket::new(FRAME_RATE, FRAME_RATE)),
        };
        let routes = Router::new()
            .route("/", get(async || typed(HTML, include_str!("page/index.html"))))
            .route("/map/frame", get(serve_frame))
            .route("/map/{file}", get(serve_file))
            .route("/metrics", get(serve_metrics))
            .route("/healthz", get(serve_health))
            .layer(map_response(add_headers))
            .with_state(Arc::new(site));
        let (addr, mut task) = (listener.addr(), JoinSet::new());
        task.spawn(axum::serve(listener, routes).into_future());
        Ok(Self { addr, task })
    }

    pub fn addr(&self) -> SocketAddr {
        self.addr
    }

    /// Returns once the port is free.
    pub async fn stop(mut self) {
        self.task.shutdown().await;
    }
}

async fn serve_file(Path(wanted): Path<String>) -> Response {
    match FILES.iter().find(|(name, ..)| *name == wanted) {
        Some(&(_, kind, content)) => typed(kind, content),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}

async fn serve_frame(State(site): State<Arc<Site>>) -> Result<Response, StatusCode> {
    let (shards, taker) = (site.shards.upgrade().ok_or(STOPPING)?, site.clone());
    let take = move || frame::take(&shards, &taker.strategy, taker.started.elapsed());
    let frame = site.frames.get(take).await.ok_or(STOPPING)?;
    let now = Time::START + site.started.elapsed();
    let mut allowance = site.allowance.lock().unwrap_or_else(PoisonError::into_inner);
    if !allowance.take(now, frame.body.len() as f64) {
        return Err(StatusCode::TOO_MANY_REQUESTS);
    }
    let age = [("x-age-ms", frame.made.elapsed().as_millis().to_string())];
    Ok((age, typed("application/json", frame.body)).into_response())
}

async fn serve_metrics(State(site): State<Arc<Site>>) -> Result<Response, StatusCode> {
    let shards = site.shards.upgrade().ok_or(STOPPING)?;
    let metrics = site.metrics.get(move || metrics::read(&shards)).await.ok_or(STOPPING)?;
    Ok(typed(metrics::CONTENT_TYPE, metrics.body))
}

/// An absent etcd is no failure here: a supervisor that restarted us for it would only do harm.
async fn serve_health(State(site): State<Arc<Site>>) -> (StatusCode, &'static str) {
    let Some(shards) = site.shards.upgrade() else { return (STOPPING, "stopping\n") };
    if shards.running().count() < shards.ids.len() {
        (StatusCode::SERVICE_UNAVAILABLE, "failed: a shard has stopped\n")
    } else if shards.cluster().etcd_up == Some(false) {
        (StatusCode::OK, "degraded: etcd is away\n")
    } else {
        (StatusCode::OK, "ok\n")
    }
}

fn typed(kind: &'static str, body: impl IntoResponse) -> Response {
    ([(header::CONTENT_TYPE, kind)], body).into_response()
}

async fn add_headers(mut response: Response) -> Response {
    for (name, value) in [
        (
            header::CONTENT_SECURITY_POLICY,
            "default-src 'self'; base-uri 'none'; form-action 'none'",
        ),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
        (header::CONNECTION, "close"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
