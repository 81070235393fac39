//! New matches: created, forked, imported, or played for an arena.

use std::sync::Arc;
use std::time::Duration;

use prost::Message;

use super::auth::{Caller, Credential};
use super::error::{Error, Result};
use super::limits::{check_name, check_secret_request_id};
use super::matches::{LiveMatch, MatchConfig, Matches, Unsaved, fingerprint};
use super::remote_bots::RemoteBots;
use super::uncancelled::uncancelled;
use crate::bots::{BotName, BotNameError};
use crate::game::{Match, Seed};
use crate::log::{self, Log};
use crate::proto::{self, ErrorReason, PlayerKind, Timestamp, log_source::Source};
use crate::rules::Rules;
use crate::store::{Digest, MatchId, random};

const MAX_CLOCK_MS: u32 = 7 * 24 * 3600 * 1000;

/// An ephemeral match cannot leave memory, so it expires sooner.
const EPHEMERAL_ABANDON_AFTER: Duration = Duration::from_secs(3600);

/// A match to be made.
pub(super) struct CreateRequest {
    pub rules: Arc<Rules>,
    /// Its header, but for the id, and any events that it inherits.
    pub log: Log,
    pub listed: bool,
    pub ephemeral: bool,
    pub await_nonces: bool,
    pub for_arena: bool,
    /// It is over, so its players are only names.
    pub finished: bool,
}

impl CreateRequest {
    pub fn new(rules: Arc<Rules>, log: Log) -> CreateRequest {
        let (listed, ephemeral, await_nonces, for_arena, finished) = Default::default();
        CreateRequest { rules, log, listed, ephemeral, await_nonces, for_arena, finished }
    }
}

/// Who asks for a match, and by which request.
pub(super) struct Requester {
    pub owner: Option<Digest>,
    pub request_id: String,
    pub fingerprint: u64,
}

impl Requester {
    fn new(owner: Option<Digest>, request_id: &str, request: &impl Message) -> Result<Requester> {
        check_secret_request_id(request_id)?;
        let fingerprint = fingerprint(&[&request.encode_to_vec()]);
        Ok(Requester { owner, request_id: request_id.into(), fingerprint })
    }
}

pub(crate) struct Lobby {
    matches: Arc<Matches>,
    remote_bots: Arc<RemoteBots>,
}

impl Lobby {
    pub(super) fn new(matches: &Arc<Matches>, remote_bots: &Arc<RemoteBots>) -> Lobby {
        Lobby { matches: matches.clone(), remote_bots: remote_bots.clone() }
    }

    pub async fn create(
        self: &Arc<Self>,
        caller: Caller,
        request: proto::CreateMatchRequest,
    ) -> Result<proto::Tickets> {
        let owner = self.matches.auth.authorize(caller)?;
        let requester = Requester::new(owner, &request.request_id, &request)?;
        self.open_once(requester, self.check(request)).await
    }

    fn check(&self, request: proto::CreateMatchRequest) -> Result<CreateRequest> {
        let mut rules = self.matches.games.rules(request.rules)?;
        if let Some(holes) = request.holes {
            rules = Arc::new(rules.with_holes(holes)?);
        }
        let chosen = request.practice.as_ref().and_then(|practice| practice.seed);
        let seed = chosen.map_or_else(|| Seed(random()), Seed::from_number);
        let header = log::header(String::new(), &rules, request.players, &seed);
        let header =
            proto::LogHeader { practice: request.practice, clock: request.clock, ..header };
        let proto::CreateMatchRequest { listed, ephemeral, await_nonces, .. } = request;
        let plain = CreateRequest::new(rules, Log { header, events: Vec::new() });
        Ok(CreateRequest { listed, ephemeral, await_nonces, ..plain })
    }

    /// Starts a practice match from `fork`, the start of a log that `log::fork` made for this
    /// request. A match's host token serves in place of its owner's key.
    pub(super) async fn fork(
        self: &Arc<Self>,
        caller: Caller,
        request: &proto::ForkMatchRequest,
        mut fork: Log,
    ) -> Result<proto::Tickets> {
        let auth = &self.matches.auth;
        let mut owner = auth.authorize(caller);
        if let (Credential::Token(_), Some(Source::MatchId(id))) =
            (caller.credential, request.log.as_ref().and_then(|log| log.source.as_ref()))
        {
            let source = self.matches.current(id).await?;
            let is_host = source.check_host(&source.state.lock().snapshot, caller).is_ok();
            if is_host
                && source.owner.is_none_or(|key| auth.accepts(key))
                && (source.owner.is_some() || owner.is_ok())
            {
                owner = Ok(source.owner);
            }
        }
        let requester = Requester::new(owner?, &request.request_id, request)?;
        (fork.header.players, fork.header.clock, fork.header.create_time) =
            (request.players.clone(), request.clock, None);
        let create = self.of_log(fork).map(|fork| CreateRequest { listed: request.listed, ..fork });
        self.open_once(requester, create).await
    }

    /// Stores `log`, which is this request's file, verified and complete.
    pub(super) async fn import(
        self: &Arc<Self>,
        caller: Caller,
        request: &proto::ImportLogRequest,
        log: Log,
    ) -> Result<proto::Tickets> {
        let owner = self.matches.auth.authorize(caller)?;
        let requester = Requester::new(owner, &request.request_id, request)?;
        let finished = |log| CreateRequest { listed: request.listed, finished: true, ..log };
        self.open_once(requester, self.of_log(log).map(finished)).await
    }

    fn of_log(&self, log: Log) -> Result<CreateRequest> {
        Ok(CreateRequest::new(self.matches.games.shared(&log.header, None)?, log))
    }

