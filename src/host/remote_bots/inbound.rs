//! What comes in on a remote bot's stream.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::OwnedSemaphorePermit;

use super::connection::BotConnection;
use super::protocol;
use crate::game::{EndReason, LeaveReason};
use crate::host::error::{Error, Result};
use crate::host::matches::{
    Draft, LiveMatch, LiveState, Matches, Snapshot, draft_move, parse_id, take_seat,
};
use crate::proto::{self, ErrorReason, MatchState, SeatChange, SeatChangeCause};
use crate::rules::Seat;

/// After this many illegal answers to one decision, the server moves for the seat.
const MAX_ILLEGAL: u32 = 3;

pub(super) struct Inbound {
    pub matches: Arc<Matches>,
    pub connection: Arc<BotConnection>,
}

impl Inbound {
    /// Takes a message from a bot. It waits only while the bot has too many answers under way.
    pub async fn receive(self: &Arc<Self>, request: proto::PlayRequest) {
        if let Err(error) = protocol::check_request(&request) {
            return self.connection.close(Err(error));
        }
        if request.drain {
            self.connection.drain();
        }
        let acceptances =
            request.acceptances.into_iter().map(|it| (it.match_id, it.seat, Some(it.nonce)));
        let declines = request.declines.into_iter().map(|it| (it.match_id, it.seat, None));
        for (id, seat, nonce) in acceptances.chain(declines) {
            let Some((permit, turn)) = self.permits().await else { return };
            let this = self.clone();
            tokio::spawn(async move {
                let same = this.clone();
                let reply = move |live| async move {
                    same.reply_to_seating(&live, seat, nonce.as_deref()).await
                };
                let outcome = this.write(&id, reply).await;
                drop(turn);
                if let Err(error) = outcome {
                    this.connection.refuse(protocol::refusal(&id, 0, error), permit);
                }
            });
        }
        for mut answer in request.answers {
            let Some((permit, turn)) = self.permits().await else { return };
            let this = self.clone();
            tokio::spawn(async move {
                let (id, decision_id, same) =
                    (std::mem::take(&mut answer.match_id), answer.decision_id, this.clone());
                let outcome = this
                    .write(&id, move |live| async move { same.answer(&live, &answer).await })
                    .await;
                drop(turn);
                if let Err(error) = outcome {
                    if matches!(error.reason, ErrorReason::Unavailable | ErrorReason::LimitReached)
                    {
                        // The refusal brings the decision back, and the two must not spin.
                        tokio::time::sleep(Duration::from_millis(500)).await;
                    }
                    let refusal = protocol::refusal(&id, decision_id, error);
                    this.connection.refuse(refusal, permit);
                }
            });
        }
    }

    /// Waits for room for one more answer: on this stream, and among its account's where accounts
    /// have shares.
    async fn permits(&self) -> Option<(OwnedSemaphorePermit, Option<OwnedSemaphorePermit>)> {
        let (permit, context) = (self.connection.permit().await?, &self.matches.context);
        if context.config.max_rate.is_none() {
            return Some((permit, None));
        }
        let turns = context.scheduler.account(self.connection.tenant.account).streams.clone();
        Some((permit, turns.acquire_owned().await.ok()))
    }

    async fn write<F: Future<Output = Result<()>> + Send + 'static>(
        &self,
        id: &str,
        work: impl FnOnce(Arc<LiveMatch>) -> F,
    ) -> Result<()> {
        let live = self.matches.cache.get(parse_id(id)?).await?;
        // Nothing drops an answer's task, so an ordinary one needs no more than this.
        if live.is_heavy() {
            self.matches.driver.write(&live.clone(), work(live)).await
        } else {
            work(live).await
        }
    }

    /// Accepts a seat with a nonce, or with none declines it.
    async fn reply_to_seating(
        &self,
        live: &Arc<LiveMatch>,
        seat: Option<u32>,
        nonce: Option<&[u8]>,
    ) -> Result<()> {
        let change = |state: &LiveState, draft: &mut Draft| {
            let snapshot = &state.snapshot;
            let seat = own_seat(
                &self.connection,
                snapshot,
                seat.and_then(|seat| snapshot.game.seat(seat)),
            )?;
            let awaited =
                snapshot.state() == MatchState::Waiting && snapshot.awaited.contains(seat);
            match nonce {
                Some(nonce) if awaited => return take_seat(draft, seat, "", nonce),
                Some(_) => return Ok(()),
                // No seat can leave before play begins.
                None if snapshot.state() == MatchState::Waiting || snapshot.can_start() => {
                    match &snapshot.player(seat).absent {
                        // Any player may seat a stand-in, and only the host may abort.
                        Some(player) => draft.change_seat(
                            seat,
                            SeatChange::GivenBack,
                            &player.name,
                            SeatChangeCause::Player,
                        )?,
                        None => draft.stop(EndReason::Aborted),
                    }
                }
                None => draft.leave(seat, LeaveReason::Resigned),
            }
            draft.finish()
        };
        let outcome = self.matches.driver.commit(live, change).await;
        // An invitation is sent once a stream, so only a new stream gets this one again.
        outcome.inspect_err(|error| {
            if error.reason == ErrorReason::Unavailable {
                self.connection.close(Err(error.clone()));
            }
        })
    }

    async fn answer(&self, live: &Arc<LiveMatch>, answer: &proto::Answer) -> Result<()> {
        let (arrived, id) = (Instant::now(), answer.decision_id);
        let seat = |snapshot: &Snapshot| {
            own_seat(&self.connection, snapshot, snapshot.game.seat_of_decision(id))
        };
        let change = |state: &LiveState, draft: &mut Draft| {
            draft_move(
                state,
                draft,
                seat(&state.snapshot)?,
                id,
                answer.r#move.as_ref(),
                &answer.note,
            )
        };
        let outcome = self.matches.driver.commit(live, change).await;
        if self.matches.count_move(live, id, answer.r#move, outcome.as_ref().err(), arrived)
            >= MAX_ILLEGAL
        {
            let give_up = |state: &LiveState, draft: &mut Draft| {
                let seat = seat(&state.snapshot)?;
                if state.snapshot.decision_id(seat) == Some(id) {
                    draft.time_out(seat, state.remarks(seat))?;
                }
                draft.finish()
            };
            self.matches.driver.commit(live, give_up).await?;
        }
        outcome
    }
}

fn own_seat(connection: &BotConnection, snapshot: &Snapshot, seat: Option<Seat>) -> Result<Seat> {
    let foreign = || {
        Error::new(
            ErrorReason::NotAllowed,
            format!("that is not a seat or a decision of {}'s", connection.bot.name),
        )
    };
    seat.filter(|&seat| connection.plays(snapshot, seat)).ok_or_else(foreign)
}
