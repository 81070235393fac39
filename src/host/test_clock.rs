//! Moving service time forward, so that an app can test its timeouts without waiting.

use std::sync::Arc;

use super::auth::Caller;
use super::error::{Error, Result};
use super::limits::{BATCH, TICK, check_request_id};
use super::matches::{LiveMatch, Matches};
use super::uncancelled::uncancelled;
use crate::proto::{self, ErrorReason};
use crate::store::{Digest, MatchId, random};

/// Returns once all that became due is committed.
pub(crate) async fn advance_clock(
    matches: Arc<Matches>,
    caller: Caller,
    request: proto::AdvanceClockRequest,
) -> Result<()> {
    matches.auth.authorize(caller)?;
    if !matches.context.config.test_clock {
        let message = "only a server that was started with --test-clock lets its clock be moved";
        return Err(Error::new(ErrorReason::NotAllowed, message));
    }
    check_request_id(&request.request_id)?;
    if request.ms == 0 {
        return Err(Error::invalid("ms must be 1 or more"));
    }
    uncancelled(async move {
        let context = &matches.context;
        // Only a request's first try can set its alias, on whichever server.
        let (key, mark) = (Digest::of(format!("clock {}", request.request_id)), MatchId(random()));
        if context.store.swap_alias(key, None, mark).await? == Some(mark) {
            context.store.advance_time(request.ms.into()).await?;
        }
        context.heartbeat().await?;
        for live in matches.cache.all() {
            run_due(&matches, live).await?;
        }
        loop {
            let now = context.time.now();
            let due = context.store.claim_due(now, now + TICK.as_millis() as i64, BATCH).await?;
            for &id in &due {
                if let Ok(live) = matches.cache.get(id).await {
                    run_due(&matches, live).await?;
                }
            }
            if due.len() < BATCH as usize {
                return Ok(());
            }
        }
    })
    .await
}

async fn run_due(matches: &Matches, live: Arc<LiveMatch>) -> Result<()> {
    // Its timer counts real time, and would now be late.
    matches.cache.read(&live, |state| state.timer = None).await?;
    let (driver, same) = (matches.driver.clone(), live.clone());
    let run = async move {
        driver.run_due(&same).await;
        Ok(())
    };
    matches.driver.write(&live, run).await
}
