//! A hand's score in words: which cards cancelled, and which bonus applied.

use super::card::{Card, Hand};
use super::checked::Rules;
use super::place::Slots;
use super::score::Combination;
use super::words::{counted, list};

impl Rules {
    /// A hand's cards beside what each counts, then a line for each pattern, then the strokes.
    ///
    /// ```
    /// use backnine::rules::Catalog;
    ///
    /// let rules = Catalog::built_in().find("play-nine")?;
    /// let text = rules.explain(&rules.parse_hand("7 7 3 12 / 7 7 3 0")?);
    /// assert!(text.contains("pair: 7 7 7 7 in slots 0, 1, 4, 5 earn -10"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Panics
    ///
    /// If the hand is empty.
    pub fn explain(&self, hand: &Hand) -> String {
        let score = self.score(hand);
        let names: Vec<String> = hand.iter().map(|&card| self.card_name(card).into()).collect();
        let count = |(card, count): (&Card, &i32)| {
            if card.is_real() { count.to_string() } else { self.card_name(*card).into() }
        };
        let counts: Vec<String> = hand.iter().zip(&score.counts).map(count).collect();
        let (names, counts) = (self.rows(&names), self.rows(&counts));
        let width = names[0].chars().count().max("cards".len());

        let mut lines = vec![format!("{:width$}    count", "cards")];
        lines.extend(
            names.iter().zip(&counts).map(|(names, counts)| format!("{names:width$}    {counts}")),
        );
        lines.push(String::new());
        lines.extend(score.combinations.iter().map(|one| self.tell(hand, one)));
        let cards: i32 = score.counts.iter().sum();
        let strokes = counted(score.strokes, "stroke");
        lines.push(match score.strokes - cards {
            0 => strokes,
            bonus => format!("{strokes}: {cards} for the cards, and {bonus:+} in bonuses"),
        });
        lines.join("\n") + "\n"
    }

    /// Why an adjustment applied to a seat whose hand has `strokes`, when `rival` has the others'
    /// lowest hand. The adjustment's name comes first, and then a colon.
    pub(crate) fn explain_adjustment(
        &self,
        name: &str,
        strokes: i32,
        (rival, lowest_other): (&str, i32),
    ) -> String {
        match self.spec().adjustments.iter().find(|adjustment| adjustment.name == name) {
            Some(adjustment) => super::sheet::adjusting(adjustment),
            None => format!("{name}: {}", self.explain_penalty(strokes, rival, lowest_other)),
        }
    }

    fn explain_penalty(&self, strokes: i32, rival: &str, lowest_other: i32) -> String {
        let penalty = self.spec().hole.penalty;
        let cause = if strokes == lowest_other {
            "the same".into()
        } else {
            format!("only {lowest_other}")
        };
        let doubled = (penalty.double && strokes > 0).then(|| "is doubled".into());
        let added = (penalty.add > 0).then(|| format!("rises by {}", penalty.add));
        let effect = Vec::from_iter(doubled.into_iter().chain(added)).join(", and ");
        format!("went out with {strokes}, but {rival} has {cause}, so the score {effect}")
    }

    /// One text for each slot, laid out as the grid is.
    pub(super) fn rows(&self, cells: &[String]) -> Vec<String> {
        let width = cells.iter().map(|cell| cell.chars().count()).max().unwrap_or(0);
        let row = |row: &[String]| {
            Vec::from_iter(row.iter().map(|cell| format!("{cell:>width$}"))).join("  ")
        };
        cells.chunks(self.spec().grid.columns as usize).map(row).collect()
    }

    fn tell(&self, hand: &Hand, one: &Combination) -> String {
        let names = |slots: Slots| slots.iter().map(|slot| self.card_name(hand.at(slot)));
        let mut effects = Vec::new();
        if one.removed {
            effects.push("leave the grid".into());
        } else if one.cancelled == one.slots {
            effects.push("cancel".into());
        } else if !one.cancelled.is_empty() {
            effects.push(format!(
                "cancel, except for {}",
                list(names(one.slots - one.cancelled), "and")
            ));
        }
        if one.bonus != 0 {
            effects.push(format!("earn {:+}", one.bonus));
        }
        let (pattern, cards) =
            (&self.spec().patterns[one.pattern].name, Vec::from_iter(names(one.slots)));
        format!("{pattern}: {} in slots {} {}", cards.join(" "), one.slots, effects.join(" and "))
    }
}
