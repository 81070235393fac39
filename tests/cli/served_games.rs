//! `GameService`, on a server that was given a folder of house rules.

use std::fs;

use backnine::proto::game_service_client::GameServiceClient;
use backnine::proto::rules_source::Source;
use backnine::proto::{GetRulesRequest, ListGamesRequest, RulesSource, ScoreHandRequest};
use tonic::transport::Channel;
use tonic::{Code, Status};

use crate::run::{Listening, backnine};

async fn serve(dir: &str) -> (Listening, GameServiceClient<Channel>) {
    let server = Listening::serve(&["--games", dir]);
    let client = GameServiceClient::connect(server.url.clone()).await.unwrap();
    (server, client)
}

fn source(source: Source) -> Option<RulesSource> {
    Some(RulesSource { source: Some(source) })
}

#[track_caller]
fn is_refusal(status: Status, code: Code, reason: &str, words: &str) {
    assert_eq!(status.code(), code);
    assert_eq!(status.metadata().get("backnine-reason").unwrap(), reason);
    assert!(status.message().contains(words), "{}", status.message());
}

#[tokio::test]
async fn pages_list_every_game_once_whatever_the_case_of_its_name() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("ours.toml"), "extends = 'golf-6'\nname = 'Ours'").unwrap();
    let dir = dir.path().to_str().unwrap();
    let (_server, mut client) = serve(dir).await;
    let listing = backnine(&["games", "--games", dir]).success();
    let mut page_token = String::new();
    for line in listing.lines() {
        let request = ListGamesRequest { page_size: 1, page_token };
        let page = client.list_games(request).await.unwrap().into_inner();
        assert_eq!(line.split(' ').next(), Some(page.games[0].name.as_str()));
        page_token = page.next_page_token;
    }
    assert!(listing.contains("Ours") && page_token.is_empty());
}

#[tokio::test]
async fn rules_are_the_same_by_name_in_full_and_as_text() {
    let (_server, mut client) = serve("examples/rules").await;
    let mut get = async |rules| {
        client.get_rules(GetRulesRequest { rules: source(rules) }).await.unwrap().into_inner()
    };
    let named = get(Source::Game("square-dance".into())).await;
    let text = include_str!("../../examples/rules/square-dance.toml");
    assert_eq!(get(Source::Rules(named.rules.clone().unwrap())).await, named);
    assert_eq!(get(Source::Toml(text.into())).await, named);
    assert_eq!(backnine(&["games", "examples/rules/square-dance.toml"]).success(), named.sheet);
}

#[tokio::test]
async fn no_request_makes_the_server_read_a_file() {
    let (_server, mut client) = serve("examples/rules").await;
    let mut refusal =
        async |rules| client.get_rules(GetRulesRequest { rules: source(rules) }).await.unwrap_err();
    for path in ["games/golf-6.toml", "knockers-golf.toml"] {
        let status = refusal(Source::Toml(format!("extends = '{path}'"))).await;
        is_refusal(status, Code::InvalidArgument, "INVALID_RULES", "line 1: extends: ");
        is_refusal(
            refusal(Source::Game(path.into())).await,
            Code::NotFound,
            "GAME_NOT_FOUND",
            path,
        );
    }
}

#[tokio::test]
async fn a_score_says_what_cancelled_and_a_bad_hand_says_why_not() {
    let (_server, mut client) = serve("examples/rules").await;
    let request = |hand: &str| ScoreHandRequest {
        rules: source(Source::Toml("extends = 'knockers-golf'\npatterns.pair.bonus = -1".into())),
        hand: hand.into(),
    };
    let reply = client.score_hand(request("q 5 / Q a")).await.unwrap().into_inner();
    let score = reply.score.unwrap();
    assert_eq!((score.strokes, score.counts), (Some(5), vec![0, 5, 0, 1]));
    assert_eq!((&score.combinations[0].cancelled, score.combinations[0].bonus), (&vec![0, 2], -1));
    assert!(reply.explanation.contains("pair: Q Q in slots 0, 2 cancel and earn -1"));

    let status = client.score_hand(request("Q 5 / Q")).await.unwrap_err();
    is_refusal(status, Code::InvalidArgument, "INVALID_HAND", "row 2 has 1 card");
}
