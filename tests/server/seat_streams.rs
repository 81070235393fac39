//! `PlayMatches`: watches and moves on one stream are what the calls would be.

use backnine::proto::match_service_client::MatchServiceClient;
use backnine::proto::play_matches_request::Call;
use backnine::proto::play_matches_response::Answer;
use backnine::proto::{self, ErrorReason};
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::transport::{Channel, Endpoint};
use tonic::{Code, Status, Streaming};

use crate::calls::*;
use crate::rig::Server;
use crate::usage::SharedServer;

pub fn watch_call(id: &str) -> Call {
    Call::Watch(proto::WatchMatchRequest { match_id: id.into(), ..Default::default() })
}

struct Stream {
    requests: mpsc::UnboundedSender<proto::PlayMatchesRequest>,
    answers: Streaming<proto::PlayMatchesResponse>,
}

impl Stream {
    async fn open(channel: &Channel, bearer: &str) -> Stream {
        let (requests, sent) = mpsc::unbounded_channel();
        let request = by(bearer, UnboundedReceiverStream::new(sent));
        let answers = MatchServiceClient::new(channel.clone()).play_matches(request).await;
        Stream { requests, answers: answers.unwrap().into_inner() }
    }

    fn send(&self, call_id: u32, token: &str, call: Call) {
        let request = proto::PlayMatchesRequest { call_id, token: token.into(), call: Some(call) };
        self.requests.send(request).unwrap();
    }

    async fn next(&mut self) -> Result<(u32, Answer), Status> {
        let response = self.answers.message().await?.expect("the stream is open");
        Ok((response.call_id, response.answer.unwrap()))
    }

    /// The first answer to a call, passing over those to others.
    async fn call(&mut self, call_id: u32, token: &str, call: Call) -> Answer {
        self.send(call_id, token, call);
        loop {
            match self.next().await.unwrap() {
                (id, answer) if id == call_id => return answer,
                _ => {}
            }
        }
    }
}

fn failure(answer: Answer) -> Option<(Code, ErrorReason)> {
    let Answer::Failure(failure) = answer else { return None };
    Some((Code::from(failure.code as i32), failure.reason()))
}

#[tokio::test]
async fn one_stream_plays_many_seats_and_shows_each_what_its_own_watch_would() {
    let server = Server::start().await;
    let mut viewers = Vec::new();
    for rules in ["golf-4", "play-nine"].map(game) {
        let it =
            server.create(proto::CreateMatchRequest { rules, ..order(&["reserved"; 2]) }).await;
        let tokens = it.seat_tokens.into_iter().chain([it.spectator_token]);
        viewers.extend(tokens.map(|token| (it.match_id.clone(), token, Vec::new(), 0)));
    }
    let mut stream = Stream::open(&server.channel, "").await;
    for (call_id, (id, token, ..)) in (0..).zip(&viewers) {
        stream.send(call_id, token, watch_call(id));
    }
    let (mut watching, mut unanswered) = (viewers.len(), 0);
    while watching + unanswered > 0 {
        match stream.next().await.unwrap() {
            (call_id, Answer::Update(update)) => {
                let (id, token, events, answered) = &mut viewers[call_id as usize];
                events.extend(update.events);
                watching -= usize::from(update.ended);
                if let Some(decision) = update.decision.filter(|it| it.decision_id > *answered) {
                    *answered = decision.decision_id;
                    let request = move_request(id, *answered, some_move(&decision));
                    stream.send(99, token, Call::Move(request));
                    unanswered += 1;
                }
            }
            (99, Answer::Moved(_)) => unanswered -= 1,
            other => panic!("{other:?}"),
        }
    }
    for (id, token, events, _) in &viewers {
        assert_eq!(*events, server.play_out(token, id).await);
    }
    drop(stream.requests);
    assert_eq!(stream.answers.message().await.unwrap(), None);
}

#[tokio::test]
async fn a_move_is_durable_and_its_repeat_gets_the_first_answer_as_a_call_or_a_message() {
    let mut server = Server::start().await;
    let tickets = server.create(order(&["reserved"; 2])).await;
    let token = &tickets.seat_tokens[0];
    let request = move_request(&tickets.match_id, 1, flip(3));
    let mut stream = Stream::open(&server.channel, token).await;
    let first = stream.call(1, "", Call::Move(request.clone())).await;
    server.restart();
    assert_eq!(first, Answer::Moved(server.submit(token, request.clone()).await.unwrap()));
    let mut stream = Stream::open(&server.channel, "").await;
    assert_eq!(first, stream.call(1, token, Call::Move(request)).await);
}

