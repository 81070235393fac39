//! A hash of all that bears on how to play a hole once it has begun.
//!
//! Every part of the spec is taken apart here field by field, with no `..`, so a new field does not
//! compile until it is hashed or said not to matter.

use super::weights::digest;
use crate::rules::Rules;
use crate::rules::spec::{
    Adjustment, CardKind, DeckRule, GridShape, HoleRule, KnockRule, Pattern, Penalty, Power, Score,
    Spec, TeeOffRule, TurnRule,
};

/// Ends a list, or stands for a limit that is not set.
const NONE: i64 = i64::MIN;

/// Lists of numbers, one after another.
#[derive(Default)]
struct Numbers(Vec<i64>);

impl Numbers {
    fn list(&mut self, items: impl IntoIterator<Item = impl Into<i64>>) {
        self.0.extend(items.into_iter().map(Into::into));
        self.0.push(NONE);
    }

    /// A named list that adds nothing while it is all 0, so that weights from before its fields
    /// existed still fit.
    fn optional(&mut self, name: &str, items: &[i64]) {
        if items.iter().any(|&item| item != 0) {
            self.list(name.bytes());
            self.list(items.iter().copied());
        }
    }
}

/// 0 if it is not set, and otherwise odd.
fn limit(limit: Option<impl Into<i64>>) -> i64 {
    limit.map_or(0, |limit| limit.into() << 1 | 1)
}

/// One bit for each card that is named.
fn cards(rules: &Rules, names: &[String]) -> i64 {
    names.iter().filter_map(|name| rules.card(name)).fold(0, |bits, card| bits | 1 << card.index())
}

pub(super) fn fingerprint(rules: &Rules) -> [u8; 8] {
    let Spec {
        name: _,
        title: _,
        description: _,
        seats: _,
        start: _,
        r#match: _,
        grid,
        cards: kinds,
        deck,
        tee_off,
        turn,
        hole,
        patterns,
        knocking,
        powers,
        adjustments,
    } = rules.spec();
    let (GridShape { rows, columns }, DeckRule { packs, extra_pack_at }) = (*grid, deck);
    // `tee_off_cards` stands for `cards`, which only one choice reads.
    let TeeOffRule { choose, cards: _, private, max_per_row, max_per_column } = *tee_off;
    let TurnRule {
        after_discard,
        flip_only,
        swap_face_down,
        face_up_if,
        lock_face_up,
        swap_several,
    } = *turn;
    let HoleRule {
        all_face_up,
        knock,
        last_turn,
        max_turns,
        penalty,
        ends_with_stock,
        protect_out,
    } = *hole;
    let Penalty { double, add, on_tie } = penalty;
    let KnockRule { at, max_strokes, max_unknown, max_face_down, min_turns } = *knocking;

    let mut numbers = Numbers::default();
    numbers.list(kinds.iter().flat_map(|&CardKind { value, count, name: _, aliases: _ }| {
        [i64::from(value), count.into()]
    }));
    numbers.list(extra_pack_at.iter().copied());
    // A cap this high is as good as none.
    let sizes = [*packs, rows, columns, add, max_turns.min(50)];
    let choices = [choose as u32, rules.tee_off_cards() as u32, after_discard as u32];
    numbers.list(sizes.into_iter().chain(choices));
    numbers.list([
        private,
        flip_only,
        swap_face_down,
        all_face_up,
        knock,
        last_turn,
        double,
        on_tie,
    ]);
    numbers.list(rules.groups().flat_map(|(pattern, slots)| [pattern as i64, slots.bits().into()]));
    patterns.iter().for_each(|pattern| add_pattern(&mut numbers, rules, pattern));

    numbers.optional("tee_off", &[limit(max_per_row), limit(max_per_column)]);
    let face_up_if = limit(face_up_if.map(|case| case as u8));
    numbers.optional("turn", &[face_up_if, lock_face_up.into(), swap_several.into()]);
    numbers.optional("hole", &[ends_with_stock.into(), protect_out.into()]);
    let limits = [limit(max_strokes), limit(max_unknown), limit(max_face_down)];
    numbers.optional("knocking", &[&limits[..], &[at as i64, min_turns.into()]].concat());
    for Power { name: _, cards: names, steps } in powers {
        let steps = steps.iter().map(|&step| step as i64);
        numbers.optional("power", &Vec::from_iter(steps.chain([cards(rules, names)])));
    }
    adjustments.iter().for_each(|adjustment| add_adjustment(&mut numbers, rules, adjustment));
    digest(&numbers.0.iter().flat_map(|number| number.to_le_bytes()).collect::<Vec<u8>>())
}

fn add_pattern(numbers: &mut Numbers, rules: &Rules, pattern: &Pattern) {
    // `Rules::groups` stands for the shapes and the groups.
    let Pattern {
        name: _,
        shapes: _,
        groups: _,
        cards: alike,
        cancel,
        never_cancel,
        bonus,
        set_bonus,
        remove,
        anywhere,
        only,
        except,
        wild,
        uses_up,
        shrinks_to,
    } = pattern;
    let effects = [*alike as i64, (*cancel).into(), (*remove).into(), cards(rules, never_cancel)];
    let bonuses = [bonus].into_iter().chain(set_bonus).map(|&bonus| bonus.into());
    numbers.list(effects.into_iter().chain(bonuses));
    let [only, except, wild] = [only, except, wild].map(|names| cards(rules, names));
    numbers.optional(
        "pattern",
        &[limit(*anywhere), only, except, wild, (*uses_up).into(), limit(*shrinks_to)],
    );
}

fn add_adjustment(numbers: &mut Numbers, rules: &Rules, adjustment: &Adjustment) {
    let Adjustment {
        name: _,
        on,
        who,
        when,
        min,
        max,
        hand,
        of_a_kind,
        nth,
        affects,
        take_worst,
        set,
        multiply,
        add,
        drop_out: _,
    } = adjustment;
    // Totals, and who stays in the match, matter no more than the match's length does.
    if *on == Score::Total || !adjustment.changes_score() {
        return;
    }
    let conditions =
        [*who as i64, *when as i64, limit(*min), limit(*max), limit(*of_a_kind), limit(*nth)];
    let factor = multiply.unwrap_or(1.0).to_bits() as i64;
    let effects = [*affects as i64, (*take_worst).into(), limit(*set), factor, (*add).into()];
    let mut hand =
        Vec::from_iter(hand.iter().filter_map(|name| Some(rules.card(name)?.index() as i64)));
    hand.sort_unstable();
    numbers.optional("adjustment", &[&[1][..], &conditions, &effects, &hand].concat());
}
