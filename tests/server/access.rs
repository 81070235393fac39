//! Who may call what. One table covers every RPC, and a test fails if one is missing from it.

use std::collections::BTreeSet;

use backnine::proto::{self, log_source::Source};
use prost::Message;
use tonic::codegen::http::uri::PathAndQuery;
use tonic::{Code, Status};

use crate::calls::*;
use crate::remote_bots::{Bot, hello};
use crate::rig::{Server, backnine, eventually, fresh_id};
use crate::seat_streams::watch_call;

/// The columns of the table. `seat` has the pending decision that a move names.
const CALLERS: [&str; 8] = [
    "nobody",
    "spectator",
    "seat",
    "other seat",
    "other match",
    "host",
    "owner's key",
    "other key",
];

/// What each caller gets, on a server with keys, for an unlisted match that is not practice and
/// is still running: `ok`, `who` (BAD_CREDENTIALS), `no` (NOT_ALLOWED), or another reason.
#[rustfmt::skip]
const TABLE: &[(&str, [&str; 8])] = &[
    ("GameService/ListGames",     ["ok"; 8]),
    ("GameService/GetRules",      ["ok"; 8]),
    ("GameService/ScoreHand",     ["ok"; 8]),
    ("BotService/ListBots",       ["ok"; 8]),
    ("EnvService/GetLayout",      ["ok"; 8]),
    ("MatchService/ListMatches",  ["ok"; 8]),
    ("MatchService/PlayMatches",  ["ok"; 8]), // Its calls are answered as the rows below say.
    ("MatchService/CreateMatch",  KEYS_ONLY),
    ("MatchService/ListChanges",  KEYS_ONLY),
    ("MatchService/JoinOrCreate", KEYS_ONLY),
    ("BotService/Play",           KEYS_ONLY),
    ("ArenaService/RunArena",     KEYS_ONLY),
    ("ArenaService/StopArena",    KEYS_ONLY),
    ("EnvService/RunEnv",         KEYS_ONLY),
    ("ReplayService/ImportLog",   KEYS_ONLY),
    ("MatchService/JoinMatch",    ["who", "SEAT_TAKEN", "ok", "ok", "who", "SEAT_TAKEN", "SEAT_TAKEN", "SEAT_TAKEN"]),
    ("MatchService/GetView",      VIEWERS),
    ("MatchService/WatchMatch",   VIEWERS),
    ("MatchService/SubmitMove",   ["who", "no", "ok", "STALE_DECISION", "who", "no", "no", "no"]),
    ("MatchService/ResignMatch",  ["who", "no", "ok", "ok", "who", "no", "no", "no"]),
    ("MatchService/GetHint",      ["who", "no", "NOT_PRACTICE", "NOT_PRACTICE", "who", "no", "no", "no"]),
    ("MatchService/AbortMatch",   HOST_ONLY),
    ("MatchService/StartMatch",   HOST_ONLY),
    ("MatchService/SetClock",     HOST_ONLY),
    ("MatchService/SetSeat",      ["who", "no", "ok", "no", "who", "ok", "ok", "no"]),
    ("MatchService/Rematch",      ["who", "no", RUNNING, RUNNING, "who", RUNNING, RUNNING, "no"]),
    ("MatchService/AdvanceClock", ["who", "who", "who", "who", "who", "who", "no", "no"]),
    ("MatchService/DeleteMatch",  ["who", "no", "no", "no", "who", RUNNING, RUNNING, "no"]),
    ("ReplayService/ExportLog",   NOT_YET),
    ("ReplayService/VerifyLog",   NOT_YET),
    ("ReplayService/GetFrames",   NOT_YET), // Of a seat. text.rs has a spectator's.
    ("ReplayService/ForkMatch",   NOT_YET),
    ("ReplayService/ReviewMatch", NOT_YET),
];
const RUNNING: &str = "MATCH_RUNNING";
const KEYS_ONLY: [&str; 8] = ["who", "who", "who", "who", "who", "who", "ok", "ok"];
const HOST_ONLY: [&str; 8] = ["who", "no", "no", "no", "who", "ok", "ok", "no"];
const VIEWERS: [&str; 8] = ["who", "ok", "ok", "ok", "who", "ok", "ok", "no"];
const NOT_YET: [&str; 8] = ["who", RUNNING, RUNNING, RUNNING, "who", RUNNING, RUNNING, "no"];

