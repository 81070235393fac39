//! A game's rules in the form that the thinking bots read: its lines, and their symmetries.

use std::sync::Arc;

use super::endgame::PenaltyModel;
use super::odds::{Odds, PerCard};
use super::position::KnownGrid;
use crate::rules::spec::{Likeness, Score};
use crate::rules::{Card, Hand, Rules, Slot, Slots, limits};

/// The most lines that a bot plans for, the shortest first. Scoring still counts them all.
const LINES: usize = 48;
/// The most classes of slot, and of line, that a network tells apart.
const CLASSES: usize = 3;

/// One group of slots that a pattern looks at.
#[derive(Clone, Debug)]
pub(super) struct PatternLine {
    pub slots: Slots,
    pub len: usize,
    /// Lines of one class lie alike in the grid.
    pub class: usize,
    /// It wants equal cards, and not just minus ones.
    pub equal: bool,
    /// One bit for each card of which it is worth making.
    pub cards: u64,
    pattern: usize,
    /// One bit for each card that it cancels.
    cancels: u64,
}

#[derive(Clone, Debug)]
pub(super) struct Layout {
    pub rules: Arc<Rules>,
    pub kinds: usize,
    pub values: PerCard,
    /// One bit for each card that counts less than 0.
    pub minus: u64,
    pub lines: Vec<PatternLine>,
    pub slot_class: [usize; limits::SLOTS],
    /// The lines are alike and share no slot, so they and their slots are interchangeable.
    pub apart: bool,
    /// A seat can know a card of its grid that the others do not.
    pub secrets: bool,
    /// The lookahead and the networks model all that bears on a hole. Otherwise bots play by
    /// rollouts, and these only estimate luck and chances.
    pub modelled: bool,
    /// Some slot is in so many pairs that a forecast would count its chances several times over.
    pub crowded: bool,
    pub penalty: PenaltyModel,
    /// The odds in a full deck.
    pub deck: Odds,
    /// How many completed lines one estimate may score. It bounds the work on huge rules.
    completions: usize,
}

/// The cards whose bits are set.
pub(super) fn cards_of(mut bits: u64) -> impl Iterator<Item = Card> {
    std::iter::from_fn(move || {
        let card = (bits != 0).then(|| Card::new(bits.trailing_zeros() as usize));
        bits &= bits.wrapping_sub(1);
        card
    })
}

/// The place of a key among those seen so far, the last class serving for all later ones.
fn class_of<K: PartialEq>(seen: &mut Vec<K>, key: K) -> usize {
    let place = seen.iter().position(|other| *other == key).unwrap_or(seen.len());
    if place == seen.len() {
        seen.push(key);
    }
    place.min(CLASSES - 1)
}

fn is_modelled(rules: &Rules) -> bool {
    let spec = rules.spec();
    let turns = rules.limits_turns() || rules.has_choose() || spec.turn.face_up_if.is_some();
    let limited = spec.patterns.iter().any(|it| !it.only.is_empty() || !it.except.is_empty());
    let adjusted = spec.adjustments.iter().any(|it| it.on == Score::Hole && it.changes_score());
    rules.has_plain_patterns() && !(turns || limited || adjusted || spec.hole.ends_with_stock)
}

impl Layout {
    pub fn new(rules: &Arc<Rules>) -> Layout {
        let spec = rules.spec();
        let mut values = [0.0; _];
        rules.cards().for_each(|card| values[card.index()] = rules.value(card) as f32);
        let cards_that = |test: &dyn Fn(Card) -> bool| {
            rules.cards().filter(|&card| test(card)).fold(0, |bits, card| bits | 1 << card.index())
        };

        let mut groups: Vec<_> = rules.groups().collect();
        let work = rules.grid_size() * spec.cards.len() * groups.len().max(1);
        groups.sort_by_key(|(_, slots)| slots.len());
        groups.truncate(LINES);
        let degree = |slot| groups.iter().filter(|(_, slots)| slots.contains(slot)).count();
        let (mut slot_class, mut slot_keys, mut line_keys) = ([0; _], Vec::new(), Vec::new());
        for slot in rules.slots().iter() {
            slot_class[slot.index()] = class_of(&mut slot_keys, degree(slot));
        }
        let mut line = |&(index, slots): &(usize, Slots)| {
            let pattern = &spec.patterns[index];
            let crossings: usize = slots.iter().map(|slot| degree(slot).pow(2)).sum();
            let kept = |card| pattern.never_cancel.iter().any(|name| name == rules.card_name(card));
            let equal = pattern.cards == Likeness::Equal;
            let cancels = cards_that(&|card| pattern.remove || (pattern.cancel && !kept(card)));
            let pays = pattern.bonus != 0 || pattern.set_bonus.iter().any(|&bonus| bonus != 0);
            PatternLine {
                cards: rules.eligible(index) & if pays { u64::MAX } else { cancels },
                slots,
                len: slots.len(),
                class: if equal {
                    class_of(&mut line_keys, (index, slots.len(), crossings))
                } else {
                    0
                },
                equal,
                pattern: index,
                cancels,
            }
        };
        let lines: Vec<PatternLine> = groups.iter().map(&mut line).collect();
        let alike =
            |line: &PatternLine| (line.pattern, line.len) == (lines[0].pattern, lines[0].len);
        let deck = rules.deck(*rules.seat_counts().start()).iter().copied().collect();
        Layout {
            kinds: spec.cards.len(),
            minus: cards_that(&|card| rules.value(card) < 0),
            apart: matches!(slot_keys[..], [0 | 1]) && lines.iter().all(alike),
            secrets: rules.has_secrets(),
            modelled: is_modelled(rules),
            crowded: rules.slots().iter().any(|slot| {
                let pairs =
                    lines.iter().filter(|line| line.len == 2 && line.cards.count_ones() > 2);
                pairs.filter(|line| line.slots.contains(slot)).count() > 2
            }),
            penalty: PenaltyModel::new(rules),
            deck: Odds::new(&deck, &values),
            completions: (200_000 / work).min(32),
            rules: rules.clone(),
            values,
            lines,
            slot_class,
        }
    }

