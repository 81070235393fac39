//! Each seat's chance of winning the match.
//!
//! Until a seat goes out, it is a bell curve around the expert's estimate, on what the seat to play
//! knows. From then on the rest of the hole is played out under the real rules, with the grids as
//! they lie and the stock shuffled, so that a settled outcome gets a chance of exactly 0 or 1.

use super::analyst::PerSeat;
use super::expert::Expert;
use super::lookahead::{edges, unsettled};
use super::odds::chance_above_zero;
use super::position::BotPosition;
use super::{Bot, Greedy};
use crate::game::{Dice, Event, Match, Phase, Viewer};
use crate::rules::Seat;

/// How often the last turns are played out, under a built-in game's rules.
const ROLLOUTS: usize = 100;
/// These are enough if the match outlasts them all, since later holes then decide it.
const FEW_ROLLOUTS: usize = 8;

/// `effort` is how many times dearer the rules are than a built-in game's.
pub(super) fn win_chances(expert: &Expert, game: &Match, effort: usize) -> Option<PerSeat> {
    match game.phase() {
        Phase::Scoring => Some(played_out(expert, game, 1)),
        Phase::Turn | Phase::Holding if game.view(Viewer::Spectator).went_out().is_some() => {
            Some(played_out(expert, game, (ROLLOUTS / effort).max(FEW_ROLLOUTS)))
        }
        Phase::Turn => Some(estimated(expert, game, game.deciding().first()?)),
        _ => None,
    }
}

fn estimated(expert: &Expert, game: &Match, seat: Seat) -> PerSeat {
    let view = game.view(Viewer::Seat(seat));
    let position = BotPosition::new(&expert.search.layout, &view, seat);
    let lead = expert.with_lookahead(&position, |turn| turn.best(view.legal(), position.top).1);
    let total = |seat| view.total(seat) as f32;
    let others = position.others.iter().zip(edges(&position));
    let others = others.map(|(grid, edge)| (grid.seat, total(grid.seat) + lead + edge));
    let holes = expert.holes_left(&view) + unsettled(&position, &position.own);
    by_totals(&Vec::from_iter(others.chain([(seat, total(seat))])), expert.hole_variance * holes)
}

fn played_out(expert: &Expert, game: &Match, most: usize) -> PerSeat {
    let (view, mut dice) = (game.view(Viewer::AllCards), Dice::new(0));
    let (mut sums, mut count, mut may_end): (PerSeat, _, _) = ([0.0; _], 0, false);
    while count < most && (may_end || count < FEW_ROLLOUTS) {
        let mut sample = view.imagine(&mut dice);
        let chances = finish_hole(expert, &mut sample, &mut dice);
        sums.iter_mut().zip(chances).for_each(|(sum, chance)| *sum += chance);
        may_end |= sample.is_over() || sample.view(Viewer::Spectator).is_playoff();
        count += 1;
    }
    sums.map(|sum| sum / count as f64)
}

/// Plays on to the end of the match or the next deal, and gives the chances there.
fn finish_hole(expert: &Expert, game: &mut Match, dice: &mut Dice) -> PerSeat {
    loop {
        let event = game.due(dice).unwrap_or_else(|| {
            let seat = game.deciding().first().expect("a seat decides when nothing is due");
            let mv = Greedy.choose(&game.view(Viewer::Seat(seat)), dice);
            game.decide(seat, mv, dice).expect("greedy's moves are legal")
        });
        game.apply(&event);
        match event {
            Event::MatchEnded(end) => {
                let mut chances = [0.0; _];
                let share = 1.0 / end.winners.len() as f64;
                end.winners.iter().for_each(|seat| chances[seat.index()] = share);
                return chances;
            }
            Event::Dealt(deal) => {
                let view = game.view(Viewer::Spectator);
                let totals = deal.seats.iter().map(|seat| (seat, view.total(seat) as f32));
                let variance = expert.hole_variance * (expert.holes_left(&view) + 1.0);
                return by_totals(&Vec::from_iter(totals), variance);
            }
            _ => {}
        }
    }
}

/// From expected final totals: each seat's odds against the likeliest winner, scaled to add up to 1.
fn by_totals(finals: &[(Seat, f32)], variance: f32) -> PerSeat {
    let best = finals.iter().map(|&(_, strokes)| strokes).fold(f32::MAX, f32::min);
    let mut odds: PerSeat = [0.0; _];
    for &(seat, strokes) in finals {
        let chance = f64::from(chance_above_zero(best - strokes, variance));
        odds[seat.index()] = chance / (1.0 - chance);
    }
    let sum: f64 = odds.iter().sum();
    odds.map(|odds| odds / sum)
}
