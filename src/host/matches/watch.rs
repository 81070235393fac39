//! A stream of a match's updates.

use std::pin::{Pin, pin};
use std::sync::Arc;

use futures_util::{Stream, stream};
use tokio::time::{Instant, Sleep};

use super::encoder::Encoder;
use super::history;
use super::live::LiveMatch;
use super::snapshot::Snapshot;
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

/// With more watchers than this, a match's updates take turns with other work.
const FEW_WATCHERS: usize = 32;

/// One watcher. It is only a cursor, so one that never reads costs nothing more.
pub(crate) struct Watch {
    context: Arc<Context>,
    cursor: Cursor,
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
    pub(super) fn new(context: Arc<Context>, cursor: Cursor, permit: Permit) -> Watch {
        let heartbeat = Box::pin(tokio::time::sleep(HEARTBEAT));
        Watch { context, cursor, permit, started: false, heartbeat }
    }

    /// Ends after an error, or after the update that says that the match has ended.
    pub fn updates(self) -> impl Stream<Item = Result<served::WatchMatchResponse>> {
        stream::unfold(Some(self), |watch| async {
            let mut watch = watch?;
            let update = watch.next().await;
            let goes_on = update.as_ref().is_ok_and(|update| !update.ended);
            Some((update, goes_on.then_some(watch)))
        })
    }

    pub async fn next(&mut self) -> Result<served::WatchMatchResponse> {
        let live = self.cursor.live.clone();
        let mut must_send = !std::mem::replace(&mut self.started, true);
        loop {
            let mut changed = pin!(live.changed.notified());
            changed.as_mut().enable();
            if self.context.is_stopping() {
                return Err(Error::stopping());
            }
            let behind = live.seq().saturating_sub(self.cursor.seq);
            if must_send || behind > 0 {
                return if behind > FEW_EVENTS {
                    Box::pin(self.catch_up()).await
                } else {
                    self.update(live.is_heavy()).await
                };
            }
            if live.is_deleted() {
                return Err(Error::deleted(live.id));
            }
            tokio::select! {
                biased;
                () = changed => {}
                () = self.heartbeat.as_mut() => {
                    self.heartbeat.as_mut().reset(Instant::now() + HEARTBEAT);
                    must_send = true;
                }
            }
        }
    }

    async fn catch_up(&mut self) -> Result<served::WatchMatchResponse> {
        let account = self.context.scheduler.account(self.permit.tenant().account);
        let _turn = account.catch_ups.acquire().await;
        self.update(true).await
    }

    async fn update(&mut self, heavy: bool) -> Result<served::WatchMatchResponse> {
        let (scheduler, tenant) = (&self.context.scheduler, self.permit.tenant());
        // Each watcher holds its match twice.
        if Arc::strong_count(&self.cursor.live) > 2 * FEW_WATCHERS {
            Box::pin(scheduler.account(tenant.account).take_turn()).await;
        }
        let (cursor, now) = (self.cursor.clone(), self.context.time.now());
        let update = scheduler.run_if(heavy, tenant, move |job| cursor.read(now, job)).await??;
        self.cursor.seq = update.seq;
        Ok(update)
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