/// Sends one good request to any RPC, and reads its first answer.
async fn call(server: &Server, rpc: &str, bearer: &str, id: &str, file: &[u8]) -> String {
    async fn send(
        server: &Server,
        rpc: &str,
        bearer: &str,
        message: impl Message + 'static,
    ) -> Result<(), Status> {
        let mut client = tonic::client::Grpc::new(server.channel.clone());
        client.ready().await.unwrap();
        let path = PathAndQuery::try_from(format!("/backnine.v1.{rpc}")).unwrap();
        let answers = client
            .server_streaming(
                by(bearer, message),
                path,
                tonic_prost::ProstCodec::<_, ()>::default(),
            )
            .await?;
        answers.into_inner().message().await.map(drop)
    }
    macro_rules! send {
        ($request:ident { $($field:ident $(: $value:expr)?),* $(,)? }) => {{
            #[allow(clippy::needless_update, reason = "some requests have no other field")]
            let request = proto::$request { $($field $(: $value)?,)* ..Default::default() };
            send(server, rpc, bearer, request).await
        }};
    }
    let (rules, log) =
        (game("play-nine"), Some(proto::LogSource { source: Some(Source::MatchId(id.into())) }));
    let outcome = match rpc.split_once('/').unwrap().1 {
        "ListGames" | "StopArena" | "ListBots" | "ListMatches" | "ListChanges" => {
            send(server, rpc, bearer, ()).await
        }
        "GetRules" => send(server, rpc, bearer, proto::GetRulesRequest { rules }).await,
        "ScoreHand" => {
            send(
                server,
                rpc,
                bearer,
                proto::ScoreHandRequest { rules, hand: "1 2 3 4 / 1 2 3 4".into() },
            )
            .await
        }
        "GetLayout" => send(server, rpc, bearer, proto::GetLayoutRequest { rules, seats: 2 }).await,
        "CreateMatch" => send(server, rpc, bearer, order(&["reserved", "greedy"])).await,
        "Play" => send!(PlayRequest { hello: Some(hello(&fresh_id())) }),
        "RunArena" => send!(RunArenaRequest {
            rules,
            bots: vec!["greedy".into(), "random".into()],
            matches: 2,
        }),
        "RunEnv" => send(server, rpc, bearer, proto::RunEnvRequest::default()).await,
        "ImportLog" => send!(ImportLogRequest { request_id: fresh_id(), file: file.into() }),
        "JoinMatch" => send(server, rpc, bearer, join_request(id, "")).await,
        "SubmitMove" => send(server, rpc, bearer, move_request(id, 1, flip(0))).await,
        "PlayMatches" => send!(PlayMatchesRequest { call: Some(watch_call(id)) }),
        "JoinOrCreate" => send!(JoinOrCreateRequest {
            request_id: fresh_id(),
            template: Some(order(&["open"; 2]))
        }),
        "SetSeat" => send!(SetSeatRequest {
            match_id: id.into(),
            request_id: fresh_id(),
            seat: Some(0),
            player: players(&["greedy"]).pop()
        }),
        "SetClock" => send!(SetClockRequest {
            match_id: id.into(),
            request_id: fresh_id(),
            change: Some(proto::set_clock_request::Change::Pause(true))
        }),
        "AdvanceClock" => send!(AdvanceClockRequest { ms: 1 }),
        "GetFrames" => send!(GetFramesRequest {
            log,
            viewer: Some(proto::get_frames_request::Viewer::Seat(0))
        }),
        "VerifyLog" | "ReviewMatch" => {
            send(server, rpc, bearer, proto::VerifyLogRequest { log }).await
        }
        "ForkMatch" => send!(ForkMatchRequest {
            request_id: fresh_id(),
            log,
            seq: 2,
            players: players(&["reserved"; 2]),
        }),
        // Each of the others has the match's id as its first field, and needs no more.
        _ => {
            send(
                server,
                rpc,
                bearer,
                proto::GetViewRequest { match_id: id.into(), include_text: false },
            )
            .await
        }
    };
    match outcome.is_ok() {
        true => "ok".into(),
        false => reason(outcome).replace("BAD_CREDENTIALS", "who").replace("NOT_ALLOWED", "no"),
    }
}

#[test]
fn the_table_has_every_rpc() {
    let files = prost_types::FileDescriptorSet::decode(proto::DESCRIPTORS).unwrap().file;
    let services = files.iter().flat_map(|file| &file.service);
    let rpcs = services.flat_map(|service| {
        service.method.iter().map(|method| format!("{}/{}", service.name(), method.name()))
    });
    assert_eq!(rpcs.collect::<BTreeSet<_>>(), TABLE.iter().map(|row| row.0.into()).collect());
}

