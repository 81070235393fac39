//! A pattern in the form that scoring reads: its groups of slots, worked out for one grid.

use super::card::{Card, Hand};
use super::place::{Slot, Slots};
use super::spec::{self, GridShape, Likeness, Shape, Spec};

#[derive(Clone, Debug, PartialEq)]
pub(super) struct CompiledPattern {
    /// Its place in the spec's list.
    pub index: usize,
    pub groups: Vec<Slots>,
    /// One bit for each card that can be part of it.
    pub eligible: u64,
    pub equal: bool,
    /// One bit for each card that it cancels.
    pub cancels: u64,
    pub bonus: i32,
    pub set_bonus: Vec<i32>,
    pub remove: bool,
}

impl CompiledPattern {
    pub fn new(spec: &Spec, index: usize) -> CompiledPattern {
        let pattern = &spec.patterns[index];
        let cards_that = |test: &dyn Fn(&spec::CardKind) -> bool| {
            spec.cards.iter().rev().fold(0, |bits, kind| bits << 1 | u64::from(test(kind)))
        };
        let equal = pattern.cards == Likeness::Equal;
        CompiledPattern {
            index,
            groups: groups(pattern, spec.grid),
            eligible: cards_that(&|kind| equal || kind.value < 0),
            equal,
            cancels: cards_that(&|kind| {
                pattern.cancel && !pattern.never_cancel.contains(&kind.name)
            }),
            bonus: pattern.bonus,
            set_bonus: pattern.set_bonus.clone(),
            remove: pattern.remove,
        }
    }

    /// The group's first card, if the group makes this pattern.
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
