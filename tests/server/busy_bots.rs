//! Remote bots that limit their matches, decline, drain, or come back after a while.

use std::process::Stdio;
use std::sync::{Arc, Mutex};

use backnine::proto::replay_service_client::ReplayServiceClient;
use backnine::proto::{self, EndReason, PlayRequest, outcome};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

use crate::bot::{Bot, hello};
use crate::calls::*;
use crate::rig::{Server, command, eventually, fresh_id};

fn with_bot() -> proto::CreateMatchRequest {
    proto::CreateMatchRequest { holes: Some(2), ..order(&["mine", "greedy"]) }
}

/// Plays until a match ends, and gives the ids of the seatings on the way.
async fn finish_one(bot: &mut Bot) -> (Vec<String>, proto::MatchEnded) {
    let mut seated = Vec::new();
    loop {
        let message = bot.next().await.unwrap();
        seated.extend(message.seatings.into_iter().map(|seating| seating.match_id));
        for asked in &message.decisions {
            bot.answer(asked, some_move(asked.decision.as_ref().unwrap()));
        }
        for outcome in message.outcomes {
            if let Some(outcome::Kind::MatchEnded(end)) = outcome.kind {
                return (seated, end);
            }
        }
    }
}

#[tokio::test]
async fn a_bot_gets_no_more_matches_at_once_than_it_takes() {
    let (server, key) = (Server::start().await, fresh_id());
    drop(Bot::welcomed(&server, &key, hello("mine")).await.unwrap());
    server.create(with_bot()).await;
    server.create(with_bot()).await;
    let one = proto::Hello { max_matches: 1, ..hello("mine") };
    let mut bot = Bot::connect(&server, &key, one).await.unwrap();
    let first = bot.next().await.unwrap();
    assert_eq!((first.seatings.len(), first.decisions.len()), (1, 1));
    assert_eq!(reason(server.try_create("", with_bot()).await), "LIMIT_REACHED");

    bot.answer(&first.decisions[0], some_move(first.decisions[0].decision.as_ref().unwrap()));
    let seated = [finish_one(&mut bot).await.0, finish_one(&mut bot).await.0].concat();
    assert!(seated.len() == 1 && seated[0] != first.seatings[0].match_id);
    server.create(with_bot()).await;
}

#[tokio::test]
async fn a_declined_seat_resigns_or_aborts_a_match_that_has_not_begun() {
    let server = Server::start().await;
    let mut bot = Bot::welcomed(&server, &fresh_id(), hello("mine")).await.unwrap();
    for (await_nonces, expected) in [(false, EndReason::Walkover), (true, EndReason::Aborted)] {
        let match_id =
            server.create(proto::CreateMatchRequest { await_nonces, ..with_bot() }).await.match_id;
        bot.next().await.unwrap();
        let decline = |seat| PlayRequest {
            declines: vec![proto::Decline { match_id: match_id.clone(), seat: Some(seat) }],
            ..Default::default()
        };
        bot.requests.send(decline(1)).unwrap();
        assert_eq!(bot.refusal().await.refusals[0].reason(), proto::ErrorReason::NotAllowed);
        bot.requests.send(decline(0)).unwrap();
        assert_eq!(finish_one(&mut bot).await.1.reason(), expected);
    }
}

#[tokio::test]
async fn a_stand_in_that_declines_before_the_deal_gives_the_seat_back() {
    let server = Server::start().await;
    let mut bot = Bot::welcomed(&server, &fresh_id(), hello("mine")).await.unwrap();
    let id = &server.create(order(&["open"; 2])).await.match_id;
    let token = &server.sit(id, "ann").await;
    let set = json!({"matchId": id, "requestId": fresh_id(), "player": players(&["mine"])[0]});
    server.set_seat(token, set).await.unwrap();
    let seat = bot.next().await.unwrap().seatings[0].seat;
    let declines = vec![proto::Decline { match_id: id.clone(), seat }];
    bot.requests.send(PlayRequest { declines, ..Default::default() }).unwrap();
    assert_eq!(bot.next().await.unwrap().outcomes[0].kind, Some(outcome::Kind::Unseated(true)));

    server.sit(id, "bob").await;
    assert_eq!(server.names(token, id).await, ["ann", "bob"]);
    assert!(server.view(token, id).await.decision.is_some());
}

