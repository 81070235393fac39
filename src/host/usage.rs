//! Bringing the gauges up to date with what the server and each account use.

use super::matches::Matches;
use super::metrics::AccountLabel;
use super::remote_bots::RemoteBots;
use crate::scheduler::Resource;

pub(super) fn measure(matches: &Matches, bots: &RemoteBots) {
    let (context, auth) = (&matches.context, &matches.auth);
    let (metrics, total) = (&context.metrics, context.budget.total());
    metrics.matches_live.set(matches.quota.total().into());
    metrics.matches_in_memory.set(matches.cache.len() as i64);
    metrics.bots_connected.set(bots.connected() as i64);
    metrics.streams.set((total.of(Resource::Streams) + total.of(Resource::Jobs)) as i64);
    metrics.memory_bytes.set(total.of(Resource::Memory) as i64);

    let (accounts, label) = (&metrics.accounts, |account| AccountLabel(auth.name(account)));
    accounts.gauges().iter().for_each(|(.., gauges)| gauges.clear());
    accounts.job_seconds.clear();
    for (account, busy) in context.scheduler.busy() {
        accounts.job_seconds.get_or_create(&label(account)).inc_by(busy.as_secs_f64());
    }
    for (account, usage) in context.budget.accounts() {
        let label = label(account);
        accounts.memory_bytes.get_or_create(&label).inc_by(usage.of(Resource::Memory) as i64);
        accounts.streams.get_or_create(&label).inc_by(usage.of(Resource::Streams) as i64);
        accounts.jobs.get_or_create(&label).inc_by(usage.of(Resource::Jobs) as i64);
    }
    let label = |owner| label(auth.tenant_of(owner).account);
    for (owner, count) in matches.quota.by_owner() {
        accounts.matches_live.get_or_create(&label(owner)).inc_by(count.into());
    }
    for (owner, bytes) in matches.storage.all() {
        accounts.stored_bytes.get_or_create(&label(owner)).inc_by(bytes as i64);
    }
}
