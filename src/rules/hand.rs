//! Hands as people type them, and as they are written back.

use super::card::{Card, Counts, Hand};
use super::checked::Rules;
use super::limits;
use super::place::Slots;
use super::words::{counted, excerpt, fold, suggest};

/// Why text is not a hand of a game.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct HandError(String);

/// A name such as `Hole-in-One` may be typed as this many words.
const WORDS_IN_A_NAME: usize = 4;

fn ends_row(c: char) -> bool {
    matches!(c, '/' | '|' | ';' | '\n' | '\r')
}

/// Whether a character stands between cards, and so is in no card's name. Round brackets do not:
/// a spreadsheet's `(5)` may mean −5, and must not pass for 5.
pub(super) fn is_separator(c: char) -> bool {
    ends_row(c) || c.is_whitespace() || ",\"'“”‘’[]\u{feff}\u{200b}".contains(c)
}

impl Rules {
    /// Reads a hand, top row first: `7 7 3 12 / 7 7 3 0`.
    ///
    /// Spaces or commas separate the cards. Rows may be separated by `/`, `|`, `;` or a line end.
    /// Letter case is ignored, aliases are accepted, and `_` is a slot that has left the grid.
    ///
    /// ```
    /// let rules = backnine::rules::Catalog::built_in().find("play-nine")?;
    /// assert_eq!(rules.strokes(&rules.parse_hand("hio,1,2,3 | −5,1,2,3")?), -10);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the text is over [`limits::HAND`] bytes, names an unknown card, does not have the grid's
    /// shape, holds more of a card than the deck does, or has `_` where no card can leave.
    pub fn parse_hand(&self, text: &str) -> Result<Hand, HandError> {
        self.read_hand(text, false)
    }

    /// Like [`Rules::parse_hand`], and `?` is a card that is not known.
    pub(crate) fn parse_partial_hand(&self, text: &str) -> Result<Hand, HandError> {
        self.read_hand(text, true)
    }

    fn read_hand(&self, text: &str, partial: bool) -> Result<Hand, HandError> {
        if text.len() > limits::HAND {
            return Err(HandError(format!("a hand has at most {} bytes", limits::HAND)));
        }
        let mut rows = text
            .split(ends_row)
            .map(|row| self.row(row, partial))
            .collect::<Result<Vec<_>, _>>()?;
        rows.retain(|row| !row.is_empty());
        self.check_shape(&rows)?;
        let hand = Hand::new(&rows.concat());
        self.check_copies(&hand)?;
        self.check_gaps(&hand)?;
        Ok(hand)
    }

    /// A hand as [`Rules::parse_hand`] reads it, with `?` for a card that is not known.
    pub fn write_hand(&self, hand: &Hand) -> String {
        let row =
            |row: &[Card]| Vec::from_iter(row.iter().map(|&card| self.card_name(card))).join(" ");
        Vec::from_iter(hand.chunks(self.spec().grid.columns as usize).map(row)).join(" / ")
    }

    fn row(&self, text: &str, partial: bool) -> Result<Vec<Card>, HandError> {
        let words: Vec<&str> = text.split(is_separator).filter(|word| !word.is_empty()).collect();
        let (mut cards, mut rest) = (Vec::new(), &words[..]);
        while let Some(&word) = rest.first() {
            // The shortest reading wins, so that a hand of plain names always means those cards.
            let mut readings = 1..=WORDS_IN_A_NAME.min(rest.len());
            let found = readings.find_map(|n| Some((self.typed_card(&rest[..n].join("-"))?, n)));
            let found = found.or((partial && word == "?").then_some((Card::UNKNOWN, 1)));
            let Some((card, length)) = found else { return Err(self.no_such_card(word)) };
            cards.push(card);
            rest = &rest[length..];
        }
        Ok(cards)
    }

    pub(crate) fn typed_card(&self, word: &str) -> Option<Card> {
        let word = fold(word);
        let named = |word: &str| self.spec().kind_called(word).map(Card::new);
        // Spreadsheets write +7, 07 and 7.0.
        let plain = || word.strip_suffix(".0").unwrap_or(&word).parse::<i32>().ok();
        if word == "_" {
            Some(Card::GONE)
        } else {
            named(&word).or_else(|| named(&plain()?.to_string()))
        }
    }

    pub(crate) fn no_such_card(&self, word: &str) -> HandError {
        let names = self.spec().cards.iter().map(|kind| kind.name.as_str());
        HandError(format!(
            "{} has no card \"{}\"; {}",
            self.name(),
            excerpt(word),
            suggest(word, names)
        ))
    }

    pub(crate) fn check_shape<T>(&self, rows: &[Vec<T>]) -> Result<(), HandError> {
        let (height, width) = (self.spec().grid.rows as usize, self.spec().grid.columns as usize);
        let cards: usize = rows.iter().map(Vec::len).sum();
        let one_list = rows.len() <= 1 || rows.len() == cards;
        let found = match rows.iter().position(|row| row.len() != width) {
            _ if one_list && cards == self.grid_size() => return Ok(()),
            _ if one_list => format!("this has {}", counted(cards, "card")),
            _ if rows.len() != height => format!("this has {}", counted(rows.len(), "row")),
            Some(row) => format!("row {} has {}", row + 1, counted(rows[row].len(), "card")),
            None => return Ok(()),
        };
        let shape = format!("{} of {}", counted(height, "row"), counted(width, "card"));
        Err(HandError(format!("a hand of {} is {shape}, but {found}", self.name())))
    }

    fn check_copies(&self, hand: &Hand) -> Result<(), HandError> {
        let deck: Counts = self.deck(*self.seat_counts().end()).iter().copied().collect();
        let held: Counts = hand.iter().copied().filter(|card| card.is_real()).collect();
        match held.iter().find(|&(card, copies)| copies > deck[card]) {
            Some((card, copies)) => Err(HandError(format!(
                "the hand has {copies} of the card {}, but the deck holds only {}",
                self.card_name(card),
                deck[card]
            ))),
            None => Ok(()),
        }
    }

    pub(crate) fn check_gaps(&self, hand: &Hand) -> Result<(), HandError> {
        let gone: Slots = self.slots().iter().filter(|&slot| hand.at(slot) == Card::GONE).collect();
        let removing = self.patterns.iter().filter(|pattern| pattern.remove);
        if self.spec().turn.swap_several || removing.clone().any(|it| it.anywhere.is_some()) {
            return Ok(());
        }
        let groups = removing.flat_map(|pattern| &pattern.groups);
        let whole = groups.clone().filter(|&&group| (group - gone).is_empty());
        let Some(slot) = whole.fold(gone, |rest, &group| rest - group).first() else {
            return Ok(());
        };
        Err(HandError(match groups.clone().find(|group| group.contains(slot)) {
            Some(group) => {
                format!("slot {slot} is _, but slots {group} only leave the grid together")
            }
            None => format!("slot {slot} is _, but it never leaves the grid in {}", self.name()),
        }))
    }
}
