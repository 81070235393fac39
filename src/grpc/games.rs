//! `GameService`.

use std::sync::Arc;

use tonic::{Request, Response};

use super::paging::Page;
use super::{Api, Reply, caller};
use crate::host::Error;
use crate::proto::served::game_service_server::GameService;
use crate::proto::{self, ErrorReason};
use crate::rules::Rules;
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
        let next_page_token = page.cut_messages(&mut games, |rules| rules.name.clone());
        Ok(Response::new(proto::ListGamesResponse { games, next_page_token }))
    }

    async fn get_rules(
        &self,
        request: Request<proto::GetRulesRequest>,
    ) -> Reply<proto::GetRulesResponse> {
        let describe = |rules: Arc<Rules>| {
            Ok(proto::GetRulesResponse {
                rules: Some(wire::rules_to_proto(&rules)),
                sheet: rules.sheet(),
            })
        };
        let (tenant, source) = (caller(&request).tenant, request.into_inner().rules);
        Ok(Response::new(self.host.games.with_rules(tenant, source, describe).await?))
    }

    async fn score_hand(
        &self,
        request: Request<proto::ScoreHandRequest>,
    ) -> Reply<proto::ScoreHandResponse> {
        let (tenant, proto::ScoreHandRequest { rules, hand }) =
            (caller(&request).tenant, request.into_inner());
        let score = move |rules: Arc<Rules>| {
            let hand = rules
                .parse_partial_hand(&hand)
                .map_err(|error| Error::new(ErrorReason::InvalidHand, error.to_string()))?;
            Ok(proto::ScoreHandResponse {
                score: Some(wire::hand_score(&rules, &hand)),
                explanation: rules.explain(&hand),
            })
        };
        Ok(Response::new(self.host.games.with_rules(tenant, rules, score).await?))
    }
}
