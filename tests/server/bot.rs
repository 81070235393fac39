//! A remote bot's stream, worked by hand.

use backnine::proto;
use backnine::proto::bot_service_client::BotServiceClient;
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::transport::Channel;
use tonic::{Status, Streaming};

use crate::calls::by;
use crate::rig::Server;

pub struct Bot {
    pub requests: mpsc::UnboundedSender<proto::PlayRequest>,
    pub responses: Streaming<proto::PlayResponse>,
}

pub fn hello(name: &str) -> proto::Hello {
    proto::Hello { name: name.into(), ..Default::default() }
}

impl Bot {
    pub async fn connect(server: &Server, key: &str, hello: proto::Hello) -> Result<Bot, Status> {
        Bot::over(server.channel.clone(), key, hello).await
    }

    pub async fn over(channel: Channel, key: &str, hello: proto::Hello) -> Result<Bot, Status> {
        let (requests, queue) = mpsc::unbounded_channel();
        let call = BotServiceClient::new(channel)
            .play(by(key, UnboundedReceiverStream::new(queue)))
            .await?;
        // The hello follows the response's headers, so these must not wait for it.
        // A stream that has broken says so when it is read.
        let _ = requests.send(proto::PlayRequest { hello: Some(hello), ..Default::default() });
        Ok(Bot { requests, responses: call.into_inner() })
    }

    pub async fn welcomed(server: &Server, key: &str, hello: proto::Hello) -> Result<Bot, Status> {
        let mut bot = Bot::connect(server, key, hello).await?;
        assert!(bot.next().await?.welcome);
        Ok(bot)
    }

    pub async fn next(&mut self) -> Result<proto::PlayResponse, Status> {
        Ok(self.responses.message().await?.unwrap())
    }

    /// Reads until a message has a decision.
    pub async fn decision(&mut self) -> proto::BotDecision {
        loop {
            if let Some(decision) = self.next().await.unwrap().decisions.pop() {
                return decision;
            }
        }
    }

    pub async fn refusal(&mut self) -> proto::PlayResponse {
        loop {
            let message = self.next().await.unwrap();
            if !message.refusals.is_empty() {
                return message;
            }
        }
    }

    pub fn answer(&self, asked: &proto::BotDecision, mv: proto::Move) {
        let decision_id = asked.decision.as_ref().unwrap().decision_id;
        let answer = proto::Answer {
            match_id: asked.match_id.clone(),
            decision_id,
            r#move: Some(mv),
            note: String::new(),
        };
        self.requests
            .send(proto::PlayRequest { answers: vec![answer], ..Default::default() })
            .unwrap();
    }
}
