//! Scoring a hand. One pass serves both the bare number and the explanation.

use arrayvec::ArrayVec;

use super::card::{Card, Hand};
use super::checked::Rules;
use super::limits;
use super::pattern::has;
use super::place::Slots;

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

    /// The strokes added to the score of the seat that went out, given the others' lowest.
    ///
    /// ```
    /// use backnine::rules::Catalog;
    ///
    /// let rules = Catalog::built_in().find("skyjo")?;
    /// assert_eq!(rules.penalty(12, 10), 12); // Beaten, so its score doubles.
    /// assert_eq!(rules.penalty(9, 10), 0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn penalty(&self, strokes: i32, lowest_other: i32) -> i32 {
        let penalty = self.spec().hole.penalty;
        if strokes < lowest_other || (strokes == lowest_other && !penalty.on_tie) {
            return 0;
        }
        (if penalty.double { strokes.max(0) } else { 0 }) + penalty.add as i32
    }

    /// The first group among the face-up slots that must leave the grid, and its card.
    pub(crate) fn removable(&self, hand: &Hand, face_up: Slots) -> Option<(Slots, Card)> {
        self.patterns.iter().take_while(|pattern| pattern.remove).find_map(|pattern| {
            let mut shown = pattern.groups.iter().filter(|&&group| (group - face_up).is_empty());
            shown.find_map(|&group| Some((group, pattern.matches(hand, group)?)))
        })
    }

    #[inline]
    fn tally(&self, hand: &Hand, mut found: impl FnMut(Combination)) -> i32 {
        let mut strokes: i32 = hand.iter().map(|&card| self.value(card)).sum();
        let (mut zero, mut removed) = (Slots::NONE, Slots::NONE);
        for pattern in &self.patterns {
            let blank = |slots, bonus| Combination {
                pattern: pattern.index,
                slots,
                cancelled: Slots::NONE,
                bonus,
                removed: false,
            };
            let mut sets = ArrayVec::<(Card, usize, Slots), { limits::KINDS }>::new();
            for &group in &pattern.groups {
                let Some(card) = pattern.matches(hand, group) else { continue };
                if !(group & removed).is_empty() {
                    continue;
                }
                let cancels = |slot: &_| pattern.remove || has(pattern.cancels, hand.at(*slot));
                let cancelled: Slots = group.iter().filter(cancels).collect();
                zero |= cancelled;
                strokes += pattern.bonus;
                if pattern.remove {
                    removed |= group;
                }
                if !cancelled.is_empty() || pattern.bonus != 0 {
                    found(Combination {
                        cancelled,
                        removed: pattern.remove,
                        ..blank(group, pattern.bonus)
                    });
                }
                match sets.iter_mut().find(|set| set.0 == card) {
                    Some(set) => *set = (card, set.1 + 1, set.2 | group),
                    None => sets.push((card, 1, group)),
                }
            }
            for &(_, groups, slots) in &sets {
                let bonus = pattern.set_bonus.iter().take(groups).next_back().copied().unwrap_or(0);
                strokes += bonus;
                if bonus != 0 {
                    found(blank(slots, bonus));
                }
            }
        }
        strokes - zero.iter().map(|slot| self.value(hand.at(slot))).sum::<i32>()
    }
}
