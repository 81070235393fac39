//! New matches: created, forked, imported, or played for an arena.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use prost::Message;

use crate::bots::{BotName, BotNameError};
use crate::game::{Match, Seed};
use crate::host::auth::{Caller, Credential, Tokens};
use crate::host::error::{Error, Result};
use crate::host::games::{Games, is_large};
use crate::host::limits::{check_labels, check_name, check_secret_request_id, check_user_id};
use crate::host::matches::{LiveMatch, MatchConfig, Matches, Unsaved, fingerprint};
use crate::host::remote_bots::RemoteBots;
use crate::host::uncancelled::uncancelled;
use crate::log::Log;
use crate::proto::{self, ErrorReason, PlayerKind, Timestamp, log_source::Source};
use crate::rules::Rules;
use crate::scheduler::{Account, Job, Permit, Tenant};
use crate::store::{Digest, MatchId, random};

const MAX_CLOCK_MS: u32 = 7 * 24 * 3600 * 1000;

/// An ephemeral match cannot leave memory, so it expires sooner.
const EPHEMERAL_ABANDON_AFTER: Duration = Duration::from_secs(3600);

/// A match to be made.
pub(in crate::host) struct CreateRequest {
    pub rules: Arc<Rules>,
    /// Its header, but for the id, and any events that it inherits.
    pub log: Log,
    pub labels: BTreeMap<String, String>,
    pub listed: bool,
    pub ephemeral: bool,
    pub await_nonces: bool,
    pub shared_controls: bool,
    pub for_arena: bool,
    /// It is over, so its players are only names.
    pub finished: bool,
    /// The memory that the inherited events take.
    pub memory: Option<Permit>,
    /// For a rematch, the hashes of the host token and the spectator token that it keeps.
    pub kept_tokens: Option<[Vec<u8>; 2]>,
    /// See [`MatchConfig::seat_rematches`].
    pub seat_rematches: u32,
}

impl CreateRequest {
    pub fn new(rules: Arc<Rules>, log: Log) -> CreateRequest {
        let (listed, ephemeral, await_nonces, for_arena, finished) = Default::default();
        CreateRequest {
            rules,
            log,
            labels: BTreeMap::new(),
            listed,
            ephemeral,
            await_nonces,
            shared_controls: false,
            for_arena,
            finished,
            memory: None,
            kept_tokens: None,
            seat_rematches: 0,
        }
    }

    /// A match that starts with a log's events.
    pub fn of_log(games: &Games, log: Log, memory: Permit, job: &Job<'_>) -> Result<CreateRequest> {
        let rules = games.shared(&log.header, None, job)?;
        Ok(CreateRequest { memory: Some(memory), ..CreateRequest::new(rules, log) })
    }
}

/// Who asks for a match, and by which request.
pub(in crate::host) struct Requester {
    pub owner: Option<Digest>,
    /// Whom the match is charged to.
    pub tenant: Tenant,
    pub request_id: String,
    pub fingerprint: u64,
}

pub(crate) struct Lobby {
    pub(super) matches: Arc<Matches>,
    pub(super) remote_bots: Arc<RemoteBots>,
}

impl Lobby {
    pub(in crate::host) fn new(matches: &Arc<Matches>, remote_bots: &Arc<RemoteBots>) -> Lobby {
        Lobby { matches: matches.clone(), remote_bots: remote_bots.clone() }
    }

    pub async fn create(
        self: &Arc<Self>,
        caller: Caller,
        request: proto::CreateMatchRequest,
    ) -> Result<proto::Tickets> {
        let owner = self.matches.auth.authorize(caller)?;
        let requester =
            self.requester(caller, owner, &request.request_id, fingerprint_of(&request))?;
        self.open_once(requester, self.check(caller, request).await).await
    }

    pub(super) async fn check(
        &self,
        caller: Caller,
        mut request: proto::CreateMatchRequest,
    ) -> Result<CreateRequest> {
        let (games, source) = (&self.matches.games, request.rules.take());
        games.with_rules(caller.tenant, source, |rules| create_request(rules, request)).await
    }

