//! A caller that plays random legal actions.

use crate::env::tests::rules;
use crate::env::{Env, EnvLayout};
use crate::game::Dice;
use crate::host::environments::{requests, time_limit::TimeLimit};
use crate::log::{Log, Verdict};
use crate::proto::{self, EnvBatch, EnvRefusal, EnvReset, PlayerKind};

/// Players are written "me greedy".
pub fn reset(players: &str, matches: u32) -> EnvReset {
    let player = |name: &str| proto::Player {
        kind: if name == "me" { PlayerKind::Reserved } else { PlayerKind::Bot }.into(),
        name: name.into(),
        ..Default::default()
    };
    let players = players.split(' ').map(player).collect();
    EnvReset { players, matches, seed: Some(7), ..Default::default() }
}

pub struct Agent {
    pub env: Env,
    pub batch: EnvBatch,
    pub layout: EnvLayout,
    dice: Vec<Dice>,
}

impl Agent {
    pub fn try_new(game: &str, reset: &EnvReset) -> Result<Agent, EnvRefusal> {
        let plan = requests::plan(rules(game), reset)?;
        let (layout, dice) =
            (plan.layout.clone(), (0..plan.config.matches as u64).map(Dice::new).collect());
        let (env, batch) = requests::reset(plan, &TimeLimit::default())?;
        Ok(Agent { env, batch, layout, dice })
    }

    pub fn new(game: &str, reset: &EnvReset) -> Agent {
        Agent::try_new(game, reset).unwrap()
    }

    pub fn pick(&mut self) -> Vec<u8> {
        let masks = self.batch.action_masks.chunks(self.layout.actions.len());
        let pick = |(mask, dice): (&[u8], &mut Dice)| {
            let legal: Vec<_> = (0..mask.len()).filter(|&action| mask[action] == 1).collect();
            legal[dice.below(legal.len())] as u8
        };
        masks.zip(&mut self.dice).map(pick).collect()
    }

    pub fn step(&mut self) -> &EnvBatch {
        let actions = self.pick();
        self.batch = requests::step(&mut self.env, &actions, &TimeLimit::default()).unwrap();
        &self.batch
    }

    /// Plays until match 0 ends an episode, and gives what each seat earned on the way.
    pub fn episode(&mut self) -> Vec<f32> {
        let mut earned = vec![0.0; self.batch.rewards.len() / 4 / self.dice.len()];
        loop {
            let batch = self.step();
            for (sum, bytes) in earned.iter_mut().zip(batch.rewards.as_chunks().0) {
                *sum += f32::from_le_bytes(*bytes);
            }
            if batch.terminated[0] + batch.truncated[0] > 0 {
                return earned;
            }
        }
    }

    pub fn try_log(&self, index: u32, running: bool) -> Result<Log, EnvRefusal> {
        let export = proto::EnvExport { match_index: Some(index), running };
        let file =
            Log::read(&requests::export(&self.env, &export, &TimeLimit::default())?[..]).unwrap();
        assert!(matches!(file.verify(), Verdict::Complete | Verdict::Unfinished));
        Ok(file.log)
    }

    pub fn log(&self) -> Log {
        self.try_log(0, false).unwrap()
    }
}
