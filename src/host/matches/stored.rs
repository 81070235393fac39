//! Work on a match as the store has it: reading its log, its maintenance, and deleting a damaged one.

use std::sync::Arc;

use super::cache::{Cache, parse_id};
use super::packed::{self, unpack, unpacked_size};
use super::record::{CommitRecord, MatchConfig, owner_of, unframe};
use crate::host::auth::{Auth, Caller, Credential};
use crate::host::context::Context;
use crate::host::error::{Error, Result};
use crate::log::Log;
use crate::proto::{ErrorReason, event::Kind};
use crate::scheduler::{CallerId, Job, Tenant};
use crate::store::{Maintenance, MatchId, Store, Stored};
use crate::wire::Malformed;

/// A match's whole log, for whoever can open the store itself.
pub(crate) async fn read_log(store: &dyn Store, id: &str) -> Result<Log> {
    let id = parse_id(id)?;
    let stored = store.load(id, 0).await?.ok_or_else(|| Error::no_match(id))?;
    stored_log(&stored).map_err(|error| {
        Error::new(ErrorReason::MatchDamaged, format!("match {id} is damaged: {error}"))
    })
}

fn stored_log(stored: &Stored) -> Result<Log, Malformed> {
    let (config, records) =
        (unframe::<MatchConfig>(&mut &stored.config[..])?, unpack(&stored.records)?);
    let (mut log, mut records) = (Log { header: config.header, events: Vec::new() }, &*records);
    while !records.is_empty() {
        log.events.extend(unframe::<CommitRecord>(&mut records)?.events);
    }
    log.set_format();
    Ok(log)
}

/// Packs a match's records, if it is over, and gives its last event.
pub(super) async fn pack(
    context: &Context,
    auth: &Auth,
    cache: &Cache,
    id: MatchId,
) -> Result<Option<(u32, Maintenance)>> {
    let stored = context.store.load(id, 0).await?.ok_or_else(|| Error::no_match(id))?;
    let owner = auth.tenant_of(owner_of(&stored.config));
    let _memory = context.budget.reserve(owner, 4 * unpacked_size(&stored.records))?;
    let pack = move |_: &Job<'_>| packed::pack(&unpack(&stored.records)?);
    let packed = context.scheduler.run(Tenant { caller: CallerId::token(&id.0), ..owner }, pack);
    let (records, last) = packed.await?.map_err(|error| cache.damaged(id, &error))?;
    let end = last.events.last().filter(|event| matches!(event.kind, Some(Kind::MatchEnded(_))));
    Ok(end.map(|end| (end.seq, Maintenance::Pack(records))))
}

/// Derives a match's row anew, and gives its last event.
pub(super) async fn refresh(cache: &Arc<Cache>, id: MatchId) -> Result<(u32, Maintenance)> {
    let live = cache.current(id).await?;
    let same = live.clone();
    let row = cache.read(&live, move |state| {
        let snapshot = &state.snapshot;
        let last = state.history.events(snapshot.seq.saturating_sub(1)).next();
        (
            snapshot.seq,
            Maintenance::Refresh(same.summary(snapshot, last.as_ref()), same.turn(snapshot)),
        )
    });
    let row = row.await;
    cache.evict(live);
    row
}

/// Its owner may delete a damaged match, and so may its host while its config can be read.
pub(super) async fn delete_damaged(
    context: &Context,
    cache: &Cache,
    caller: Caller,
    id: MatchId,
) -> Result<()> {
    let owner = context.store.owner(id).await?;
    let is_host = match caller.credential {
        Credential::Token(token) => context.store.load(id, u32::MAX).await?.is_some_and(|stored| {
            unframe::<MatchConfig>(&mut &stored.config[..]).is_ok_and(|it| it.host_token == token.0)
        }),
        Credential::Key { .. } | Credential::Anonymous => caller.owns(owner),
    };
    if !is_host {
        let message = "that takes the host's token, or the key that created the match";
        return Err(Error::new(ErrorReason::NotAllowed, message));
    }
    context.store.delete(id).await?;
    cache.remove(id);
    cache.subscriptions.wake_feed(owner);
    Ok(())
}
