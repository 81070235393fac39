//! A stream of a match's updates.

use std::pin::Pin;
use std::sync::Arc;

use futures_util::future::OptionFuture;
use futures_util::{Stream, stream};
use tokio::time::{Instant, Sleep};
use tokio_util::task::AbortOnDropHandle;

use super::encoder::Encoder;
use super::history;
use super::live::LiveMatch;
use super::snapshot::Snapshot;
use super::waiters::Waiters;
use crate::host::auth::Caller;
use crate::host::context::Context;
use crate::host::error::{Error, Result};
use crate::host::limits::{HEARTBEAT, STREAM_PIECE};
use crate::proto::{self, served};
use crate::scheduler::{Job, Permit};

const MAX_UPDATE_EVENTS: usize = 512;

/// A watcher that is further behind than this catches up on the scheduler.
const FEW_EVENTS: u32 = 128;

/// The bytes of records that it reads for one update.
const CATCH_UP: usize = 64 << 10;

/// One watcher. It is only a cursor, so one that never reads costs nothing more.
pub(crate) struct Watch {
    context: Arc<Context>,
    cursor: Cursor,
    waiters: Arc<Waiters>,
    permit: Permit,
    started: bool,
    heartbeat: Pin<Box<Sleep>>,
}

#[derive(Clone)]
pub(super) struct Cursor {
    pub live: Arc<LiveMatch>,
    /// Its seat can change or be lost, so what it may see is decided for each update.
    pub caller: Caller,
    pub include_text: bool,
    pub include_view: bool,
    pub seq: u32,
}

impl Watch {
    pub(super) fn new(
        context: Arc<Context>,
        cursor: Cursor,
        waiters: Arc<Waiters>,
        permit: Permit,
    ) -> Watch {
        let heartbeat = Box::pin(tokio::time::sleep(HEARTBEAT));
        Watch { context, cursor, waiters, permit, started: false, heartbeat }
    }

    /// Ends after an error, or after the update that says that the match has ended.
    pub fn updates(self) -> impl Stream<Item = Result<served::WatchMatchResponse>> {
        stream::unfold(Some(Box::new(self)), |watch| async {
            let mut watch = watch?;
            let update = watch.next().await;
            let goes_on = update.as_ref().is_ok_and(|update| !update.ended);
            Some((update, goes_on.then_some(watch)))
        })
    }

    pub async fn next(&mut self) -> Result<served::WatchMatchResponse> {
        if std::mem::replace(&mut self.started, true) {
            self.wait().await;
        }
        let Cursor { live, seq, .. } = &self.cursor;
        let behind = live.seq().saturating_sub(*seq);
        if self.context.is_stopping() {
            return Err(Error::stopping());
        }
        if behind == 0 && live.is_deleted() {
            return Err(Error::deleted(live.id));
        }
        let update = if behind > FEW_EVENTS || live.is_heavy() {
            Box::pin(self.read_in_turn()).await?
        } else {
            Job::inline(|job| self.cursor.read(self.context.time.now(), job))?
        };
        self.cursor.seq = update.seq;
        Ok(update)
    }

    /// Waits for something to say, or for the time of a heartbeat.
    async fn wait(&mut self) {
        let Cursor { live, seq, .. } = &self.cursor;
        let has_news = || live.seq() > *seq || live.is_deleted() || self.context.is_stopping();
        while !has_news() {
            tokio::select! {
                biased;
                () = self.waiters.wait(has_news) => {}
                () = self.heartbeat.as_mut() => {
                    return self.heartbeat.as_mut().reset(Instant::now() + HEARTBEAT);
                }
            }
        }
    }

    /// A stream whose caller has stopped reading is not polled, so a task holds its turn.
    async fn read_in_turn(&self) -> Result<served::WatchMatchResponse> {
        let (context, cursor, tenant) =
            (self.context.clone(), self.cursor.clone(), self.permit.tenant());
        let is_playing = Arc::ptr_eq(&self.waiters, &cursor.live.players)
            && cursor.live.seq().saturating_sub(cursor.seq) <= FEW_EVENTS;
        let read = tokio::spawn(async move {
            let account = context.scheduler.account(tenant.account);
            let turn = (!is_playing).then(|| account.catch_ups.acquire());
            let _turn = OptionFuture::from(turn).await;
            let now = context.time.now();
            context.scheduler.run(tenant, move |job| cursor.read(now, job)).await?
        });
        AbortOnDropHandle::new(read).await.map_err(|_| Error::panicked())?
    }
}

impl Cursor {
    fn read(&self, now: i64, _: &Job<'_>) -> Result<served::WatchMatchResponse> {
        let state = self.live.state.lock();
        if state.snapshot.seq - self.seq <= FEW_EVENTS {
            return self.update(&state.snapshot, state.history.events(self.seq), now);
        }
        // This runs at a low priority, so it must not keep a lock that moves wait for.
        let (snapshot, records) =
            (state.snapshot.clone(), state.history.copy_records(self.seq, CATCH_UP));
        drop(state);
        let events = history::records(&records).flat_map(|record| record.events);
        self.update(&snapshot, events.filter(|event| event.seq > self.seq), now)
    }

    fn update(
        &self,
        snapshot: &Snapshot,
        unsent: impl Iterator<Item = proto::Event>,
        now: i64,
    ) -> Result<served::WatchMatchResponse> {
        let (mut events, mut bytes) = (Vec::new(), 0);
        let viewer = self.live.viewer(snapshot, self.caller)?;
        let encoder = Encoder { snapshot, viewer, include_text: self.include_text };
        for event in unsent.take(MAX_UPDATE_EVENTS) {
            let seen = encoder.event(event);
            bytes += seen.len();
            events.push(seen);
            if bytes >= STREAM_PIECE {
                break;
            }
        }
        let seq = self.seq + events.len() as u32;
        let current = seq == snapshot.seq;
        Ok(served::WatchMatchResponse {
            events,
            seq,
            decision: if current { encoder.decision(now) } else { Vec::new() },
            view: if current && self.include_view { encoder.view() } else { Vec::new() },
            ended: current && snapshot.game.is_over(),
        })
    }
}
