//! The few fields of a decision that the load needs. It does not decode the cards, since a random
//! move needs none, and the load shares its CPU with the server.

use anyhow::Result;
use prost::Message;

use crate::game::Dice;
use crate::proto::{self, Phase};

/// Some fields of [`proto::Decision`].
#[derive(Message)]
pub(super) struct PartialDecision {
    /// 0 where there is no decision.
    #[prost(uint32, tag = "1")]
    pub decision_id: u32,
    #[prost(uint32, tag = "2")]
    pub seat: u32,
    #[prost(message, optional, tag = "3")]
    view: Option<PartialView>,
    #[prost(message, repeated, tag = "4")]
    legal_moves: Vec<proto::Move>,
}

/// One field of [`proto::View`].
#[derive(Message)]
struct PartialView {
    #[prost(enumeration = "Phase", tag = "3")]
    phase: i32,
}

impl PartialDecision {
    pub fn read(decision: &[u8]) -> Result<PartialDecision> {
        Ok(PartialDecision::decode(decision)?)
    }

    pub fn is_tee_off(&self) -> bool {
        self.view.as_ref().is_some_and(|view| view.phase() == Phase::TeeOff)
    }

    /// A random move, unless this is no decision or the one that was `answered` last.
    pub fn answer_once(
        &self,
        match_id: &str,
        answered: &mut u32,
        dice: &mut Dice,
    ) -> Option<proto::SubmitMoveRequest> {
        let is_new = self.decision_id > *answered;
        *answered = self.decision_id.max(*answered);
        is_new.then(|| proto::SubmitMoveRequest {
            match_id: match_id.into(),
            request_id: self.decision_id.to_string(),
            decision_id: self.decision_id,
            r#move: self.random_move(dice),
            brief: true,
            ..Default::default()
        })
    }

    pub fn random_move(&self, dice: &mut Dice) -> Option<proto::Move> {
        self.legal_moves.get(dice.below(self.legal_moves.len())).copied()
    }
}
