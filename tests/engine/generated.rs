//! Any rules that pass validation can be played to the end, and keep their secrets.

use std::fmt::Write;
use std::sync::Arc;

use backnine::bots::{Bot, BotName, Expert, Greedy};
use backnine::game::{Dice, Event, Match, Move, View, Viewer};
use backnine::rules::{Card, Catalog, Rules, Seat, Slot, limits};

use crate::random_play::{any_move, play_checked};
use crate::secrecy::check_twins;

fn one<T: Copy>(dice: &mut Dice, choices: &[T]) -> T {
    choices[dice.below(choices.len())]
}

/// A rules file with every option set at random. Few kinds of card make patterns common, and a
/// deck of the least size makes reshuffles so.
pub fn any_rules(dice: &mut Dice) -> String {
    let flag = |dice: &mut Dice| dice.below(2) == 0;
    let (rows, columns) = (one(dice, &[1, 2, 2, 2, 3, 3, 4]), one(dice, &[1, 2, 2, 3, 3, 4, 8]));
    let (slots, seats) = (rows * columns, one(dice, &[2, 2, 3, 3, 4, 5, 7, 16]));
    let mut text =
        format!("seats.max = {seats}\ngrid = {{ rows = {rows}, columns = {columns} }}\n");
    macro_rules! line {
        ($($part:tt)+) => { writeln!(text, $($part)+).unwrap() };
    }
    let (kinds, size) =
        (one(dice, &[1, 2, 3, 5, 13]), slots * seats + one(dice, &[1, 2, 2, 3, 20]));
    for kind in 0..kinds {
        let (value, count) = (one(dice, &[-1000, -2, -1, 0, 1, 2, 5, 1000]), (size + kind) / kinds);
        line!("cards.c{kind} = {{ value = {value}, count = {} }}", count.max(1));
    }
    line!("deck.extra_pack_at = {}", one(dice, &["[]", "[]", "[3]"]));
    match one(dice, &["any", "any", "column", "bottom-row"]) {
        "any" => line!("tee_off.cards = {}", dice.below(slots + 1)),
        choice => line!("tee_off.choose = '{choice}'"),
    }
    line!("tee_off.private = {}", dice.below(4) == 0);
    line!(
        "turn.after_discard = '{}'",
        one(dice, &["nothing", "flip", "flip-or-skip-last", "may-flip"])
    );
    line!("start.dealer = '{}'", one(dice, &["lowest-pick", "last-seat"]));
    for key in ["first_hole", "later_holes"] {
        let starters = [
            "left-of-dealer",
            "left-of-dealer",
            "went-out",
            "highest-tee-off",
            "lowest-tee-off",
            "winner",
            "loser",
        ];
        line!("start.{key} = '{}'", one(dice, &starters));
    }
    let flags = "turn.flip_only turn.swap_face_down hole.knock hole.last_turn hole.penalty.double \
        hole.penalty.on_tie match.playoff";
    for key in flags.split(' ') {
        line!("{key} = {}", flag(dice));
    }
    line!("hole.all_face_up = {}\nhole.penalty.add = {}", dice.below(4) > 0, one(dice, &[0, 7]));
    line!("hole.max_turns = {}\nmatch.max_holes = 3", one(dice, &[1, 3, 15]));
    line!("match.{}", one(dice, &["holes = 1", "holes = 2", "target = 10"]));
    for pattern in 0..dice.below(4) {
        let group = format!("groups = [[{}, {}]]", dice.below(slots), dice.below(slots + 1));
        let shapes = ["['column']", "['row']", "['row', 'column']", "['diagonal']", "['block']"];
        let shapes = format!("shapes = {}", one(dice, &shapes));
        let effects = [
            "remove = true",
            "remove = true",
            "cancel = true, never_cancel = ['c0']",
            "cancel = true, cards = 'minus', bonus = 1000",
            "set_bonus = [0, -10, -1000]",
        ];
        line!(
            "patterns.p{pattern} = {{ {}, {} }}",
            one(dice, &[&shapes, &shapes, &group]),
            one(dice, &effects)
        );
    }
    if flag(dice) {
        text += &later_rules(&text, slots, dice);
    }
    text
}