#[tokio::test]
async fn a_draining_bot_finishes_its_matches_takes_no_more_and_is_then_let_go() {
    let server = Server::start().await;
    let mut bot = Bot::welcomed(&server, &fresh_id(), hello("mine")).await.unwrap();
    server.create(with_bot()).await;
    let asked = bot.decision().await;
    bot.requests.send(PlayRequest { drain: true, ..Default::default() }).unwrap();
    let mut bots = proto::bot_service_client::BotServiceClient::new(server.channel.clone());
    eventually("it is listed as busy", async || {
        let listed = bots.list_bots(proto::ListBotsRequest::default()).await.unwrap().into_inner();
        listed.bots.iter().any(|bot| bot.busy).then_some(())
    })
    .await;
    assert_eq!(reason(server.try_create("", with_bot()).await), "LIMIT_REACHED");
    let other = server.create(order(&["reserved", "open"])).await;
    let (id, host) = (&other.match_id, &other.host_token);
    let start = json!({"matchId": id, "fillWith": "mine"});
    assert_eq!(reason(server.start_match(host, start).await), "LIMIT_REACHED");
    let set = json!({"matchId": id, "seat": 1, "player": players(&["mine"])[0]});
    assert_eq!(reason(server.set_seat(host, set).await), "LIMIT_REACHED");

    bot.answer(&asked, some_move(asked.decision.as_ref().unwrap()));
    assert_eq!(finish_one(&mut bot).await.1.reason(), EndReason::Completed);
    assert_eq!(bot.responses.message().await.unwrap(), None);
}

#[tokio::test]
async fn a_bot_that_comes_back_hears_how_its_own_matches_ended_and_nothing_of_others() {
    let (mut server, key) = (Server::start().await, fresh_id());
    drop(Bot::welcomed(&server, &key, hello("mine")).await.unwrap());
    let (own, foreign) =
        (server.create(with_bot()).await, server.create(order(&["reserved", "greedy"])).await);
    for tickets in [&own, &foreign] {
        server.abort(&tickets.host_token, &tickets.match_id).await.unwrap();
    }
    server.restart();
    let known = |id: &str| proto::KnownSeat { match_id: id.into(), seat: Some(0), hole: 0 };
    let known_seats = vec![known(&own.match_id), known(&foreign.match_id), known(&"0".repeat(32))];
    let back = proto::Hello { known_seats, ..hello("mine") };
    let first = eventually("the server is back", async || {
        Bot::connect(&server, &key, back.clone()).await.ok()?.next().await.ok()
    })
    .await;
    assert_eq!((first.seatings.len(), first.outcomes.len()), (1, 3));
    for outcome in first.outcomes {
        let Some(outcome::Kind::MatchEnded(end)) = outcome.kind else { panic!() };
        assert_eq!(end.reason() == EndReason::Aborted, outcome.match_id == own.match_id);
        assert_eq!(end == proto::MatchEnded::default(), outcome.match_id != own.match_id);
    }
}

#[tokio::test]
async fn a_bot_that_comes_back_is_unseated_from_its_lost_seats_and_from_no_others() {
    let (server, key) = (Server::start().await, fresh_id());
    drop(Bot::welcomed(&server, &key, hello("mine")).await.unwrap());
    let mut made = Vec::new();
    for names in [["greedy", "mine"], ["greedy", "reserved"]] {
        let tickets = server.create(order(&names)).await;
        let random = &players(&["random"])[0];
        let set = json!({"matchId": tickets.match_id, "requestId": fresh_id(), "seat": 1, "player": random});
        server.set_seat(&tickets.host_token, set).await.unwrap();
        made.push(tickets.match_id);
    }
    let renumbered = server.create(order(&["open", "mine", "greedy"])).await;
    let start = json!({"matchId": renumbered.match_id});
    server.start_match(&renumbered.host_token, start).await.unwrap();

    let (unseated, gone) =
        (outcome::Kind::Unseated(true), outcome::Kind::MatchEnded(Default::default()));
    for (id, kind) in [(&made[0], &unseated), (&made[1], &gone), (&renumbered.match_id, &unseated)]
    {
        let known_seats = vec![proto::KnownSeat { match_id: id.clone(), seat: Some(1), hole: 0 }];
        let back = proto::Hello { known_seats, ..hello("mine") };
        let first = Bot::connect(&server, &key, back).await.unwrap().next().await.unwrap();
        let told = proto::Outcome { match_id: id.clone(), seat: Some(1), kind: Some(kind.clone()) };
        assert_eq!(first.outcomes, [told]);
    }
}

