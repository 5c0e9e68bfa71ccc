//! Does the jobs that shards have for the store, on threads that may block.

use std::sync::{Arc, Mutex, PoisonError};

use neighbourcast_shared::quic::Driver;
use tokio::{sync::watch, task::spawn_blocking};
use tracing::{info, warn};

use super::{Location, Store};
use crate::{
    StartError,
    core::{Shard, StoreContents, StoreRequest},
};

/// How the last job ended; none before the first.
type Health = Option<Result<(), String>>;

#[derive(Clone)]
pub(crate) struct Service {
    /// None once the tracker has stopped.
    store: Arc<Mutex<Option<Box<dyn Store>>>>,
    health: watch::Sender<Health>,
}

impl Service {
    pub async fn open(location: Location) -> Result<Self, StartError> {
        let opened = spawn_blocking(move || location.open()).await;
        let store =
            opened.map_err(|_| StartError::Invalid("the store of objects is damaged".into()))??;
        Ok(Self { store: Arc::new(Mutex::new(Some(store))), health: watch::Sender::new(None) })
    }

    /// Waits until the leader has read the store, or has failed to.
    pub async fn first_opened(&self) -> Result<(), String> {
        self.health
            .subscribe()
            .wait_for(Option::is_some)
            .await
            .ok()
            .and_then(|it| it.clone())
            .unwrap_or(Ok(()))
    }

    pub fn is_failing(&self) -> bool {
        matches!(*self.health.borrow(), Some(Err(_)))
    }

    /// Waits for the job under way, and lets go of the store.
    pub async fn close(&self) {
        let store = self.store.clone();
        let _ = spawn_blocking(move || {
            drop(store.lock().unwrap_or_else(PoisonError::into_inner).take())
        })
        .await;
    }

    async fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut dyn Store) -> Result<T, String> + Send + 'static,
    ) -> Result<T, String> {
        let store = self.store.clone();
        let locked = move || {
            let mut store = store.lock().unwrap_or_else(PoisonError::into_inner);
            job(store.as_deref_mut().ok_or("the tracker has stopped")?)
        };
        spawn_blocking(locked)
            .await
            .unwrap_or_else(|_| Err("the store of objects is damaged".into()))
    }

    fn note(&self, outcome: Result<(), String>) {
        match (self.health.send_replace(Some(outcome.clone())), outcome) {
            (Some(Err(old)), Err(new)) if old == new => {}
            (_, Err(cause)) => {
                warn!("{cause}; objects keep their owners, and requests about them wait")
            }
            (Some(Err(_)), Ok(())) => info!("the store of objects works again"),
            (_, Ok(())) => {}
        }
    }

    /// Serves one shard until it stops.
    pub async fn serve(self, shard: Driver<Shard>) {
        while let Some(request) = shard.until(|shard, _| shard.take_store_request()).await {
            self.note(match request {
                StoreRequest::Open { least_term, seed } => {
                    let opened = self.run(move |store| {
                        let (term, seed) = store.begin_term(least_term, seed)?;
                        Ok(StoreContents { term, seed, records: store.read()? })
                    });
                    let opened = opened.await;
                    let outcome = opened.as_ref().map(drop).map_err(String::clone);
                    shard.with(|shard, now| shard.store_opened(now, opened.ok()));
                    outcome
                }
                StoreRequest::Write { term, changes } => {
                    let outcome = self.run(move |store| store.write(term, &changes)).await;
                    shard.with(|shard, now| shard.store_written(now, outcome.is_ok()));
                    outcome
                }
            });
        }
    }
}
