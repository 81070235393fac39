//! Two greedy seats score what an independent simulator found, so the rules are right as a whole.

use std::sync::Arc;

use backnine::bots::{Bot, Greedy};
use backnine::game::{Dice, Event, Match, Viewer};

use crate::library::rules;

const HOLES: usize = 2500;

/// Holds the mean to four standard errors, about 0.45. The arena's figure is the precise one.
fn averages(game: &str, expected: f64) {
    let rules = Arc::new(rules(game).with_holes(1).unwrap());
    let (mut dice, mut means) = (Dice::new(1), Vec::new());
    for _ in 0..HOLES {
        let mut game = Match::new(rules.clone(), 2).unwrap();
        game.advance(&mut dice, |_| {});
        while let Some(seat) = game.deciding().first() {
            let mv = Greedy.choose(&game.view(Viewer::Seat(seat)), &mut dice);
            let record = |event| {
                if let Event::MatchEnded(end) = event {
                    means.push(f64::from(end.totals.iter().sum::<i32>()) / 2.0);
                }
            };
            game.play(seat, mv, &mut dice, record).unwrap();
        }
    }
    let mean = means.iter().sum::<f64>() / HOLES as f64;
    let error = means.iter().map(|one| (one - mean).powi(2)).sum::<f64>().sqrt() / HOLES as f64;
    println!("{game}: {mean:.2} ± {error:.2}");
    assert!(error < 0.15 && (mean - expected).abs() < 4.0 * error);
}

#[test]
fn greedy_averages_10_10_in_play_nine() {
    averages("play-nine", 10.10);
}

#[test]
fn greedy_averages_11_82_in_rook_golf() {
    averages("rook-golf", 11.82);
}
