//! A remote bot that hangs up, answers twice, and comes back to any server.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use backnine::game::Dice;
use backnine::proto::{self, ErrorReason, SeenEvent};
use tonic::Code;

use super::balancer::Balancer;
use super::fork;
use crate::bot::{Bot, hello};
use crate::rig::fresh_id;

pub const NAME: &str = "stormy";

pub struct Remote {
    key: String,
    pub welcomed: Cell<bool>,
    /// The events that came with its decisions, by match.
    pub heard: RefCell<HashMap<String, Vec<SeenEvent>>>,
}

impl Remote {
    pub fn new() -> Remote {
        Remote { key: fresh_id(), welcomed: Cell::default(), heard: RefCell::default() }
    }

    /// Plays until it is dropped.
    pub async fn play(&self, balancer: &Balancer, mut dice: Dice) {
        loop {
            let connect = async |channel| Bot::over(channel, &self.key, hello(NAME)).await;
            let mut bot = balancer.call(fork(&mut dice), connect).await.unwrap();
            while !balancer.hangs_up(&mut dice, 40) {
                match bot.responses.message().await {
                    Ok(Some(message)) => drop(bot.requests.send(self.answer(message, &mut dice))),
                    Ok(None) => break,
                    // A stream that it hung up on can still be registered after this one.
                    Err(status) if status.code() == Code::Aborted => break,
                    Err(status) if balancer.is_broken(&status) => break,
                    Err(status) => panic!("the bot's stream ended with {status:?}"),
                }
            }
        }
    }

    fn answer(&self, message: proto::PlayResponse, dice: &mut Dice) -> proto::PlayRequest {
        self.welcomed.set(true);
        for refusal in &message.refusals {
            let fair =
                [ErrorReason::StaleDecision, ErrorReason::MatchOver, ErrorReason::Unavailable];
            assert!(fair.contains(&refusal.reason()), "{refusal:?}");
        }
        let mut answers = Vec::new();
        for asked in message.decisions {
            let proto::Decision { decision_id, legal_moves, .. } = asked.decision.unwrap();
            for _ in 0..1 + usize::from(dice.below(8) == 0) {
                answers.push(proto::Answer {
                    match_id: asked.match_id.clone(),
                    decision_id,
                    r#move: Some(legal_moves[dice.below(legal_moves.len())]),
                    note: format!("{NAME} {decision_id}"),
                });
            }
            self.heard.borrow_mut().entry(asked.match_id).or_default().extend(asked.events);
        }
        proto::PlayRequest { answers, ..Default::default() }
    }
}