/// More lines for a rules file: limits on turns, freer patterns, powers and adjustments.
fn later_rules(text: &str, slots: usize, dice: &mut Dice) -> String {
    let has = |line: &str| text.lines().any(|other| other.starts_with(line));
    let cases = ["from-pile", "from-stock", "over-face-up", "over-face-down"];
    let steps = ["look-own", "look-other", "look-any", "exchange", "exchange-any"];
    let mut steps = || Vec::from_iter((0..1 + dice.below(3)).map(|_| one(dice, &steps)));
    let powers = [steps(), steps()];
    let (knocks, wild) = (has("hole.knock = true"), if has("cards.c1") { "c1" } else { "c0" });
    let places = [
        "anywhere = 2",
        "anywhere = 3",
        "groups = [[0, 1]]",
        "shapes = ['row', 'column'], shrinks_to = 2",
    ];
    let limits =
        ["only = ['c0']", "except = ['c0']", "uses_up = true", &format!("wild = ['{wild}']")];
    let effects = ["remove = true", "cancel = true", "bonus = -3, set_bonus = [0, -5]"];
    let lines = [
        (
            has("tee_off.cards"),
            format!("tee_off.{} = 1", one(dice, &["max_per_row", "max_per_column"])),
        ),
        (has("turn.swap_face_down = true"), format!("turn.face_up_if = '{}'", one(dice, &cases))),
        (true, "turn.lock_face_up = true".into()),
        (true, "turn.swap_several = true".into()),
        (true, "hole.ends_with_stock = true".into()),
        (true, "hole.protect_out = true".into()),
        (knocks, format!("knocking.at = '{}'", one(dice, &["turn-end", "either"]))),
        (knocks, format!("knocking.{} = 1", one(dice, &["max_strokes", "max_unknown"]))),
        (knocks, format!("knocking.{} = 2", one(dice, &["max_face_down", "min_turns"]))),
        (true, format!("powers.a = {{ cards = ['c0'], steps = {:?} }}", powers[0])),
        (has("cards.c1"), format!("powers.b = {{ cards = ['c1'], steps = {:?} }}", powers[1])),
        (
            true,
            format!(
                "patterns.free = {{ {}, {}, {} }}",
                one(dice, &places),
                one(dice, &limits),
                one(dice, &effects)
            ),
        ),
    ];
    let mut lines =
        Vec::from_iter(lines.into_iter().filter(|it| it.0 && dice.below(5) < 2).map(|it| it.1));
    let hand = format!("hand = {:?}", vec!["c0"; slots]);
    for name in 0..dice.below(4) {
        let parts: [&[&str]; 6] = [
            &["on = 'hole'", "on = 'hole'", "on = 'total'"],
            &["who = 'anyone'", "who = 'anyone'", "who = 'went-out'", "who = 'not-out'"],
            &[
                "always",
                "lowest",
                "sole-lowest",
                "tied",
                "winner",
                "beaten",
                "beaten-or-tied",
                "highest",
            ],
            &["min = 1", "max = 5", "exactly = 0", "of_a_kind = 2", "nth = 1", "nth = 2", &hand],
            &["affects = 'them'", "affects = 'others'"],
            &[
                "take_worst = true",
                "set = 50",
                "multiply = -0.5",
                "multiply = 100",
                "add = -3",
                "drop_out = true",
            ],
        ];
        let [on, who, when, condition, affects, effect] = parts.map(|choices| one(dice, choices));
        lines.push(format!("adjustments.a{name} = {{ {on}, {who}, when = '{when}', {condition}, {affects}, {effect} }}"));
    }
    lines.join("\n")
}

/// Where `greedy` swaps by its definition, with the whole hand scored again for every slot.
fn greedys_slot(view: &View<'_>, seat: Seat) -> Option<Slot> {
    let (rules, hand, legal) = (view.rules(), view.hand(seat), view.legal());
    let deck = rules.deck(view.seats().len());
    let (stroke, unknown) =
        (deck.len() as i32, deck.iter().map(|&it| rules.value(it)).sum::<i32>());
    let (card, least) = view.held().map_or((*view.pile().last()?, 2 * stroke), |held| (held, 1));
    let gain = |slot| {
        (rules.strokes(&hand) - rules.strokes(&hand.with(slot, card))) * stroke
            + i32::from(hand.at(slot) == Card::UNKNOWN) * unknown
    };
    let gains = (legal.swap | legal.take_discard).iter().map(|slot| (-gain(slot), slot));
    gains.min().filter(|&(loss, _)| -loss >= least).map(|(_, slot)| slot)
}

fn greedy_finishes(rules: &Arc<Rules>, seats: usize, dice: &mut Dice) {
    let mut game = Match::new(rules.clone(), seats).unwrap();
    game.advance(dice, |_| {});
    while let Some(seat) = game.deciding().first() {
        let view = game.view(Viewer::Seat(seat));
        let mv = Greedy.choose(&view, dice);
        let swap = matches!(mv, Move::Swap(_) | Move::TakeDiscard(_)).then(|| mv.slot().unwrap());
        if mv != Move::Knock && view.chosen(seat).is_empty() {
            assert_eq!(swap, greedys_slot(&view, seat), "{}", rules.write_hand(&view.hand(seat)));
        }
        game.play(seat, mv, dice, |_| {}).unwrap();
    }
    assert!(game.is_over());
}

