//! One account's jobs. Its callers take turns, and each caller's jobs go in order.

use std::collections::{HashMap, VecDeque};

use super::tenant::CallerId;

/// While every core is busy, a caller with nothing running may still start a job, up to this many
/// jobs for each core. So a job that is slow to yield cannot make another caller wait.
const OVERSUBSCRIPTION: usize = 3;

pub(super) struct FairQueue<T> {
    cores: usize,
    running: usize,
    callers: HashMap<CallerId, CallerQueue<T>>,
    /// The callers that have jobs waiting, next first.
    order: VecDeque<CallerId>,
}

struct CallerQueue<T> {
    running: usize,
    waiting: VecDeque<T>,
}

impl<T> FairQueue<T> {
    pub fn new(cores: usize) -> FairQueue<T> {
        FairQueue { cores, running: 0, callers: HashMap::new(), order: VecDeque::new() }
    }

    pub fn push(&mut self, caller: CallerId, job: T) {
        let empty = || CallerQueue { running: 0, waiting: VecDeque::new() };
        let queue = self.callers.entry(caller).or_insert_with(empty);
        if queue.waiting.is_empty() {
            self.order.push_back(caller);
        }
        queue.waiting.push_back(job);
    }

    /// The next job, if there is room to run it. It counts as running until [`FairQueue::stop`].
    pub fn start(&mut self) -> Option<(CallerId, T)> {
        let may_start = |caller| self.running < self.cores || self.callers[caller].running == 0;
        if self.running >= self.cores * OVERSUBSCRIPTION {
            return None;
        }
        let caller = self.order.remove(self.order.iter().position(may_start)?)?;
        let queue = self.callers.get_mut(&caller)?;
        let job = queue.waiting.pop_front()?;
        if !queue.waiting.is_empty() {
            self.order.push_back(caller);
        }
        queue.running += 1;
        self.running += 1;
        Some((caller, job))
    }

    pub fn stop(&mut self, caller: CallerId) {
        self.running -= 1;
        if let Some(queue) = self.callers.get_mut(&caller) {
            queue.running -= 1;
            if queue.running == 0 && queue.waiting.is_empty() {
                self.callers.remove(&caller);
            }
        }
    }

    pub fn has_waiting(&self) -> bool {
        !self.order.is_empty()
    }
}
