//! A rules sheet and a playthrough for every rules file, so that a change of rule shows as a diff.
//! `INSTA_UPDATE=always cargo test --test engine golden` writes them again.

use std::fmt::Write;
use std::sync::Arc;

use backnine::bots::{Bot, Greedy};
use backnine::game::{Dice, Event, Match, Seed, Seeded, Viewer};
use backnine::rules::Rules;

use crate::library::every_game;
use crate::random_play::any_move;
use crate::telling::tell;

/// Two holes: greedy in seat 0, and random moves in the others.
fn playthrough(rules: &Rules) -> String {
    let (rules, seats) = (Arc::new(rules.with_holes(2).unwrap()), *rules.seat_counts().start());
    let (mut chance, mut dice) =
        (Seeded::without_nonces(&Seed::from_number(9), seats), Dice::new(9));
    let (mut game, mut text) = (Match::new(rules.clone(), seats).unwrap(), String::new());
    let mut write = |event: Event| {
        let gap = if matches!(event, Event::Dealt(_)) { "\n" } else { "" };
        writeln!(text, "{gap}{}", tell(&rules, &event)).unwrap();
        if let Event::HoleScored(hole) = event {
            for score in hole.scores {
                writeln!(text, "    {}: {}", score.seat, rules.write_hand(&score.hand)).unwrap();
            }
        }
    };
    game.advance(&mut chance, &mut write);
    while !game.is_over() {
        let (seat, mut mv) = any_move(&game, &mut dice);
        if seat.index() == 0 {
            mv = Greedy.choose(&game.view(Viewer::Seat(seat)), &mut dice);
        }
        game.play(seat, mv, &mut chance, &mut write).unwrap();
    }
    text
}

#[test]
fn every_game_reads_and_plays_as_its_golden_file_says() {
    for rules in every_game() {
        let text = format!("{}\n----\n\n{}", rules.sheet(), playthrough(&rules));
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true, snapshot_path => "golden" }, {
            insta::assert_snapshot!(rules.name(), text);
        });
    }
}
