//! A caller that plays random legal actions.

use std::sync::Arc;

use crate::env::{Env, Plan, Refusal, Work};
use crate::game::Dice;
use crate::log::{Log, Verdict};
use crate::proto::{self, EnvBatch, EnvReset, PlayerKind};
use crate::rules::{Catalog, Rules};

/// A built-in game's name, or house rules, which extend Play Nine unless they say otherwise.
pub fn rules(game: &str) -> Arc<Rules> {
    let catalog = Catalog::built_in();
    let base = if game.starts_with("extends") { "" } else { "extends = 'play-nine'" };
    let house = format!("name = 'house'\n{base}\n{game}");
    catalog.get(game).unwrap_or_else(|| Arc::new(catalog.parse(&house).unwrap()))
}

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

pub struct Trainer {
    pub env: Env,
    pub batch: EnvBatch,
    pub layout: proto::Layout,
    dice: Vec<Dice>,
}

impl Trainer {
    pub fn try_new(game: &str, reset: &EnvReset) -> Result<Trainer, Refusal> {
        let plan = Plan::new(rules(game), reset)?;
        let (layout, dice) =
            (plan.layout.clone(), (0..plan.matches as u64).map(Dice::new).collect());
        let (env, batch) = Env::reset(plan, &Work::default())?;
        Ok(Trainer { env, batch, layout, dice })
    }

    pub fn new(game: &str, reset: &EnvReset) -> Trainer {
        Trainer::try_new(game, reset).unwrap()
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
        self.batch = self.env.step(&actions, &Work::default()).unwrap();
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

    pub fn try_log(&self, index: u32, running: bool) -> Result<Log, Refusal> {
        let export = proto::EnvExport { match_index: Some(index), running };
        let file = Log::read(&self.env.export(&export, &Work::default())?[..]).unwrap();
        assert!(matches!(file.verify(), Verdict::Complete | Verdict::Unfinished));
        Ok(file.log)
    }

    pub fn log(&self) -> Log {
        self.try_log(0, false).unwrap()
    }
}

/// One field of one observation.
pub fn field(layout: &proto::Layout, observation: &[u8], name: &str) -> Vec<i32> {
    let field = layout.fields.iter().find(|field| field.name == name).unwrap();
    let entries = observation[field.offset() as usize..].iter();
    entries
        .take(field.shape.iter().product::<u32>() as usize)
        .map(|&it| (it as i8).into())
        .collect()
}
