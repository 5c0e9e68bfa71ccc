//! A game's files.

use std::{path::Path, time::Duration};

use axum::{
    Router,
    extract::{ConnectInfo, Request},
    http::{HeaderValue, StatusCode, Uri, header},
    middleware::{Next, from_fn},
    response::{IntoResponse, Redirect, Response},
};
use tower_http::services::ServeDir;

use crate::http::listener::Client;

/// The time to fetch one file, which may be large, on a phone.
const DOWNLOAD_TIME: Duration = Duration::from_secs(120);

pub fn routes(directory: &Path) -> Router {
    let files = ServeDir::new(directory).precompressed_gzip().precompressed_br();
    Router::new().nest_service("/play", files).route_layer(from_fn(guard))
}

async fn guard(ConnectInfo(client): ConnectInfo<Client>, request: Request, next: Next) -> Response {
    client.allow(DOWNLOAD_TIME);
    let uri = request.uri().clone();
    // Such as `.git` and `.env`, which nobody means to publish.
    let path = uri.path().to_ascii_lowercase().replace("%2e", ".");
    let is_hidden = ["/.", "%2f.", "\\.", "%5c."].iter().any(|start| path.contains(start));
    let mut response = match uri.path() {
        _ if is_hidden => StatusCode::NOT_FOUND.into_response(),
        "/play" => with_slash(&uri),
        _ => next.run(request).await,
    };
    if response.status() == StatusCode::TEMPORARY_REDIRECT {
        response = with_slash(&uri);
    }
    for (name, value) in [
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-cache"),
        (header::CONNECTION, "close"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

/// Leads into a folder. The target is relative, since a proxy may have put a prefix before our paths.
fn with_slash(uri: &Uri) -> Response {
    let folder = uri.path().rsplit('/').next().unwrap_or_default();
    let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
    Redirect::temporary(&format!("./{folder}/{query}")).into_response()
}