    /// The positions that one turn can lead to. Under rules with many groups a position takes
    /// longer to evaluate, and counts as several.
    pub fn turn_cost(&self) -> usize {
        self.rules.grid_size() * self.kinds * self.rules.groups().count().div_ceil(16).max(1)
    }

    /// One bit for each real card.
    #[inline]
    pub fn all_cards(&self) -> u64 {
        (1 << self.kinds) - 1
    }

    #[inline]
    pub fn value(&self, card: Card) -> f32 {
        self.values[card.index()]
    }

    /// The cards that would go with those in some of a line's slots.
    #[inline]
    pub fn fits(&self, line: &PatternLine, hand: &Hand, among: Slots) -> u64 {
        let held = among.iter().fold(0, |bits: u64, slot| bits | 1 << hand.at(slot).index());
        match held {
            _ if !line.equal && held & !self.minus == 0 => self.minus,
            _ if !line.equal => 0,
            0 => line.cards,
            _ if held.is_power_of_two() => held & line.cards,
            _ => 0,
        }
    }

    /// What `slots` cards of a finished line count in all, after `before` others of that card.
    #[inline]
    pub fn finished(&self, line: &PatternLine, card: Card, slots: usize, before: usize) -> f32 {
        let pattern = &self.rules.spec().patterns[line.pattern];
        let set = |lines| pattern.set_bonus.iter().take(lines).next_back().copied().unwrap_or(0);
        let each = if line.cancels >> card.index() & 1 == 1 { 0.0 } else { self.value(card) };
        each * slots as f32 + (pattern.bonus + set(before + 1) - set(before)) as f32
    }

    /// A grid's expected strokes if the hole ended now. It is exact with one unknown card; with
    /// more, it leaves out how one's luck bears on another's.
    pub fn expected(&self, grid: &KnownGrid, odds: &Odds) -> f32 {
        let known = self.rules.strokes(&grid.hand) as f32;
        let mut strokes = known + grid.unseen_strokes(odds);
        if grid.unknown.is_empty() {
            return strokes;
        }
        let mut completing = [0; limits::SLOTS];
        for line in &self.lines {
            let open = line.slots & grid.unknown;
            let cards = || self.fits(line, &grid.hand, line.slots - open);
            match (open.first(), open.len()) {
                (Some(slot), 1) => completing[slot.index()] |= cards(),
                (_, 2) if line.equal => {
                    for card in cards_of(cards()) {
                        let loose = self.value(card) * line.len as f32;
                        let change = self.finished(line, card, line.len, 0) - loose;
                        strokes += odds.of(card) * odds.of(card) * change;
                    }
                }
                _ => {}
            }
        }
        let mut left = self.completions;
        for slot in grid.unknown.iter() {
            for card in cards_of(completing[slot.index()]).take(left) {
                let completed = self.rules.strokes(&grid.hand.with(slot, card)) as f32;
                strokes += odds.of(card) * (completed - known - self.value(card));
                left -= 1;
            }
        }
        strokes
    }

    /// For each slot, the first one that is the same but for symmetry.
    pub fn symmetric_slots(&self, grid: &KnownGrid) -> [Slot; limits::SLOTS] {
        let mut symmetric_slots = std::array::from_fn(Slot::new);
        if !self.apart {
            return symmetric_slots;
        }
        let symbol = |slot| grid.hand.at(slot).index() * 2 + usize::from(grid.down.contains(slot));
        // A line's cards in any order: seven bits each for the short lines that real games have.
        let key = |slot: Slot| -> Option<(usize, u64)> {
            let line = self.lines.iter().find(|line| line.slots.contains(slot));
            let slots = line.map_or(Slots::NONE, |line| line.slots);
            let mut symbols = [0; 8];
            symbols.iter_mut().zip(slots.iter()).for_each(|(to, slot)| *to = symbol(slot) as u8);
            symbols.get_mut(..slots.len())?.sort_unstable();
            Some((symbol(slot), u64::from_le_bytes(symbols)))
        };
        let mut keys = [None; limits::SLOTS];
        for slot in grid.slots.iter() {
            let own = key(slot);
            keys[slot.index()] = own;
            let first = own.and_then(|_| keys.iter().position(|&other| other == own));
            symmetric_slots[slot.index()] = first.map_or(slot, Slot::new);
        }
        symmetric_slots
    }
}
