//! The suite that every game must pass: seeded random play, with every invariant checked.

use std::collections::HashSet;
use std::sync::Arc;

use backnine::game::{Dice, Event, LeaveReason, Match, Move, Viewer};
use backnine::rules::{Counts, Rules, Seat, Seats, limits};

use crate::library::{every_game, thinned};
use crate::table::every_move;

pub fn any_of(seats: Seats, dice: &mut Dice) -> Seat {
    seats.iter().nth(dice.below(seats.len())).unwrap()
}

/// A random legal move. Drawing is favoured, or holes would end before the stock does.
pub fn any_move(game: &Match, dice: &mut Dice) -> (Seat, Move) {
    let seat = any_of(game.deciding(), dice);
    let legal = game.legal(seat);
    if legal.draw_stock && dice.below(3) > 0 {
        return (seat, Move::DrawStock);
    }
    (seat, legal.get(dice.below(legal.len())).unwrap())
}

/// Plays a match to its end, and gives its events. With `leavers`, a seat leaves now and then.
pub fn play_checked(rules: &Arc<Rules>, seats: usize, seed: u64, leavers: bool) -> Vec<Event> {
    // Only a test that fails shows this.
    println!("{} at {seats} seats, seed {seed}, leavers {leavers}", rules.name());
    let (mut dice, mut chance) = (Dice::new(seed), Dice::new(!seed));
    let (mut game, mut events) = (Match::new(rules.clone(), seats).unwrap(), Vec::new());
    let deck: Counts = rules.deck(seats).iter().copied().collect();
    let (spec, mut decisions) = (rules.spec(), HashSet::new());
    let per_turn = if rules.has_pass() || rules.has_choose() { 4 + limits::SLOTS } else { 2 };
    let per_seat = per_turn * (spec.hole.max_turns as usize + 1) + limits::SLOTS;
    game.advance(&mut chance, |event| events.push(event));
    while !game.is_over() {
        assert!(decisions.len() <= spec.r#match.max_holes as usize * seats * per_seat, "no end");
        if leavers && dice.below(40) == 0 {
            let seat = any_of(game.view(Viewer::Spectator).present(), &mut dice);
            events.extend(game.decide_leave(seat, LeaveReason::Resigned));
            game.apply(events.last().unwrap());
            game.advance(&mut chance, |event| events.push(event));
        } else {
            let (seat, mv) = any_move(&game, &mut dice);
            let id = game.decision_id(seat);
            assert!(decisions.insert(id) && game.seat_of_decision(id) == Some(seat));
            if dice.below(16) == 0 {
                accepts_exactly_the_legal_moves(&game, seat);
                accepts_exactly_the_legal_moves(&game, any_of(game.seats(), &mut dice));
            }
            game.play(seat, mv, &mut chance, |event| events.push(event)).unwrap();
        }
        assert_eq!(every_card(&game), deck, "a card was made or lost");
    }
    let mut folded = Match::new(rules.clone(), seats).unwrap();
    events.iter().for_each(|event| folded.apply(event));
    assert!(folded == game, "folding the events does not give the live state");
    scores_add_up(rules, seats, &events);
    events
}

fn every_card(game: &Match) -> Counts {
    let view = game.view(Viewer::AllCards);
    let mut cards = view.unseen();
    for seat in view.dealt().iter() {
        view.hand(seat).iter().filter(|card| card.is_real()).for_each(|&card| cards[card] += 1);
    }
    view.pile().iter().chain(&view.held()).for_each(|&card| cards[card] += 1);
    cards
}

fn accepts_exactly_the_legal_moves(game: &Match, seat: Seat) {
    let legal = game.legal(seat);
    let listed: Vec<Move> = legal.iter().collect();
    assert_eq!(listed, Vec::from_iter((0..=legal.len()).filter_map(|index| legal.get(index))));
    assert_eq!(listed.is_empty(), !game.deciding().contains(seat));
    let mut tried = game.clone();
    let seats = if game.rules().has_choose() { (game.seats().len() + 1).min(3) } else { 1 };
    for mv in every_move((game.rules().grid_size() + 1).min(limits::SLOTS), seats) {
        if listed.contains(&mv) {
            let event = game.decide(seat, mv, &mut Dice::new(0)).unwrap();
            assert!(matches!(event, Event::Reshuffled(_)) || event.as_move() == Some((seat, mv)));
        } else {
            assert!(tried.play(seat, mv, &mut Dice::new(0), |_| {}).is_err(), "{mv} is not listed");
        }
    }
    assert!(tried == *game, "a refusal changed the game");
}

fn scores_add_up(rules: &Rules, seats: usize, events: &[Event]) {
    let (mut totals, mut holes) = (vec![0; seats], 0);
    for event in events {
        let Event::HoleScored(hole) = event else { continue };
        holes += 1;
        assert_eq!(hole.hole, holes, "each hole is scored once");
        for score in &hole.scores {
            assert_eq!(score.strokes, rules.strokes(&score.hand) + score.penalty);
            let own = hole.adjustments.iter().filter(|one| one.seat == score.seat);
            assert_eq!(score.penalty, own.map(|one| one.strokes).sum::<i32>());
            assert!(rules.score(&score.hand).combinations.iter().all(|one| !one.removed));
            assert_eq!(rules.parse_hand(&rules.write_hand(&score.hand)), Ok(score.hand));
            totals[score.seat.index()] += if hole.playoff { 0 } else { score.strokes };
        }
    }
    let Some(Event::MatchEnded(end)) = events.last() else { panic!("the match has no end") };
    assert_eq!(end.totals, totals);
    assert!(!end.winners.is_empty());
}

#[test]
fn every_game_keeps_every_invariant_through_a_whole_match() {
    for rules in every_game() {
        play_checked(&rules, *rules.seat_counts().start(), 1, false);
    }
}

#[test]
fn every_game_keeps_every_invariant_at_every_seat_count() {
    for rules in every_game() {
        let short = Arc::new(rules.with_holes(2).unwrap());
        for seats in rules.seat_counts() {
            play_checked(&short, seats, seats as u64, false);
        }
    }
}

#[test]
fn every_game_keeps_every_invariant_while_seats_leave() {
    for rules in every_game() {
        for seats in rules.seat_counts() {
            for seed in 0..3 {
                play_checked(&rules, seats, seed * 100 + seats as u64, true);
            }
        }
    }
}

#[test]
fn every_game_keeps_every_invariant_through_reshuffles() {
    for rules in every_game().into_iter().filter(|rules| !rules.spec().hole.ends_with_stock) {
        let seats = *rules.seat_counts().start();
        let thin = thinned(&rules, seats);
        // Random play may knock before even a thin stock runs out.
        let mut events = (2..200).flat_map(|seed| play_checked(&thin, seats, seed, false));
        assert!(events.any(|event| matches!(event, Event::Reshuffled(_))));
    }
}
