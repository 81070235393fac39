//! `EnvService`.

use futures_util::TryStreamExt;
use tonic::{Request, Response, Streaming};

use super::status::unreadable;
use super::{Api, Replies, Reply, caller, replies};
use crate::proto;
use crate::proto::served::env_service_server::EnvService;

#[tonic::async_trait]
impl EnvService for Api {
    type RunEnvStream = Replies<proto::RunEnvResponse>;

    async fn run_env(
        &self,
        request: Request<Streaming<proto::RunEnvRequest>>,
    ) -> Reply<Self::RunEnvStream> {
        let (caller, requests) = (caller(&request), request.into_inner().map_err(unreadable));
        replies(self.host.environments.run(caller, requests)?)
    }

    async fn get_layout(
        &self,
        request: Request<proto::GetLayoutRequest>,
    ) -> Reply<proto::GetLayoutResponse> {
        let layout = self.host.environments.layout(caller(&request), request.into_inner()).await?;
        Ok(Response::new(proto::GetLayoutResponse { layout: Some(layout) }))
    }
}
