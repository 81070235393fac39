//! The threads that jobs run on: started on demand, and at a lower priority than moves.

use std::io;

use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::runtime::{Builder, Handle, Runtime};

/// How much nicer than the server's other threads these are.
const NICENESS: i32 = 10;

/// The most threads for all accounts together.
const MAX_THREADS: usize = 4096;

pub(super) struct Threads {
    /// Only its pool of blocking threads is used.
    pool: Option<Runtime>,
    /// The server's own runtime, on which a job may spawn tasks.
    server: Handle,
    niceness: Option<i32>,
}

impl Threads {
    pub fn new(low_priority: bool) -> io::Result<Threads> {
        let own = rustix::process::getpriority_process(None)?;
        let niceness = low_priority.then_some(own + NICENESS);
        let pool = Builder::new_current_thread()
            .thread_name("job")
            .max_blocking_threads(MAX_THREADS)
            .on_thread_start(move || set_niceness(niceness))
            .build()?;
        Ok(Threads { pool: Some(pool), server: Handle::current(), niceness })
    }

    pub fn spawn(&self, work: impl FnOnce() + Send + 'static) {
        if let Some(pool) = &self.pool {
            let server = self.server.clone();
            pool.spawn_blocking(move || {
                let _entered = server.enter();
                work();
            });
        }
    }

    /// A rayon pool with a thread for each core.
    pub fn parallel_pool(&self) -> Option<ThreadPool> {
        let niceness = self.niceness;
        let builder = ThreadPoolBuilder::new().thread_name(|index| format!("parallel-{index}"));
        let pool = builder.start_handler(move |_| set_niceness(niceness)).build();
        pool.inspect_err(|error| tracing::error!(%error, "no threads could be started")).ok()
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        if let Some(pool) = self.pool.take() {
            pool.shutdown_background();
        }
    }
}

/// Only Linux gives each thread a priority of its own.
fn set_niceness(niceness: Option<i32>) {
    if cfg!(target_os = "linux")
        && let Some(niceness) = niceness
        && let Err(error) = rustix::process::setpriority_process(None, niceness)
    {
        tracing::warn!(%error, "heavy work cannot be given a lower priority than moves");
    }
}
