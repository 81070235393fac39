//! Cards, hands of them, and counts of them.

use std::ops::{Deref, DerefMut, Index, IndexMut};

use super::limits;
use super::place::{Slot, Slots};
use super::slot_bytes::SlotBytes;

/// The length of a table with an entry for every [`Card`], the two markers included.
pub(super) const TABLE: usize = 64;

/// A kind of card, as its place in the rules' list. Nothing tells two copies apart.
///
/// ```
/// use backnine::rules::{Card, Catalog};
///
/// let rules = Catalog::built_in().find("play-nine")?;
/// let seven = rules.card("7").unwrap();
/// assert_eq!((rules.card_name(seven), rules.value(seven)), ("7", 7));
/// assert!(seven.is_real() && !Card::UNKNOWN.is_real());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Card(u8);

impl Card {
    /// Stands in a [`Hand`] for a card that the viewer does not know.
    pub const UNKNOWN: Card = Card(TABLE as u8 - 2);
    /// Stands in a [`Hand`] for a slot that has left the grid.
    pub const GONE: Card = Card(TABLE as u8 - 1);

    #[inline]
    pub(crate) const fn new(index: usize) -> Card {
        Card(index as u8)
    }

    /// Its place in the rules' list of cards.
    #[inline]
    pub const fn index(self) -> usize {
        // The mask lets the compiler drop the bounds check on every table.
        self.0 as usize & (TABLE - 1)
    }

    /// Whether it is a real card, and not one of the two markers.
    #[inline]
    pub const fn is_real(self) -> bool {
        self.0 < Card::UNKNOWN.0
    }
}

/// The cards of one grid, slot by slot.
///
/// ```
/// use backnine::rules::{Card, Catalog, Slot};
///
/// let rules = Catalog::built_in().find("play-nine")?;
/// let hand = rules.parse_hand("7 7 3 12 / 7 7 3 0")?;
/// assert_eq!(rules.card_name(hand.at(Slot::new(3))), "12");
/// let hidden = hand.with(Slot::new(3), Card::UNKNOWN);
/// assert_eq!(rules.write_hand(&hidden), "7 7 3 ? / 7 7 3 0");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Hand {
    cards: [Card; limits::SLOTS],
    len: u8,
}

/// From the right offset, 0 for each slot of a grid, and [`Card::GONE`] for each beyond it.
static PAST_END: [[u8; limits::SLOTS]; 2] = [[0; _], [Card::GONE.0; _]];

impl Hand {
    /// A hand of these cards.
    ///
    /// # Panics
    ///
    /// If there are more than [`limits::SLOTS`] cards.
    #[inline]
    pub fn new(cards: &[Card]) -> Hand {
        let mut hand = Hand { cards: [Card::GONE; limits::SLOTS], len: cards.len() as u8 };
        hand.cards[..cards.len()].copy_from_slice(cards);
        hand
    }

    /// The first `len` of these cards, with [`Card::UNKNOWN`] in some slots. It takes no branch.
    #[inline(always)]
    pub(crate) fn hiding(cards: &[Card; limits::SLOTS], len: usize, hidden: Slots) -> Hand {
        // Every bit that a card has is set in `GONE`, and all but the lowest in `UNKNOWN`.
        let gone = u64::from(Card::GONE.0);
        let past_end = PAST_END.as_flattened()[limits::SLOTS - len..].first_chunk();
        let past_end = SlotBytes::from_bytes(past_end.expect("a grid fits a hand"));
        let bytes = indices(cards)
            .zip(hidden.flags(), |cards, hidden| (cards | (hidden * gone)) ^ hidden)
            .zip(past_end, |cards, past_end| cards | past_end)
            .to_bytes();
        let mut hand = Hand { cards: *cards, len: len as u8 };
        hand.cards.iter_mut().zip(&bytes).for_each(|(card, &byte)| card.0 = byte);
        hand
    }

    /// The [index](Card::index) of each slot's card, and of [`Card::GONE`] beyond the grid.
    #[inline(always)]
    pub(crate) fn indices(&self) -> SlotBytes {
        indices(&self.cards)
    }

    /// The card in a slot.
    #[inline]
    pub fn at(&self, slot: Slot) -> Card {
        self.cards[slot.index()]
    }

    /// The same hand with another card in one slot.
    #[inline]
    #[must_use]
    pub fn with(mut self, slot: Slot, card: Card) -> Hand {
        self.cards[slot.index()] = card;
        self
    }
}

#[inline(always)]
fn indices(cards: &[Card; limits::SLOTS]) -> SlotBytes {
    // `cards.map` is not inlined.
    let mut bytes = [0; _];
    bytes.iter_mut().zip(cards).for_each(|(byte, card)| *byte = card.0);
    SlotBytes::from_bytes(&bytes)
}

impl Deref for Hand {
    type Target = [Card];

    #[inline]
    fn deref(&self) -> &[Card] {
        &self.cards[..usize::from(self.len)]
    }
}

impl DerefMut for Hand {
    #[inline]
    fn deref_mut(&mut self) -> &mut [Card] {
        &mut self.cards[..usize::from(self.len)]
    }
}

/// How many there are of each card.
///
/// ```
/// use backnine::rules::{Catalog, Counts};
///
/// let rules = Catalog::built_in().find("play-nine")?;
/// let deck: Counts = rules.deck(2).iter().copied().collect();
/// assert_eq!(deck.total(), 108);
/// assert_eq!(deck[rules.card("7").unwrap()], 8);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counts([u16; TABLE]);

impl Counts {
    /// No cards.
    pub const NONE: Counts = Counts([0; TABLE]);

    /// The number of cards.
    pub fn total(&self) -> usize {
        self.0.iter().map(|&count| usize::from(count)).sum()
    }

    /// Each card that there is any of, with its count, in the rules' order.
    pub fn iter(&self) -> impl Iterator<Item = (Card, u16)> + '_ {
        let counted = self.0.iter().enumerate().filter(|(_, count)| **count > 0);
        counted.map(|(index, &count)| (Card::new(index), count))
    }

    /// Every copy, in the rules' order.
    pub fn cards(&self) -> impl Iterator<Item = Card> + '_ {
        self.iter().flat_map(|(card, count)| std::iter::repeat_n(card, count.into()))
    }
}

impl FromIterator<Card> for Counts {
    fn from_iter<I: IntoIterator<Item = Card>>(cards: I) -> Counts {
        let mut counts = Counts::NONE;
        cards.into_iter().for_each(|card| counts[card] += 1);
        counts
    }
}

impl Index<Card> for Counts {
    type Output = u16;

    #[inline]
    fn index(&self, card: Card) -> &u16 {
        &self.0[card.index()]
    }
}

impl IndexMut<Card> for Counts {
    #[inline]
    fn index_mut(&mut self, card: Card) -> &mut u16 {
        &mut self.0[card.index()]
    }
}
