//! A deal's shuffles, made once for all its rotations.

use crate::game::{Chance, Seeded, Shuffle};
use crate::rules::Card;

/// Gives what its [`Seeded`] would. Every rotation asks for the same picks and holes in the same
/// order, and so reads the decks that the first left behind. Only reshuffles depend on the play.
pub(super) struct Shuffles {
    seeded: Seeded,
    /// The decks so far, end to end.
    decks: Vec<Card>,
    read: usize,
}

impl Shuffles {
    pub fn new(seeded: Seeded) -> Shuffles {
        Shuffles { seeded, decks: Vec::with_capacity(2048), read: 0 }
    }

    /// Goes back to the start, for the next rotation.
    pub fn rewind(&mut self) -> &mut Shuffles {
        self.read = 0;
        self
    }
}

impl Chance for Shuffles {
    fn shuffle(&mut self, place: Shuffle, cards: &mut [Card]) {
        if matches!(place, Shuffle::Hole { number: 1.., .. }) {
            return self.seeded.shuffle(place, cards);
        }
        if let Some(deck) = self.decks.get(self.read..self.read + cards.len()) {
            cards.copy_from_slice(deck);
        } else {
            self.seeded.shuffle(place, cards);
            self.decks.extend_from_slice(cards);
        }
        self.read += cards.len();
    }
}
