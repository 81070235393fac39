//! An arena's matches: played live among bots, read by nobody else, and then deleted.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::deals::MatchRunner;
use crate::bots::BotName;
use crate::game::{EndReason, Seed};
use crate::host::error::{Error, Result};
use crate::host::limits::TICK;
use crate::host::lobby::{CreateRequest, Lobby, Requester};
use crate::host::matches::{Draft, LiveMatch, LiveState, Matches};
use crate::host::remote_bots::RemoteBots;
use crate::host::uncancelled::uncancelled;
use crate::log::Log;
use crate::proto::{self, PlayerKind};
use crate::rules::Rules;
use crate::scheduler::{Job, Permit, Tenant};
use crate::store::random_id;
use crate::wire;

pub(super) struct LiveRunner {
    pub matches: Arc<Matches>,
    pub remote_bots: Arc<RemoteBots>,
    pub lobby: Arc<Lobby>,
    pub tenant: Tenant,
    pub stopped: CancellationToken,
}

impl MatchRunner for LiveRunner {
    async fn play(
        &self,
        rules: Arc<Rules>,
        bots: Vec<String>,
        seed: Seed,
        clock: proto::Clock,
        mut memory: Permit,
    ) -> Result<(Log, Permit)> {
        let players = bots.iter().map(|name| wire::player(PlayerKind::Bot, name)).collect();
        let mut log = Log::new(String::new(), &rules, players, &seed);
        log.header.clock = Some(clock);
        // A bot whose stream is on another server can be reached only through the store.
        let is_here =
            |name: &String| name.parse::<BotName>().is_ok() || self.remote_bots.is_here(name);
        let ephemeral = !self.matches.context.store.is_shared() || bots.iter().all(is_here);
        let create = CreateRequest { ephemeral, for_arena: true, ..CreateRequest::new(rules, log) };
        let requester =
            Requester { owner: None, tenant: self.tenant, request_id: random_id(), fingerprint: 0 };
        let (matches, lobby) = (self.matches.clone(), self.lobby.clone());
        let opened = uncancelled(async move {
            let live = lobby.open(&requester, create).await?.ok_or_else(Error::reused_request)?;
            Ok(ArenaMatch { matches, live })
        });
        let ArenaMatch { live, .. } = &opened.await?;
        loop {
            let seq = live.seq();
            if self.matches.context.is_stopping() {
                return Err(Error::stopping());
            }
            if self.stopped.is_cancelled()
                || self.matches.cache.read(live, |state| state.snapshot.game.is_over()).await?
            {
                let live = live.clone();
                return self.work(move |job| Ok((live.log(&mut memory, job)?, memory))).await?;
            }
            let has_news = || live.seq() > seq || self.matches.context.is_stopping();
            self.stopped.run_until_cancelled(live.players.wait(has_news)).await;
        }
    }

    async fn work<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Job<'_>) -> T + Send + 'static,
    ) -> Result<T> {
        if self.matches.context.is_stopping() {
            return Err(Error::stopping());
        }
        Ok(self.matches.context.scheduler.run(self.tenant, work).await?)
    }
}

/// Aborts and deletes its match when dropped.
struct ArenaMatch {
    matches: Arc<Matches>,
    live: Arc<LiveMatch>,
}

impl Drop for ArenaMatch {
    fn drop(&mut self) {
        let (matches, live) = (self.matches.clone(), self.live.clone());
        let Ok(runtime) = tokio::runtime::Handle::try_current() else { return };
        runtime.spawn(async move {
            let abort = |_: &LiveState, draft: &mut Draft| {
                draft.stop(EndReason::Aborted);
                draft.finish()
            };
            let outcome = async {
                let (driver, same) = (matches.driver.clone(), live.clone());
                matches
                    .driver
                    .write(&live, async move { driver.commit(&same, abort).await })
                    .await?;
                if !live.ephemeral {
                    // Time for the other servers to tell their bots how it ended.
                    tokio::time::sleep(TICK * 5).await;
                }
                matches.remove(&live).await
            };
            if let Err(error) = outcome.await {
                tracing::debug!(match_id = %live.id, %error, "an arena's match is left to expire");
            }
        });
    }
}
