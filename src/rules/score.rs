//! Scoring a hand. One pass serves both the bare number and the explanation.

use arrayvec::ArrayVec;

use super::card::{Card, Hand};
use super::checked::Rules;
use super::limits;
use super::pattern::{CompiledPattern, has};
use super::place::{Slot, Slots};

/// A hand's strokes, and why.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HandScore {
    /// The sum of `counts` and of the bonuses.
    pub strokes: i32,
    /// What each slot counts, after cancelling.
    pub counts: Vec<i32>,
    /// The patterns that applied.
    pub combinations: Vec<Combination>,
}

/// One pattern, as it applied to a hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Combination {
    /// The pattern's place in [`Spec::patterns`](super::Spec::patterns).
    pub pattern: usize,
    /// The slots that made it.
    pub slots: Slots,
    /// Those of them that count 0 because of it.
    pub cancelled: Slots,
    /// The strokes that it added.
    pub bonus: i32,
    /// The cards leave the grid.
    pub removed: bool,
}

impl Rules {
    /// A hand's strokes. An unknown card counts 0, and completes no pattern.
    ///
    /// ```
    /// use backnine::rules::Catalog;
    ///
    /// let rules = Catalog::built_in().find("play-nine")?;
    /// assert_eq!(rules.strokes(&rules.parse_hand("7 7 3 12 / 7 7 3 0")?), 2);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn strokes(&self, hand: &Hand) -> i32 {
        self.tally(hand, |_| {})
    }

    /// A hand's strokes, with the patterns that applied.
    ///
    /// ```
    /// use backnine::rules::Catalog;
    ///
    /// let rules = Catalog::built_in().find("play-nine")?;
    /// let score = rules.score(&rules.parse_hand("7 1 2 3 / 7 4 5 6")?);
    /// assert_eq!(score.counts, [0, 1, 2, 3, 0, 4, 5, 6]);
    /// assert_eq!(score.combinations[0].cancelled.to_string(), "0, 4");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn score(&self, hand: &Hand) -> HandScore {
        let mut combinations: Vec<Combination> = Vec::new();
        let strokes = self.tally(hand, |new| {
            // A line can make two patterns, but cancels only once.
            let same = |old: &Combination| (old.slots, old.cancelled) == (new.slots, new.cancelled);
            if new.bonus != 0 || !combinations.iter().any(same) {
                combinations.push(new);
            }
        });
        let zero = combinations.iter().fold(Slots::NONE, |all, one| all | one.cancelled);
        let count = |slot| if zero.contains(slot) { 0 } else { self.value(hand.at(slot)) };
        HandScore { strokes, counts: self.slots().iter().map(count).collect(), combinations }
    }

    /// Gives the strokes that a hand saves with this card in a slot. Only where a pattern could
    /// be made or broken is the hand scored again.
    #[inline]
    pub(crate) fn savings(&self, hand: &Hand, card: Card) -> impl Fn(Slot) -> i32 {
        let mut in_patterns = Slots::NONE;
        let before = self.strokes(hand);
        if self.has_plain_patterns() {
            for pattern in &self.patterns {
                pattern.each_plain_match(hand, |group, _| in_patterns |= group);
                in_patterns |= pattern.completed_by(hand, card);
            }
        } else {
            in_patterns = self.slots();
        }
        move |slot| {
            if in_patterns.contains(slot) {
                before - self.strokes(&hand.with(slot, card))
            } else {
                self.value(hand.at(slot)) - self.value(card)
            }
        }
    }

    /// The first group among the face-up slots that must leave the grid, and the card that it is
    /// made of.
    pub(crate) fn removable(&self, hand: &Hand, face_up: Slots) -> Option<(Slots, Card)> {
        self.first_removal(hand, face_up).map(|(_, group, card)| (group, card))
    }

    fn first_removal(
        &self,
        hand: &Hand,
        face_up: Slots,
    ) -> Option<(&CompiledPattern, Slots, Card)> {
        self.patterns.iter().take_while(|pattern| pattern.remove).find_map(|pattern| {
            if self.has_plain_patterns() {
                let mut shown =
                    pattern.groups.iter().filter(|&&group| (group - face_up).is_empty());
                return shown
                    .find_map(|&group| Some((pattern, group, pattern.matches(hand, group)?)));
            }
            let mut first = None;
            pattern.each_match(self, hand, face_up, |group, card| {
                first.get_or_insert((pattern, group, card));
            });
            first
        })
    }

    #[inline]
    fn tally(&self, hand: &Hand, found: impl FnMut(Combination)) -> i32 {
        if !self.has_plain_patterns() {
            return self.tally_any(hand, found);
        }
        let mut tally = Tally::new(self, hand, found);
        for pattern in &self.patterns {
            let mut sets = Sets::new();
            pattern.each_plain_match(hand, |group, card| {
                if (group & tally.used).is_empty() {
                    tally.add(pattern, group, card, &mut sets);
                }
            });
            tally.add_sets(pattern, &sets);
        }
        tally.strokes()
    }

    /// The same under any patterns. It is kept apart because plain ones are scored far more often.
    #[inline(never)]
    fn tally_any(&self, hand: &Hand, found: impl FnMut(Combination)) -> i32 {
        let (mut tally, mut left) = (Tally::new(self, hand, found), *hand);
        // Each removal may shrink a group into another.
        while let Some((pattern, group, card)) = self.first_removal(&left, self.slots()) {
            tally.add(pattern, group, card, &mut Sets::new());
            left = group.iter().fold(left, |left, slot| left.with(slot, Card::GONE));
        }
        for pattern in self.patterns.iter().filter(|pattern| !pattern.remove) {
            let mut sets = Sets::new();
            pattern.each_match(self, &left, self.slots() - tally.used, |group, card| {
                tally.add(pattern, group, card, &mut sets);
            });
            tally.add_sets(pattern, &sets);
        }
        tally.strokes()
    }
}

