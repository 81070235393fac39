//! Evaluating moves by playing the hole out in the engine itself, and so under any rules.
//!
//! The best few moves of a first guess are each played on the same samples of the hidden cards.
//! The guess and their results are then weighed together, each by its precision.

use super::heuristic::{Heuristic, turns_kept};
use super::layout::Layout;
use crate::game::{Dice, Event, HoleScore, Match, Move, Phase, SeatScore, View, Viewer, lead};
use crate::rules::Seat;

/// The most moves that are played out.
const CANDIDATES: usize = 4;
/// The usual error of the heuristic's guess and of the lookahead's, in standard deviations of a
/// card's value.
const GUESS_ERRORS: (f32, f32) = (0.4, 0.1);
/// By how many such errors a move's guess may trail the best, and it still be played out.
const MARGIN: f32 = 2.5;
/// The most decisions in one rollout. Its hands are then taken as they lie.
const LONGEST: usize = 400;
/// With fewer samples than this, their variance means nothing.
const FEWEST_SAMPLES: f32 = 8.0;

/// A seat's lead in a hole.
#[derive(Clone, Copy)]
struct Outcome {
    settled: f32,
    /// By the hands alone, which is what the heuristic guesses at.
    unsettled: f32,
}

/// The running mean and variance of a number.
#[derive(Clone, Copy, Default)]
struct Moments {
    count: f32,
    mean: f32,
    squares: f32,
}

impl Moments {
    fn add(&mut self, sample: f32) {
        let before = sample - self.mean;
        self.count += 1.0;
        self.mean += before / self.count;
        self.squares += before * (sample - self.mean);
    }

    fn variance(&self) -> f32 {
        self.squares / (self.count - 1.0)
    }

    fn is_surely_negative(&self) -> bool {
        let errors = self.mean * self.mean * self.count / self.variance();
        self.count >= 2.0 * FEWEST_SAMPLES && self.mean < 0.0 && errors > 9.0
    }
}

/// Every legal move of the viewer's seat with its value, best first. The rollouts stop once they
/// have played `budget` decisions, or once the first guess is sure to be best. With no
/// `guess`, the heuristic makes one.
pub(super) fn ranked(
    layout: &Layout,
    view: &View<'_>,
    seat: Seat,
    guess: Option<Vec<(Move, f32)>>,
    budget: u32,
) -> Vec<(Move, f32)> {
    let by_worth = |a: &(Move, f32), b: &(Move, f32)| b.1.total_cmp(&a.1);
    let heuristic = Heuristic::new(layout);
    let error = heuristic.spread * if guess.is_some() { GUESS_ERRORS.1 } else { GUESS_ERRORS.0 };
    let mut moves = guess.unwrap_or_default();
    if moves.is_empty() {
        heuristic.worths(view, seat, |mv, worth| moves.push((mv, worth)));
    }
    moves.sort_by(by_worth);
    // A guess is sure to end a hole that drags on, where rollouts could put that off for ever.
    let late = view.turns(seat) as usize > 12 + 2 * layout.rules.grid_size();
    if view.phase() == Phase::TeeOff || late {
        return moves;
    }
    let places = candidates(&moves, MARGIN * error);
    if places.len() < 2 {
        return moves;
    }

    // The same view always gets the same samples.
    let mut dice = Dice::new((view.stock_size() * 1000 + view.pile().len()) as u64);
    let tries = |other| 1.6 * f64::from(turns_kept(view, other)) / layout.rules.grid_size() as f64;
    let decisions = budget as usize / step_cost(layout, view.playing().len());
    let mut left = decisions;
    let mut gains = vec![Moments::default(); places.len()];
    let (mut settled, mut unsettled) = (Moments::default(), Moments::default());
    while left > 0 && !gains[1..].iter().all(Moments::is_surely_negative) {
        let (sample, seed) = (view.imagine_kept(&mut dice, tries), dice.bits());
        let mut first = None;
        for (&place, gain) in places.iter().zip(&mut gains) {
            let outcome =
                roll_out(&heuristic, sample.clone(), (seat, moves[place].0), seed, &mut left);
            gain.add(outcome.settled - *first.get_or_insert(outcome.settled));
            settled.add(outcome.settled);
            unsettled.add(outcome.unsettled);
        }
        let per_sample = (decisions - left) as f32 / gains[0].count;
        if per_sample * FEWEST_SAMPLES > decisions as f32 {
            return moves;
        }
    }
    if gains[0].count < FEWEST_SAMPLES {
        return moves;
    }

    // Where adjustments make a hole worth far less than its cards, the guesses shrink with it.
    let scale = ((settled.variance() + 1e-3) / (unsettled.variance() + 1e-3)).sqrt().min(1.0);
    let (best, guess_error) = (moves[0].1, error * scale);
    let guesses = Vec::from_iter(moves.iter().map(|&(_, worth)| (worth - best) * scale));
    for (entry, &guess) in moves.iter_mut().zip(&guesses) {
        entry.1 = guess;
    }
    for (&place, gain) in places.iter().zip(&gains) {
        let prior = guess_error * guess_error;
        let trust = prior / (prior + gain.variance() / gain.count + 1e-9);
        moves[place].1 += trust * (gain.mean - guesses[place]);
    }
    moves.sort_by(by_worth);
    moves
}

