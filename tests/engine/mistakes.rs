//! A mistake in a rules file names its line and field, and says what would work.

use backnine::rules::Catalog;

use crate::table::says;

/// Each case is the second line of a file that extends a game.
macro_rules! mistakes {
    ($($rule:ident: $game:literal, $($line:expr => $words:expr),+;)+) => {$(
        #[test]
        fn $rule() {
            $(says(Catalog::built_in().parse(&format!("extends = '{}'\n{}", $game, $line)).unwrap_err(), $words);)+
        }
    )+};
}

mistakes! {
    a_misspelt_key_gets_a_suggestion: "golf-6",
        "grid.colums = 4" => "line 2: grid.colums: there is no such key; did you mean \"columns\"?",
        "[pattern.pair]" => "did you mean \"patterns\"?",
        "cards.K.vaule = 1" => "cards.K.vaule: there is no such key; did you mean \"value\"?";
    an_unknown_key_gets_the_known_ones: "golf-6",
        "deck.zzz = 1" => "deck.zzz: there is no such key; use packs or extra_pack_at";
    a_key_in_the_wrong_table_is_sent_to_the_right_one: "golf-6",
        "holes = 18" => "line 2: holes: there is no such key; it belongs under [match]",
        "[hole]\ntitle = 'x'" => "line 3: hole.title: there is no such key; it belongs at the top";
    a_misspelt_choice_gets_a_suggestion: "golf-6",
        "patterns.pair.shapes = [\n'row',\n'colunm']" => "line 4: patterns.pair.shapes: cannot be \"colunm\"; did you mean \"column\"?",
        "turn.after_discard = 'pass'" => "use nothing, flip, flip-or-skip-last or may-flip";
    a_value_of_the_wrong_kind_is_refused: "golf-6",
        "hole.knock = 'yes'" => "hole.knock: must be true or false, not the text \"yes\"",
        "match.holes = 4.5" => "must be a whole number, not 4.5",
        "match.holes = -1" => "must be 0 or more, not -1",
        "match.holes = 99999999999" => "must be a number of ordinary size",
        "seats = 4" => "seats: must be a table, such as { min = … }, not 4",
        "[[cards]]" => "cards: must be a table, such as { A = { value = 1, count = 4 } }, not a list";
    broken_toml_shows_its_line: "golf-6",
        "title = Ours" => "line 2: ", "title = Ours" => "in `title = Ours`",
        "title = “Ours”" => "use plain quotes";
    a_key_cannot_be_given_twice_in_two_spellings: "golf-6",
        "hole.knock = true\nhole.Knock = false" => "line 3: hole.Knock: is given twice",
        "cards.k.value = 1\ncards.K.value = 2" => "line 3: cards.K: is given twice";
    an_unknown_parent_gets_a_suggestion: "skijo",
        "" => "line 1: extends: there is no game \"skijo\"; did you mean \"skyjo\"?";

    a_pattern_must_lie_on_the_grid: "golf-6",
        "patterns.x = { groups = [[0, 6]], cancel = true }" => "line 2: patterns.x.groups: slot 6 is off the 2 × 3 grid; slots run from 0 to 5",
        "patterns.x = { groups = [[1, 1]], cancel = true }" => "slot 1 is in one group twice",
        "patterns.x = { groups = [[1]], cancel = true }" => "needs at least 2",
        "patterns.pair.shapes = ['diagonal']" => "line 2: patterns.pair.shapes: a diagonal needs a square grid",
        "grid.rows = 1" => "patterns.pair.shapes: a column needs at least 2 rows";
    a_pattern_must_look_somewhere_and_do_something: "golf-6",
        "patterns.x.cancel = true" => "patterns.x: looks at no slots",
        "patterns.x.shapes = ['row']" => "patterns.x: changes nothing",
        "patterns.pair.never_cancel = ['Joker']" => "there is no card \"Joker\"";
    effects_that_cannot_combine_are_refused: "skyjo",
        "patterns.triple.bonus = -5" => "cards that leave the grid count nothing",
        "patterns.triple.cards = 'minus'" => "must be \"equal\" for set_bonus or remove";
    a_deck_must_be_big_enough_for_every_seat_count: "golf-4",
        "seats.max = 13" => "line 2: seats.max: 52 cards are too few for 13 seats, which need 54; set it to 12, or add 13 to deck.extra_pack_at",
        "grid = { rows = 5, columns = 6 }" => "52 cards are too few for 2 seats, which need 62; raise deck.packs",
        "seats.max = 14\ndeck.extra_pack_at = [14]" => "too few for 13 seats";
    a_hole_must_be_able_to_end: "golf-4",
        "hole.knock = false" => "line 2: hole: no seat could ever go out; set hole.all_face_up = true or hole.knock = true",
        "hole = { knock = false, all_face_up = true }" => "no move turns a card face up";
    a_tee_off_must_leave_a_card_face_down: "golf-6",
        "tee_off.cards = 6" => "line 2: tee_off.cards: opens 6 of 6 cards; the most is 5",
        "tee_off = { choose = 'column', cards = 3 }" => "that choice always opens 2";
    a_starter_by_sum_needs_face_up_cards: "skyjo",
        "tee_off.private = true" => "start.first_hole: goes by face-up cards";
    a_card_needs_a_value_a_count_and_a_name_that_can_be_typed: "golf-6",
        "cards.Joker.value = -2" => "cards.Joker: a new card needs both a value and a count",
        "cards.King.value = 13" => "to change that card, call it K",
        "cards.K.count = 0" => "to drop a card, set it to false",
        "cards.Joker = false" => "there is no such one to drop",
        "cards.'Big Joker' = { value = 0, count = 1 }" => "nobody could type \"Big Joker\" in a hand",
        "cards._ = { value = 0, count = 1 }" => "nobody could type",
        "cards.Q.aliases = ['ace']" => "line 2: cards.Q: \"ace\" already names the card A";
    text_is_plain_and_bounded: "golf-6",
        "name = 'our golf'" => "name: \"our golf\" must start with a letter or digit",
        "title = \"\\u001b[2J\"" => "title: must be one line of plain text, without '\\u{1b}'",
        "description = \"\\u202e\"" => "description: must be one line of plain text",
        format!("title = '{}'", "x".repeat(65)) => "is longer than 64 characters";
    each_limit_is_named: "golf-6",
        "seats = { min = 5, max = 3 }" => "min is 5, but max is only 3",
        "grid.columns = 17" => "grid: has 2 to 32 slots, and 2 × 17 is 34",
        "grid.columns = 16" => "8 grids of 32 are more than 240 cards; 7 seats would fit",
        "deck.packs = 9" => "deck: has 520 cards; the most is 512",
        "cards.K.value = 1001" => "cards.K.value: must be from -1000 to 1000, not 1001",
        "hole.max_turns = 0" => "must be from 1 to 1000, not 0",
        "match.holes = 300" => "300 is past the cap of 200; raise match.max_holes too",
        "match.target = 0" => "must be from 1 to 1000000",
        "#".repeat(70_000) => "at most 65536 bytes";
}

#[test]
fn an_empty_file_says_what_it_lacks() {
    says(Catalog::built_in().parse("").unwrap_err(), "grid: needs rows and columns");
    says(
        Catalog::built_in().parse("grid = { rows = 2, columns = 2 }").unwrap_err(),
        "cards: there are none",
    );
}
