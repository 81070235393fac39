//! `MatchService`.

use std::time::Duration;

use futures_util::TryStreamExt;
use prost::Message;
use tonic::{Request, Response, Streaming};

use super::paging::Page;
use super::status::{call_failure, unreadable};
use super::{Api, Replies, Reply, bearer, caller, large, replies};
use crate::host::{self, SeatStream};
use crate::proto::served::match_service_server::MatchService;
use crate::proto::served::play_matches_response::Answer;
use crate::proto::{self, served};
use crate::store::{Digest, ListPosition};

/// Names a list's filters, for its page tokens.
fn list_scope(request: &proto::ListMatchesRequest) -> String {
    let filters =
        proto::ListMatchesRequest { page_size: 0, page_token: String::new(), ..request.clone() };
    format!("matches {}", hex::encode(&Digest::of(filters.encode_to_vec()).0[..8]))
}

#[tonic::async_trait]
impl MatchService for Api {
    type WatchMatchStream = Replies<served::WatchMatchResponse>;
    type PlayMatchesStream = Replies<served::PlayMatchesResponse>;

    async fn create_match(
        &self,
        request: Request<proto::CreateMatchRequest>,
    ) -> Reply<proto::CreateMatchResponse> {
        let tickets = self.host.lobby.create(caller(&request), request.into_inner()).await?;
        Ok(Response::new(proto::CreateMatchResponse { tickets: Some(tickets) }))
    }

    async fn join_match(
        &self,
        request: Request<proto::JoinMatchRequest>,
    ) -> Reply<proto::JoinMatchResponse> {
        let own_token = bearer(request.metadata().as_ref())?.unwrap_or_default().to_owned();
        let mut joined = self.host.matches.join(caller(&request), request.into_inner()).await?;
        if joined.seat_token.is_empty() {
            joined.seat_token = own_token;
        }
        Ok(Response::new(joined))
    }

    async fn get_view(
        &self,
        request: Request<proto::GetViewRequest>,
    ) -> Reply<proto::GetViewResponse> {
        let (view, memory) = self.host.matches.view(caller(&request), request.get_ref()).await?;
        Ok(if memory.is_some() { large(view, memory) } else { Response::new(view) })
    }

    async fn submit_move(
        &self,
        request: Request<proto::SubmitMoveRequest>,
    ) -> Reply<served::SubmitMoveResponse> {
        Ok(Response::new(self.host.matches.submit(caller(&request), request.into_inner()).await?))
    }

    async fn watch_match(
        &self,
        request: Request<proto::WatchMatchRequest>,
    ) -> Reply<Self::WatchMatchStream> {
        replies(self.host.matches.watch(caller(&request), request.into_inner()).await?.updates())
    }

    async fn play_matches(
        &self,
        request: Request<Streaming<proto::PlayMatchesRequest>>,
    ) -> Reply<Self::PlayMatchesStream> {
        let (caller, requests) = (caller(&request), request.into_inner().map_err(unreadable));
        let answers = SeatStream::open(self.host.matches.clone(), caller, requests)?;
        replies(answers.map_ok(|(call_id, answer)| served::PlayMatchesResponse {
            call_id,
            answer: Some(answer.unwrap_or_else(|error| Answer::Failure(call_failure(error)))),
        }))
    }

    async fn list_matches(
        &self,
        request: Request<proto::ListMatchesRequest>,
    ) -> Reply<proto::ListMatchesResponse> {
        let (caller, request) = (caller(&request), request.into_inner());
        let page = Page::new(list_scope(&request), request.page_size, &request.page_token)?;
        let before = page.cursor.as_deref().map_or(Some(ListPosition::START), ListPosition::parse);
        let before = before.ok_or_else(Page::foreign)?;
        let (matches, next) = self.host.lists.matches(caller, request, before, page.size).await?;
        let next_page_token = next.map(|next| page.token(&next.to_string())).unwrap_or_default();
        Ok(Response::new(proto::ListMatchesResponse { matches, next_page_token }))
    }

    async fn list_changes(
        &self,
        request: Request<proto::ListChangesRequest>,
    ) -> Reply<proto::ListChangesResponse> {
        let proto::ListChangesRequest { cursor, wait_ms, page_size } = request.get_ref();
        let (wait, size) = (Duration::from_millis((*wait_ms).into()), Page::size(*page_size));
        Ok(Response::new(self.host.lists.changes(caller(&request), cursor, wait, size).await?))
    }

    async fn resign_match(
        &self,
        request: Request<proto::ResignMatchRequest>,
    ) -> Reply<proto::ResignMatchResponse> {
        self.host.matches.resign(caller(&request), &request.get_ref().match_id).await?;
        Ok(Response::new(proto::ResignMatchResponse {}))
    }

    async fn abort_match(
        &self,
        request: Request<proto::AbortMatchRequest>,
    ) -> Reply<proto::AbortMatchResponse> {
        self.host.matches.abort(caller(&request), &request.get_ref().match_id).await?;
        Ok(Response::new(proto::AbortMatchResponse {}))
    }

    async fn delete_match(
        &self,
        request: Request<proto::DeleteMatchRequest>,
    ) -> Reply<proto::DeleteMatchResponse> {
        self.host.matches.delete(caller(&request), &request.get_ref().match_id).await?;
        Ok(Response::new(proto::DeleteMatchResponse {}))
    }

    async fn get_hint(
        &self,
        request: Request<proto::GetHintRequest>,
    ) -> Reply<proto::GetHintResponse> {
        Ok(Response::new(self.host.logs.hint(caller(&request), &request.get_ref().match_id).await?))
    }

    async fn start_match(
        &self,
        request: Request<proto::StartMatchRequest>,
    ) -> Reply<proto::StartMatchResponse> {
        self.host.lobby.start(caller(&request), request.into_inner()).await?;
        Ok(Response::new(proto::StartMatchResponse {}))
    }

    async fn join_or_create(
        &self,
        request: Request<proto::JoinOrCreateRequest>,
    ) -> Reply<proto::JoinOrCreateResponse> {
        Ok(Response::new(
            self.host.pools.join_or_create(caller(&request), request.into_inner()).await?,
        ))
    }

    async fn rematch(
        &self,
        request: Request<proto::RematchRequest>,
    ) -> Reply<proto::RematchResponse> {
        let (caller, token) =
            (caller(&request), bearer(request.metadata().as_ref())?.unwrap_or_default().to_owned());
        Ok(Response::new(self.host.lobby.rematch(caller, &token, request.into_inner()).await?))
    }

    async fn set_seat(
        &self,
        request: Request<proto::SetSeatRequest>,
    ) -> Reply<proto::SetSeatResponse> {
        let seat_token = self.host.lobby.set_seat(caller(&request), request.into_inner()).await?;
        Ok(Response::new(proto::SetSeatResponse { seat_token }))
    }

    async fn set_clock(
        &self,
        request: Request<proto::SetClockRequest>,
    ) -> Reply<proto::SetClockResponse> {
        self.host.matches.set_clock(caller(&request), request.into_inner()).await?;
        Ok(Response::new(proto::SetClockResponse {}))
    }

    async fn advance_clock(
        &self,
        request: Request<proto::AdvanceClockRequest>,
    ) -> Reply<proto::AdvanceClockResponse> {
        host::advance_clock(self.host.matches.clone(), caller(&request), request.into_inner())
            .await?;
        Ok(Response::new(proto::AdvanceClockResponse {}))
    }
}
