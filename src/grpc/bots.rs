//! `BotService`.

use std::time::Duration;

use futures_util::{TryFutureExt, TryStreamExt, stream};
use tokio_util::task::AbortOnDropHandle;
use tonic::{Request, Response, Status, Streaming};

use super::gate::Load;
use super::paging::Page;
use super::status::oversized;
use super::{Api, Replies, Reply, caller};
use crate::host::{Caller, Error};
use crate::proto::served::bot_service_server::BotService;
use crate::proto::{self, ErrorReason, served};

const HELLO_PATIENCE: Duration = Duration::from_secs(30);

#[tonic::async_trait]
impl BotService for Api {
    type PlayStream = Replies<served::PlayResponse>;

    /// The headers go out before the hello is read, since some clients send nothing until then.
    async fn play(
        &self,
        request: Request<Streaming<proto::PlayRequest>>,
    ) -> Reply<Self::PlayStream> {
        let Caller::Key(owner) = caller(&request) else {
            let message = "a bot needs a key, as `authorization: Bearer KEY`; on a server without API keys, make up a long secret";
            return Err(Error::new(ErrorReason::BadCredentials, message).into());
        };
        let (host, permit) = (self.host.clone(), self.permit(&request, Load::Stream)?);
        let mut requests = request.into_inner();
        let session = async move {
            let first = tokio::time::timeout(HELLO_PATIENCE, requests.message()).await;
            let mut first = first
                .map_err(|_| Error::invalid("no hello came"))?
                .map_err(oversized)?
                .unwrap_or_default();
            let (link, feed) = host.connect(owner, first.hello.take()).await?;
            let reader = AbortOnDropHandle::new(tokio::spawn(async move {
                let mut next = Ok(Some(first));
                while let Ok(Some(request)) = next {
                    host.hear(&link, request).await;
                    next = requests.message().await;
                }
                link.close(next.map(drop).map_err(|status| unreadable(&status)));
            }));
            Ok::<_, Status>(
                stream::try_unfold((feed, reader, permit), |mut session| async {
                    Ok::<_, Error>(
                        session.0.next().await.transpose()?.map(|message| (message, session)),
                    )
                })
                .map_err(Status::from),
            )
        };
        Ok(Response::new(Box::pin(session.try_flatten_stream())))
    }

    async fn list_bots(
        &self,
        request: Request<proto::ListBotsRequest>,
    ) -> Reply<proto::ListBotsResponse> {
        let page =
            Page::new("bots".into(), request.get_ref().page_size, &request.get_ref().page_token)?;
        let mut bots =
            self.host.bots(page.cursor.as_deref().unwrap_or_default(), page.limit()).await?;
        let next_page_token = page.cut(&mut bots, |bot| bot.name.clone());
        Ok(Response::new(proto::ListBotsResponse { bots, next_page_token }))
    }
}

fn unreadable(status: &Status) -> Error {
    let reason = if status.code() == tonic::Code::OutOfRange {
        ErrorReason::LimitReached
    } else {
        ErrorReason::InvalidRequest
    };
    Error::new(reason, status.message())
}