    /// Opens the match, unless this request has done so before. A repeat is answered even if it
    /// would be refused now.
    async fn open_once(
        self: &Arc<Self>,
        requester: Requester,
        create: Result<CreateRequest>,
    ) -> Result<proto::Tickets> {
        let lobby = self.clone();
        uncancelled(async move {
            let (id, cache) = (lobby.id_for(&requester), &lobby.matches.cache);
            let opened = match create {
                // The store cannot refuse a taken id for a match that skips it.
                Ok(create) if create.ephemeral && cache.get(id).await.is_ok() => Ok(None),
                Ok(create) => lobby.open(&requester, create).await,
                Err(error) => Err(error),
            };
            let live = match opened {
                Ok(Some(live)) => live,
                Ok(None) => cache.current(id).await.map_err(|error| match error.reason {
                    ErrorReason::MatchNotFound => Error::deleted_request(),
                    _ => error,
                })?,
                Err(error) => cache.get(id).await.map_err(|_| error)?,
            };
            let config = live.config();
            if config.request != requester.fingerprint {
                return Err(Error::reused_request());
            }
            Ok(lobby.tickets(id, &requester, &config.header))
        })
        .await
    }

    fn id_for(&self, requester: &Requester) -> MatchId {
        self.matches.auth.match_id(requester.owner, &requester.request_id)
    }

    fn tickets(
        &self,
        id: MatchId,
        requester: &Requester,
        header: &proto::LogHeader,
    ) -> proto::Tickets {
        let token = |role: &str| self.matches.auth.token(id, role, &requester.request_id);
        let seat_token = |(seat, player): (usize, &proto::Player)| match player.kind() {
            PlayerKind::Reserved => token(&format!("seat {seat}")),
            _ => String::new(),
        };
        proto::Tickets {
            match_id: id.to_string(),
            host_token: token("host"),
            spectator_token: token("spectator"),
            seat_tokens: header.players.iter().enumerate().map(seat_token).collect(),
            commitment: header.commitment.clone(),
        }
    }

    /// Gives none if the requester's match exists already.
    pub(super) async fn open(
        &self,
        requester: &Requester,
        mut create: CreateRequest,
    ) -> Result<Option<Arc<LiveMatch>>> {
        let id = self.id_for(requester);
        if self.matches.cache.resident(id).is_some() {
            return Ok(None);
        }
        let events = std::mem::take(&mut create.log.events);
        let (ephemeral, rules) = (create.ephemeral, create.rules.clone());
        let config = self.config(id, requester, create).await?;
        let rules = self.matches.games.shared(&config.header, Some(rules))?;
        self.matches.driver.create(Unsaved::new(id, config, rules, &events, ephemeral)?).await
    }

    async fn config(
        &self,
        id: MatchId,
        requester: &Requester,
        create: CreateRequest,
    ) -> Result<MatchConfig> {
        let (context, mut header) = (&self.matches.context, create.log.header);
        Match::new(create.rules.clone(), header.players.len())
            .map_err(|error| Error::invalid(error.to_string()))?;
        header.match_id = id.to_string();
        if !create.finished {
            header.create_time = Some(Timestamp::now());
            check_clock(header.clock)?;
        }
        let tickets = self.tickets(id, requester, &header);
        let hash = |token: &str| Digest::of(token).0.to_vec();
        let mut seat_secrets = Vec::new();
        for (player, token) in header.players.iter_mut().zip(&tickets.seat_tokens) {
            player.awaited = false;
            seat_secrets.push(match player.kind() {
                PlayerKind::Reserved => hash(token),
                _ if create.finished => Vec::new(),
                PlayerKind::Open => Vec::new(),
                PlayerKind::Bot => self
                    .bot_owner(&player.name, &create.rules)
                    .await?
                    .map_or(Vec::new(), |key| key.0.to_vec()),
                PlayerKind::Unspecified => {
                    return Err(Error::invalid("each player needs a kind: reserved, open or bot"));
                }
            });
            if !create.finished {
                check_name(&player.name)?;
            }
        }
        let mut abandon_after = context.config.abandon_after;
        if create.ephemeral {
            abandon_after = abandon_after.min(EPHEMERAL_ABANDON_AFTER);
        }
        Ok(MatchConfig {
            header,
            listed: create.listed,
            await_nonces: create.await_nonces,
            for_arena: create.for_arena,
            owner: requester.owner.map_or(Vec::new(), |owner| owner.0.to_vec()),
            request: requester.fingerprint,
            host_token: hash(&tickets.host_token),
            spectator_token: hash(&tickets.spectator_token),
            seat_secrets,
            at: context.time.now(),
            abandon_after_ms: i64::try_from(abandon_after.as_millis()).unwrap_or(i64::MAX),
        })
    }

    /// The owner of a remote bot, or none for a built-in one.
    async fn bot_owner(&self, name: &str, rules: &Rules) -> Result<Option<Digest>> {
        check_name(name)?;
        match name.parse::<BotName>() {
            Ok(_) => Ok(None),
            Err(BotNameError::Unknown(_)) => {
                Ok(Some(self.remote_bots.find(name, rules).await?.owner))
            }
            Err(error) => Err(Error::invalid(error.to_string())),
        }
    }
}

fn check_clock(clock: Option<proto::Clock>) -> Result<()> {
    match clock {
        Some(proto::Clock { decision_ms: 0, bank_ms: 0, .. }) => Err(Error::invalid(
            "a clock needs decision_ms or bank_ms; leave it out for no time limit",
        )),
        Some(clock) if clock.decision_ms.max(clock.bank_ms) > MAX_CLOCK_MS => Err(Error::invalid(
            format!("a clock's times are at most {MAX_CLOCK_MS} ms, which is a week"),
        )),
        _ => Ok(()),
    }
}