#[tokio::test]
async fn every_rpc_lets_in_exactly_the_callers_that_the_table_says() {
    let server = Server::start().await;
    let finished = server.create(order(&["greedy", "greedy"])).await;
    server.play_out(&finished.host_token, &finished.match_id).await;
    server.log(&finished.match_id);
    let file = std::fs::read(server.path("log.jsonl")).unwrap();
    let (owner, other_key) = (server.new_key("owner").await, server.new_key("other").await);
    let other = server.try_create(&owner, order(&["reserved"; 2])).await.unwrap();

    for (rpc, expected) in TABLE {
        for (column, caller) in CALLERS.iter().enumerate() {
            let clock = Some(proto::Clock { decision_ms: 3_600_000, ..Default::default() });
            let timed = proto::CreateMatchRequest { clock, ..order(&["reserved"; 2]) };
            let own = server.try_create(&owner, timed).await.unwrap();
            let bearers = [
                "",
                &own.spectator_token,
                &own.seat_tokens[0],
                &own.seat_tokens[1],
                &other.seat_tokens[0],
                &own.host_token,
                &owner,
                &other_key,
            ];
            assert_eq!(
                call(&server, rpc, bearers[column], &own.match_id, &file).await,
                expected[column],
                "{rpc} by {caller}"
            );
        }
    }
}

#[tokio::test]
async fn a_log_opens_to_its_practice_host_at_once_and_to_others_when_the_match_is_over() {
    let server = Server::start().await;
    for (practice, listed) in [(true, true), (true, false), (false, true), (false, false)] {
        let request = proto::CreateMatchRequest {
            practice: practice.then(Default::default),
            listed,
            ..order(&["reserved"; 2])
        };
        let tickets = server.create(request).await;
        let callers = [&*tickets.host_token, &tickets.seat_tokens[0], &tickets.spectator_token, ""];
        let running = [
            if practice { "ok" } else { RUNNING },
            RUNNING,
            RUNNING,
            if listed { RUNNING } else { "who" },
        ];
        for expected in [running, ["ok", "ok", "ok", if listed { "ok" } else { "who" }]] {
            for (rpc, _) in TABLE.iter().filter(|row| row.1 == NOT_YET) {
                for (bearer, expected) in callers.iter().zip(expected) {
                    assert_eq!(
                        call(&server, rpc, bearer, &tickets.match_id, &[]).await,
                        expected,
                        "{rpc}, {practice}, {listed}"
                    );
                }
            }
            let (id, token) = (&tickets.match_id, &tickets.seat_tokens[0]);
            let _ = server.submit(token, move_request(id, 1, flip(0))).await;
            server.abort(&tickets.host_token, id).await.unwrap();
        }
    }
}

#[tokio::test]
async fn a_revoked_key_stops_working_and_ends_its_bots_stream_but_its_seats_play_on() {
    let server = Server::start().await;
    let key = server.new_key("app").await;
    let tickets = server.try_create(&key, order(&["reserved", "greedy"])).await.unwrap();
    let mut bot = Bot::welcomed(&server, &key, hello("mine")).await.unwrap();
    assert_eq!(
        reason(server.try_create(&fresh_id(), order(&["greedy"; 2])).await),
        "BAD_CREDENTIALS"
    );

    assert!(backnine(&["keys", "revoke", "app", "--store", &server.store]).status.success());
    let ended = eventually("the stream ending", async || bot.next().await.err()).await;
    assert_eq!(ended.code(), Code::Unauthenticated);
    for bearer in [&*key, ""] {
        assert_eq!(
            reason(server.try_create(bearer, order(&["greedy"; 2])).await),
            "BAD_CREDENTIALS"
        );
    }
    assert_eq!(
        ending(&server.play_out(&tickets.seat_tokens[0], &tickets.match_id).await).totals.len(),
        2
    );
    let listed =
        String::from_utf8(backnine(&["keys", "list", "--store", &server.store]).stdout).unwrap();
    assert!(listed.contains("revoked  app") && !listed.contains(&key), "{listed}");
}

#[test]
fn an_address_that_others_can_reach_is_refused_without_keys() {
    let output = backnine(&["serve", "--listen", "0.0.0.0:0", "--store", "memory"]);
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(
        output.status.code() == Some(1) && said.contains("keys create") && said.contains("--open"),
        "{said}"
    );
}

#[tokio::test]
async fn a_server_that_is_told_to_be_open_asks_for_no_key() {
    let mut keyed = Server::on(None, &[]);
    keyed.new_key("app").await;
    keyed.kill();
    let open = Server::on(Some(keyed.store.clone()), &["--open"]);
    assert_eq!(open.create(order(&["reserved"; 2])).await.seat_tokens.len(), 2);
}
