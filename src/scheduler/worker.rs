//! Running one account's jobs, and pausing a long one while others wait.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock, mpsc};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use rayon::ThreadPool;
use tokio::sync::Semaphore;

use super::queue::FairQueue;
use super::tenant::CallerId;
use super::threads::Threads;

/// How long a job runs before it lets a waiting one have a turn.
const TIME_SLICE: Duration = Duration::from_millis(10);

/// A paused job keeps its thread, so an account may have only this many.
const MAX_PAUSED: usize = 64;

/// The most matches of one account that the server plays on by itself at once.
pub(crate) const BACKGROUND_PERMITS: u32 = 8;

/// The most messages of one account's streams that wait on the threads that make moves.
const STREAM_PERMITS: usize = 256;

/// The most queries of one account that are in the store at once.
pub(crate) const QUERY_PERMITS: u32 = 4;

/// The most watchers of one account that catch up at once. Each leaves a long message to be sent.
const CATCH_UP_PERMITS: usize = 16;

type Work = Box<dyn FnOnce() + Send>;

enum Waiting {
    New(Work),
    Paused(mpsc::SyncSender<()>),
}

pub(crate) struct AccountWorker {
    threads: Arc<Threads>,
    queue: Mutex<FairQueue<Waiting>>,
    paused: AtomicUsize,
    parallel: OnceLock<Option<ThreadPool>>,
    busy_nanos: AtomicU64,
    /// Bounds the writes to the store that the account's matches make with nobody asking.
    pub background: Semaphore,
    /// The rate limit does not count a stream's messages, so they take turns here instead.
    pub streams: Arc<Semaphore>,
    /// Bounds the lists and other queries that the account's calls have in the store.
    pub queries: Arc<Semaphore>,
    /// Watchers that are far behind, and heavy matches' spectators, take turns here.
    pub catch_ups: Semaphore,
    /// Held while a few of a crowd of watchers are woken.
    pub crowds: tokio::sync::Mutex<()>,
}

impl AccountWorker {
    pub(super) fn new(threads: Arc<Threads>, cores: usize) -> AccountWorker {
        AccountWorker {
            threads,
            queue: Mutex::new(FairQueue::new(cores)),
            paused: AtomicUsize::new(0),
            parallel: OnceLock::new(),
            busy_nanos: AtomicU64::new(0),
            background: Semaphore::new(BACKGROUND_PERMITS as usize),
            streams: Arc::new(Semaphore::new(STREAM_PERMITS)),
            catch_ups: Semaphore::new(CATCH_UP_PERMITS),
            crowds: Default::default(),
            queries: Arc::new(Semaphore::new(QUERY_PERMITS as usize)),
        }
    }

    /// The time for which its jobs have run.
    pub(super) fn busy(&self) -> Duration {
        Duration::from_nanos(self.busy_nanos.load(Ordering::Relaxed))
    }

    /// The work must not panic.
    pub(super) fn submit(
        self: &Arc<Self>,
        caller: CallerId,
        cancelled: Arc<AtomicBool>,
        work: impl FnOnce(&Job<'_>) + Send + 'static,
    ) {
        let this = self.clone();
        let work = move || {
            let slice = Slice { worker: &this, caller, began: Cell::new(Instant::now()) };
            work(&Job { cancelled: &cancelled, slice: Some(&slice) });
            this.charge(slice.began.get());
        };
        let mut queue = self.queue.lock();
        queue.push(caller, Waiting::New(Box::new(work)));
        self.dispatch(queue, false);
    }

    /// The same in the account's rayon pool, where nothing pauses.
    pub(super) fn submit_parallel(self: &Arc<Self>, work: impl FnOnce() + Send + 'static) {
        if let Some(pool) = self.parallel.get_or_init(|| self.threads.parallel_pool()) {
            let this = self.clone();
            pool.spawn_fifo(move || {
                let began = Instant::now();
                work();
                this.charge(began);
            });
        }
    }

    /// Starts every job that there is room for. With `keep_one`, the first new job is returned for
    /// the calling thread to run.
    fn dispatch(
        self: &Arc<Self>,
        mut queue: MutexGuard<'_, FairQueue<Waiting>>,
        keep_one: bool,
    ) -> Option<(CallerId, Work)> {
        let started: Vec<_> = std::iter::from_fn(|| queue.start()).collect();
        drop(queue);
        let mut kept = None;
        for (caller, waiting) in started {
            match waiting {
                Waiting::Paused(resume) => drop(resume.send(())),
                Waiting::New(work) if keep_one && kept.is_none() => kept = Some((caller, work)),
                Waiting::New(work) => {
                    let this = self.clone();
                    self.threads.spawn(move || this.work(caller, work));
                }
            }
        }
        kept
    }

    fn work(self: Arc<Self>, caller: CallerId, work: Work) {
        let mut next = Some((caller, work));
        while let Some((caller, work)) = next {
            work();
            let mut queue = self.queue.lock();
            queue.stop(caller);
            next = self.dispatch(queue, true);
        }
    }

    /// If other jobs wait, blocks until this one's turn comes again.
    fn pause(self: &Arc<Self>, caller: CallerId) {
        let mut queue = self.queue.lock();
        if queue.has_waiting() && self.paused.load(Ordering::Relaxed) < MAX_PAUSED {
            let (resume, resumed) = mpsc::sync_channel(1);
            self.paused.fetch_add(1, Ordering::Relaxed);
            queue.push(caller, Waiting::Paused(resume));
            queue.stop(caller);
            self.dispatch(queue, false);
            let _ = resumed.recv();
            self.paused.fetch_sub(1, Ordering::Relaxed);
        }
    }

    fn charge(&self, since: Instant) {
        self.busy_nanos.fetch_add(since.elapsed().as_nanos() as u64, Ordering::Relaxed);
    }
}

/// A job's turn on a thread.
struct Slice<'a> {
    worker: &'a Arc<AccountWorker>,
    caller: CallerId,
    began: Cell<Instant>,
}

/// Shows that the code which holds it may take long.
pub(crate) struct Job<'a> {
    cancelled: &'a AtomicBool,
    slice: Option<&'a Slice<'a>>,
}

/// Nobody waits for the job's result any more.
#[derive(Debug)]
pub(crate) struct Cancelled;

impl Job<'_> {
    /// Runs work that is known to be brief where it stands.
    pub fn inline<T>(work: impl FnOnce(&Job<'_>) -> T) -> T {
        work(&Job { cancelled: &AtomicBool::new(false), slice: None })
    }

    /// Lets other jobs have a turn if this one's is up. Call it often, and with no lock held.
    pub fn check(&self) -> Result<(), Cancelled> {
        if let Some(slice) = self.slice
            && slice.began.get().elapsed() >= TIME_SLICE
            && !self.cancelled.load(Ordering::Relaxed)
        {
            slice.worker.charge(slice.began.get());
            slice.worker.pause(slice.caller);
            slice.began.set(Instant::now());
        }
        if self.cancelled.load(Ordering::Relaxed) { Err(Cancelled) } else { Ok(()) }
    }

    /// [`Job::check`], for code that knows no scheduler.
    pub fn keep_going(&self) -> bool {
        self.check().is_ok()
    }
}