    pub(in crate::host) fn requester(
        &self,
        caller: Caller,
        owner: Option<Digest>,
        request_id: &str,
        fingerprint: u64,
    ) -> Result<Requester> {
        check_secret_request_id(request_id)?;
        let tenant = match self.matches.auth.tenant_of(owner) {
            named @ Tenant { account: Account::Named(_), .. } => named,
            _ => caller.tenant,
        };
        Ok(Requester { owner, tenant, request_id: request_id.into(), fingerprint })
    }

    /// Who owns a fork. A match's host token serves in place of its owner's key.
    pub(in crate::host) async fn fork_owner(
        &self,
        caller: Caller,
        log: Option<&proto::LogSource>,
    ) -> Result<Option<Digest>> {
        let auth = &self.matches.auth;
        let owner = auth.authorize(caller);
        let (Credential::Token(_), Some(Source::MatchId(id))) =
            (caller.credential, log.and_then(|log| log.source.as_ref()))
        else {
            return owner;
        };
        let source = self.matches.current(id).await?;
        let is_host =
            self.matches.check(&source, move |live, snapshot| live.check_host(snapshot, caller));
        match source.owner {
            Some(account) if is_host.await.is_ok() && auth.is_active(account) => Ok(Some(account)),
            _ => owner,
        }
    }

