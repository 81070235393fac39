//! No answer but an environment's is over 4 MiB. The clients here are stock ones, which would
//! refuse it.

use backnine::proto::bot_service_client::BotServiceClient;
use backnine::proto::{self, seen_event::Kind};
use prost::Message;

use crate::bot::{Bot, hello};
use crate::calls::*;
use crate::replays::stored;
use crate::rig::{Server, fresh_id};
use crate::usage::largest_order;

const MAX_ANSWER: usize = 4 << 20;

#[tokio::test]
async fn a_match_whose_scores_pass_the_limit_is_read_whole_in_smaller_answers() {
    let (server, key) = (Server::with(&["--equal-priority"]).await, fresh_id());
    let mut bot = Bot::welcomed(&server, &key, hello("mine")).await.unwrap();
    // Each of the bot's seats is told of each hole.
    let id = server.try_create(&key, largest_order(&["mine"; 9], 1)).await.unwrap().match_id;
    let (mut bytes, mut outcomes) = (0, 0);
    while outcomes < 2 * 9 {
        let message = bot.next().await.unwrap();
        (bytes, outcomes) = (bytes + message.encoded_len(), outcomes + message.outcomes.len());
        for asked in &message.decisions {
            bot.answer(asked, some_move(asked.decision.as_ref().unwrap()));
        }
    }
    assert!(bytes > MAX_ANSWER);
    assert!(server.export(&key, &id).await.contains("matchEnded"));

    let id = server.try_create(&key, largest_order(&[], 9)).await.unwrap().match_id;
    server.play_out(&key, &id).await;
    let events = server.play_out(&key, &id).await;
    assert!(events.iter().map(Message::encoded_len).sum::<usize>() > MAX_ANSWER);
    let strokes =
        |hole: &proto::HoleScored| hole.scores.iter().map(|it| it.strokes).collect::<Vec<_>>();
    let scored = events.iter().filter_map(|event| match &event.kind {
        Some(Kind::HoleScored(hole)) => Some(strokes(hole)),
        _ => None,
    });
    assert!(server.view(&key, &id).await.scorecard.iter().map(strokes).eq(scored));

    let mut framed = 0;
    while framed < events.len() {
        let from_seq = framed as u32 + 1;
        let request = proto::GetFramesRequest {
            log: stored(&id),
            from_seq,
            count: 1000,
            ..Default::default()
        };
        let frames =
            server.replays().get_frames(by(&key, request)).await.unwrap().into_inner().frames;
        assert_eq!(frames[0].event.as_ref().unwrap().seq, from_seq);
        framed += frames.len();
    }
}

#[tokio::test]
async fn a_list_of_large_bots_comes_whole_in_short_pages() {
    let (server, key) = (Server::start().await, fresh_id());
    let names: Vec<_> = (0..270).map(|number| format!("bot-{number:03}")).collect();
    for name in &names {
        let hello = proto::Hello { games: vec!["g".repeat(64); 256], ..hello(name) };
        Bot::welcomed(&server, &key, hello).await.unwrap();
    }
    let (mut client, mut bots) = (BotServiceClient::new(server.channel.clone()), Vec::new());
    let mut request = proto::ListBotsRequest { page_size: 500, ..Default::default() };
    while bots.is_empty() || !request.page_token.is_empty() {
        let page = client.list_bots(request.clone()).await.unwrap().into_inner();
        request.page_token = page.next_page_token;
        bots.extend(page.bots);
    }
    assert!(bots.iter().map(Message::encoded_len).sum::<usize>() > MAX_ANSWER);
    assert!(bots.into_iter().filter(|bot| !bot.built_in).map(|bot| bot.name).eq(names));
}
