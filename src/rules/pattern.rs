//! A pattern in the form that scoring reads: its groups of slots, worked out for one grid.

use std::hint::select_unpredictable;
use std::ops::BitOr;

use arrayvec::ArrayVec;

use super::card::{Card, Hand};
use super::checked::Rules;
use super::limits;
use super::place::{Slot, Slots};
use super::spec::{self, GridShape, Likeness, Shape, Spec};

#[derive(Clone, Debug, PartialEq)]
pub(super) struct CompiledPattern {
    /// Its place in the spec's list.
    pub index: usize,
    pub groups: Vec<Slots>,
    /// Two slots of each group. Comparing just those rules most groups out.
    samples: Vec<[Slot; 2]>,
    /// One bit for each card that can be part of it.
    pub eligible: u64,
    pub equal: bool,
    /// One bit for each card that it cancels.
    pub cancels: u64,
    pub bonus: i32,
    pub set_bonus: Vec<i32>,
    pub remove: bool,
    /// One bit for each card that stands for any other.
    pub wild: u64,
    pub anywhere: Option<usize>,
    pub uses_up: bool,
    pub shrinks_to: Option<usize>,
}

impl CompiledPattern {
    pub fn new(spec: &Spec, index: usize) -> CompiledPattern {
        let pattern = &spec.patterns[index];
        let cards_that = |test: &dyn Fn(&spec::CardKind) -> bool| {
            spec.cards.iter().rev().fold(0, |bits, kind| bits << 1 | u64::from(test(kind)))
        };
        let equal = pattern.cards == Likeness::Equal;
        let groups = groups(pattern, spec.grid);
        let sample = |group: &Slots| Some([group.first()?, group.iter().last()?]);
        CompiledPattern {
            index,
            samples: groups.iter().filter_map(sample).collect(),
            groups,
            eligible: cards_that(&|kind| {
                (equal || kind.value < 0)
                    && (pattern.only.is_empty() || pattern.only.contains(&kind.name))
                    && !pattern.except.contains(&kind.name)
            }),
            equal,
            cancels: cards_that(&|kind| {
                pattern.cancel && !pattern.never_cancel.contains(&kind.name)
            }),
            bonus: pattern.bonus,
            set_bonus: pattern.set_bonus.clone(),
            remove: pattern.remove,
            wild: cards_that(&|kind| pattern.wild.contains(&kind.name)),
            anywhere: pattern.anywhere.map(|cards| cards as usize),
            uses_up: pattern.uses_up,
            shrinks_to: pattern.shrinks_to.map(|cards| cards as usize),
        }
    }

    /// Whether [`CompiledPattern::matches`] says all that there is to say of it.
    pub fn is_plain(&self) -> bool {
        self.wild == 0 && self.anywhere.is_none() && !self.uses_up && self.shrinks_to.is_none()
    }

    /// Visits each group among the `free` slots that makes this pattern, with the card that it is
    /// made of.
    pub fn each_match(
        &self,
        rules: &Rules,
        hand: &Hand,
        mut free: Slots,
        mut visit: impl FnMut(Slots, Card),
    ) {
        if let Some(size) = self.anywhere {
            return self.each_set(rules, hand, free, size, visit);
        }
        for &whole in &self.groups {
            let left: Slots = whole.iter().filter(|&slot| hand.at(slot) != Card::GONE).collect();
            let shrunk = self.shrinks_to.is_some_and(|fewest| left.len() >= fewest);
            let group = if shrunk { left } else { whole };
            if !(group - free).is_empty() {
                continue;
            }
            let natural = group - holding(hand, group, self.wild);
            let deciding = if natural.is_empty() { group } else { natural };
            if let Some(card) = self.matches(hand, deciding) {
                visit(group, card);
                if self.uses_up {
                    free -= group;
                }
            }
        }
    }

    /// Makes sets of equal cards, which share none. Wild cards then complete what is left over, the
    /// card of highest value first, and last make sets of their own.
    fn each_set(
        &self,
        rules: &Rules,
        hand: &Hand,
        mut free: Slots,
        size: usize,
        mut visit: impl FnMut(Slots, Card),
    ) {
        let mut cards: ArrayVec<Card, { limits::SLOTS }> = (free.iter().map(|slot| hand.at(slot)))
            .filter(|&card| has(self.eligible, card))
            .collect();
        cards.sort_unstable_by_key(|&card| (has(self.wild, card), -rules.value(card), card));
        for same in cards.chunk_by(|a, b| a == b) {
            loop {
                let own = holding(hand, free, 1 << same[0].index());
                let wild = holding(hand, free, self.wild) - own;
                let set: Slots = own.iter().chain(wild.iter()).take(size).collect();
                if own.is_empty() || set.len() < size {
                    break;
                }
                visit(set, same[0]);
                free -= set;
            }
        }
    }