#[tokio::test]
async fn a_decisions_text_has_the_table_and_the_moves_and_no_card_of_another_seats() {
    let server = Server::start().await;
    let wordy = proto::Hello { include_text: true, ..hello("mine") };
    let mut bot = Bot::welcomed(&server, &fresh_id(), wordy).await.unwrap();
    let practice = Some(proto::Practice { seed: Some(1), ..Default::default() });
    server.create(proto::CreateMatchRequest { practice, holes: Some(9), ..with_bot() }).await;
    let mut draws = 0;
    for _ in 0..15 {
        let asked = bot.decision().await;
        assert!(
            asked.text.contains("Pile [") && asked.text.contains("\nLegal moves: "),
            "{}",
            asked.text
        );
        draws += asked.text.matches("seat 1 draws").count();
        assert_eq!(
            asked.text.matches("seat 1 draws").count(),
            asked.text.matches("seat 1 draws a card").count()
        );
        bot.answer(&asked, some_move(asked.decision.as_ref().unwrap()));
    }
    assert!(draws > 0);
}

#[tokio::test]
async fn a_fork_is_ephemeral_if_its_source_is() {
    let server = Server::start().await;
    for ephemeral in [true, false] {
        let practice = Some(proto::Practice::default());
        let source =
            proto::CreateMatchRequest { ephemeral, practice, ..order(&["reserved", "greedy"]) };
        let source = server.create(source).await;
        let request = proto::ForkMatchRequest {
            request_id: fresh_id(),
            log: Some(proto::LogSource {
                source: Some(proto::log_source::Source::MatchId(source.match_id)),
            }),
            players: players(&["reserved", "greedy"]),
            ..Default::default()
        };
        let mut replays = ReplayServiceClient::new(server.channel.clone());
        let fork = replays
            .fork_match(by(&source.host_token, request))
            .await
            .unwrap()
            .into_inner()
            .tickets
            .unwrap();
        assert_eq!(
            server.view(&fork.host_token, &fork.match_id).await.r#match.unwrap().ephemeral,
            ephemeral
        );
    }
}

/// Passes connections on to a server, and gives the tasks that do so.
async fn relay(to: String) -> (String, Arc<Mutex<JoinSet<()>>>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let connections = Arc::new(Mutex::new(JoinSet::new()));
    let open = connections.clone();
    tokio::spawn(async move {
        while let Ok((mut near, _)) = listener.accept().await {
            let mut far = TcpStream::connect(&to).await.unwrap();
            let copy = async move { drop(copy_bidirectional(&mut near, &mut far).await) };
            open.lock().unwrap().spawn(copy);
        }
    });
    (address, connections)
}

#[tokio::test]
async fn the_bot_command_drains_to_the_end_of_its_match_across_a_lost_connection() {
    let server = Server::start().await;
    let (address, connections) = relay(server.address.clone()).await;
    let first_move =
        r#"while read -r line; do line=${line#*'"legal":["'}; echo "${line%%\"*}"; done"#;
    std::fs::write(server.path("mine.sh"), first_move).unwrap();
    let program = format!("stdio:sh {}", server.path("mine.sh").display());
    let bot =
        command(&["bot", &program, "--name=mine", "--server", &address, "--key", &fresh_id()]);
    let mut bot = tokio::process::Command::from(bot);
    let mut bot = bot.stderr(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
    let mut said = BufReader::new(bot.stderr.take().unwrap()).lines();
    let mut until_it_says = async |words| {
        while !said.next_line().await.unwrap().expect(words).contains(words) {}
    };

    until_it_says("is connected").await;
    let one_hole = proto::CreateMatchRequest { holes: Some(1), ..order(&["mine", "reserved"]) };
    let tickets = server.create(one_hole).await;
    let (id, token) = (&tickets.match_id, &tickets.seat_tokens[1]);
    let has_moved = async || (server.info(token, id).await.to_move == [1]).then_some(());
    eventually("the bot's tee-off", has_moved).await;
    kill_process(Pid::from_raw(bot.id().unwrap() as i32).unwrap(), Signal::INT).unwrap();
    until_it_says("finishing its matches (1 left)").await;
    connections.lock().unwrap().abort_all();
    until_it_says("is connected").await;

    assert_eq!(ending(&server.play_out(token, id).await).reason(), EndReason::Completed);
    assert!(bot.wait().await.unwrap().success());
}
