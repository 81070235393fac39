//! `MatchService`.

use futures_util::stream;
use tonic::{Request, Response, Status};

use super::gate::{Load, bearer};
use super::paging::Page;
use super::{Api, Replies, Reply, caller};
use crate::game::Viewer;
use crate::host::Error;
use crate::proto::served::match_service_server::MatchService;
use crate::proto::{self, MatchState, served};

#[tonic::async_trait]
impl MatchService for Api {
    type WatchMatchStream = Replies<served::WatchMatchResponse>;

    async fn create_match(
        &self,
        request: Request<proto::CreateMatchRequest>,
    ) -> Reply<proto::CreateMatchResponse> {
        let tickets = self.host.create(caller(&request), request.into_inner()).await?;
        Ok(Response::new(proto::CreateMatchResponse { tickets: Some(tickets) }))
    }

    async fn join_match(
        &self,
        request: Request<proto::JoinMatchRequest>,
    ) -> Reply<proto::JoinMatchResponse> {
        let own_token = bearer(request.metadata().as_ref())?.unwrap_or_default().to_owned();
        let mut joined = self.host.join(caller(&request), request.into_inner()).await?;
        if joined.seat_token.is_empty() {
            joined.seat_token = own_token;
        }
        Ok(Response::new(joined))
    }

    async fn get_view(
        &self,
        request: Request<proto::GetViewRequest>,
    ) -> Reply<proto::GetViewResponse> {
        Ok(Response::new(self.host.view(caller(&request), &request.get_ref().match_id).await?))
    }

    async fn submit_move(
        &self,
        request: Request<proto::SubmitMoveRequest>,
    ) -> Reply<served::SubmitMoveResponse> {
        Ok(Response::new(self.host.submit(caller(&request), request.into_inner()).await?))
    }

    async fn watch_match(
        &self,
        request: Request<proto::WatchMatchRequest>,
    ) -> Reply<Self::WatchMatchStream> {
        let permit = self.permit(&request, Load::Stream)?;
        let watch = self.host.watch(caller(&request), request.into_inner()).await?;
        let updates = stream::unfold(Some((watch, permit)), |watching| async {
            let (mut watch, permit) = watching?;
            let update = watch.next().await.map_err(Status::from);
            let goes_on = update.as_ref().is_ok_and(|update| !update.ended);
            Some((update, goes_on.then_some((watch, permit))))
        });
        Ok(Response::new(Box::pin(updates)))
    }

    async fn list_matches(
        &self,
        request: Request<proto::ListMatchesRequest>,
    ) -> Reply<proto::ListMatchesResponse> {
        let proto::ListMatchesRequest { page_size, page_token, state, game } = request.get_ref();
        let state = MatchState::try_from(*state)
            .map_err(|_| Error::invalid(format!("there is no match state {state}")))?;
        if game.len() > 64 || game.contains(char::is_control) {
            return Err(Error::invalid("game must be a game's name, such as \"play-nine\"").into());
        }
        let page =
            Page::new(format!("matches {} {game}", i32::from(state)), *page_size, page_token)?;
        let before =
            page.cursor.as_deref().map_or(Ok(i64::MAX), str::parse).map_err(|_| Page::foreign())?;
        let (state, game) = (
            (state != MatchState::Unspecified).then_some(state),
            (!game.is_empty()).then(|| game.clone()),
        );
        let mut rows = self.host.list(caller(&request), state, game, before, page.limit()).await?;
        let next_page_token = page.cut(&mut rows, |(number, _)| (number + 1).to_string());
        let matches = rows.into_iter().filter_map(|(_, summary)| summary).collect();
        Ok(Response::new(proto::ListMatchesResponse { matches, next_page_token }))
    }

    async fn resign_match(
        &self,
        request: Request<proto::ResignMatchRequest>,
    ) -> Reply<proto::ResignMatchResponse> {
        self.host.resign(caller(&request), &request.get_ref().match_id).await?;
        Ok(Response::new(proto::ResignMatchResponse {}))
    }

    async fn abort_match(
        &self,
        request: Request<proto::AbortMatchRequest>,
    ) -> Reply<proto::AbortMatchResponse> {
        self.host.abort(caller(&request), &request.get_ref().match_id).await?;
        Ok(Response::new(proto::AbortMatchResponse {}))
    }

    async fn delete_match(
        &self,
        request: Request<proto::DeleteMatchRequest>,
    ) -> Reply<proto::DeleteMatchResponse> {
        self.host.delete(caller(&request), &request.get_ref().match_id).await?;
        Ok(Response::new(proto::DeleteMatchResponse {}))
    }

    async fn get_hint(
        &self,
        request: Request<proto::GetHintRequest>,
    ) -> Reply<proto::GetHintResponse> {
        let (game, seat) =
            self.host.practice_decision(caller(&request), &request.get_ref().match_id).await?;
        let (_permit, decision_id) = (self.permit(&request, Load::Job)?, game.decision_id(seat));
        let rated =
            self.host.heavy(move || crate::review::hint(&game.view(Viewer::Seat(seat)))).await?;
        let moves = rated
            .into_iter()
            .map(|(mv, cost)| proto::RatedMove { r#move: Some(mv.into()), cost })
            .collect();
        Ok(Response::new(proto::GetHintResponse { decision_id, moves }))
    }
}
