//! Short ways to make the calls that tests need.

use backnine::proto::match_service_client::MatchServiceClient;
use backnine::proto::{self, PlayerKind, r#move::Kind};
use tonic::transport::Channel;
use tonic::{Code, Request, Status, Streaming};
use tonic_types::StatusExt;

use crate::rig::{Server, eventually, fresh_id};

/// A request with this token or key; with none if it is empty.
pub fn by<T>(bearer: &str, message: T) -> Request<T> {
    let mut request = Request::new(message);
    if !bearer.is_empty() {
        request.metadata_mut().insert("authorization", format!("Bearer {bearer}").parse().unwrap());
    }
    request
}

/// The code and the `ErrorInfo` reason of a call that must have failed.
#[track_caller]
pub fn refusal<T>(outcome: Result<T, Status>) -> (Code, String) {
    let Err(status) = outcome else { panic!("the call succeeded") };
    let info =
        status.get_details_error_info().unwrap_or_else(|| panic!("no ErrorInfo in {status:?}"));
    (status.code(), info.reason)
}

#[track_caller]
pub fn reason<T>(outcome: Result<T, Status>) -> String {
    refusal(outcome).1
}

pub fn game(name: &str) -> Option<proto::RulesSource> {
    Some(proto::RulesSource { source: Some(proto::rules_source::Source::Game(name.into())) })
}

pub fn toml(text: &str) -> Option<proto::RulesSource> {
    Some(proto::RulesSource { source: Some(proto::rules_source::Source::Toml(text.into())) })
}

/// Players written as "reserved", "open", or a bot's name.
pub fn players(names: &[&str]) -> Vec<proto::Player> {
    let player = |&name| match name {
        "reserved" => (PlayerKind::Reserved, ""),
        "open" => (PlayerKind::Open, ""),
        bot => (PlayerKind::Bot, bot),
    };
    names
        .iter()
        .map(player)
        .map(|(kind, name)| proto::Player {
            kind: kind.into(),
            name: name.into(),
            ..Default::default()
        })
        .collect()
}

/// One hole of Play Nine.
pub fn order(names: &[&str]) -> proto::CreateMatchRequest {
    proto::CreateMatchRequest {
        request_id: fresh_id(),
        rules: game("play-nine"),
        players: players(names),
        holes: Some(1),
        ..Default::default()
    }
}

pub fn flip(slot: u32) -> proto::Move {
    proto::Move { kind: Some(Kind::Flip(proto::Flip { slot: Some(slot) })) }
}

pub fn draw() -> proto::Move {
    proto::Move { kind: Some(Kind::DrawStock(proto::DrawStock {})) }
}

/// A legal move that follows from the decision's id alone.
pub fn some_move(decision: &proto::Decision) -> proto::Move {
    let pick = decision.decision_id.wrapping_mul(2_654_435_761) >> 8;
    decision.legal_moves[pick as usize % decision.legal_moves.len()]
}

pub fn move_request(id: &str, decision_id: u32, mv: proto::Move) -> proto::SubmitMoveRequest {
    proto::SubmitMoveRequest {
        match_id: id.into(),
        request_id: fresh_id(),
        decision_id,
        r#move: Some(mv),
        ..Default::default()
    }
}

pub fn join_request(id: &str, name: &str) -> proto::JoinMatchRequest {
    proto::JoinMatchRequest {
        match_id: id.into(),
        request_id: fresh_id(),
        name: name.into(),
        ..Default::default()
    }
}

pub fn ending(events: &[proto::SeenEvent]) -> &proto::MatchEnded {
    match &events.last().unwrap().kind {
        Some(proto::seen_event::Kind::MatchEnded(end)) => end,
        other => panic!("the last event is {other:?}"),
    }
}

impl Server {
    pub fn matches(&self) -> MatchServiceClient<Channel> {
        MatchServiceClient::new(self.channel.clone())
    }

    pub async fn try_create(
        &self,
        bearer: &str,
        request: proto::CreateMatchRequest,
    ) -> Result<proto::Tickets, Status> {
        Ok(self.matches().create_match(by(bearer, request)).await?.into_inner().tickets.unwrap())
    }

    pub async fn create(&self, request: proto::CreateMatchRequest) -> proto::Tickets {
        self.try_create("", request).await.unwrap()
    }

    pub async fn join(
        &self,
        bearer: &str,
        request: proto::JoinMatchRequest,
    ) -> Result<proto::JoinMatchResponse, Status> {
        Ok(self.matches().join_match(by(bearer, request)).await?.into_inner())
    }

    pub async fn try_view(&self, bearer: &str, id: &str) -> Result<proto::GetViewResponse, Status> {
        Ok(self
            .matches()
            .get_view(by(
                bearer,
                proto::GetViewRequest { match_id: id.into(), include_text: false },
            ))
            .await?
            .into_inner())
    }

    pub async fn view(&self, bearer: &str, id: &str) -> proto::GetViewResponse {
        self.try_view(bearer, id).await.unwrap()
    }

    /// Waits for the seat's next decision.
    pub async fn decision(&self, token: &str, id: &str) -> proto::Decision {
        eventually("a decision", async || self.view(token, id).await.decision).await
    }

    pub async fn submit(
        &self,
        token: &str,
        request: proto::SubmitMoveRequest,
    ) -> Result<proto::SubmitMoveResponse, Status> {
        Ok(self.matches().submit_move(by(token, request)).await?.into_inner())
    }

    pub async fn resign(&self, token: &str, id: &str) -> Result<(), Status> {
        self.matches()
            .resign_match(by(token, proto::ResignMatchRequest { match_id: id.into() }))
            .await
            .map(drop)
    }

    pub async fn abort(&self, bearer: &str, id: &str) -> Result<(), Status> {
        self.matches()
            .abort_match(by(bearer, proto::AbortMatchRequest { match_id: id.into() }))
            .await
            .map(drop)
    }

    pub async fn delete(&self, bearer: &str, id: &str) -> Result<(), Status> {
        let request = by(bearer, proto::DeleteMatchRequest { match_id: id.into() });
        self.matches().delete_match(request).await.map(drop)
    }

    /// The matches on every page of a list.
    pub async fn list(
        &self,
        bearer: &str,
        mut request: proto::ListMatchesRequest,
    ) -> Result<Vec<proto::Match>, Status> {
        let mut rows = Vec::new();
        loop {
            let page = self.matches().list_matches(by(bearer, request.clone())).await?.into_inner();
            rows.extend(page.matches);
            if page.next_page_token.is_empty() {
                return Ok(rows);
            }
            request.page_token = page.next_page_token;
        }
    }

    pub async fn changes(
        &self,
        key: &str,
        cursor: &str,
        wait_ms: u32,
    ) -> Result<proto::ListChangesResponse, Status> {
        let request = proto::ListChangesRequest { cursor: cursor.into(), wait_ms, page_size: 0 };
        Ok(self.matches().list_changes(by(key, request)).await?.into_inner())
    }

    pub async fn watch(
        &self,
        bearer: &str,
        id: &str,
        after_seq: u32,
    ) -> Result<Streaming<proto::WatchMatchResponse>, Status> {
        let request = proto::WatchMatchRequest {
            match_id: id.into(),
            after_seq,
            include_view: true,
            include_text: false,
        };
        Ok(self.matches().watch_match(by(bearer, request)).await?.into_inner())
    }

    /// Follows a match to its end, making any moves that are the bearer's, and gives all that it saw.
    pub async fn play_out(&self, bearer: &str, id: &str) -> Vec<proto::SeenEvent> {
        let mut updates = self.watch(bearer, id, 0).await.unwrap();
        let (mut events, mut answered) = (Vec::new(), 0);
        while let Some(update) = updates.message().await.unwrap() {
            events.extend(update.events);
            if let Some(decision) =
                update.decision.filter(|decision| decision.decision_id > answered)
            {
                answered = decision.decision_id;
                self.submit(bearer, move_request(id, answered, some_move(&decision)))
                    .await
                    .unwrap();
            }
        }
        events
    }

    /// A match's log file, from the server.
    pub async fn export(&self, bearer: &str, id: &str) -> String {
        let request = by(bearer, proto::ExportLogRequest { match_id: id.into() });
        let mut replays =
            proto::replay_service_client::ReplayServiceClient::new(self.channel.clone());
        let (mut pieces, mut file) =
            (replays.export_log(request).await.unwrap().into_inner(), Vec::new());
        while let Some(piece) = pieces.message().await.unwrap() {
            file.extend(piece.data);
        }
        String::from_utf8(file).unwrap()
    }

    /// The events of a match's log, from `export`.
    pub fn log(&self, id: &str) -> Vec<proto::Event> {
        let exported = crate::rig::backnine(&["export", id, "--store", &self.store]);
        assert!(exported.status.success(), "{exported:?}");
        std::fs::write(self.path("log.jsonl"), &exported.stdout).unwrap();
        let lines = str::from_utf8(&exported.stdout).unwrap().lines();
        lines.skip(1).map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The same, once `replay --verify` has passed it.
    pub fn verified_log(&self, id: &str) -> Vec<proto::Event> {
        let (events, file) = (self.log(id), self.path("log.jsonl"));
        let verified = crate::rig::backnine(&["replay", "--verify", file.to_str().unwrap()]);
        assert!(verified.status.success(), "{verified:?}");
        events
    }
}

/// A method of `Server` that makes a call from its request as JSON. The request gets a fresh
/// `request_id` if it has none.
macro_rules! json_calls {
    ($($call:ident($request:ident) -> $response:ident),* $(,)?) => {
        impl Server {$(
            pub async fn $call(
                &self,
                bearer: &str,
                mut request: serde_json::Value,
            ) -> Result<proto::$response, Status> {
                request.as_object_mut().unwrap().entry("requestId").or_insert(fresh_id().into());
                let request: proto::$request = serde_json::from_value(request).unwrap();
                Ok(self.matches().$call(by(bearer, request)).await?.into_inner())
            }
        )*}
    };
}

json_calls! {
    start_match(StartMatchRequest) -> StartMatchResponse,
    join_or_create(JoinOrCreateRequest) -> JoinOrCreateResponse,
    rematch(RematchRequest) -> RematchResponse,
    set_seat(SetSeatRequest) -> SetSeatResponse,
    set_clock(SetClockRequest) -> SetClockResponse,
    advance_clock(AdvanceClockRequest) -> AdvanceClockResponse,
    get_view(GetViewRequest) -> GetViewResponse,
    submit_move(SubmitMoveRequest) -> SubmitMoveResponse,
}

impl Server {
    pub async fn info(&self, bearer: &str, id: &str) -> proto::Match {
        self.view(bearer, id).await.r#match.unwrap()
    }

    pub async fn names(&self, bearer: &str, id: &str) -> Vec<String> {
        self.info(bearer, id).await.players.into_iter().map(|player| player.name).collect()
    }

    /// Takes an open seat with this name, which is also the nonce, and gives its token.
    pub async fn sit(&self, id: &str, name: &str) -> String {
        let request = proto::JoinMatchRequest { nonce: name.into(), ..join_request(id, name) };
        self.join("", request).await.unwrap().seat_token
    }

    /// The format of a match's log, once `replay --verify` has passed it.
    pub fn log_format(&self, id: &str) -> u32 {
        self.verified_log(id);
        let file = std::fs::read_to_string(self.path("log.jsonl")).unwrap();
        serde_json::from_str::<proto::LogHeader>(file.lines().next().unwrap()).unwrap().format
    }
}

/// Twenty strangers ask at once, through these servers in turn, and must make ten pairs.
pub async fn pair_twenty_strangers(servers: &[Server]) {
    let (key, template) = (fresh_id(), order(&["open"; 2]));
    let requests = Vec::from_iter((0..20).map(|user| {
        let (request_id, user) = (fresh_id(), format!("user {user}"));
        serde_json::json!({"requestId": request_id, "template": template, "name": user, "userId": user})
    }));
    let (key, server) = (&key, |turn: usize| &servers[turn % servers.len()]);
    // Each asks twice at once, as a client that retries too soon would.
    let ask = |(turn, request): (usize, &serde_json::Value)| {
        let (first, again) = (request.clone(), request.clone());
        async move {
            tokio::join!(
                server(turn).join_or_create(key, first),
                server(turn + 1).join_or_create(key, again)
            )
        }
    };
    let mut places = std::collections::BTreeSet::new();
    for (user, (first, again)) in
        futures_util::future::join_all(requests.iter().enumerate().map(ask))
            .await
            .into_iter()
            .enumerate()
    {
        let seat = first.unwrap();
        assert_eq!(seat, again.unwrap());
        let view = server(user).view(&seat.seat_token, &seat.match_id).await;
        assert_eq!(view.decision.unwrap().seat, seat.seat);
        assert_eq!(
            view.r#match.unwrap().players[seat.seat() as usize].name,
            format!("user {user}")
        );
        places.insert((seat.seat(), seat.match_id));
    }
    let all = server(0).matches().list_matches(by(key, proto::ListMatchesRequest::default())).await;
    assert_eq!((places.len(), all.unwrap().into_inner().matches.len()), (20, 10));
}