#[tokio::test]
async fn a_call_fails_as_it_would_alone_and_the_stream_goes_on() {
    let server = Server::start().await;
    let key = server.new_key("app").await;
    let create = async || server.try_create(&key, order(&["reserved"; 2])).await.unwrap();
    let (own, other) = (create().await, create().await);
    let (id, mut stream) = (&own.match_id, Stream::open(&server.channel, "").await);
    let alone = |status: Status| (status.code(), reason::<()>(Err(status)));
    let named = |(code, reason): (Code, ErrorReason)| {
        (code, reason.as_str_name().replace("ERROR_REASON_", ""))
    };
    let [seat, other_seat] = [&own.seat_tokens[0], &own.seat_tokens[1]];
    let tokens =
        ["", "x", &own.spectator_token, &own.host_token, &other.seat_tokens[0], seat, other_seat];
    for (call_id, token) in (0..).step_by(2).zip(tokens) {
        let request = move_request(id, 1, draw());
        let moved = stream.call(call_id, token, Call::Move(request.clone())).await;
        assert_eq!(failure(moved).map(named), server.submit(token, request).await.err().map(alone));
        let watched = stream.call(call_id + 1, token, watch_call(id)).await;
        assert_eq!(failure(watched).map(named), server.watch(token, id, 0).await.err().map(alone));
    }
    let with_key = stream.call(99, &key, watch_call(id)).await;
    assert_eq!(failure(with_key), Some((Code::Unauthenticated, ErrorReason::BadCredentials)));
}

#[tokio::test]
async fn each_message_counts_against_the_rate() {
    let server = Server::with(&["--max-rate=5"]).await;
    let tickets = server.create(order(&["reserved"; 2])).await;
    let mut stream = Stream::open(&server.channel, &tickets.seat_tokens[0]).await;
    let calls = [watch_call(""), Call::Move(move_request(&tickets.match_id, 1, draw()))];
    for call in calls {
        (0..100).for_each(|call_id| stream.send(call_id, "", call.clone()));
        let mut limited = 0;
        for _ in 0..100 {
            let (_, reason) = failure(stream.next().await.unwrap().1).unwrap();
            limited += usize::from(reason == ErrorReason::RateLimited);
        }
        assert!(limited > 50, "{limited}");
    }
}

#[tokio::test]
async fn a_watch_counts_as_a_stream_until_it_is_cancelled_and_its_id_is_its_own() {
    let shared = SharedServer::with(&[]).await;
    let tickets = shared.server.try_create(&shared.key, order(&["reserved"; 2])).await.unwrap();
    let (watch, mut stream) =
        (watch_call(&tickets.match_id), Stream::open(&shared.server.channel, &shared.key).await);
    for call_id in [1, 2] {
        assert_eq!(failure(stream.call(call_id, "", watch.clone()).await), None);
    }
    assert_eq!(shared.usage().streams, 3);
    stream.send(1, "", Call::Cancel(proto::CancelWatch {}));
    shared.until("the watch ending", |usage| usage.streams == 2).await;
    stream.send(2, "", watch);
    assert_eq!(reason(stream.next().await), "INVALID_REQUEST");
}

#[tokio::test]
async fn a_stream_that_is_never_read_holds_up_no_match_and_stops_at_its_memory() {
    let shared = SharedServer::with(&["--max-memory=16MiB"]).await;
    let server = &shared.server;
    let tickets = server.try_create(&shared.key, order(&["reserved"; 2])).await.unwrap();
    let (id, [token, other]) = (&tickets.match_id, &tickets.seat_tokens[..]) else { panic!() };
    let deaf = Endpoint::from_shared(format!("http://{}", server.address)).unwrap();
    let stream =
        Stream::open(&deaf.initial_stream_window_size(0).connect().await.unwrap(), token).await;
    stream.send(0, "", watch_call(id));
    let request = move_request(id, 1, flip(3));
    let repeat =
        proto::PlayMatchesRequest { call: Some(Call::Move(request)), ..Default::default() };
    (0..3000).for_each(|_| drop(stream.requests.send(repeat.clone())));
    shared.until("the answers piling up", |usage| usage.memory > 1 << 20).await;
    let decision = server.decision(other, id).await;
    server.submit(other, move_request(id, decision.decision_id, flip(0))).await.unwrap();
    shared.serves_the_other_account().await;
    assert!(shared.usage().memory < 3 << 20, "{:?}", shared.usage());
}

#[tokio::test]
async fn a_stopping_server_ends_an_idle_stream_as_unavailable() {
    let mut server = Server::start().await;
    let mut stream = Stream::open(&server.channel, "").await;
    assert!(server.terminate().await);
    assert_eq!(reason(stream.next().await), "UNAVAILABLE");
}
