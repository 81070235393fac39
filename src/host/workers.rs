//! Threads for work that would hold up moves: bots' thinking, and arenas, reviews and training.

use std::panic::{AssertUnwindSafe, catch_unwind};

use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::sync::oneshot;

use super::{Error, Host, Result};
use crate::proto::ErrorReason;

/// Two pools, so that a live match's bot never queues behind an arena.
pub(super) struct Workers {
    thinkers: ThreadPool,
    heavy: ThreadPool,
}

impl Workers {
    pub fn new(gives_way: bool) -> Result<Workers> {
        let (thinkers, heavy) = if gives_way { (8, 19) } else { (0, 0) };
        Ok(Workers { thinkers: pool("bot", thinkers)?, heavy: pool("heavy", heavy)? })
    }

    pub async fn think<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        run(&self.thinkers, work).await
    }
}

impl Host {
    /// Runs work in a rayon pool whose threads give way to all others. Work that has not begun
    /// when its caller gives up is dropped.
    pub async fn heavy<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        run(&self.workers.heavy, work).await
    }
}

fn pool(name: &'static str, niceness: i32) -> Result<ThreadPool> {
    let builder = ThreadPoolBuilder::new().thread_name(move |index| format!("{name}-{index}"));
    let pool = builder.start_handler(move |_| give_way(niceness)).build();
    pool.map_err(|error| Error::new(ErrorReason::Internal, error.to_string()))
}

/// Only Linux gives each thread a priority of its own.
fn give_way(niceness: i32) {
    #[cfg(target_os = "linux")]
    if let Err(error) = rustix::process::nice(niceness) {
        tracing::warn!(%error, "heavy work cannot be given a lower priority than moves");
    }
    let _ = niceness;
}

async fn run<T: Send + 'static>(
    pool: &ThreadPool,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    let (reply, answer) = oneshot::channel();
    pool.spawn_fifo(move || {
        if !reply.is_closed()
            && let Ok(value) = catch_unwind(AssertUnwindSafe(work))
        {
            let _ = reply.send(value);
        }
    });
    answer.await.map_err(|_| Error::panicked())
}