/// The places of the moves to play out, the best first. Of those that the guess cannot tell
/// apart only the first is taken. A knock always is, since adjustments make it hard to guess at.
fn candidates(moves: &[(Move, f32)], margin: f32) -> Vec<usize> {
    let kind = |place: usize| (std::mem::discriminant(&moves[place].0), moves[place].1);
    let is_new = |&place: &usize| (0..place).all(|other| kind(other) != kind(place));
    let close = (0..moves.len()).take_while(|&place| moves[0].1 - moves[place].1 < margin);
    let mut places = Vec::from_iter(close.filter(is_new).take(CANDIDATES));
    if let Some(knock) = moves.iter().position(|&(mv, _)| mv == Move::Knock) {
        let instead = if knock == 0 && moves.len() > 1 { 1 } else { knock };
        if !places.contains(&instead) {
            places.push(instead);
        }
    }
    places
}

/// How many of a small game's decisions take as long as one under these rules.
fn step_cost(layout: &Layout, seats: usize) -> usize {
    let rules = &layout.rules;
    let scoring = rules.groups().count() + 4 * rules.spec().patterns.len();
    let (size, scoring) =
        (rules.grid_size(), if rules.has_plain_patterns() { scoring } else { 3 * scoring });
    (size * (size * scoring + 20 * seats) / 1000).max(1)
}

/// Makes a move, and plays on to the score. Each decision is taken off `left`.
fn roll_out(
    heuristic: &Heuristic<'_>,
    mut game: Match,
    (own, first): (Seat, Move),
    seed: u64,
    left: &mut usize,
) -> Outcome {
    let (mut dice, mut next) = (Dice::new(seed), (own, first));
    for _ in 0..LONGEST {
        *left = left.saturating_sub(1);
        let mut due = game.decide(next.0, next.1, &mut dice).ok();
        while let Some(event) = due {
            if let Event::HoleScored(hole) = &event {
                return scored(heuristic, hole, own);
            }
            game.apply(&event);
            due = game.due(&mut dice);
        }
        let Some(seat) = game.deciding().first() else { break };
        next = (seat, heuristic.choose(&game.view(Viewer::Seat(seat)), seat));
    }
    let all = game.view(Viewer::AllCards);
    let strokes = |seat| game.rules().strokes(&all.hand(seat)) as f32;
    let lying = lead(strokes(own), all.playing().iter().map(strokes).sum(), all.playing().len());
    Outcome { settled: lying, unsettled: lying }
}

fn scored(heuristic: &Heuristic<'_>, hole: &HoleScore, own: Seat) -> Outcome {
    let lead_by = |strokes: &dyn Fn(&SeatScore) -> f32| {
        let mine = hole.scores.iter().find(|score| score.seat == own).map_or(0.0, strokes);
        lead(mine, hole.scores.iter().map(strokes).sum(), hole.scores.len())
    };
    // Dropping out counts as a very bad hole.
    let dropping =
        |seat| if hole.dropped_out().contains(seat) { 10.0 * heuristic.spread } else { 0.0 };
    Outcome {
        settled: lead_by(&|score| score.strokes as f32 + dropping(score.seat)),
        unsettled: lead_by(&|score| (score.strokes - score.penalty) as f32),
    }
}
