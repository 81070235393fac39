//! Lists of matches, and each account's feed of changes. Both come from the store's rows, and load
//! no match.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::OptionFuture;
use prost::Message;
use tokio::time::{Instant, sleep, timeout_at};

use super::auth::Caller;
use super::error::{Error, Result};
use super::limits::{check_labels, check_name, check_user_id};
use super::matches::{Matches, complete};
use crate::proto::{self, ErrorReason, MatchState};
use crate::scheduler::Resource;
use crate::store::{self, Digest, Filter, ListPosition, MatchRow, Store};

const MAX_WAIT: Duration = Duration::from_secs(60);

/// On a shared store, a reader that waits asks this often, which makes up for lost notices.
const POLL: Duration = Duration::from_millis(500);

/// A reader that was woken for nothing asks again no sooner than this.
const PAUSE: Duration = Duration::from_millis(20);

pub(crate) struct Lists {
    matches: Arc<Matches>,
}

impl Lists {
    pub(super) fn new(matches: &Arc<Matches>) -> Lists {
        Lists { matches: matches.clone() }
    }

    /// A page of the listed matches and the caller's own, and where the next page starts.
    pub async fn matches(
        &self,
        caller: Caller,
        request: proto::ListMatchesRequest,
        before: ListPosition,
        size: u32,
    ) -> Result<(Vec<proto::Match>, Option<ListPosition>)> {
        let filter = filter(caller, request)?;
        let list = |store: Arc<dyn Store>| async move {
            store::list(&*store, &filter, before, size).await
        };
        let (rows, next) = self.matches.context.query(caller.tenant, list).await?;
        Ok((rows.iter().filter_map(|row| self.show(caller, row)).collect(), next))
    }

    /// What has changed after a cursor. If nothing has, it waits for this long.
    pub async fn changes(
        &self,
        caller: Caller,
        cursor: &str,
        wait: Duration,
        size: u32,
    ) -> Result<proto::ListChangesResponse> {
        let Matches { context, auth, cache, .. } = &*self.matches;
        let owner = caller.account().ok_or_else(|| needs_key("a feed"))?;
        let (prefix, until) = (self.cursor_prefix(owner), Instant::now() + wait.min(MAX_WAIT));
        let after = match cursor {
            "" => Some(0),
            _ => cursor.strip_prefix(&prefix).and_then(|change| change.parse::<i64>().ok()),
        };
        let foreign = || Error::invalid("cursor is not from this account's feed on this store");
        let after = after.filter(|&after| after >= 0).ok_or_else(foreign)?;
        let stream = || context.budget.acquire(caller.tenant, Resource::Streams, 1);
        let _permit = (!wait.is_zero()).then(stream).transpose()?;
        let (feed, revocation) = (cache.subscriptions.feed(owner), auth.revocation(caller));
        loop {
            let woken = feed.notified();
            let read =
                |store: Arc<dyn Store>| async move { store.changes(owner, after, size).await };
            let (rows, last) = context.query(caller.tenant, read).await?;
            if !rows.is_empty() || Instant::now() >= until || context.is_stopping() {
                let deleted = rows.iter().filter(|row| row.summary.is_none());
                return Ok(proto::ListChangesResponse {
                    matches: rows.iter().filter_map(|row| self.show(caller, row)).collect(),
                    deleted_ids: deleted.map(|row| row.id.to_string()).collect(),
                    cursor: format!("{prefix}{last}"),
                });
            }
            let poll = if context.store.is_shared() { POLL } else { MAX_WAIT };
            let news = futures_util::future::join(woken, sleep(PAUSE));
            let revoked = OptionFuture::from(revocation.as_ref().map(|token| token.cancelled()));
            tokio::select! {
                _ = timeout_at(until.min(Instant::now() + poll), news) => {}
                Some(()) = revoked => return Err(Error::revoked()),
            }
        }
    }

    /// Ties a cursor to one account of one store. In any other feed it would skip changes.
    fn cursor_prefix(&self, owner: Digest) -> String {
        let secret = self.matches.context.store.secret();
        format!("{}-", hex::encode(&Digest::of([&b"feed"[..], &secret, &owner.0].concat()).0[..6]))
    }

    /// A damaged row is left out, so that it does not take the rest of the page with it.
    fn show(&self, caller: Caller, row: &MatchRow) -> Option<proto::Match> {
        let mut shown = proto::Match::decode(row.summary.as_deref()?).ok()?;
        complete(&mut shown, &row.turn, &self.matches.context.time, caller.owns(row.owner));
        (shown.listed || caller.owns(row.owner)).then_some(shown)
    }
}

fn filter(caller: Caller, request: proto::ListMatchesRequest) -> Result<Filter> {
    let proto::ListMatchesRequest { state, game, user_id, to_move, labels, ended_after, .. } =
        request;
    let state = MatchState::try_from(state)
        .map_err(|_| Error::invalid(format!("there is no match state {state}")))?;
    check_name(&game)
        .map_err(|_| Error::invalid("game must be a game's name, such as \"play-nine\""))?;
    check_user_id(&user_id).and_then(|()| check_labels(&labels))?;
    if to_move && user_id.is_empty() {
        return Err(Error::invalid("to_move needs a user_id"));
    }
    let (owner, ended_after) = (caller.account(), ended_after.map(proto::Timestamp::millis));
    if owner.is_none() && !(user_id.is_empty() && labels.is_empty()) {
        return Err(needs_key("a list by user or label"));
    }
    let state = (state != MatchState::Unspecified).then_some(state);
    Ok(Filter { owner, state, game, user_id, to_move, labels, ended_after })
}

fn needs_key(what: &str) -> Error {
    let message = format!(
        "{what} is an account's, so it takes the key that created the matches, as `authorization: Bearer KEY`"
    );
    Error::new(ErrorReason::BadCredentials, message)
}