    /// Opens the match, unless this request has done so before. A repeat is answered even if it
    /// would be refused now.
    pub(in crate::host) async fn open_once(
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
            let (auth, heavy) = (lobby.matches.auth.clone(), live.is_large());
            let tenant = requester.tenant;
            let answer = move |_: &Job<'_>| {
                let config = live.config();
                if config.request != requester.fingerprint {
                    return Err(Error::reused_request());
                }
                Ok(tickets(&live.tokens(&auth), &requester.request_id, &config.header))
            };
            lobby.matches.context.scheduler.run_if(heavy, tenant, answer).await?
        })
        .await
    }

    pub(super) fn id_for(&self, requester: &Requester) -> MatchId {
        self.matches.auth.secret.match_id(requester.owner, &requester.request_id)
    }

    /// Gives none if the requester's match exists already.
    pub(in crate::host) async fn open(
        &self,
        requester: &Requester,
        create: CreateRequest,
    ) -> Result<Option<Arc<LiveMatch>>> {
        let id = self.id_for(requester);
        if self.matches.cache.resident(id).is_some() {
            return Ok(None);
        }
        self.matches.driver.create(self.prepare(id, requester, create).await?).await
    }

    /// Checks and builds a match, and stores nothing.
    pub(super) async fn prepare(
        &self,
        id: MatchId,
        requester: &Requester,
        mut create: CreateRequest,
    ) -> Result<Unsaved> {
        let events = std::mem::take(&mut create.log.events);
        let (ephemeral, rules, held) =
            (create.ephemeral, create.rules.clone(), create.memory.take());
        let config = self.config(id, requester, create).await?;
        let stacked = config.header.practice.as_ref().is_some_and(|it| !it.decks.is_empty());
        // Quick bots make their first moves as the match is built.
        let bots =
            config.header.players.iter().filter(|player| player.name.parse::<BotName>().is_ok());
        let heavy = stacked || !events.is_empty() || is_large(&rules) || bots.count() > 1;
        let (context, games) = (&self.matches.context, self.matches.games.clone());
        let memory = context.budget.reserve(requester.tenant, 0)?;
        let build = move |job: &Job<'_>| {
            let (_held, rules) = (held, games.shared(&config.header, Some(rules), job)?);
            Unsaved::new(id, config, rules, events, ephemeral, memory, job)
        };
        context.scheduler.run_if(heavy, requester.tenant, build).await?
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
            check_timeout_bot(&header)?;
        }
        let tokens = self.matches.auth.secret.tokens(id, requester.owner, true);
        let hash = |role: &str| tokens.hash(role, &requester.request_id);
        let user_ids = header.players.iter_mut().map(|player| std::mem::take(&mut player.user_id));
        let user_ids: Vec<_> = user_ids.filter(|_| !create.finished).collect();
        user_ids.iter().try_for_each(|id| check_user_id(id))?;
        check_labels(&create.labels)?;
        let mut seat_secrets = Vec::new();
        for (seat, player) in header.players.iter_mut().enumerate() {
            (player.awaited, player.stand_in) = (false, false);
            seat_secrets.push(match player.kind() {
                // In a rematch, a seat gets its token when its player asks.
                PlayerKind::Reserved if create.kept_tokens.is_some() => Vec::new(),
                PlayerKind::Reserved => hash(&format!("seat {seat}")),
                _ if create.finished => Vec::new(),
                PlayerKind::Open => Vec::new(),
                PlayerKind::Bot => {
                    self.remote_bots.check_room(&player.name, create.for_arena)?;
                    let owner = self.bot_owner(&player.name, &create.rules).await?;
                    owner.map_or(Vec::new(), |key| key.0.to_vec())
                }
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
        let [host_token, spectator_token] =
            create.kept_tokens.unwrap_or_else(|| [hash("host"), hash("spectator")]);
        Ok(MatchConfig {
            header,
            listed: create.listed,
            await_nonces: create.await_nonces,
            shared_controls: create.shared_controls,
            seat_rematches: create.seat_rematches,
            for_arena: create.for_arena,
            owner: requester.owner.map_or(Vec::new(), |owner| owner.0.to_vec()),
            request: requester.fingerprint,
            host_token,
            spectator_token,
            seat_secrets,
            labels: create.labels,
            user_ids,
            signed_tokens: true,
            at: context.time.now(),
            abandon_after_ms: i64::try_from(abandon_after.as_millis()).unwrap_or(i64::MAX),
        })
    }

    /// The owner of a remote bot, or none for a built-in one.
    pub(super) async fn bot_owner(&self, name: &str, rules: &Rules) -> Result<Option<Digest>> {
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

pub(in crate::host) fn fingerprint_of(request: &impl Message) -> u64 {
    fingerprint(&[&request.encode_to_vec()])
}

fn create_request(
    mut rules: Arc<Rules>,
    request: proto::CreateMatchRequest,
) -> Result<CreateRequest> {
    if let Some(holes) = request.holes {
        rules = Arc::new(rules.with_holes(holes)?);
    }
    let chosen = request.practice.as_ref().and_then(|practice| practice.seed);
    let seed = chosen.map_or_else(|| Seed(random()), Seed::from_number);
    let mut log = Log::new(String::new(), &rules, request.players, &seed);
    (log.header.practice, log.header.clock) = (request.practice, request.clock);
    (log.header.managed, log.header.timeout_bot) = (request.managed, request.timeout_bot);
    let proto::CreateMatchRequest {
        labels, listed, ephemeral, await_nonces, shared_controls, ..
    } = request;
    let plain = CreateRequest::new(rules, log);
    Ok(CreateRequest { labels, listed, ephemeral, await_nonces, shared_controls, ..plain })
}

fn tickets(tokens: &Tokens<'_>, request_id: &str, header: &proto::LogHeader) -> proto::Tickets {
    let token = |role: &str| tokens.token(role, request_id);
    let seat_token = |(seat, player): (usize, &proto::Player)| match player.kind() {
        PlayerKind::Reserved => token(&format!("seat {seat}")),
        _ => String::new(),
    };
    proto::Tickets {
        match_id: header.match_id.clone(),
        host_token: token("host"),
        spectator_token: token("spectator"),
        seat_tokens: header.players.iter().enumerate().map(seat_token).collect(),
        commitment: header.commitment.clone(),
    }
}

fn check_clock(clock: Option<proto::Clock>) -> Result<()> {
    match clock {
        Some(proto::Clock { decision_ms: 0, bank_ms: 0, .. }) => Err(Error::invalid(
            "a clock needs decision_ms or bank_ms; leave it out for no time limit",
        )),
        Some(clock)
            if clock.decision_ms.max(clock.bank_ms).max(clock.between_holes_ms) > MAX_CLOCK_MS =>
        {
            Err(Error::invalid(format!(
                "a clock's times are at most {MAX_CLOCK_MS} ms, which is a week"
            )))
        }
        _ => Ok(()),
    }
}

/// A remote bot would learn the cards of a player who never agreed to that.
fn check_timeout_bot(header: &proto::LogHeader) -> Result<()> {
    if header.timeout_bot.is_empty() {
        return Ok(());
    }
    check_name(&header.timeout_bot)?;
    let parsed = header.timeout_bot.parse::<BotName>();
    parsed
        .map(drop)
        .map_err(|error| Error::invalid(format!("timeout_bot must be a built-in bot: {error}")))
}
