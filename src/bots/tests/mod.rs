mod judging;
mod learning;
mod playing;
mod weighing;

use std::sync::Arc;

use super::{Bot, BotName};
use crate::game::{Dice, Event, HoleScore, Match, Viewer};
use crate::rules::{Catalog, Rules};

fn game(name: &str) -> Arc<Rules> {
    Catalog::built_in().get(name).unwrap()
}

fn house(text: &str) -> Arc<Rules> {
    Arc::new(Catalog::built_in().parse(&format!("name = 'house'\n{text}")).unwrap())
}

fn bots(rules: &Arc<Rules>, names: &[&str]) -> Vec<Arc<dyn Bot>> {
    names.iter().map(|name| name.parse::<BotName>().unwrap().build(rules, names.len())).collect()
}

/// Plays a match's first hole, showing each event with the game before it.
fn hole(
    rules: &Arc<Rules>,
    bots: &[Arc<dyn Bot>],
    seed: u64,
    mut watch: impl FnMut(&Match, &Event),
) -> HoleScore {
    let dealer = (seed % bots.len() as u64) as u32;
    let mut game = Match::with_dealer(rules.clone(), bots.len(), dealer).unwrap();
    let mut dice = Dice::new(seed);
    loop {
        let event = game.due(&mut dice).unwrap_or_else(|| {
            let seat = game.deciding().first().unwrap();
            let mv = bots[seat.index()].choose(&game.view(Viewer::Seat(seat)), &mut dice);
            game.decide(seat, mv, &mut dice).unwrap()
        });
        watch(&game, &event);
        if let Event::HoleScored(score) = event {
            return *score;
        }
        game.apply(&event);
    }
}

/// The first seat's lead.
fn lead(hole: &HoleScore) -> f64 {
    let others: i32 = hole.scores[1..].iter().map(|score| score.strokes).sum();
    f64::from(others) / (hole.scores.len() - 1) as f64 - f64::from(hole.scores[0].strokes)
}

/// The mean, and its standard error.
fn estimate(samples: &[f64]) -> (f64, f64) {
    let count = samples.len() as f64;
    let mean = samples.iter().sum::<f64>() / count;
    let squares: f64 = samples.iter().map(|sample| (sample - mean) * (sample - mean)).sum();
    (mean, (squares / (count - 1.0) / count).sqrt())
}
