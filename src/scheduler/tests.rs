use std::sync::atomic::AtomicUsize;
use std::sync::mpsc;

use super::queue::FairQueue;
use super::*;
use crate::store::Digest;

fn named(name: &str, caller: CallerId) -> Tenant {
    Tenant { account: Account::Named(Digest::of(name)), caller }
}

fn budget(shared: bool) -> Arc<Budget> {
    Arc::new(Budget::new(BudgetLimits { streams: 8, jobs: 8, memory: 6400, shared }))
}

#[test]
fn callers_take_turns_however_many_jobs_each_has_waiting() {
    let mut queue = FairQueue::new(1);
    for (caller, job) in [(1, 'a'), (1, 'b'), (1, 'c'), (2, 'x'), (2, 'y')] {
        queue.push(CallerId::Token(caller), job);
    }
    let next = || queue.start().inspect(|&(caller, _)| queue.stop(caller)).map(|(_, job)| job);
    assert_eq!(std::iter::from_fn(next).collect::<String>(), "axbyc");
}

#[test]
fn a_caller_with_nothing_running_starts_at_once_but_threads_are_bounded() {
    let mut queue = FairQueue::new(2);
    for caller in [0, 0, 0, 0] {
        queue.push(CallerId::Token(caller), caller);
    }
    assert_eq!(std::iter::from_fn(|| queue.start()).count(), 2);
    (1..100).for_each(|caller| queue.push(CallerId::Token(caller), caller));
    let started: Vec<_> = std::iter::from_fn(|| queue.start()).map(|(_, job)| job).collect();
    assert_eq!(started, [1, 2, 3, 4]);
}

/// Fills every thread of a tenant's with a job that ends only when it is cancelled.
async fn occupy(
    scheduler: &Arc<Scheduler>,
    tenant: Tenant,
    work: impl Fn(&Job<'_>) + Clone + Send + 'static,
) -> tokio::task::JoinSet<()> {
    let (mut jobs, (began, mut begun)) =
        (tokio::task::JoinSet::new(), tokio::sync::mpsc::unbounded_channel());
    for _ in 0..scheduler.cores {
        let (scheduler, work, began) = (scheduler.clone(), work.clone(), began.clone());
        jobs.spawn(async move {
            let job = move |job: &Job<'_>| began.send(()).map(|()| work(job));
            scheduler.run(tenant, job).await.unwrap().unwrap();
        });
        begun.recv().await;
    }
    jobs
}

#[tokio::test]
async fn jobs_that_never_yield_hold_up_no_other_account_or_caller() {
    let (scheduler, (release, gate)) =
        (Arc::new(Scheduler::new(true).unwrap()), mpsc::channel::<()>());
    let gate = Arc::new(Mutex::new(gate));
    let block = move |_: &Job<'_>| assert!(gate.lock().recv().is_err());
    let jobs = occupy(&scheduler, named("a", CallerId::Owner), block).await;
    assert_eq!(scheduler.run(named("b", CallerId::Owner), |_| 1).await.unwrap(), 1);
    assert_eq!(scheduler.run(named("a", CallerId::Token(1)), |_| 2).await.unwrap(), 2);
    drop(release);
    jobs.join_all().await;
}

#[tokio::test]
async fn a_long_job_yields_to_its_callers_next_one_and_stops_when_cancelled() {
    let (scheduler, tenant) =
        (Arc::new(Scheduler::new(true).unwrap()), named("a", CallerId::Owner));
    let stopped = Arc::new(AtomicUsize::new(0));
    let counter = stopped.clone();
    let endless = move |job: &Job<'_>| {
        while job.keep_going() {
            std::thread::sleep(Duration::from_millis(1));
        }
        counter.fetch_add(1, Ordering::Relaxed);
    };
    let mut jobs = occupy(&scheduler, tenant, endless).await;
    assert_eq!(scheduler.run(tenant, |_| 1).await.unwrap(), 1);
    assert_eq!(stopped.load(Ordering::Relaxed), 0);
    jobs.shutdown().await;
    while stopped.load(Ordering::Relaxed) < scheduler.cores {
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
}

#[tokio::test]
async fn every_step_of_a_driven_future_runs_on_a_jobs_thread() {
    let name = || std::thread::current().name().map(String::from);
    let steps = async move {
        let first = name();
        tokio::time::sleep(Duration::from_millis(1)).await;
        [first, name()]
    };
    let names = Scheduler::new(true).unwrap().drive(named("a", CallerId::Owner), steps).await;
    assert_eq!(names.unwrap(), [Some("job".into()), Some("job".into())]);
}

#[test]
fn an_account_gets_a_quarter_and_keeps_room_for_ordinary_calls() {
    let (budget, tenant) = (budget(true), named("a", CallerId::Owner));
    let held = budget.reserve(tenant, 1400).unwrap();
    let refusal = budget.reserve(tenant, 1).err().unwrap().to_string();
    assert!(refusal.contains("this account") && refusal.contains("--max-memory"), "{refusal}");
    let call = budget.acquire(tenant, Resource::CallMemory, 200).unwrap();
    assert!(budget.acquire(tenant, Resource::CallMemory, 1).is_err());
    assert!(budget.reserve(named("b", CallerId::Owner), 1400).is_ok());
    drop((held, call));
    assert!(budget.accounts().is_empty());
    assert_eq!(budget.total().of(Resource::Memory), 0);
}

#[test]
fn a_token_cannot_use_up_its_accounts_share() {
    let (budget, guest) = (budget(true), named("a", CallerId::Token(1)));
    let _held = budget.acquire(guest, Resource::Jobs, 1).unwrap();
    assert!(budget.acquire(guest, Resource::Jobs, 1).is_err());
    assert!(budget.acquire(named("a", CallerId::Owner), Resource::Jobs, 1).is_ok());
}

#[test]
fn a_few_tokens_cannot_shut_out_the_other_players_of_their_account() {
    let limits = BudgetLimits { streams: 1024, jobs: 64, memory: 64 << 20, shared: true };
    let budget = Arc::new(Budget::new(limits));
    for (resource, step) in
        [(Resource::Streams, 1), (Resource::Jobs, 1), (Resource::CallMemory, 8 << 10)]
    {
        let take = |token| budget.acquire(named("a", CallerId::Token(token)), resource, step);
        let take_all = |token| std::iter::from_fn(move || take(token).ok());
        let _held: Vec<_> = (1..=3).flat_map(take_all).collect();
        assert!(take(3).is_err() && take(4).is_ok(), "{resource:?}");
    }
}

#[test]
fn a_modest_account_is_served_when_others_have_filled_the_server() {
    let budget = budget(false);
    let _held = budget.reserve(named("a", CallerId::Owner), 5600).unwrap();
    assert!(budget.reserve(named("b", CallerId::Owner), 101).is_err());
    assert!(budget.reserve(named("b", CallerId::Owner), 100).is_ok());
}
