use super::*;
use crate::bots::{Bot, Greedy, Random};
use crate::game::{Dice, Event, Match, Move, Seed, Seeded, View, lead};
use crate::rules::{Catalog, Seat, Seats};

const BOT_SEED: u64 = 5;

fn unplayed(seats: usize) -> (Match, Seeded) {
    let game = Match::new(Catalog::built_in().find("play-nine").unwrap(), seats).unwrap();
    (game, Seeded::without_nonces(&Seed::from_number(3), seats))
}

fn random(seats: Seats) -> Players<impl FnMut(Seat, &View<'_>, &mut Dice) -> Move> {
    Players::new(seats, BOT_SEED, |_, view, dice| Random.choose(view, dice))
}

struct Panics;

impl Bot for Panics {
    fn choose(&self, _: &View<'_>, _: &mut Dice) -> Move {
        std::panic::resume_unwind(Box::new("a fault"))
    }
}

/// Play Nine has no knocking.
struct Knocks;

impl Bot for Knocks {
    fn choose(&self, _: &View<'_>, _: &mut Dice) -> Move {
        Move::Knock
    }
}

#[test]
fn the_loop_plays_the_match_that_asking_for_each_move_would() {
    let ((mut game, mut chance), mut expected) = (unplayed(3), Vec::new());
    game.advance(&mut chance, |event| expected.push(event));
    while let Some(seat) = game.deciding().first() {
        let mv = ask(&Random, &game, seat, BOT_SEED).mv;
        game.play(seat, mv, &mut chance, |event| expected.push(event)).unwrap();
    }

    let ((mut looped, mut chance), mut events) = (unplayed(3), Vec::new());
    let mut follower = looped.clone();
    let observer = |before: &Match, event: &Event| {
        assert_eq!(before, &follower);
        follower.apply(event);
        events.push(event.clone());
    };
    let stop = MatchLoop::new(&mut looped, &mut chance, observer).run(&mut random(game.seats()));
    assert_eq!((stop, looped, events), (Stop::Over, game, expected));
}

#[test]
fn the_loop_stops_once_only_outside_seats_have_decisions() {
    let ((mut game, mut chance), outside) = (unplayed(3), Seats::only(Seat::new(1)));
    let mut players = random(game.seats() - outside);
    assert_eq!(MatchLoop::new(&mut game, &mut chance, ()).run(&mut players), Stop::Outside);
    assert_eq!(game.deciding(), outside);
}

#[test]
fn a_match_played_a_budget_at_a_time_is_the_same_match() {
    let (mut whole, mut chance) = unplayed(2);
    let mut players = random(whole.seats());
    MatchLoop::new(&mut whole, &mut chance, ()).run(&mut players);

    let ((mut game, mut chance), mut runs) = (unplayed(2), 0);
    let mut stop = Stop::Spent;
    while stop == Stop::Spent {
        let (mut budget, mut moves) = (0..7, 0);
        let count = |_: &Match, event: &Event| moves += u32::from(event.as_move().is_some());
        stop = MatchLoop::new(&mut game, &mut chance, count)
            .run_while(&mut players, |_| budget.next().is_some());
        assert!(moves == 7 || stop == Stop::Over);
        runs += 1;
    }
    assert!(runs > 1);
    assert_eq!(game, whole);
}

#[test]
fn a_panic_or_an_illegal_move_becomes_the_first_legal_move_and_is_counted() {
    let (faulty, sound) = (Seat::new(0), Seat::new(1));
    let play = |choose: &dyn Fn(&View<'_>, &mut Dice) -> Move| {
        let ((mut game, mut chance), mut asked) = (unplayed(2), 0);
        let mut players = Players::new(game.seats(), BOT_SEED, |seat, view, dice| {
            asked += u32::from(seat == faulty);
            if seat == faulty { choose(view, dice) } else { Greedy.choose(view, dice) }
        });
        assert_eq!(MatchLoop::new(&mut game, &mut chance, ()).run(&mut players), Stop::Over);
        let (failed, failures) = (players.failed(), players.failures(faulty));
        (game, failed, failures == asked)
    };
    let (expected, failed, _) = play(&|view, _| view.legal().get(0).unwrap());
    assert_eq!(failed, Seats::NONE);
    for bot in [&Panics as &dyn Bot, &Knocks] {
        let played = play(&|view, dice| bot.choose(view, dice));
        assert_eq!(played, (expected.clone(), Seats::only(faulty), true));

        let (mut game, mut chance) = unplayed(2);
        game.advance(&mut chance, drop);
        let first = game.legal(sound).get(0).unwrap();
        assert_eq!(ask(bot, &game, sound, BOT_SEED), Choice { mv: first, failed: true });
    }
}

#[test]
fn the_lead_is_the_mean_of_the_other_seats_strokes_less_ones_own() {
    assert_eq!(lead(4.0, 4.0 + 10.0 + 13.0, 3), 7.5);
    assert_eq!(lead(13.0, 4.0 + 13.0, 2), -9.0);
}
