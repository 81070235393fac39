//! Logs on a server: export, import, verify, frames, forks and reviews.

use backnine::proto::get_frames_request::Viewer;
use backnine::proto::log_source::Source;
use backnine::proto::replay_service_client::ReplayServiceClient;
use backnine::proto::{self, seen_event::Kind};
use tonic::Status;
use tonic::transport::Channel;

use crate::calls::*;
use crate::rig::{Server, backnine, fresh_id};

pub fn stored(id: &str) -> Option<proto::LogSource> {
    Some(proto::LogSource { source: Some(Source::MatchId(id.into())) })
}

fn sent(text: &str) -> Option<proto::LogSource> {
    Some(proto::LogSource { source: Some(Source::File(text.into())) })
}

pub fn fork_order(
    log: Option<proto::LogSource>,
    seq: u32,
    names: &[&str],
) -> proto::ForkMatchRequest {
    let (request_id, players) = (fresh_id(), players(names));
    proto::ForkMatchRequest { request_id, log, seq, players, ..Default::default() }
}

impl Server {
    pub fn replays(&self) -> ReplayServiceClient<Channel> {
        ReplayServiceClient::new(self.channel.clone())
    }

    async fn download(&self, bearer: &str, id: &str) -> Result<String, Status> {
        let request = by(bearer, proto::ExportLogRequest { match_id: id.into() });
        let (mut pieces, mut file) =
            (self.replays().export_log(request).await?.into_inner(), vec![]);
        while let Some(piece) = pieces.message().await? {
            assert!(piece.data.ends_with(b"\n"));
            file.extend(piece.data);
        }
        Ok(String::from_utf8(file).unwrap())
    }

    async fn upload(&self, file: &str) -> Result<proto::Tickets, Status> {
        let request =
            proto::ImportLogRequest { request_id: fresh_id(), file: file.into(), listed: false };
        Ok(self.replays().import_log(request).await?.into_inner().tickets.unwrap())
    }

    async fn verdict(
        &self,
        bearer: &str,
        log: Option<proto::LogSource>,
    ) -> Result<proto::VerifyLogResponse, Status> {
        Ok(self
            .replays()
            .verify_log(by(bearer, proto::VerifyLogRequest { log }))
            .await?
            .into_inner())
    }

    async fn fork(
        &self,
        bearer: &str,
        request: proto::ForkMatchRequest,
    ) -> Result<proto::Tickets, Status> {
        Ok(self.replays().fork_match(by(bearer, request)).await?.into_inner().tickets.unwrap())
    }

    /// A finished match between bots, and its log.
    async fn finished(&self, holes: u32) -> (proto::Tickets, String) {
        let request =
            proto::CreateMatchRequest { holes: Some(holes), ..order(&["greedy", "random"]) };
        let tickets = self.create(request).await;
        self.play_out(&tickets.spectator_token, &tickets.match_id).await;
        let log = self.download(&tickets.spectator_token, &tickets.match_id).await.unwrap();
        (tickets, log)
    }

    /// The reason that each call on a stored log gives, or "" if it succeeds.
    async fn every_road(&self, bearer: &str, id: &str) -> [String; 5] {
        let viewer = Some(Viewer::AllCards(true));
        let frames = proto::GetFramesRequest { log: stored(id), viewer, ..Default::default() };
        let review = proto::ReviewMatchRequest { log: stored(id), seat: None };
        let outcomes = [
            self.download(bearer, id).await.map(drop),
            self.verdict(bearer, stored(id)).await.map(drop),
            self.replays().get_frames(by(bearer, frames)).await.map(drop),
            self.replays().review_match(by(bearer, review)).await.map(drop),
            self.fork(bearer, fork_order(stored(id), 0, &["reserved", "open"])).await.map(drop),
        ];
        outcomes.map(|outcome| if outcome.is_ok() { String::new() } else { reason(outcome) })
    }
}

#[tokio::test]
async fn no_call_on_a_log_opens_a_running_match_but_to_a_practice_host() {
    let server = Server::start().await;
    for practice in [None, Some(proto::Practice::default())] {
        let host_gets = if practice.is_some() { "" } else { "MATCH_RUNNING" };
        let request =
            proto::CreateMatchRequest { practice, listed: true, ..order(&["reserved", "greedy"]) };
        let tickets = server.create(request).await;
        let id = &tickets.match_id;
        for bearer in ["", &tickets.spectator_token, &tickets.seat_tokens[0]] {
            assert_eq!(server.every_road(bearer, id).await, ["MATCH_RUNNING"; 5]);
        }
        assert_eq!(server.every_road(&tickets.host_token, id).await, [host_gets; 5]);
        server.abort(&tickets.host_token, id).await.unwrap();
        assert_eq!(server.every_road("", id).await, [""; 5]);
    }
}

