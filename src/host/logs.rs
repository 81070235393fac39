//! Work on whole logs: export, import, verify, frames, fork and review; and hints.

use std::sync::Arc;

use futures_util::{Stream, StreamExt, stream};

use super::auth::Caller;
use super::error::{Error, Result};
use super::limits::NAME;
use super::lobby::Lobby;
use super::matches::Matches;
use crate::game::{Seed, Viewer};
use crate::log::{self, ForkError, Log, LogFile, Mismatch, Replay, Verdict};
use crate::proto::get_frames_request::Viewer as Asked;
use crate::proto::log_source::Source;
use crate::proto::{self, ErrorReason, event::Kind};
use crate::review::{self, ReviewError};
use crate::scheduler::Activity;
use crate::{store, wire};

const MAX_FRAMES: u32 = 1000;
const MAX_REVIEWED_EVENTS: usize = 20_000;

pub(crate) struct Logs {
    matches: Arc<Matches>,
    lobby: Arc<Lobby>,
}

impl Logs {
    pub(super) fn new(matches: &Arc<Matches>, lobby: &Arc<Lobby>) -> Logs {
        Logs { matches: matches.clone(), lobby: lobby.clone() }
    }

    /// A match's log file, in pieces.
    pub async fn export(
        &self,
        caller: Caller,
        id: &str,
    ) -> Result<impl Stream<Item = Result<Vec<u8>>> + use<>> {
        let permit = self.matches.context.permits.acquire(caller.tenant, Activity::Stream)?;
        Ok(stream::iter(self.log(caller, id).await?.into_pieces()).map(move |piece| {
            let _held = &permit;
            piece.map_err(|error| Error::new(ErrorReason::MatchDamaged, error.to_string()))
        }))
    }

    pub async fn import(
        &self,
        caller: Caller,
        request: proto::ImportLogRequest,
    ) -> Result<proto::Tickets> {
        let source = Some(Source::File(request.file.clone()));
        let log = self.on_log(caller, Some(proto::LogSource { source }), importable).await?;
        self.lobby.import(caller, &request, log).await
    }

    pub async fn verify(
        &self,
        caller: Caller,
        request: proto::VerifyLogRequest,
    ) -> Result<proto::VerifyLogResponse> {
        self.on_log(caller, request.log, |file| Ok(file.report(file.verify()))).await
    }

    pub async fn frames(
        &self,
        caller: Caller,
        mut request: proto::GetFramesRequest,
    ) -> Result<proto::GetFramesResponse> {
        self.on_log(caller, request.log.take(), move |file| frames(&file, &request)).await
    }

    pub async fn fork(
        &self,
        caller: Caller,
        request: proto::ForkMatchRequest,
    ) -> Result<proto::Tickets> {
        let proto::ForkMatchRequest { seq, redeal_for, seed: number, .. } = request;
        let seed = number.map_or_else(|| Seed(store::random()), Seed::from_number);
        let players = request.players.len();
        let fork = move |file: LogFile| {
            let seats = file.log.header.players.len();
            if players != seats {
                let message =
                    format!("the log has {seats} seats, so give {seats} players, not {players}");
                return Err(Error::invalid(message));
            }
            log::fork(&file.log, seq, redeal_for, seed).map_err(|error| match error {
                ForkError::Log(mismatch) => wrong(&file, &mismatch),
                ForkError::Request(message) => Error::invalid(message),
            })
        };
        let fork = self.on_log(caller, request.log.clone(), fork).await?;
        self.lobby.fork(caller, &request, fork).await
    }

    pub async fn review(
        &self,
        caller: Caller,
        proto::ReviewMatchRequest { log, seat }: proto::ReviewMatchRequest,
    ) -> Result<proto::ReviewMatchResponse> {
        let review = move |file: LogFile| {
            review::review(&file.log, seat, Some(MAX_REVIEWED_EVENTS)).map_err(
                |error| match error {
                    ReviewError::Log(mismatch) => wrong(&file, &mismatch),
                    ReviewError::Seat { .. } => Error::invalid(error.to_string()),
                    ReviewError::TooLong { .. } => {
                        Error::new(ErrorReason::LimitReached, error.to_string())
                    }
                },
            )
        };
        self.on_log(caller, log, review).await
    }