    /// Visits each group that makes this pattern, which is plain, with the card that it is made of.
    #[inline(always)]
    pub fn each_plain_match(&self, hand: &Hand, mut visit: impl FnMut(Slots, Card)) {
        for (index, &[one, other]) in self.samples.iter().enumerate() {
            let (one, other) = (hand.at(one), hand.at(other));
            // One branch, seldom taken. Two unknown cards are equal too often to predict.
            let eligible = select_unpredictable(one == other || !self.equal, self.eligible, 0);
            if has(eligible, one)
                && let Some(card) = self.matches(hand, self.groups[index])
            {
                visit(self.groups[index], card);
            }
        }
    }

    /// The slots in which a card would complete a group of this pattern, which is plain.
    #[inline]
    pub fn completed_by(&self, hand: &Hand, card: Card) -> Slots {
        let alike = if self.equal { 1 << card.index() } else { self.eligible };
        let present = holding(hand, Slots::below(hand.len()), alike);
        if present.is_empty() || !has(self.eligible, card) {
            return Slots::NONE;
        }
        let missing = self.groups.iter().map(|&group| group - present);
        missing.filter(|slots| slots.iter().nth(1).is_none()).fold(Slots::NONE, BitOr::bitor)
    }

    /// The group's first card, if the group makes this pattern with no card wild.
    #[inline]
    pub fn matches(&self, hand: &Hand, group: Slots) -> Option<Card> {
        let mut cards = group.iter().map(|slot| hand.at(slot));
        let first = cards.next()?;
        let fits = if self.equal {
            cards.all(|card| card == first)
        } else {
            cards.all(|card| has(self.eligible, card))
        };
        (fits && has(self.eligible, first)).then_some(first)
    }
}

#[inline]
pub(super) fn has(cards: u64, card: Card) -> bool {
    cards >> card.index() & 1 == 1
}

/// Those of some slots that hold one of these cards.
#[inline]
fn holding(hand: &Hand, slots: Slots, cards: u64) -> Slots {
    let bits = hand.iter().rev().fold(0, |bits, &card| bits << 1 | u32::from(has(cards, card)));
    slots & Slots::from_bits(bits)
}

/// Each group that a pattern looks at, once. Its slots must lie on the grid.
pub(super) fn groups(pattern: &spec::Pattern, grid: GridShape) -> Vec<Slots> {
    let listed =
        pattern.groups.iter().map(|group| group.iter().map(|&s| Slot::new(s as usize)).collect());
    let mut groups = Vec::new();
    for group in pattern.shapes.iter().flat_map(|&shape| shape_groups(shape, grid)).chain(listed) {
        if !groups.contains(&group) {
            groups.push(group);
        }
    }
    groups
}

/// The groups of one shape; none if the grid has no room for it.
pub(super) fn shape_groups(shape: Shape, grid: GridShape) -> Vec<Slots> {
    let (rows, columns) = (grid.rows as usize, grid.columns as usize);
    let at = |row: usize, column: usize| Slot::new(row * columns + column);
    match shape {
        Shape::Column => (0..columns).map(|c| (0..rows).map(|r| at(r, c)).collect()).collect(),
        Shape::Row => (0..rows).map(|r| (0..columns).map(|c| at(r, c)).collect()).collect(),
        Shape::Diagonal if rows == columns => vec![
            (0..rows).map(|i| at(i, i)).collect(),
            (0..rows).map(|i| at(i, rows - 1 - i)).collect(),
        ],
        Shape::Diagonal => Vec::new(),
        Shape::Block => (1..rows)
            .flat_map(|r| (1..columns).map(move |c| (r, c)))
            .map(|(r, c)| {
                [at(r - 1, c - 1), at(r - 1, c), at(r, c - 1), at(r, c)].into_iter().collect()
            })
            .collect(),
    }
}
