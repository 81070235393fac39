//! The move path allocates nothing.

use backnine::game::{Dice, Event, Match};

use crate::library::every_game;
use crate::random_play::any_move;

#[test]
fn only_deals_reshuffles_and_scores_allocate() {
    for rules in every_game() {
        let mut game = Match::new(rules.clone(), *rules.seat_counts().end()).unwrap();
        let (mut dice, mut plain_moves) = (Dice::new(5), 0);
        let dealing = allocation_counter::measure(|| game.advance(&mut dice, |_| {}));
        assert!(dealing.count_total > 0, "the counter sees nothing");
        while !game.is_over() {
            let mut exempt = false;
            let allocated = allocation_counter::measure(|| {
                let (seat, mv) = any_move(&game, &mut dice);
                let note =
                    |event| exempt |= matches!(event, Event::Reshuffled(_) | Event::HoleScored(_));
                game.play(seat, mv, &mut dice, note).unwrap();
                std::hint::black_box(game.clone());
            });
            assert!(exempt || allocated.count_total == 0, "{}", rules.name());
            plain_moves += usize::from(!exempt);
        }
        assert!(plain_moves > 20);
    }
}
