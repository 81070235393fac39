//! `GameService`.

use tonic::{Request, Response};

use super::paging::Page;
use super::{Api, Reply};
use crate::host::Error;
use crate::proto::served::game_service_server::GameService;
use crate::proto::{self, ErrorReason};
use crate::wire;

#[tonic::async_trait]
impl GameService for Api {
    async fn list_games(
        &self,
        request: Request<proto::ListGamesRequest>,
    ) -> Reply<proto::ListGamesResponse> {
        let page =
            Page::new("games".into(), request.get_ref().page_size, &request.get_ref().page_token)?;
        let mut games =
            self.host.games.list(page.cursor.as_deref().unwrap_or_default(), page.limit());
        let next_page_token = page.cut(&mut games, |rules| rules.name.clone());
        Ok(Response::new(proto::ListGamesResponse { games, next_page_token }))
    }

    async fn get_rules(
        &self,
        request: Request<proto::GetRulesRequest>,
    ) -> Reply<proto::GetRulesResponse> {
        let rules = self.host.games.rules(request.into_inner().rules)?;
        Ok(Response::new(proto::GetRulesResponse {
            rules: Some(wire::rules_to_proto(&rules)),
            sheet: rules.sheet(),
        }))
    }

    async fn score_hand(
        &self,
        request: Request<proto::ScoreHandRequest>,
    ) -> Reply<proto::ScoreHandResponse> {
        let request = request.into_inner();
        let rules = self.host.games.rules(request.rules)?;
        let hand = rules
            .parse_hand(&request.hand)
            .map_err(|error| Error::new(ErrorReason::InvalidHand, error.to_string()))?;
        Ok(Response::new(proto::ScoreHandResponse {
            score: Some(wire::hand_score(&rules, &hand)),
            explanation: rules.explain(&hand),
        }))
    }
}
