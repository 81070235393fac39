//! Waking those who wait for a match to change, however many they are.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tokio::sync::Notify;

use crate::scheduler::AccountWorker;

/// This many are woken at once. More would keep other accounts' moves waiting.
const FEW: usize = 16;

#[derive(Default)]
pub(in crate::host) struct Waiters {
    changed: Notify,
    /// Never fewer than wait on `changed`.
    count: AtomicUsize,
    /// How many are still to be woken for the last change.
    unwoken: AtomicUsize,
}

impl Waiters {
    /// Returns at once if there is news, and otherwise after the next change or sooner.
    pub async fn wait(&self, has_news: impl FnOnce() -> bool) {
        let _counted = Counted::new(&self.count);
        let mut changed = pin!(self.changed.notified());
        changed.as_mut().enable();
        if !has_news() {
            changed.await;
        }
    }

    /// Wakes a few at once, and a crowd in turns with its account's other crowds.
    pub fn wake(self: &Arc<Self>, account: impl FnOnce() -> Arc<AccountWorker>) {
        let count = self.count.load(Ordering::SeqCst);
        if (1..=FEW).contains(&count) {
            self.wake_all();
        } else if count > FEW && self.unwoken.swap(count, Ordering::SeqCst) == 0 {
            tokio::spawn(self.clone().wake_in_turns(account()));
        }
    }

    pub fn wake_all(&self) {
        self.changed.notify_waiters();
    }

    /// Those who have waited longest go first, so each is reached even if changes keep coming.
    async fn wake_in_turns(self: Arc<Self>, account: Arc<AccountWorker>) {
        loop {
            let _turn = account.crowds.lock().await;
            let fewer = |unwoken: usize| unwoken.saturating_sub(FEW);
            let unwoken = self.unwoken.update(Ordering::SeqCst, Ordering::SeqCst, fewer);
            (0..unwoken.min(FEW)).for_each(|_| self.changed.notify_one());
            tokio::task::yield_now().await;
            if unwoken <= FEW {
                return;
            }
        }
    }
}

struct Counted<'a>(&'a AtomicUsize);

impl Counted<'_> {
    fn new(count: &AtomicUsize) -> Counted<'_> {
        count.fetch_add(1, Ordering::SeqCst);
        Counted(count)
    }
}

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::SeqCst);
    }
}

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;
    use futures_util::poll;

    use super::*;
    use crate::scheduler::{Account, Scheduler};

    #[tokio::test]
    async fn a_crowd_is_woken_a_few_at_a_time_and_whole_though_some_never_run_again() {
        let (waiters, scheduler) = (Arc::<Waiters>::default(), Scheduler::new(false).unwrap());
        let mut stalled = Vec::from_iter((0..3 * FEW).map(|_| Box::pin(waiters.wait(|| false))));
        for waiter in &mut stalled {
            assert!(poll!(waiter).is_pending());
        }
        let woken = Arc::new(AtomicUsize::new(0));
        let crowd = Vec::from_iter((0..20 * FEW).map(|_| {
            let (waiters, woken) = (waiters.clone(), woken.clone());
            tokio::spawn(async move {
                waiters.wait(|| false).await;
                woken.fetch_add(1, Ordering::SeqCst);
            })
        }));
        while waiters.count.load(Ordering::SeqCst) < 23 * FEW {
            tokio::task::yield_now().await;
        }

        waiters.wake(|| scheduler.account(Account::Open));
        let mut seen = 0;
        for _ in 0..100 {
            tokio::task::yield_now().await;
            let before = std::mem::replace(&mut seen, woken.load(Ordering::SeqCst));
            assert!(seen - before <= 2 * FEW, "{} ran ahead of another task", seen - before);
        }
        assert_eq!(seen, 20 * FEW);
        join_all(crowd).await;
    }
}
