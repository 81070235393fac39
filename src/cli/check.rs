//! `backnine check`.

use std::collections::HashSet;
use std::io::Write;

use anyhow::ensure;
use rayon::prelude::*;

use super::closed_pipe::LossyStdout;
use super::store_arg::{StoreArg, with_store};
use crate::host::{self, read_log};
use crate::log::Log;
use crate::proto::ErrorReason;
use crate::store::{MatchId, Purpose, Store};

/// The matches that are read, and then verified together.
const CHUNK: usize = 64;

/// Verify every match of a store or a backup, and name the damaged ones
///
/// It changes nothing, and may run while servers use the store. Each match is replayed, as by
/// `replay --verify`. The exit code is 1 if anything is damaged.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  backnine check --store golf-monday.db")]
pub(super) struct CheckArgs {
    #[command(flatten)]
    store: StoreArg,
    /// Then delete the damaged matches. An SQLite store's server must be stopped, and a store of
    /// format 1 is migrated first
    #[arg(long)]
    delete_damaged: bool,
}

pub(super) fn run(args: CheckArgs) -> anyhow::Result<()> {
    let address = &args.store.store;
    let (faults, damaged) = with_store(address, Purpose::Read, async |store| {
        let faults = store.check().await.unwrap_or_else(|error| vec![error.0]);
        for fault in &faults {
            writeln!(LossyStdout, "{}", super::plain(fault))?;
        }
        Ok((faults, check_matches(&*store).await?))
    })?;
    ensure!(faults.is_empty(), "the store itself is damaged; restore a backup");
    if damaged.is_empty() {
        return Ok(());
    }
    ensure!(args.delete_damaged, "restore a backup, or delete those matches with --delete-damaged");
    with_store(address, Purpose::Serve, async |store| {
        for &id in &damaged {
            store.delete(id).await?;
        }
        Ok(writeln!(LossyStdout, "deleted: {}", damaged.len())?)
    })
}

/// Prints what is wrong with each damaged match, and gives their ids.
async fn check_matches(store: &dyn Store) -> anyhow::Result<Vec<MatchId>> {
    let ended: HashSet<_> = store.match_ids(true).await?.into_iter().collect();
    let (ids, mut damaged) = (store.match_ids(false).await?, Vec::new());
    for ids in ids.chunks(CHUNK) {
        let mut logs = Vec::new();
        for &id in ids {
            match read_log(store, &id.to_string()).await {
                // It has been deleted since.
                Err(error) if error.reason == ErrorReason::MatchNotFound => {}
                // A store that does not answer says nothing about the match.
                Err(error) if error.reason != ErrorReason::MatchDamaged => {
                    return Err(anyhow::Error::from(error).context(format!("match {id}")));
                }
                log => logs.push((id, log)),
            }
        }
        let fault = |(id, log)| Some((id, verify(id, log, ended.contains(&id)).err()?));
        for (id, fault) in logs.into_par_iter().filter_map(fault).collect::<Vec<_>>() {
            writeln!(LossyStdout, "{}", super::plain(&fault))?;
            damaged.push(id);
        }
    }
    writeln!(LossyStdout, "matches: {}, damaged: {}", ids.len(), damaged.len())?;
    Ok(damaged)
}

/// It does not say how a log is wrong, since that could name a hidden card.
fn verify(id: MatchId, log: host::Result<Log>, ended: bool) -> Result<(), String> {
    let damaged = |why| format!("match {id} is damaged: {why}");
    let game = log.map_err(|error| error.message)?.verify();
    match game.map_err(|_| damaged("its log does not verify"))?.is_over() || !ended {
        true => Ok(()),
        false => Err(damaged("its last events are missing")),
    }
}
