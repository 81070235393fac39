//! `ArenaService`.

use std::sync::Arc;

use futures_util::{TryStreamExt, stream};
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;
use tonic::{Request, Response, Status};

use super::gate::Load;
use super::{Api, Replies, Reply, caller};
use crate::arena::{ArenaPlan, Entrant, EntrantKind, MAX_BOTS};
use crate::bots::BotNameError;
use crate::game::Seed;
use crate::host::hosted_arena::{self, MatchRunner, Stalled};
use crate::host::{self, Caller, Error, Host};
use crate::log::Log;
use crate::proto::served::arena_service_server::ArenaService;
use crate::proto::{self, ErrorReason};
use crate::rules::Rules;
use crate::store::random;

/// The most matches in an arena on a server.
const MAX_MATCHES: u32 = 1_000_000;

#[tonic::async_trait]
impl ArenaService for Api {
    type RunArenaStream = Replies<proto::RunArenaResponse>;

    async fn run_arena(
        &self,
        request: Request<proto::RunArenaRequest>,
    ) -> Reply<Self::RunArenaStream> {
        self.host.authorize(caller(&request))?;
        let permit = self.permit(&request, Load::Job)?;
        let plan = Arc::new(plan(&self.host, caller(&request), request.into_inner()).await?);
        let (host, (sender, updates)) = (self.host.clone(), mpsc::channel(1));
        let task = AbortOnDropHandle::new(tokio::spawn(async move {
            if let Err(error) = hosted_arena::run(plan, host, &sender).await {
                let _ = sender.send(Err(error)).await;
            }
        }));
        let updates = stream::unfold((updates, task, permit), |mut arena| async {
            Some((arena.0.recv().await?, arena))
        });
        Ok(Response::new(Box::pin(updates.map_err(Status::from))))
    }
}

async fn plan(
    host: &Host,
    caller: Caller,
    mut request: proto::RunArenaRequest,
) -> host::Result<ArenaPlan> {
    if request.matches > MAX_MATCHES || request.bots.len() > MAX_BOTS {
        return Err(Error::invalid(format!(
            "an arena on a server has at most {MAX_MATCHES} matches and {MAX_BOTS} bots"
        )));
    }
    let (rules, mut bots) = (host.rules(request.rules.take())?, Vec::new());
    for name in &request.bots {
        let kind = match name.parse() {
            Ok(bot) => EntrantKind::BuiltIn(bot),
            Err(BotNameError::Unknown(_)) => {
                let bot = host.remote_bot(name, &rules).await?;
                if request.seed.is_some() && caller.key() != Some(bot.owner) {
                    let message = format!(
                        "{name} belongs to another key, and a seed would show you its cards; \
                         leave the seed out, or use its key"
                    );
                    return Err(Error::new(ErrorReason::NotAllowed, message));
                }
                if !host.is_connected(&bot) {
                    let message = format!("{name} is not connected now");
                    return Err(Error::new(ErrorReason::BotNotFound, message));
                }
                EntrantKind::Remote
            }
            Err(error) => return Err(Error::invalid(error.to_string())),
        };
        bots.push(Entrant { name: name.clone(), kind });
    }
    let seed = request.seed.unwrap_or_else(|| u64::from_le_bytes(random()));
    ArenaPlan::new(rules, bots, seed, &request).map_err(|error| Error::invalid(error.to_string()))
}

impl From<Stalled> for Error {
    fn from(stalled: Stalled) -> Error {
        Error::new(ErrorReason::BotNotFound, stalled.to_string())
    }
}

impl MatchRunner for Arc<Host> {
    type Error = Error;

    async fn play(
        &self,
        rules: Arc<Rules>,
        bots: Vec<String>,
        seed: Seed,
        clock: proto::Clock,
    ) -> host::Result<Log> {
        self.run_match(rules, &bots, seed, Some(clock)).await
    }

    async fn work<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> host::Result<T> {
        if self.is_stopping() {
            return Err(Error::stopping());
        }
        self.heavy(work).await
    }
}
