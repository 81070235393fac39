//! `ReplayService`.

use futures_util::{StreamExt, stream};
use tonic::{Request, Response};

use super::gate::Load;
use super::{Api, Replies, Reply, caller};
use crate::game::{Seed, Viewer};
use crate::host::limits::NAME;
use crate::host::{Error, Result};
use crate::log::{self, ForkError, Log, LogFile, Mismatch, Replay, Verdict};
use crate::proto::get_frames_request::Viewer as Asked;
use crate::proto::log_source::Source;
use crate::proto::served::replay_service_server::ReplayService;
use crate::proto::{self, ErrorReason, event::Kind};
use crate::review::{ReviewError, review};
use crate::{store, wire};

const MAX_FRAMES: u32 = 1000;
const MAX_REVIEWED_EVENTS: usize = 20_000;

#[tonic::async_trait]
impl ReplayService for Api {
    type ExportLogStream = Replies<proto::ExportLogResponse>;

    async fn export_log(
        &self,
        request: Request<proto::ExportLogRequest>,
    ) -> Reply<Self::ExportLogStream> {
        let permit = self.permit(&request, Load::Stream)?;
        let log = self.host.log(caller(&request), &request.get_ref().match_id).await?;
        let pieces = stream::iter(log.into_pieces()).map(move |piece| {
            let _held = &permit;
            let data =
                piece.map_err(|error| Error::new(ErrorReason::MatchDamaged, error.to_string()))?;
            Ok(proto::ExportLogResponse { data })
        });
        Ok(Response::new(Box::pin(pieces)))
    }

    async fn import_log(
        &self,
        request: Request<proto::ImportLogRequest>,
    ) -> Reply<proto::ImportLogResponse> {
        let source = Some(Source::File(request.get_ref().file.clone()));
        let log = self.on_log(&request, Some(proto::LogSource { source }), importable).await?;
        let tickets = self.host.import(caller(&request), request.get_ref(), log).await?;
        Ok(Response::new(proto::ImportLogResponse { tickets: Some(tickets) }))
    }

    async fn verify_log(
        &self,
        mut request: Request<proto::VerifyLogRequest>,
    ) -> Reply<proto::VerifyLogResponse> {
        let source = request.get_mut().log.take();
        Ok(Response::new(
            self.on_log(&request, source, |file| Ok(file.report(file.verify()))).await?,
        ))
    }

    async fn get_frames(
        &self,
        mut request: Request<proto::GetFramesRequest>,
    ) -> Reply<proto::GetFramesResponse> {
        let (source, asked) = (request.get_mut().log.take(), request.get_ref().clone());
        Ok(Response::new(self.on_log(&request, source, move |file| frames(&file, &asked)).await?))
    }

    async fn fork_match(
        &self,
        request: Request<proto::ForkMatchRequest>,
    ) -> Reply<proto::ForkMatchResponse> {
        let proto::ForkMatchRequest { seq, redeal_for, seed: number, .. } = *request.get_ref();
        let seed = number.map_or_else(|| Seed(store::random()), Seed::from_number);
        let players = request.get_ref().players.len();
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
        let fork = self.on_log(&request, request.get_ref().log.clone(), fork).await?;
        let tickets = self.host.fork(caller(&request), request.get_ref(), fork).await?;
        Ok(Response::new(proto::ForkMatchResponse { tickets: Some(tickets) }))
    }

    async fn review_match(
        &self,
        mut request: Request<proto::ReviewMatchRequest>,
    ) -> Reply<proto::ReviewMatchResponse> {
        let (source, seat) = (request.get_mut().log.take(), request.get_ref().seat);
        let judge = move |file: LogFile| {
            review(&file.log, seat, Some(MAX_REVIEWED_EVENTS)).map_err(|error| match error {
                ReviewError::Log(mismatch) => wrong(&file, &mismatch),
                ReviewError::Seat { .. } => Error::invalid(error.to_string()),
                ReviewError::TooLong { .. } => {
                    Error::new(ErrorReason::LimitReached, error.to_string())
                }
            })
        };
        Ok(Response::new(self.on_log(&request, source, judge).await?))
    }
}

impl Api {
    /// Works on a log that the caller sent or may have, off the async threads. The permit goes with
    /// the work, so that hanging up frees no room for more.
    async fn on_log<R: Sync, T: Send + 'static>(
        &self,
        request: &Request<R>,
        source: Option<proto::LogSource>,
        work: impl FnOnce(LogFile) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let permit = self.permit(request, Load::Job)?;
        let work = move |file| (work(file), permit).0;
        match source.and_then(|log| log.source) {
            Some(Source::MatchId(id)) => {
                let log = self.host.log(caller(request), &id).await?;
                self.host.heavy(move || work(log.into())).await?
            }
            Some(Source::File(bytes)) => {
                self.host.authorize(caller(request))?;
                let read =
                    move || Log::read_at_most(&bytes[..], log::MAX_SENT).map_err(invalid_log);
                self.host.heavy(move || work(read()?)).await?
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
