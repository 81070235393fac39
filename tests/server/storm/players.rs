//! One match's clients. They retry, repeat, race and hang up, and remember all that they are told.

use backnine::game::Dice;
use backnine::proto::match_service_client::MatchServiceClient;
use backnine::proto::{self, SeenEvent, SubmitMoveRequest, SubmitMoveResponse};
use futures_util::future::join_all;
use tokio::time::{Instant, timeout_at};

use super::balancer::{Balancer, TIMEOUT};
use super::{fork, remote};
use crate::calls::*;

/// Owns every match.
pub const KEY: &str = "the key of the storm's app";

/// Each table has its own players. With "silent" the match has a clock, and that seat never moves.
const LINEUPS: [&[&str]; super::TABLES] = [
    &["reserved", "reserved"],
    &["reserved", "greedy"],
    &["open", "open", "reserved"],
    &["reserved", remote::NAME],
    &[remote::NAME, "open", remote::NAME],
    &["reserved", "search:2"],
    &["search:2", "random"],
    &["reserved", "silent", "greedy"],
];

/// All that a match's clients were told.
pub struct Told {
    pub id: String,
    pub timed: bool,
    /// The spectator first, then the seats that were played.
    pub viewers: Vec<Viewer>,
}

#[derive(Default)]
pub struct Viewer {
    pub token: String,
    pub seen: Vec<SeenEvent>,
    /// Each move's note is its request id.
    pub acknowledged: Vec<(String, SubmitMoveResponse)>,
    pub refused: Vec<String>,
}

/// Creates a match and sees it to its end.
pub async fn play(balancer: &Balancer, table: usize, mut dice: Dice) -> Told {
    let (lineup, games) = (LINEUPS[table], ["play-nine", "rook-golf", "golf-4", "golf-6", "skyjo"]);
    let timed = lineup.contains(&"silent");
    let names: Vec<_> =
        lineup.iter().map(|&name| if name == "silent" { "reserved" } else { name }).collect();
    let request = proto::CreateMatchRequest {
        rules: game(games[dice.below(games.len())]),
        holes: Some(1 + dice.below(2) as u32),
        clock: timed.then_some(proto::Clock {
            decision_ms: 200,
            bank_ms: 0,
            max_timeouts: Some(3),
            ..Default::default()
        }),
        listed: true,
        ..order(&names)
    };
    let create = async |channel| {
        MatchServiceClient::new(channel).create_match(by(KEY, request.clone())).await
    };
    let (first, second) = tokio::join!(
        balancer.call(fork(&mut dice), create),
        balancer.call(fork(&mut dice), create)
    );
    let tickets = first.unwrap().into_inner().tickets.unwrap();
    assert_eq!(second.unwrap().into_inner().tickets.as_ref(), Some(&tickets));

    let id = &tickets.match_id;
    let played = lineup.iter().zip(&tickets.seat_tokens).filter_map(|(&name, token)| match name {
        "reserved" => Some(Some(token.clone())),
        "open" => Some(None),
        _ => None,
    });
    let tokens = std::iter::once(Some(tickets.spectator_token.clone())).chain(played);
    let clients = tokens.map(|token| {
        let mut client =
            Client { balancer, id, timed, dice: fork(&mut dice), told: Viewer::default() };
        async move {
            client.told.token = match token {
                Some(token) => token,
                None => client.join().await,
            };
            client.follow().await
        }
    });
    Told { viewers: join_all(clients).await, id: id.clone(), timed }
}

struct Client<'a> {
    balancer: &'a Balancer,
    id: &'a str,
    timed: bool,
    dice: Dice,
    told: Viewer,
}

