//! From the pick for dealer to a hole's first turn.

use backnine::game::{Chance, Match, Shuffle, Viewer};
use backnine::rules::{Card, Seat};

use crate::library::rules;
use crate::table::{Table, ends, says, seat};
use crate::telling::tell;

const NINE: &str = "1 2 3 4 / 5 6 7 8 | 12 11 10 9 / 8 7 6 5 | 0 3";

/// Puts each round's cards on top for the pick, and shuffles nothing.
struct Picks(Vec<Vec<Card>>);

impl Chance for Picks {
    fn shuffle(&mut self, place: Shuffle, cards: &mut [Card]) {
        if let Shuffle::Pick { round } = place {
            let top = &self.0[round as usize % self.0.len()];
            cards[..top.len()].copy_from_slice(top);
        }
    }
}

fn picked(game: &str, rounds: &[&str]) -> String {
    let rules = rules(game);
    let cards = |round: &&str| round.split(' ').map(|name| rules.card(name).unwrap()).collect();
    let (mut picks, mut told) = (Picks(rounds.iter().map(cards).collect()), Vec::new());
    Match::new(rules.clone(), 3)
        .unwrap()
        .advance(&mut picks, |event| told.push(tell(&rules, &event)));
    told.join("; ")
}

#[test]
fn the_lowest_pick_deals() {
    assert_eq!(
        picked("play-nine", &["3 -5 0"]),
        "0 picks 3, 1 picks -5, 2 picks 0; 1 deals hole 1 to 0, 1, 2"
    );
}

#[test]
fn a_pick_goes_by_strokes_and_not_by_face() {
    ends(picked("rook-golf", &["1 2 14"]), "2 deals hole 1 to 0, 1, 2");
}

#[test]
fn only_tied_seats_pick_again() {
    ends(picked("play-nine", &["2 9 2", "8 4"]), "0 picks 8, 2 picks 4; 2 deals hole 1 to 0, 1, 2");
}

#[test]
fn a_pick_that_always_ties_still_ends() {
    let told = picked("play-nine", &["4 4 4"]);
    assert_eq!(told.matches("0 picks").count(), 32);
    ends(told, "0 deals hole 1 to 0, 1, 2");
}

#[test]
fn the_last_seat_can_deal_without_a_pick() {
    assert_eq!(picked("play-nine; start.dealer = 'last-seat'", &[]), "2 deals hole 1 to 0, 1, 2");
}

#[test]
fn a_table_of_the_wrong_size_is_refused() {
    says(Match::new(rules("play-nine"), 7).unwrap_err(), "play-nine takes 2 to 6 seats, not 7");
    says(Match::with_dealer(rules("play-nine"), 2, 2).unwrap_err(), "seat 2 cannot deal");
}

#[test]
fn a_deal_gives_unseen_grids_and_turns_up_one_card() {
    let table = Table::dealt("play-nine", &[NINE]);
    assert_eq!(table.grid(seat(0), 0), "? ? ? ? / ? ? ? ?");
    assert_eq!(table.grid(Viewer::AllCards, 1), "12 11 10 9 / 8 7 6 5");
    assert_eq!((table.pile().as_str(), table.game.view(seat(0)).stock_size()), ("0", 108 - 17));
}

#[test]
fn six_card_golf_takes_a_second_pack_from_five_seats() {
    let rules = rules("golf-6");
    assert_eq!([4, 5, 8].map(|seats| rules.deck(seats).len()), [52, 104, 104]);
}

#[test]
fn seats_tee_off_at_the_same_time_in_any_order() {
    let mut table = Table::dealt("play-nine", &[NINE]);
    let waiting = table.game.decision_id(Seat::new(0));
    assert_eq!(table.deciding(), "0, 1");
    assert_eq!(table.play("1 flip 7"), "1 flips 5 in 7");
    assert_eq!(table.game.decision_id(Seat::new(0)), waiting);
    assert_eq!(table.play("0 flip 2, 1 flip 0"), "0 flips 3 in 2; 1 flips 12 in 0");
    assert_eq!(table.play("0 flip 5"), "0 flips 6 in 5; 0 starts");
}

#[test]
fn a_tee_off_opens_exactly_its_number_of_cards() {
    let mut table = Table::dealt("play-nine", &[NINE]);
    table.play("0 flip 0");
    says(table.refused("0 flip 0"), "slot 0 is already open");
    says(table.refused("0 draw"), "tee off first");
    table.play("0 flip 1");
    says(table.refused("0 flip 2"), "seat 0 has no decision");
}

#[test]
fn nine_card_golf_tees_off_with_three() {
    let table = Table::teed_off("golf-9", "A 2 3 / 4 5 6 / 7 8 9 | A 2 3 / 4 5 6 / 7 8 9 | K");
    assert_eq!(table.grid(Viewer::Spectator, 1), "A 2 3 / ? ? ? / ? ? ?");
}

#[test]
fn eight_card_golf_tees_off_with_one_column() {
    let mut table = Table::dealt("golf-8", &["A 2 3 4 / 5 6 7 8 | A 2 3 4 / 5 6 7 8 | K"]);
    table.play("0 flip 6");
    says(table.refused("0 flip 1"), "not in the column that you began; slots left: 2");
    assert_eq!(table.play("0 flip 2"), "0 flips 3 in 2");
}

#[test]
fn four_card_golf_begins_with_a_private_look_at_the_bottom_row() {
    let mut table = Table::dealt("golf-4", &["A 2 / 3 4 | 5 6 / 7 8 | K"]);
    ends(table.news(), "1 looks at 7 in 2; 1 looks at 8 in 3; 0 starts");
    assert_eq!(table.grid(seat(0), 0), "? ? / 3 4");
    assert_eq!(table.grid(seat(1), 0), "? ? / ? ?");
}

#[test]
fn a_private_look_can_be_at_cards_of_ones_choice() {
    let mut table = Table::dealt("golf-4; tee_off.cards = 1", &["A 2 / 3 4 | 5 6 / 7 8 | K"]);
    assert_eq!(table.play("0 flip 1"), "0 looks at 2 in 1");
    assert_eq!([seat(0), seat(1)].map(|eyes| table.grid(eyes, 0)), ["? 2 / ? ?", "? ? / ? ?"]);
}

#[test]
fn a_game_can_have_no_tee_off() {
    assert_eq!(
        Table::dealt("play-nine; tee_off.cards = 0", &[NINE]).news(),
        "1 deals hole 1 to 0, 1; 0 starts"
    );
}

#[test]
fn the_deal_passes_left_and_so_does_the_first_turn() {
    let mut table = Table::dealt(
        "play-nine",
        &["1 2 3 4 / 5 6 7 8 | 1 2 3 4 / 5 6 7 8 | 1 2 3 4 / 5 6 7 8 | 0"],
    );
    for (hole, dealer, starter) in [(2, 0, 1), (3, 1, 2), (4, 2, 0)] {
        ends(table.play_out(), &format!("{dealer} deals hole {hole} to 0, 1, 2"));
        ends(table.tee_off(), &format!("{starter} starts"));
    }
}

#[test]
fn the_lowest_opening_can_start() {
    let deck = "12 11 10 9 / 8 7 6 5 | 1 2 3 4 / 5 6 7 8 | 0";
    assert_eq!(
        Table::teed_off("play-nine; start.first_hole = 'lowest-tee-off'", deck).deciding(),
        "1"
    );
}
