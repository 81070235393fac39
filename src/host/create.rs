//! New matches: created, forked, imported, or played for an arena.

use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::time::Duration;

use prost::Message;

use super::access::check_secret_request_id;
use super::draft::Draft;
use super::limits::NAME;
use super::mailbox::to_the_end;
use super::record::{Charter, Record, fingerprint, frame};
use super::table::Table;
use super::{Caller, Error, Host, Result};
use crate::bots::{BotName, BotNameError};
use crate::game::Seed;
use crate::log::{self, Log};
use crate::proto::{self, ErrorReason, PlayerKind, Timestamp, rules_source::Source};
use crate::rules::Rules;
use crate::store::{Digest, MatchId, NewMatch, random};
use crate::wire;

const MAX_CLOCK_MS: u32 = 7 * 24 * 3600 * 1000;

/// An ephemeral match cannot leave memory, so it is given up on sooner.
const EPHEMERAL_PATIENCE: Duration = Duration::from_secs(3600);

/// Inherited events are stored in records of this many, so that a cursor reads little to find one.
const EVENTS_PER_RECORD: usize = 256;

/// A match to be made.
pub(super) struct Order {
    pub rules: Arc<Rules>,
    /// Its header, but for the id, and any events that it inherits.
    pub log: Log,
    pub listed: bool,
    pub ephemeral: bool,
    pub await_nonces: bool,
    pub sealed: bool,
    /// It is over, so its players are only names.
    pub finished: bool,
}

impl Order {
    pub fn new(rules: Arc<Rules>, log: Log) -> Order {
        Order {
            rules,
            log,
            listed: false,
            ephemeral: false,
            await_nonces: false,
            sealed: false,
            finished: false,
        }
    }
}

/// Who asks for a match, and by which request.
pub(super) struct Asker {
    pub owner: Option<Digest>,
    pub request_id: String,
    pub fingerprint: u64,
}

impl Host {
    /// The rules that a request names or holds. Nothing here reads a file.
    pub fn rules(&self, source: Option<proto::RulesSource>) -> Result<Arc<Rules>> {
        let catalog = &self.config.catalog;
        match source.and_then(|source| source.source) {
            Some(Source::Game(name)) => catalog.find(&name).map_err(|error| {
                let is_file = name.contains(['.', '/', '=']);
                let remedy = if is_file { "; send a rules file's text as `toml`" } else { "" };
                Error::new(ErrorReason::GameNotFound, format!("{error}{remedy}"))
            }),
            Some(Source::Rules(rules)) => Ok(Arc::new(wire::rules_from_proto(rules)?)),
            Some(Source::Toml(text)) => Ok(Arc::new(catalog.parse(&text)?)),
            None => {
                Err(Error::invalid("rules is missing; give a game's name, whole rules, or TOML"))
            }
        }
    }

    pub async fn create(
        self: &Arc<Self>,
        caller: Caller,
        request: proto::CreateMatchRequest,
    ) -> Result<proto::Tickets> {
        let asker = asker(self.authorize(caller)?, &request.request_id, &request)?;
        let order = (|| {
            let mut rules = self.rules(request.rules)?;
            if let Some(holes) = request.holes {
                rules = Arc::new(rules.with_holes(holes)?);
            }
            let chosen = request.practice.as_ref().and_then(|practice| practice.seed);
            let seed = chosen.map_or_else(|| Seed(random()), Seed::from_number);
            let header = log::header(String::new(), &rules, request.players, &seed);
            let header =
                proto::LogHeader { practice: request.practice, clock: request.clock, ..header };
            let proto::CreateMatchRequest { listed, ephemeral, await_nonces, .. } = request;
            Ok(Order {
                listed,
                ephemeral,
                await_nonces,
                ..Order::new(rules, Log { header, events: Vec::new() })
            })
        })();
        self.open_once(asker, order).await
    }

    /// Starts a practice match from `fork`, the start of a log that `log::fork` made for this
    /// request. A match's host token serves in place of its owner's key.
    pub async fn fork(
        self: &Arc<Self>,
        caller: Caller,
        request: &proto::ForkMatchRequest,
        mut fork: Log,
    ) -> Result<proto::Tickets> {
        let mut owner = self.authorize(caller);
        if let (Caller::Token(_), Some(proto::log_source::Source::MatchId(id))) =
            (caller, request.log.as_ref().and_then(|log| log.source.as_ref()))
        {
            let source = self.current_table(id).await?;
            let is_host = source.check_host(&source.state.lock().position, caller).is_ok();
            if is_host
                && source.owner.is_none_or(|key| self.accepts(key))
                && (source.owner.is_some() || owner.is_ok())
            {
                owner = Ok(source.owner);
            }
        }
        let asker = asker(owner?, &request.request_id, request)?;
        (fork.header.players, fork.header.clock, fork.header.create_time) =
            (request.players.clone(), request.clock, None);
        let order = rules_of(&fork)
            .map(|rules| Order { listed: request.listed, ..Order::new(rules, fork) });
        self.open_once(asker, order).await
    }

