//! An arena's matches: played among bots, read by nobody else, and then forgotten.

use std::pin::pin;
use std::sync::Arc;

use super::create::{Asker, Order};
use super::draft::Draft;
use super::mailbox::to_the_end;
use super::table::{State, Table};
use super::{Error, Host, Result};
use crate::bots::BotName;
use crate::game::{EndReason, Seed};
use crate::log::{self, Log};
use crate::proto::{self, PlayerKind};
use crate::rules::Rules;
use crate::store::random_id;
use crate::wire;

/// Ends and removes its match when dropped.
struct Exhibition {
    host: Arc<Host>,
    table: Arc<Table>,
}

impl Host {
    /// Plays a match among built-in and remote bots, and gives its log. Dropping the future
    /// aborts the match. The bots are never told the seed.
    pub async fn run_match(
        self: &Arc<Self>,
        rules: Arc<Rules>,
        bots: &[String],
        seed: Seed,
        clock: Option<proto::Clock>,
    ) -> Result<Log> {
        let player = |name: &String| wire::player(PlayerKind::Bot, name);
        let header = proto::LogHeader {
            clock,
            ..log::header(String::new(), &rules, bots.iter().map(player).collect(), &seed)
        };
        // A bot whose stream is on another server can be reached only through the store.
        let is_here = |name: &String| {
            name.parse::<BotName>().is_ok() || self.links.read().contains_key(name.as_str())
        };
        let ephemeral = !self.store.is_shared() || bots.iter().all(is_here);
        let order = Order {
            ephemeral,
            sealed: true,
            ..Order::new(rules, Log { header, events: Vec::new() })
        };
        let asker = Asker { owner: None, request_id: random_id(), fingerprint: 0 };
        let host = self.clone();
        let exhibition = to_the_end(async move {
            let table = host.open(&asker, order).await?.ok_or_else(Error::reused_request)?;
            Ok(Exhibition { host, table })
        });
        let exhibition = exhibition.await?;
        let table = &exhibition.table;
        loop {
            let mut changed = pin!(table.changed.notified());
            changed.as_mut().enable();
            if self.is_stopping() {
                return Err(Error::stopping());
            }
            if table.state.lock().position.game.is_over() {
                return Ok(table.log());
            }
            changed.await;
        }
    }
}

impl Drop for Exhibition {
    fn drop(&mut self) {
        let (host, table) = (self.host.clone(), self.table.clone());
        let Ok(runtime) = tokio::runtime::Handle::try_current() else { return };
        runtime.spawn(async move {
            let abort = |_: &State, draft: &mut Draft| {
                draft.stop(EndReason::Aborted);
                draft.finish()
            };
            let outcome = async {
                host.commit(&table, abort).await?;
                if !table.ephemeral {
                    // Time for the other servers to tell their bots how it ended.
                    tokio::time::sleep(super::upkeep::BEAT * 5).await;
                }
                host.remove(&table).await
            };
            if let Err(error) = outcome.await {
                tracing::debug!(match_id = %table.id, %error, "an arena's match is left to expire");
            }
        });
    }
}