#[tokio::test]
async fn an_unlisted_log_needs_a_token_and_a_sent_one_needs_any_key_that_is_asked_for() {
    let server = Server::start().await;
    let (tickets, log) = server.finished(1).await;
    assert_eq!(server.every_road("", &tickets.match_id).await, ["BAD_CREDENTIALS"; 5]);
    let key = server.new_key("app").await;
    assert_eq!(reason(server.verdict("", sent(&log)).await), "BAD_CREDENTIALS");
    assert!(server.verdict(&key, sent(&log)).await.unwrap().complete);
}

#[tokio::test]
async fn a_long_log_comes_back_from_import_the_same_but_for_its_id() {
    let mut server = Server::start().await;
    let (old, log) = server.finished(30).await;
    let new = server.upload(&log.replace('\n', "\r\n")).await.unwrap();
    server.restart();
    let again = server.download(&new.spectator_token, &new.match_id).await.unwrap();
    assert!(again == log.replace(&old.match_id, &new.match_id) && log.len() > 100_000);
}

#[tokio::test]
async fn a_wrong_or_cut_log_is_reported_and_not_imported() {
    let server = Server::start().await;
    let (_, log) = server.finished(1).await;
    let (wrong, cut) = (log.replace("\"seq\":9,", "\"seq\":10,"), &log[..log.len() - 20]);
    let verdict = server.verdict("", sent(&wrong)).await.unwrap();
    assert_eq!((verdict.valid, verdict.events, verdict.mismatch.unwrap().line), (false, 8, 10));
    let verdict = server.verdict("", sent(cut)).await.unwrap();
    assert_eq!((verdict.valid, verdict.complete), (true, false));
    for file in [&wrong, cut, "not a log"] {
        assert_eq!(reason(server.upload(file).await), "INVALID_LOG");
    }
    assert_eq!(reason(server.verdict("", None).await), "INVALID_REQUEST");
}

#[tokio::test]
async fn frames_are_what_a_seat_was_sent_while_it_played() {
    let server = Server::start().await;
    let tickets = server.create(order(&["reserved", "greedy"])).await;
    let (id, token) = (&tickets.match_id, &tickets.seat_tokens[0]);
    let view = server.decision(token, id).await.view.unwrap();
    let events = server.play_out(token, id).await;
    let frames = async |from_seq, count, viewer| {
        let request = proto::GetFramesRequest {
            log: stored(id),
            from_seq,
            count,
            viewer: Some(viewer),
            include_text: false,
        };
        server.replays().get_frames(by(token, request)).await.map(|got| got.into_inner().frames)
    };
    let all = frames(0, 1000, Viewer::Seat(0)).await.unwrap();
    let kinds = all.iter().map(|frame| &frame.event.as_ref().unwrap().kind);
    assert!(kinds.eq(events.iter().map(|event| &event.kind)));
    let one = frames(view.seq, 0, Viewer::Seat(0)).await.unwrap();
    assert_eq!((one.len(), one[0].view.as_ref()), (1, Some(&view)));
    let open = frames(view.seq, 1, Viewer::AllCards(true)).await.unwrap().remove(0).view.unwrap();
    assert!(open.grids.iter().flat_map(|grid| &grid.slots).all(|slot| slot.card.is_some()));
    assert_eq!(frames(u32::MAX, 5, Viewer::Seat(0)).await.unwrap(), []);
    assert_eq!(reason(frames(1, 1, Viewer::Seat(2)).await), "INVALID_REQUEST");
}

