//! What comes in on a remote bot's stream. `feed` is what goes out.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};

use super::draft::Draft;
use super::feed::Feed;
use super::limits::{DECISIONS, USUAL_DECISIONS};
use super::load::parse_id;
use super::play::{draft_move, take_seat};
use super::position::{Occupant, Position};
use super::roster::check_hello;
use super::table::{State, Table};
use super::{Error, Host, Result};
use crate::proto::{self, ErrorReason, MatchState};
use crate::rules::Seat;
use crate::store::{BotRow, Digest, MatchId, random};

const MAX_UNDER_WAY: usize = 2 * DECISIONS as usize;

/// After this many illegal answers to one decision, the server moves for the seat.
const MAX_ILLEGAL: u32 = 3;

/// One bot's stream.
pub(crate) struct Link {
    pub(super) bot: BotRow,
    pub(super) inbox: Mutex<Inbox>,
    pub(super) wake: Notify,
    /// Each answer holds one until it is committed, or its refusal is sent. A bot that writes
    /// without reading is thereby made to wait.
    room: Arc<Semaphore>,
}

/// What the feed has yet to look at.
#[derive(Default)]
pub(super) struct Inbox {
    /// Matches that changed, each once.
    pub changed: VecDeque<Arc<Table>>,
    pub queued: HashSet<MatchId>,
    pub refusals: Vec<(proto::Refusal, OwnedSemaphorePermit)>,
    pub closed: Option<Result<()>>,
}

impl Link {
    pub(super) fn poke(&self, table: &Arc<Table>) {
        let mut inbox = self.inbox.lock();
        if inbox.queued.insert(table.id) {
            inbox.changed.push_back(table.clone());
            self.wake.notify_one();
        }
    }

    /// Ends the stream, with this error if there is one.
    pub fn close(&self, outcome: Result<()>) {
        self.inbox.lock().closed.get_or_insert(outcome);
        self.wake.notify_one();
    }

    pub(super) fn replaced(&self) {
        self.close(Err(Error::new(
            ErrorReason::StreamReplaced,
            format!("another stream now plays as {}", self.bot.name),
        )));
    }

    pub(super) fn plays(&self, position: &Position, seat: Seat) -> bool {
        let player = position.player(seat);
        player.occupant == Occupant::Remote
            && *player.name == self.bot.name
            && player.secret == Some(self.bot.owner)
    }

    fn refuse(
        &self,
        match_id: String,
        decision_id: u32,
        error: Error,
        permit: OwnedSemaphorePermit,
    ) {
        let match_id = match_id.chars().take(64).collect();
        let refusal = proto::Refusal {
            match_id,
            decision_id,
            reason: error.reason.into(),
            message: error.message,
        };
        self.inbox.lock().refusals.push((refusal, permit));
        self.wake.notify_one();
    }
}

impl Host {
    /// Registers a bot's stream, in place of any older one.
    pub async fn connect(
        self: &Arc<Self>,
        owner: Digest,
        hello: Option<proto::Hello>,
    ) -> Result<(Arc<Link>, Feed)> {
        let hello = hello.ok_or_else(|| Error::invalid("the first message must have a hello"))?;
        check_hello(&hello)?;
        let bot = BotRow {
            name: hello.name,
            owner,
            games: hello.games,
            stream: i64::from_le_bytes(random()),
            seen: self.time.now(),
        };
        if !self.store.claim_bot(bot.clone()).await? {
            return Err(Error::new(
                ErrorReason::BotNameTaken,
                format!("the name {} belongs to another key; pick another name", bot.name),
            ));
        }
        let room = Arc::new(Semaphore::new(MAX_UNDER_WAY));
        let link = Arc::new(Link { bot, inbox: Mutex::default(), wake: Notify::new(), room });
        if let Some(old) = self.links.write().insert(link.bot.name.as_str().into(), link.clone()) {
            old.replaced();
        }
        let at_once = if hello.max_decisions == 0 { USUAL_DECISIONS } else { hello.max_decisions };
        let feed = Feed::new(self.clone(), link.clone(), at_once as usize, hello.observations);
        if self.is_stopping() {
            return Err(Error::stopping());
        }
        tracing::info!(bot = link.bot.name, "bot connected");
        let ephemeral: Vec<_> =
            self.tables.read().values().filter(|table| table.ephemeral).cloned().collect();
        for table in ephemeral
            .iter()
            .filter(|table| table.state.lock().remote_bots().any(|name| **name == link.bot.name))
        {
            link.poke(table);
        }
        self.find_seats(&link, true).await?;
        Ok((link, feed))
    }