/// For each card that has made one pattern: how many groups, and their slots.
type Sets = ArrayVec<(Card, usize, Slots), { limits::KINDS }>;

/// A hand's score so far.
struct Tally<'a, F> {
    rules: &'a Rules,
    hand: &'a Hand,
    found: F,
    bonuses: i32,
    cancelled: Slots,
    /// The slots that can make no more patterns.
    used: Slots,
}

impl<'a, F: FnMut(Combination)> Tally<'a, F> {
    #[inline]
    fn new(rules: &'a Rules, hand: &'a Hand, found: F) -> Tally<'a, F> {
        Tally { rules, hand, found, bonuses: 0, cancelled: Slots::NONE, used: Slots::NONE }
    }

    #[inline(always)]
    fn add(&mut self, pattern: &CompiledPattern, slots: Slots, card: Card, sets: &mut Sets) {
        let (bonus, removed) = (pattern.bonus, pattern.remove);
        let cancels = |slot: &_| removed || has(pattern.cancels, self.hand.at(*slot));
        let cancelled: Slots = slots.iter().filter(cancels).collect();
        self.cancelled |= cancelled;
        self.bonuses += bonus;
        if removed || pattern.uses_up {
            self.used |= slots;
        }
        if !cancelled.is_empty() || bonus != 0 {
            (self.found)(Combination { pattern: pattern.index, slots, cancelled, bonus, removed });
        }
        match sets.iter_mut().find(|set| set.0 == card) {
            Some(set) => *set = (card, set.1 + 1, set.2 | slots),
            None => sets.push((card, 1, slots)),
        }
    }

    #[inline(always)]
    fn add_sets(&mut self, pattern: &CompiledPattern, sets: &Sets) {
        for &(_, groups, slots) in sets {
            let bonus = pattern.set_bonus.iter().take(groups).next_back().copied().unwrap_or(0);
            self.bonuses += bonus;
            if bonus != 0 {
                let (pattern, cancelled) = (pattern.index, Slots::NONE);
                (self.found)(Combination { pattern, slots, cancelled, bonus, removed: false });
            }
        }
    }

    #[inline(always)]
    fn strokes(&self) -> i32 {
        let (rules, hand) = (self.rules, self.hand);
        let cards: i32 = hand.iter().map(|&card| rules.value(card)).sum();
        let cancelled: i32 = self.cancelled.iter().map(|slot| rules.value(hand.at(slot))).sum();
        cards - cancelled + self.bonuses
    }
}