#[tokio::test]
async fn a_fork_is_joined_played_out_and_verified_and_a_repeat_makes_no_second() {
    let server = Server::start().await;
    let (_, log) = server.finished(2).await;
    for redeal_for in [None, Some(1)] {
        let request = proto::ForkMatchRequest {
            redeal_for,
            ..fork_order(sent(&log), 20, &["greedy", "open"])
        };
        let tickets = server.fork("", request.clone()).await.unwrap();
        assert_eq!(server.fork("", request).await.unwrap(), tickets);
        let id = &tickets.match_id;
        let token = server.join("", join_request(id, "Guest")).await.unwrap().seat_token;
        let events = server.play_out(&token, id).await;
        assert!(events[20..].iter().any(|event| matches!(event.kind, Some(Kind::Joined(_)))));
        assert!(server.view(&token, id).await.r#match.unwrap().practice);
        assert_eq!(server.verified_log(id).len(), events.len());
    }
    let last = log.lines().count() as u32 - 1;
    for (seq, names) in [(last, &["greedy"; 2][..]), (20, &["greedy"; 3]), (20, &[])] {
        assert_eq!(
            reason(server.fork("", fork_order(sent(&log), seq, names)).await),
            "INVALID_REQUEST"
        );
    }
}

#[tokio::test]
async fn a_repeated_fork_gets_its_first_answer_after_its_source_is_deleted() {
    let server = Server::start().await;
    let key = server.new_key("app").await;
    for by_token in [false, true] {
        let source = server.try_create(&key, order(&["greedy"; 2])).await.unwrap();
        server.play_out(&key, &source.match_id).await;
        let request = fork_order(stored(&source.match_id), 9, &["reserved"; 2]);
        let bearer = if by_token { &source.host_token } else { &key };
        let first = server.fork(bearer, request.clone()).await.unwrap();
        let delete = proto::DeleteMatchRequest { match_id: source.match_id.clone() };
        server.matches().delete_match(by(&key, delete)).await.unwrap();
        assert_eq!(server.fork(bearer, request.clone()).await.unwrap(), first);
        let another = proto::ForkMatchRequest { request_id: fresh_id(), ..request };
        assert_eq!(reason(server.fork(bearer, another).await), "MATCH_NOT_FOUND");
    }
}

/// A match in which a player of this name made one move, with this note. Gives its id and its log.
async fn remarked(server: &Server, name: &str, note: &str) -> (String, String) {
    let mut request = order(&["reserved"; 2]);
    request.players[0].name = name.into();
    let proto::Tickets { match_id, host_token, seat_tokens, .. } = server.create(request).await;
    let noted =
        proto::SubmitMoveRequest { note: note.into(), ..move_request(&match_id, 1, flip(0)) };
    server.submit(&seat_tokens[0], noted).await.unwrap();
    server.abort(&host_token, &match_id).await.unwrap();
    let file = server.export(&host_token, &match_id).await;
    (match_id, file)
}

#[tokio::test]
async fn an_imported_or_forked_log_obeys_the_limits_of_play() {
    let server = Server::start().await;
    let (_, file) = remarked(&server, "NAME", "NOTE").await;
    let refusals = |count, bytes| {
        let refusal = format!(r#"{{"message":"{}"}}"#, "m".repeat(bytes));
        format!(r#"","refused":[{}],"refusedCount":{count}"#, vec![refusal; count].join(","))
    };
    let noted = |bytes| "n".repeat(bytes) + "\"";
    for (most, over) in [
        (noted(1024), noted(1025)),
        (refusals(4, 1), refusals(5, 1)),
        (refusals(1, 1024), refusals(1, 1025)),
    ] {
        server.upload(&file.replace("NOTE\"", &most)).await.unwrap();
        let over = file.replace("NOTE\"", &over);
        assert_eq!(reason(server.upload(&over).await), "INVALID_LOG");
        let fork = fork_order(sent(&over), file.lines().count() as u32 - 2, &["reserved"; 2]);
        assert_eq!(reason(server.fork("", fork).await), "INVALID_LOG");
    }
    let tickets = server.upload(&file.replace("NAME", &"\\u001b\u{e9}".repeat(99))).await.unwrap();
    let imported = server.view(&tickets.host_token, &tickets.match_id).await.r#match.unwrap();
    assert_eq!(imported.players[0].name, " \u{e9}".repeat(21) + " ");
}

#[tokio::test]
async fn control_characters_are_escaped_in_logs_and_tables_and_survive_in_logs() {
    let (server, note) = (Server::start().await, "\u{1b}[2J\u{7f}\u{9b}\u{2028}\u{202e}\u{2066}");
    let (id, served) = remarked(&server, "a\u{202e}b", note).await;
    let export = |more: &[&str]| {
        let output = backnine(&[&["export", &id, "--store", &server.store], more].concat());
        String::from_utf8(output.stdout).unwrap()
    };
    for text in [served, export(&[]), export(&["--decisions"])] {
        let is_plain = text.chars().all(|c| matches!(c, ' '..='~' | '\n' | '\r'));
        assert!(is_plain && text.contains("[2J"), "{text:?}");
    }
    let mut remarks = server.verified_log(&id).into_iter().filter_map(|event| event.remarks);
    assert_eq!(remarks.next().unwrap().note, note);
}