#[test]
fn any_rules_that_pass_validation_can_be_played_to_the_end() {
    let (mut played, mut cleared, mut reshuffled, mut playoffs) = (0, 0, 0, 0);
    let mut unseen =
        vec!["Passed", "Chose", "Peeked", "Exchanged", "SwapFailed", "Showed", "dropped_out: true"];
    for seed in 0..1200 {
        let mut dice = Dice::new(seed);
        let text = any_rules(&mut dice);
        let Ok(rules) = Catalog::built_in().parse(&text).map(Arc::new) else { continue };
        println!("\n{text}");
        let seats = one(&mut dice, &[2, *rules.seat_counts().end(), *rules.seat_counts().end()]);
        assert!(rules.sheet().lines().all(|line| line.chars().count() <= 80));
        for event in play_checked(&rules, seats, seed, seed % 3 == 0) {
            cleared += usize::from(matches!(event, Event::Cleared { .. }));
            reshuffled += usize::from(matches!(event, Event::Reshuffled(_)));
            playoffs += usize::from(matches!(&event, Event::Dealt(deal) if deal.playoff));
            if !unseen.is_empty() {
                let told = format!("{event:?}");
                unseen.retain(|words| !told.contains(words));
            }
        }
        check_twins(&rules, seats, seed);
        greedy_finishes(&rules, 2, &mut dice);
        played += 1;
    }
    assert_eq!(unseen, [""; 0]);
    assert!(
        played > 300 && cleared > 100 && reshuffled > 100 && playoffs > 10,
        "{played} {cleared} {reshuffled} {playoffs}"
    );
}

#[test]
fn every_bot_has_a_legal_move_under_any_rules() {
    let mut asked = 0;
    for seed in 0..400 {
        let mut dice = Dice::new(seed);
        let text = any_rules(&mut dice);
        let Ok(rules) = Catalog::built_in().parse(&text).map(Arc::new) else { continue };
        println!("\n{text}");
        let seats = one(&mut dice, &[2, *rules.seat_counts().end()]);
        let cheap = |name: &&str| name.replace("search", "search:8").parse::<BotName>().unwrap();
        let bots = Vec::from_iter(BotName::ALL.iter().map(|name| cheap(name).build(&rules, seats)));
        // Without weights `expert` is `search` with a budget too large for a test.
        let trained = Expert::new(&rules, seats).is_trained();
        let bots = &bots[..bots.len() - usize::from(!trained)];
        let mut game = Match::new(rules, seats).unwrap();
        game.advance(&mut dice, |_| {});
        while !game.is_over() {
            let (seat, mv) = any_move(&game, &mut dice);
            if dice.below(10 * seats) == 0 {
                let view = game.view(Viewer::Seat(seat));
                assert!(bots.iter().all(|bot| view.legal().contains(bot.choose(&view, &mut dice))));
                asked += 1;
            }
            game.play(seat, mv, &mut dice, |_| {}).unwrap();
        }
    }
    assert!(asked > 50);
}

#[test]
fn rules_at_every_limit_can_be_played() {
    for (seats, rows, columns) in [(limits::SEATS, 3, 5), (7, 4, 8)] {
        let mut text = format!(
            "seats.max = {seats}\ngrid = {{ rows = {rows}, columns = {columns} }}\nmatch.holes = 1\n\
             hole = {{ max_turns = 30, penalty = {{ double = true, add = 1000 }} }}\n"
        );
        for kind in 0..limits::KINDS {
            let (value, count) =
                (limits::VALUE - kind as i32, (limits::DECK + kind) / limits::KINDS);
            writeln!(text, "cards.c{kind} = {{ value = {value}, count = {count} }}").unwrap();
        }
        let pairs = (0..15).flat_map(|a| (0..a).map(move |b| [a, b])).take(limits::GROUPS);
        let pairs = Vec::from_iter(pairs);
        for pattern in 0..limits::PATTERNS {
            let effect =
                if pattern == 0 { "remove = true" } else { "bonus = 1000, set_bonus = [1000]" };
            writeln!(text, "patterns.p{pattern} = {{ groups = {pairs:?}, {effect} }}").unwrap();
        }
        let rules = Arc::new(Catalog::built_in().parse(&text).unwrap());
        assert_eq!(rules.deck(seats).len(), limits::DECK);
        play_checked(&rules, seats, 1, false);
    }
}