    /// Shows a stream each stored match in which its bot has a seat. At `first` nobody here
    /// need have been following them, so what is in memory may be old.
    pub(super) async fn find_seats(&self, link: &Link, first: bool) -> Result<()> {
        for id in self.store.seatings(link.bot.name.clone()).await? {
            match if first { self.caught_up(id).await } else { self.table(id).await } {
                Ok(table) => link.poke(&table),
                Err(error) if error.reason == ErrorReason::Unavailable => return Err(error),
                Err(_) => {}
            }
        }
        Ok(())
    }

    pub(super) fn disconnect(self: &Arc<Self>, link: &Arc<Link>) {
        self.links.write().retain(|_, current| !Arc::ptr_eq(current, link));
        link.room.close();
        tracing::info!(bot = link.bot.name, "bot disconnected");
        let (store, stream) = (self.store.clone(), (link.bot.name.clone(), link.bot.stream));
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            // If this is lost, the bot is taken for absent a lapse later.
            runtime.spawn(async move { store.touch_bots(vec![stream], i64::MIN).await });
        }
    }

    /// Takes a message from a bot. It waits only while the bot has too many answers under way.
    pub async fn hear(self: &Arc<Self>, link: &Arc<Link>, request: proto::PlayRequest) {
        if request.answers.len().max(request.acceptances.len()) > MAX_UNDER_WAY {
            let message =
                format!("a message has at most {MAX_UNDER_WAY} answers, and as many acceptances");
            return link.close(Err(Error::new(ErrorReason::LimitReached, message)));
        }
        for acceptance in request.acceptances {
            let Ok(permit) = link.room.clone().acquire_owned().await else { return };
            let (host, link) = (self.clone(), link.clone());
            tokio::spawn(async move {
                if let Err(error) = host.accept(&link, &acceptance).await {
                    link.refuse(acceptance.match_id, 0, error, permit);
                }
            });
        }
        for answer in request.answers {
            let Ok(permit) = link.room.clone().acquire_owned().await else { return };
            let (host, link) = (self.clone(), link.clone());
            tokio::spawn(async move {
                if let Err(error) = host.answer(&link, &answer).await {
                    if error.reason == ErrorReason::Unavailable {
                        // The refusal brings the decision back, and the two must not spin.
                        tokio::time::sleep(Duration::from_millis(500)).await;
                    }
                    link.refuse(answer.match_id, answer.decision_id, error, permit);
                }
            });
        }
    }

    async fn accept(self: &Arc<Self>, link: &Link, acceptance: &proto::Acceptance) -> Result<()> {
        let table = self.table(parse_id(&acceptance.match_id)?).await?;
        let change = |state: &State, draft: &mut Draft| {
            let position = &state.position;
            let seat = own_seat(
                link,
                position,
                acceptance.seat.and_then(|seat| position.game.seat(seat)),
            )?;
            let awaited =
                position.state() == MatchState::Waiting && position.awaited.contains(seat);
            if awaited { take_seat(draft, seat, "", &acceptance.nonce) } else { Ok(()) }
        };
        let outcome = self.commit(&table, change).await;
        // An invitation is sent once a stream, so only a new stream gets this one again.
        outcome.inspect_err(|error| {
            if error.reason == ErrorReason::Unavailable {
                link.close(Err(error.clone()));
            }
        })
    }

    async fn answer(self: &Arc<Self>, link: &Link, answer: &proto::Answer) -> Result<()> {
        let (arrived, id) = (Instant::now(), answer.decision_id);
        let table = self.table(parse_id(&answer.match_id)?).await?;
        let seat =
            |position: &Position| own_seat(link, position, position.game.seat_of_decision(id));
        let change = |state: &State, draft: &mut Draft| {
            draft_move(
                state,
                draft,
                seat(&state.position)?,
                id,
                answer.r#move.as_ref(),
                &answer.note,
            )
        };
        let outcome = self.commit(&table, change).await;
        if self.count_move(&table, id, answer.r#move, outcome.as_ref().err(), arrived)
            >= MAX_ILLEGAL
        {
            let give_up = |state: &State, draft: &mut Draft| {
                let seat = seat(&state.position)?;
                if state.position.decision_id(seat) == Some(id) {
                    draft.time_out(seat, state.remarks(seat))?;
                }
                draft.finish()
            };
            self.commit(&table, give_up).await?;
        }
        outcome
    }
}

fn own_seat(link: &Link, position: &Position, seat: Option<Seat>) -> Result<Seat> {
    let foreign = || {
        Error::new(
            ErrorReason::NotAllowed,
            format!("that is not a seat or a decision of {}'s", link.bot.name),
        )
    };
    seat.filter(|&seat| link.plays(position, seat)).ok_or_else(foreign)
}
