//! `GameService`, and house rules on a server.

use backnine::proto::{self, game_service_client::GameServiceClient};

use crate::calls::*;
use crate::rig::Server;

#[tokio::test]
async fn a_folder_of_house_rules_is_listed_page_by_page_and_played() {
    let server = Server::with(&["--games", "examples/rules"]).await;
    let (mut names, mut request) =
        (Vec::new(), proto::ListGamesRequest { page_size: 3, ..Default::default() });
    loop {
        let page = GameServiceClient::new(server.channel.clone())
            .list_games(request.clone())
            .await
            .unwrap()
            .into_inner();
        names.extend(page.games.into_iter().map(|rules| rules.name));
        request.page_token = page.next_page_token;
        if request.page_token.is_empty() {
            break;
        }
    }
    let files =
        ["games", "examples/rules"].map(|folder| std::fs::read_dir(folder).unwrap().count());
    assert!(names.is_sorted_by(|a, b| a < b) && names.len() == files[0] + files[1], "{names:?}");
    for name in names {
        let tickets = server
            .create(proto::CreateMatchRequest {
                rules: game(&name),
                ..order(&["random", "greedy"])
            })
            .await;
        assert_eq!(
            ending(&server.play_out(&tickets.host_token, &tickets.match_id).await).totals.len(),
            2
        );
    }
}

#[tokio::test]
async fn inline_rules_may_extend_a_game_but_never_a_file() {
    let server = Server::start().await;
    let request = |text: &str| proto::CreateMatchRequest {
        rules: toml(text),
        ..order(&["reserved", "greedy"])
    };
    let tickets = server.create(request("extends = 'golf-6'\ngrid.columns = 5")).await;
    assert_eq!(
        server.decision(&tickets.seat_tokens[0], &tickets.match_id).await.legal_moves.len(),
        10
    );

    let path = std::fs::canonicalize("games/golf-6.toml").unwrap();
    for path in [path.to_str().unwrap(), "games/golf-6.toml"] {
        assert_eq!(
            reason(server.try_create("", request(&format!("extends = '{path}'"))).await),
            "INVALID_RULES"
        );
    }
}

#[tokio::test]
async fn a_scored_hand_says_what_cancelled_and_which_bonus_applied() {
    let server = Server::start().await;
    let mut games = GameServiceClient::new(server.channel.clone());
    let request =
        |hand: &str| proto::ScoreHandRequest { rules: game("play-nine"), hand: hand.into() };
    let score =
        games.score_hand(request("7 7 3 12 / 7 7 3 0")).await.unwrap().into_inner().score.unwrap();
    assert_eq!((score.strokes, score.counts), (Some(2), vec![0, 0, 0, 12, 0, 0, 0, 0]));
    let bonus = score.combinations.iter().find(|combination| combination.bonus != 0).unwrap();
    assert_eq!((bonus.bonus, &bonus.slots[..]), (-10, &[0, 1, 4, 5][..]));
    assert_eq!(reason(games.score_hand(request("7 7 3 / 7 7 3")).await), "INVALID_HAND");
}
