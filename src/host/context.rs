//! What every part of the host needs.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use super::config::Config;
use super::error::{Error, Result};
use super::metrics::Metrics;
use super::service_time::ServiceTime;
use crate::proto::ErrorReason;
use crate::scheduler::{Budget, BudgetLimits, QUERY_PERMITS, Scheduler, Tenant};
use crate::store::{Store, StoreError};

pub(crate) struct Context {
    pub config: Config,
    pub metrics: Metrics,
    pub store: Arc<dyn Store>,
    pub scheduler: Scheduler,
    pub budget: Arc<Budget>,
    pub(super) time: ServiceTime,
    /// Held during a heartbeat, so that an older reading never replaces a newer.
    beating: tokio::sync::Mutex<()>,
    stopping: AtomicBool,
    stop: tokio::sync::Notify,
}

impl Context {
    pub(super) async fn new(
        store: Arc<dyn Store>,
        config: Config,
        metrics: Metrics,
    ) -> Result<Context> {
        let limits = BudgetLimits {
            streams: config.max_streams as usize,
            jobs: config.max_jobs as usize,
            memory: usize::try_from(config.max_memory).unwrap_or(usize::MAX),
            shared: config.max_rate.is_some(),
        };
        Ok(Context {
            time: first_heartbeat(&*store).await?,
            scheduler: Scheduler::new(config.low_priority_work)
                .map_err(|error| Error::new(ErrorReason::Internal, error.to_string()))?,
            budget: Arc::new(Budget::new(limits)),
            beating: tokio::sync::Mutex::default(),
            stopping: AtomicBool::new(false),
            stop: tokio::sync::Notify::new(),
            store,
            config,
            metrics,
        })
    }

    /// Asks the store for something that a caller may ask again and again, such as a list. An account
    /// has only a few such queries under way, so they cannot crowd out anybody's moves.
    pub(super) async fn query<T: Send + 'static, F>(
        &self,
        tenant: Tenant,
        query: impl FnOnce(Arc<dyn Store>) -> F,
    ) -> Result<T>
    where
        F: Future<Output = Result<T, StoreError>> + Send + 'static,
    {
        // SQLite has few connections that read.
        let permits = if self.store.is_shared() { 1 } else { QUERY_PERMITS };
        let turns = self.scheduler.account(tenant.account).queries.clone();
        let turn = turns.acquire_many_owned(permits).await;
        // Its task keeps the turn if the caller hangs up, and until the answer has been taken.
        let query = query(self.store.clone());
        let answer = tokio::spawn(async move { (query.await, turn) }).await;
        Ok(answer.map_err(|_| Error::panicked())?.0?)
    }

    /// Whether the server can take moves: it is not stopping, and its store answers.
    pub fn is_healthy(&self) -> bool {
        !self.is_stopping() && self.time.is_running()
    }

    pub fn is_stopping(&self) -> bool {
        self.stopping.load(Ordering::SeqCst)
    }

    pub(super) fn stop(&self) {
        self.stopping.store(true, Ordering::SeqCst);
        self.stop.notify_waiters();
    }

    /// Waits until the server is stopping.
    pub(super) async fn stopped(&self) {
        let stop = self.stop.notified();
        if !self.is_stopping() {
            stop.await;
        }
    }

    /// Tells the store that this server runs, and takes the service time from it.
    pub(super) async fn heartbeat(&self) -> Result<()> {
        let _beating = self.beating.lock().await;
        let failed = !self.time.is_running();
        self.write(self.store.probe(failed)).await?;
        let (began, beat) = (Instant::now(), self.store.heartbeat(self.time.has_stalled()));
        self.time.set(self.write(beat).await?);
        self.time.note_wait(began.elapsed());
        if failed {
            tracing::info!("the store answers again");
        }
        Ok(())
    }

    /// Waits for a write to the store, and stops the clocks if that is slow or fails.
    pub(super) async fn write<T>(
        &self,
        write: impl Future<Output = Result<T, StoreError>>,
    ) -> Result<T, StoreError> {
        let began = Instant::now();
        let outcome = write.await;
        self.time.note_wait(began.elapsed());
        outcome.inspect_err(|error| self.store_failed(error))
    }

    /// Stops the clocks until the next heartbeat gets through.
    fn store_failed(&self, error: &StoreError) {
        self.metrics.store_errors.inc();
        if self.time.is_running() {
            tracing::error!(%error, "the store failed; clocks are stopped until it answers");
        }
        self.time.halt();
    }
}

/// A server starts on a store that takes no writes too, with its clocks stopped.
async fn first_heartbeat(store: &dyn Store) -> Result<ServiceTime> {
    let error = match store.heartbeat(true).await {
        Ok(now) => return Ok(ServiceTime::new(now)),
        Err(error) => error,
    };
    let time = ServiceTime::new(store.time().await?);
    tracing::error!(%error, "the store failed; clocks are stopped until it answers");
    time.halt();
    Ok(time)
}
