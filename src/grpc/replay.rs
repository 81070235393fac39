//! `ReplayService`.

use futures_util::TryStreamExt;
use tonic::{Request, Response};

use super::{Api, Replies, Reply, caller, large, replies};
use crate::proto;
use crate::proto::served::replay_service_server::ReplayService;

#[tonic::async_trait]
impl ReplayService for Api {
    type ExportLogStream = Replies<proto::ExportLogResponse>;

    async fn export_log(
        &self,
        request: Request<proto::ExportLogRequest>,
    ) -> Reply<Self::ExportLogStream> {
        let pieces = self.host.logs.export(caller(&request), &request.get_ref().match_id).await?;
        replies(pieces.map_ok(|data| proto::ExportLogResponse { data }))
    }

    async fn import_log(
        &self,
        request: Request<proto::ImportLogRequest>,
    ) -> Reply<proto::ImportLogResponse> {
        let tickets = self.host.logs.import(caller(&request), request.into_inner()).await?;
        Ok(Response::new(proto::ImportLogResponse { tickets: Some(tickets) }))
    }

    async fn verify_log(
        &self,
        request: Request<proto::VerifyLogRequest>,
    ) -> Reply<proto::VerifyLogResponse> {
        Ok(Response::new(self.host.logs.verify(caller(&request), request.into_inner()).await?))
    }

    async fn get_frames(
        &self,
        request: Request<proto::GetFramesRequest>,
    ) -> Reply<proto::GetFramesResponse> {
        let (frames, memory) =
            self.host.logs.frames(caller(&request), request.into_inner()).await?;
        Ok(large(frames, Some(memory)))
    }

    async fn fork_match(
        &self,
        request: Request<proto::ForkMatchRequest>,
    ) -> Reply<proto::ForkMatchResponse> {
        let tickets = self.host.logs.fork(caller(&request), request.into_inner()).await?;
        Ok(Response::new(proto::ForkMatchResponse { tickets: Some(tickets) }))
    }

    async fn review_match(
        &self,
        request: Request<proto::ReviewMatchRequest>,
    ) -> Reply<proto::ReviewMatchResponse> {
        Ok(large(self.host.logs.review(caller(&request), request.into_inner()).await?, None))
    }
}