    /// Rates each legal move of the caller's pending decision in a practice match.
    pub async fn hint(&self, caller: Caller, id: &str) -> Result<proto::GetHintResponse> {
        let (context, live) = (&self.matches.context, self.matches.current(id).await?);
        let (game, seat, decision_id) = {
            let snapshot = &live.state.lock().snapshot;
            let seat = live.seat(snapshot, caller)?;
            if !live.is_practice() {
                let message = "only a practice match gives hints";
                return Err(Error::new(ErrorReason::NotPractice, message));
            }
            let idle = || {
                Error::new(ErrorReason::StaleDecision, format!("seat {seat} has no decision now"))
            };
            (snapshot.game.clone(), seat, snapshot.decision_id(seat).ok_or_else(idle)?)
        };
        let _permit = context.permits.acquire(caller.tenant, Activity::Job)?;
        let rate = move || review::hint(&game.view(Viewer::Seat(seat)));
        let rated = context.scheduler.run(rate).await?.into_iter();
        let moves = rated.map(|(mv, cost)| proto::RatedMove { r#move: Some(mv.into()), cost });
        Ok(proto::GetHintResponse { decision_id, moves: moves.collect() })
    }

    /// A match's whole log, hidden cards and all, if the caller may have it.
    async fn log(&self, caller: Caller, id: &str) -> Result<Log> {
        let live = self.matches.current(id).await?;
        live.check_log_reader(&live.state.lock().snapshot, caller)?;
        Ok(self.matches.context.scheduler.run(move || live.log()).await?)
    }

    /// Works on a log that the caller sent or may have, on the scheduler. The permit goes with
    /// the work, so that hanging up frees no room for more.
    async fn on_log<T: Send + 'static>(
        &self,
        caller: Caller,
        source: Option<proto::LogSource>,
        work: impl FnOnce(LogFile) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let context = &self.matches.context;
        let permit = context.permits.acquire(caller.tenant, Activity::Job)?;
        let work = move |file| (work(file), permit).0;
        match source.and_then(|log| log.source) {
            Some(Source::MatchId(id)) => {
                let log = self.log(caller, &id).await?;
                context.scheduler.run(move || work(log.into())).await?
            }
            Some(Source::File(bytes)) => {
                self.matches.auth.authorize(caller)?;
                let read =
                    move || Log::read_at_most(&bytes[..], log::MAX_SENT).map_err(invalid_log);
                context.scheduler.run(move || work(read()?)).await?
            }
            None => Err(Error::invalid("log is missing; give a match_id or a file")),
        }
    }
}

fn frames(file: &LogFile, asked: &proto::GetFramesRequest) -> Result<proto::GetFramesResponse> {
    let (log, wrong) = (&file.log, |mismatch| wrong(file, &mismatch));
    let mut replay = Replay::new(log).map_err(wrong)?;
    let viewer = match asked.viewer {
        Some(Asked::Seat(seat)) => Viewer::Seat(wire::seat_from_proto(replay.game(), Some(seat))?),
        Some(Asked::AllCards(true)) => Viewer::AllCards,
        Some(Asked::AllCards(false)) | None => Viewer::Spectator,
    };
    replay.run_to(asked.from_seq.saturating_sub(1)).map_err(wrong)?;
    let (mut frames, count) = (Vec::new(), asked.count.clamp(1, MAX_FRAMES) as usize);
    while frames.len() < count && replay.step().map_err(wrong)?.is_some() {
        frames.push(replay.frame(viewer));
    }
    let header = proto::LogHeader { players: log.players(), ..log.header.clone() };
    Ok(proto::GetFramesResponse { header: Some(header), frames, last_seq: log.events.len() as u32 })
}

fn importable(file: LogFile) -> Result<Log> {
    match file.verify() {
        Verdict::Complete => {}
        Verdict::Wrong(mismatch) => return Err(wrong(&file, &mismatch)),
        Verdict::Unfinished | Verdict::Truncated => {
            return Err(invalid_log("the log stops before its match ends; fork it to play on"));
        }
    }
    if let Some(event) = file.log.events.iter().find(|event| event.kind.is_none()) {
        let line = file.line(event.seq);
        return Err(invalid_log(format!(
            "this server cannot store line {line}, a kind of event that it does not know"
        )));
    }
    let mut log = file.log;
    let joined = log.events.iter_mut().filter_map(|event| match &mut event.kind {
        Some(Kind::Joined(joined)) => Some(&mut joined.name),
        _ => None,
    });
    // Others see these names in lists, where they must be what `Player.name` promises.
    for name in log.header.players.iter_mut().map(|player| &mut player.name).chain(joined) {
        *name = name.replace(char::is_control, " ");
        name.truncate(name.floor_char_boundary(NAME));
    }
    Ok(log)
}

fn wrong(file: &LogFile, mismatch: &Mismatch) -> Error {
    invalid_log(format!("the log does not verify: {}", file.locate(mismatch)))
}

fn invalid_log(cause: impl ToString) -> Error {
    Error::new(ErrorReason::InvalidLog, cause.to_string())
}
