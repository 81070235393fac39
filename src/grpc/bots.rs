//! `BotService`.

use futures_util::TryStreamExt;
use tonic::{Request, Response, Streaming};

use super::paging::Page;
use super::status::unreadable;
use super::{Api, Replies, Reply, caller, replies};
use crate::proto::served::bot_service_server::BotService;
use crate::proto::{self, served};

#[tonic::async_trait]
impl BotService for Api {
    type PlayStream = Replies<served::PlayResponse>;

    async fn play(
        &self,
        request: Request<Streaming<proto::PlayRequest>>,
    ) -> Reply<Self::PlayStream> {
        let (caller, requests) = (caller(&request), request.into_inner().map_err(unreadable));
        replies(self.host.remote_bots.play(caller, requests)?)
    }

    async fn list_bots(
        &self,
        request: Request<proto::ListBotsRequest>,
    ) -> Reply<proto::ListBotsResponse> {
        let (caller, proto::ListBotsRequest { page_size, page_token }) =
            (caller(&request), request.into_inner());
        let page = Page::new("bots".into(), page_size, &page_token)?;
        let from = page.cursor.as_deref().unwrap_or_default();
        let mut bots = self.host.remote_bots.list(caller, from, page.limit()).await?;
        let next_page_token = page.cut_messages(&mut bots, |bot| bot.name.clone());
        Ok(Response::new(proto::ListBotsResponse { bots, next_page_token }))
    }
}