    /// Stores `log`, which is this request's file, verified and complete.
    pub async fn import(
        self: &Arc<Self>,
        caller: Caller,
        request: &proto::ImportLogRequest,
        log: Log,
    ) -> Result<proto::Tickets> {
        let asker = asker(self.authorize(caller)?, &request.request_id, request)?;
        let order = rules_of(&log).map(|rules| Order {
            listed: request.listed,
            finished: true,
            ..Order::new(rules, log)
        });
        self.open_once(asker, order).await
    }

    /// Opens the match, unless this request has done so before. A repeat is answered even if it
    /// would be refused now.
    async fn open_once(
        self: &Arc<Self>,
        asker: Asker,
        order: Result<Order>,
    ) -> Result<proto::Tickets> {
        let host = self.clone();
        to_the_end(async move {
            let id = host.id_for(&asker);
            let opened = match order {
                // The store cannot refuse a taken id for a match that skips it.
                Ok(order) if order.ephemeral && host.table(id).await.is_ok() => Ok(None),
                Ok(order) => host.open(&asker, order).await,
                Err(error) => Err(error),
            };
            let table = match opened {
                Ok(Some(table)) => table,
                Ok(None) => host.caught_up(id).await.map_err(|error| match error.reason {
                    ErrorReason::MatchNotFound => Error::spent_request(),
                    _ => error,
                })?,
                Err(error) => host.table(id).await.map_err(|_| error)?,
            };
            let charter = table.charter();
            if charter.request != asker.fingerprint {
                return Err(Error::reused_request());
            }
            Ok(host.tickets(id, &asker, &charter.header))
        })
        .await
    }

    fn id_for(&self, asker: &Asker) -> MatchId {
        let owner = asker.owner.as_ref().map_or(&[][..], |owner| &owner.0);
        let derived = self.derive(&[b"match", owner, asker.request_id.as_bytes()]);
        MatchId(std::array::from_fn(|index| derived[index]))
    }

