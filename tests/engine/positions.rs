//! Positions: one line holds all that a seat knows, and no more.

use std::sync::Arc;

use backnine::bots::{Analyst, Bot, Expert, Random};
use backnine::env::arrays;
use backnine::game::{Dice, Event, Match, Phase, Position, View, Viewer};
use backnine::rules::{Catalog, Rules, Seat};

use crate::generated::any_rules;
use crate::library::every_game;
use crate::random_play::play_checked;

const SHORT: &str = "7 7 3 12 / 7 ? 3 0 | 1 2 ? ? / 1 5 ? ? | pile 5 | held 4";

/// Visits a share of the decisions of random matches, under the library's rules and random ones.
fn each_decision(one_in: usize, mut visit: impl FnMut(&View<'_>, &mut Dice)) {
    let library = every_game().into_iter().map(|rules| rules.with_holes(2).unwrap());
    let generated =
        (0..500).map(|seed| Catalog::built_in().parse(&any_rules(&mut Dice::new(seed))));
    for (seed, rules) in (0..).zip(library.chain(generated.flatten()).map(Arc::new)) {
        let (seats, mut dice) = (4.min(*rules.seat_counts().end()), Dice::new(seed));
        let mut game = Match::new(rules.clone(), seats).unwrap();
        for event in play_checked(&rules, seats, seed, seed % 3 == 0) {
            game.apply(&event);
            if let Some(seat) = game.deciding().iter().last().filter(|_| dice.below(one_in) == 0) {
                visit(&game.view(Viewer::Seat(seat)), &mut dice);
            }
        }
    }
}

/// What happens in random play, up to the next deal.
fn rest_of_hole(mut game: Match) -> Vec<Event> {
    let (mut dice, mut events) = (Dice::new(1), Vec::new());
    while !events.iter().any(|event| matches!(event, Event::HoleScored(_))) {
        let seat = game.deciding().first().unwrap();
        let mv = Random.choose(&game.view(Viewer::Seat(seat)), &mut dice);
        game.play(seat, mv, &mut dice, |event| events.push(event)).unwrap();
    }
    // A position does not say in which order seats left, or dropped out of a playoff.
    events.retain(|event| !matches!(event, Event::MatchEnded(_)));
    events
}

fn parse(text: &str) -> Position {
    Position::parse(text, None).unwrap()
}

#[test]
fn every_position_reads_back_from_its_line_and_shows_what_the_view_did() {
    let mut unseen = vec!["[[", "[?]", "_", "| - |", "out ", "pool", "left", "last-out", "playoff"];
    unseen.extend(["]@", "power ", "chosen ", "turn-end", "met "]);
    each_decision(4, |view, _| {
        let position = Position::of(view).unwrap();
        let line = position.to_string();
        assert_eq!(Position::parse(&line, Some(view.rules())).as_ref(), Ok(&position), "{line}");
        assert_eq!(arrays(&position.view()), arrays(view), "{line}");
        unseen.retain(|part| !line.contains(part));
    });
    assert_eq!(unseen, [""; 0]);
}

#[test]
fn a_position_does_not_depend_on_the_cards_that_its_seat_has_not_seen() {
    each_decision(16, |view, dice| {
        let twin = view.imagine(dice);
        assert_eq!(Position::of(&twin.view(view.viewer())), Position::of(view));
    });
}

#[test]
fn a_sample_plays_on_as_the_match_would_with_the_same_cards() {
    each_decision(40, |view, dice| {
        // Several pools are dealt in an order of their own.
        if view.pool_count() == 1 {
            let sample = Position::of(view).unwrap().sample(&mut dice.clone());
            assert_eq!(rest_of_hole(sample), rest_of_hole(view.imagine(dice)));
        }
    });
}

#[test]
fn the_short_form_is_seat_0_in_the_first_hole_of_play_nine() {
    let full = format!("{SHORT} | seat 0 | dealer 1 | hole 1 of 9 | game play-nine");
    assert_eq!(parse(SHORT).to_string(), full);
    let loose = "\u{feff}7,7,3,OB/7,?,3,0|1 2 ? ? 1 5 ? ?| PILE 5 | Held +4 |\r\n";
    assert_eq!(parse(loose), parse(SHORT));
}

#[test]
fn the_phase_and_the_seat_that_is_out_follow_from_the_grids() {
    assert_eq!(
        parse("1 ? ? ? / ? ? ? ? | ? ? ? ? / ? ? ? ? | pile 5").view().phase(),
        Phase::TeeOff
    );
    let last_turn = parse("1 2 ? ? / ? ? ? ? | 1 2 3 4 / 1 2 3 4 | pile 5");
    assert_eq!(last_turn.view().went_out(), Some(Seat::new(1)));
}

#[test]
fn a_card_may_be_called_like_a_field() {
    let house = "extends = 'golf-6'\ncards.pile = { value = 0, count = 4 }";
    let rules: Arc<Rules> = Catalog::built_in().parse(house).unwrap().into();
    let text = "/ pile 2 ? / ? ? ? | 3 4 ? / ? ? ? | pile pile";
    assert!(Position::parse(text, Some(&rules)).unwrap().to_string().starts_with(text));
}

#[test]
fn an_impossible_position_is_refused_with_the_reason() {
    let (two, four) = ("1 2 ? ? / ? ? ? ?", "? ? / [2] [3] | ? ? / [?] [?]");
    let skyjo = "? ? ? ? / 1 2 ? ? / ? ? ? ? | pile 5 | game skyjo";
    let cabo = "[1] [2] ? ? | [?] [?] ? ? | game cabo";
    let cases = [
        (String::new(), "a grid for each of 2 to 16 seats, not 0 grids"),
        (format!("{two} | pile 5"), "takes 2 to 6 seats, not 1"),
        (format!("{two} | {two}"), "the pile is never empty"),
        (format!("{two} | 1 2 ? / ? ? ? ? | pile 5"), "seat 1: a hand of play-nine is 2 rows"),
        (format!("{two} | {two} | pile 13"), "pile: play-nine has no card \"13\""),
        (format!("{two} | {two} | pile -5 -5 -5 -5 | held -5"), "5 of the card -5"),
        (format!("{two} | ? ? ? ? / ? ? ? ? | pile 5"), "seat 1 has yet to open its 2 cards"),
        (format!("1 2 3 4 / 1 2 3 4 | {two} | pile 5"), "seat 0 has no face-down card"),
        (format!("{two} | _ 2 3 ? / _ ? ? ? | pile 5"), "never leaves the grid"),
        (format!("{two} | [1] 2 ? ? / ? ? ? ? | pile 5"), "seat 1, slot 0: no card"),
        (format!("{SHORT} | held 4"), "held is given twice"),
        (format!("{SHORT} | deeler 1"), "did you mean \"dealer\""),
        (format!("{SHORT} | seat 2"), "there is no seat 2"),
        (format!("{SHORT} | out 1"), "seat 1 has a face-down card"),
        (format!("{SHORT} | left 1"), "seat 0 is alone"),
        (format!("{SHORT} | hole 10"), "they run from 1 to 9"),
        (format!("{SHORT} | totals 3 4"), "totals are 0 in hole 1"),
        (format!("{SHORT} | turns 100 100"), "the cap is 100"),
        (format!("{SHORT} | pool 1 2"), "a pool has 2 cards, for 90 places"),
        (format!("{SHORT} | playoff"), "has no playoff"),
        (format!("{SHORT} | game ours"), "for house rules, give their file"),
        (format!("{four} | pile 5 | pool 4 / 1.0 | game golf-4"), "must be [?]"),
        (format!("{four} | pile 5 | seat 1 | game golf-4"), "knows its own cards in brackets"),
        ("? ? / 2 3 | ? ? / [?] [?] | pile 5 | game golf-4".into(), "stay face down"),
        (
            format!("7 ? ? ? / 7 ? ? ? / 7 ? ? ? | {skyjo}"),
            "slots 0, 4, 8 of seat 0 would have left",
        ),
        (format!("7 1 ? ? / ? ? ? ? / ? ? ? ? | {skyjo} | hole 2 | totals 0 100"), "ends at 100"),
        (format!("{SHORT} | power 0"), "only one of held, power and turn-end"),
        (format!("{SHORT} | chosen 0.1"), "no swap or exchange is under way"),
        (format!("{four} | pile 5 | turn-end | game golf-4"), "may not knock after this turn"),
        (format!("{cabo} | pile 5 | power 0"), "the pile's 5 has 0 steps"),
        (format!("{cabo} | pile 11 | power 0 | chosen 1.0"), "no swap or exchange is under way"),
        (format!("{} | pile 5", cabo.replace("[1]", "[1]@1")), "written just if seat 0 knows it"),
        (" ".repeat(Position::MAX_BYTES + 1), "at most 65536 bytes"),
    ];
    for (text, reason) in cases {
        let error = Position::parse(&text, None).unwrap_err().to_string();
        assert!(error.contains(reason), "{text}: {error}");
    }
}

#[test]
fn a_line_with_words_changed_is_refused_or_can_be_analysed_and_played_out() {
    let (mut words, mut accepted) = (Vec::<String>::new(), 0);
    each_decision(12, |view, dice| {
        let line = Position::of(view).unwrap().to_string();
        let mut changed = Vec::from_iter(line.split(' ').map(String::from));
        words.extend(changed.iter().cloned());
        for _ in 0..1 + dice.below(2) {
            let (place, recent) = (dice.below(changed.len()), dice.below(words.len().min(200)));
            changed[place].clone_from(&words[words.len() - 1 - recent]);
        }
        let Ok(position) = Position::parse(&changed.join(" "), Some(view.rules())) else { return };
        assert_eq!(
            Position::parse(&position.to_string(), Some(view.rules())),
            Ok(position.clone())
        );
        let view = position.view();
        // Rules that can have no weights are analysed by rollouts, which are slow.
        let quick = Expert::new(view.rules(), 2).notice().is_some();
        if accepted % if quick { 16 } else { 128 } == 0 {
            let costs = Analyst::new(view.rules(), view.seats().len()).costs(&view);
            assert_eq!(costs.len(), view.legal().len());
        }
        rest_of_hole(position.sample(dice));
        accepted += 1;
    });
    assert!(accepted > 100, "{accepted}");
}
