//! `ArenaService`.

use tonic::{Request, Response};

use super::{Api, Replies, Reply, caller, replies};
use crate::proto;
use crate::proto::served::arena_service_server::ArenaService;

#[tonic::async_trait]
impl ArenaService for Api {
    type RunArenaStream = Replies<proto::RunArenaResponse>;

    async fn run_arena(
        &self,
        request: Request<proto::RunArenaRequest>,
    ) -> Reply<Self::RunArenaStream> {
        replies(self.host.arenas.run(caller(&request), request.into_inner()).await?)
    }

    async fn stop_arena(
        &self,
        request: Request<proto::StopArenaRequest>,
    ) -> Reply<proto::StopArenaResponse> {
        self.host.arenas.stop(caller(&request), request.get_ref())?;
        Ok(Response::new(proto::StopArenaResponse {}))
    }
}