impl Client<'_> {
    async fn join(&mut self) -> String {
        let request = join_request(self.id, "guest");
        let join =
            async |channel| MatchServiceClient::new(channel).join_match(request.clone()).await;
        self.balancer.call(fork(&mut self.dice), join).await.unwrap().into_inner().seat_token
    }

    /// Watches to the end, resuming after its last event, and answers each decision.
    async fn follow(mut self) -> Viewer {
        let (balancer, mut answered, mut give_up) = (self.balancer, 0, Instant::now() + TIMEOUT);
        loop {
            let after_seq = self.told.seen.last().map_or(0, |event| event.seq);
            let request = proto::WatchMatchRequest {
                match_id: self.id.into(),
                after_seq,
                include_view: false,
                include_text: false,
            };
            let watch = async |channel| {
                let request = by(&self.told.token, request.clone());
                MatchServiceClient::new(channel).watch_match(request).await
            };
            let mut updates =
                balancer.call(fork(&mut self.dice), watch).await.unwrap().into_inner();
            while !balancer.hangs_up(&mut self.dice, 20) {
                let update = match timeout_at(give_up, updates.message()).await {
                    Ok(Ok(Some(update))) => update,
                    Ok(Ok(None)) => break,
                    Ok(Err(status)) if balancer.is_broken(&status) => break,
                    other => {
                        panic!("{} stuck after {:?}: {other:?}", self.id, self.told.seen.last())
                    }
                };
                if !update.events.is_empty() {
                    give_up = Instant::now() + TIMEOUT;
                }
                self.told.seen.extend(update.events);
                if update.ended {
                    return self.told;
                }
                if let Some(decision) = update.decision.filter(|it| it.decision_id > answered) {
                    answered = decision.decision_id;
                    self.answer(&decision).await;
                }
            }
        }
    }

    async fn answer(&mut self, decision: &proto::Decision) {
        let [mine, rival] = [(); 2].map(|()| {
            let mv = decision.legal_moves[self.dice.below(decision.legal_moves.len())];
            let request = move_request(self.id, decision.decision_id, mv);
            SubmitMoveRequest { note: request.request_id.clone(), ..request }
        });
        match self.dice.below(8) {
            0 => {
                let (first, repeat) = (self.send([&mine]).await, self.send([&mine]).await);
                assert_eq!(first, repeat, "a repeat got another answer");
                self.note([&mine], first);
            }
            1 => {
                let [first, twin] = self.send([&mine, &mine]).await;
                assert_eq!(first, twin, "one request got two answers");
                self.note([&mine], [first]);
            }
            2 => {
                let answers = self.send([&mine, &rival]).await;
                self.note([&mine, &rival], answers);
            }
            _ => {
                let answers = self.send([&mine]).await;
                self.note([&mine], answers);
            }
        }
    }

    /// Sends moves all at once. One that came too late has no answer.
    async fn send<const N: usize>(
        &mut self,
        requests: [&SubmitMoveRequest; N],
    ) -> [Option<SubmitMoveResponse>; N] {
        let (balancer, token) = (self.balancer, &self.told.token);
        let send = async |request: &SubmitMoveRequest, dice: Dice| {
            let submit = async |channel| {
                MatchServiceClient::new(channel).submit_move(by(token, request.clone())).await
            };
            match balancer.call(dice, submit).await {
                // A decision's deadline is worked out afresh for each answer.
                Ok(answer) => Some(SubmitMoveResponse { decision: None, ..answer.into_inner() }),
                refused => {
                    let reason = reason(refused);
                    assert!(["STALE_DECISION", "MATCH_OVER"].contains(&&*reason), "{reason}");
                    None
                }
            }
        };
        let calls = requests.map(|request| send(request, fork(&mut self.dice)));
        join_all(calls).await.try_into().unwrap()
    }

    /// Keeps the answers to different moves for one decision.
    fn note<const N: usize>(
        &mut self,
        requests: [&SubmitMoveRequest; N],
        answers: [Option<SubmitMoveResponse>; N],
    ) {
        let taken = answers.iter().flatten().count();
        assert!(taken == 1 || (taken == 0 && self.timed), "{taken} moves for one decision");
        self.balancer.moves.update(|count| count + taken as u64);
        for (request, answer) in requests.into_iter().zip(answers) {
            match answer {
                Some(answer) => self.told.acknowledged.push((request.note.clone(), answer)),
                None => self.told.refused.push(request.note.clone()),
            }
        }
    }
}