    fn tickets(&self, id: MatchId, asker: &Asker, header: &proto::LogHeader) -> proto::Tickets {
        let token = |role: &str| self.token(id, role, &asker.request_id);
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

    /// Gives none if the asker's match exists already.
    pub(super) async fn open(
        self: &Arc<Self>,
        asker: &Asker,
        mut order: Order,
    ) -> Result<Option<Arc<Table>>> {
        let id = self.id_for(asker);
        if self.resident(id).is_some() {
            return Ok(None);
        }
        let events = std::mem::take(&mut order.log.events);
        let (ephemeral, finished, rules) = (order.ephemeral, order.finished, order.rules.clone());
        let charter = self.charter(id, asker, order).await?;
        let rules = self.shared_rules(&charter.header.rules.clone().unwrap_or_default(), || {
            Ok::<_, Error>(rules)
        })?;
        let (mut framed_charter, now) = (Vec::new(), charter.at);
        frame(&charter, &mut framed_charter);
        let table = Arc::new(Table::new(id, charter, rules, ephemeral)?);
        let new = first_commit(&table, &events, framed_charter, now)?;

        let place = if finished { None } else { Some(self.reserve_place(table.owner)?) };
        let over = new.summary.state == proto::MatchState::Ended;
        if !ephemeral
            && !self.store.create(new).await.inspect_err(|error| self.store_failed(error))?
        {
            return Ok(None);
        }
        let table = match self.tables.write().entry(id) {
            Entry::Occupied(_) if ephemeral => return Ok(None),
            entry => entry.or_insert(table).clone(),
        };
        self.metrics.matches_created.inc();
        let mut state = table.state.lock();
        tracing::debug!(match_id = %id, game = state.position.game.rules().name(), "match created");
        if let Some(place) = place {
            place.keep();
            if over {
                self.count_ended(&table);
            }
        }
        self.drive(&table, &mut state);
        self.publish(&table, state);
        Ok(Some(table))
    }

    async fn charter(&self, id: MatchId, asker: &Asker, order: Order) -> Result<Charter> {
        let mut header = order.log.header;
        crate::game::Match::new(order.rules.clone(), header.players.len())
            .map_err(|error| Error::invalid(error.to_string()))?;
        header.match_id = id.to_string();
        if !order.finished {
            header.create_time = Some(Timestamp::now());
            check_clock(header.clock)?;
        }
        let tickets = self.tickets(id, asker, &header);
        let hash = |token: &str| Digest::of(token).0.to_vec();
        let mut seat_secrets = Vec::new();
        for (player, token) in header.players.iter_mut().zip(&tickets.seat_tokens) {
            player.awaited = false;
            seat_secrets.push(match player.kind() {
                PlayerKind::Reserved => hash(token),
                _ if order.finished => Vec::new(),
                PlayerKind::Open => Vec::new(),
                PlayerKind::Bot => self
                    .bot_key(&player.name, &order.rules)
                    .await?
                    .map_or(Vec::new(), |key| key.0.to_vec()),
                PlayerKind::Unspecified => {
                    return Err(Error::invalid("each player needs a kind: reserved, open or bot"));
                }
            });
            if !order.finished {
                check_name(&player.name)?;
            }
        }
        let patience = if order.ephemeral {
            self.config.abandon_after.min(EPHEMERAL_PATIENCE)
        } else {
            self.config.abandon_after
        };
        Ok(Charter {
            header,
            listed: order.listed,
            await_nonces: order.await_nonces,
            sealed: order.sealed,
            owner: asker.owner.map_or(Vec::new(), |owner| owner.0.to_vec()),
            request: asker.fingerprint,
            host_token: hash(&tickets.host_token),
            spectator_token: hash(&tickets.spectator_token),
            seat_secrets,
            at: self.time.now(),
            patience: i64::try_from(patience.as_millis()).unwrap_or(i64::MAX),
        })
    }

    /// The key of a remote bot, or none for a built-in one.
    async fn bot_key(&self, name: &str, rules: &Rules) -> Result<Option<Digest>> {
        check_name(name)?;
        match name.parse::<BotName>() {
            Ok(_) => Ok(None),
            Err(BotNameError::Unknown(_)) => Ok(Some(self.remote_bot(name, rules).await?.owner)),
            Err(error) => Err(Error::invalid(error.to_string())),
        }
    }
}

/// Gives a new table its inherited events and, if nobody is awaited, its first deal.
fn first_commit(
    table: &Table,
    inherited: &[proto::Event],
    charter: Vec<u8>,
    now: i64,
) -> Result<NewMatch> {
    let (mut state, mut framed) = (table.state.lock(), Vec::new());
    for events in inherited.chunks(EVENTS_PER_RECORD) {
        frame(&Record { events: events.to_vec(), at: now, ..Record::default() }, &mut framed);
    }
    let unfit = |error| Error::invalid(format!("the log does not fit these players: {error}"));
    table.absorb(&mut state, &framed).map_err(unfit)?;
    let mut draft = Draft::new(state.position.clone(), table.seed, now);
    draft.finish()?;
    if !draft.record.events.is_empty() {
        framed.clear();
        frame(&draft.record, &mut framed);
        table.install(&mut state, draft.position, &draft.record, &framed);
    }
    let mut bots: Vec<String> = state.remote_bots().map(ToString::to_string).collect();
    bots.sort();
    bots.dedup();
    Ok(NewMatch {
        id: table.id,
        charter,
        owner: table.owner,
        listed: table.listed,
        game: state.position.game.rules().name().into(),
        bots,
        seq: state.position.seq,
        records: state.history.bytes().to_vec(),
        due: state.position.due(),
        summary: table.summary(&state.position, draft.record.events.last().or(inherited.last())),
    })
}

fn asker(owner: Option<Digest>, request_id: &str, request: &impl Message) -> Result<Asker> {
    check_secret_request_id(request_id)?;
    Ok(Asker {
        owner,
        request_id: request_id.into(),
        fingerprint: fingerprint(&[&request.encode_to_vec()]),
    })
}

fn rules_of(log: &Log) -> Result<Arc<Rules>> {
    Ok(Arc::new(wire::rules_from_proto(log.header.rules.clone().unwrap_or_default())?))
}

pub(super) fn check_name(name: &str) -> Result<()> {
    if name.len() > NAME {
        return Err(Error::invalid(format!("a name has at most {NAME} bytes, not {}", name.len())));
    }
    if name.contains(char::is_control) {
        return Err(Error::invalid(format!("the name {name:?} has a control character")));
    }
    Ok(())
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
