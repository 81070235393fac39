//! Where shuffles come from. `docs/fairness.md` specifies the seeded ones to the byte.

use std::fmt;
use std::sync::Arc;

use chacha20::ChaCha20;
use chacha20::cipher::{KeyIvInit, StreamCipher};
use sha2::{Digest, Sha256};

use super::dice::Dice;
use crate::rules::{Card, Counts};

/// A shuffle's place in a match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Shuffle {
    /// A round of the pick for dealer.
    Pick {
        /// The round, from 0.
        round: u32,
    },
    /// A hole's deal, or one of its reshuffles.
    Hole {
        /// The hole, from 1.
        hole: u32,
        /// 0 for the deal, then 1 for the first reshuffle.
        number: u32,
    },
}

/// A source of shuffles.
///
/// Use [`Seeded`] for real matches, and [`Dice`] for simulations. A test can bring its own:
///
/// ```
/// # use backnine::{bots::*, game::*, rules::*};
/// # let mut game = Match::new(Catalog::built_in().find("play-nine")?, 2)?;
/// struct Reversed;
///
/// impl Chance for Reversed {
///     fn shuffle(&mut self, _: Shuffle, cards: &mut [Card]) {
///         cards.reverse();
///     }
/// }
///
/// game.advance(&mut Reversed, drop);
/// assert_eq!(game.phase(), Phase::TeeOff);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Chance {
    /// Reorders the cards, which come sorted.
    fn shuffle(&mut self, place: Shuffle, cards: &mut [Card]);
}

impl Chance for Dice {
    fn shuffle(&mut self, _: Shuffle, cards: &mut [Card]) {
        self.mix(cards);
    }
}

/// The secret that determines a match's shuffles.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Seed(pub [u8; 32]);

impl Seed {
    /// The seed that a practice match or an arena names by a number.
    pub fn from_number(number: u64) -> Seed {
        Seed(
            Sha256::new_with_prefix("backnine seed")
                .chain_update(number.to_le_bytes())
                .finalize()
                .into(),
        )
    }

    /// Its SHA-256, which is published while the seed is still secret.
    pub fn commitment(&self) -> [u8; 32] {
        Sha256::digest(self.0).into()
    }

    /// Seeds the built-in bots' [`Dice`], and tells them nothing about the cards.
    pub fn for_bots(&self) -> u64 {
        let hash = Sha256::new_with_prefix("backnine bots").chain_update(self.0).finalize();
        hash[..8].iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
    }
}

impl fmt::Debug for Seed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Seed(..)")
    }
}

/// The shuffles that follow from a seed and the seats' nonces.
///
/// ```
/// # use backnine::{bots::*, game::*, rules::*};
/// # let mut game = Match::new(Catalog::built_in().find("play-nine")?, 2)?;
/// let (seed, mut again) = (Seed::from_number(7), game.clone());
/// game.advance(&mut Seeded::new(&seed, ["one nonce", "another"]), drop);
/// again.advance(&mut Seeded::new(&seed, ["one nonce", "another"]), drop);
/// assert_eq!(game, again);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Seeded {
    key: [u8; 32],
    stacked: Option<Arc<[Vec<Card>]>>,
}

impl Seeded {
    /// Takes one nonce for each seat, in order. Each has at most 255 bytes, and may have none.
    pub fn new<N: AsRef<[u8]>>(seed: &Seed, nonces: impl IntoIterator<Item = N>) -> Seeded {
        let mut hash = Sha256::new_with_prefix("backnine deal").chain_update(seed.0);
        for nonce in nonces {
            hash.update([nonce.as_ref().len() as u8]);
            hash.update(nonce);
        }
        Seeded { key: hash.finalize().into(), stacked: None }
    }

    /// For a table whose seats add no nonces.
    pub fn without_nonces(seed: &Seed, seats: usize) -> Seeded {
        Seeded::new(seed, std::iter::repeat_n([], seats))
    }

    /// Puts these cards on top of the deck in holes 1, 2 and so on. A hole whose list holds more
    /// of a card than the deck does is shuffled as usual.
    #[must_use]
    pub fn stacked(self, tops: Vec<Vec<Card>>) -> Seeded {
        Seeded { stacked: Some(tops.into()), ..self }
    }

    /// Moves the hole's stacked cards to the front, and says how many they are.
    fn stack(&self, hole: u32, cards: &mut [Card]) -> Option<usize> {
        let top = self.stacked.as_ref()?.get((hole as usize).checked_sub(1)?)?;
        let mut rest: Counts = cards.iter().copied().collect();
        for &card in top {
            rest[card] = rest[card].checked_sub(1)?;
        }
        for (place, card) in cards.iter_mut().zip(top.iter().copied().chain(rest.cards())) {
            *place = card;
        }
        Some(top.len())
    }
}

impl Chance for Seeded {
    fn shuffle(&mut self, place: Shuffle, cards: &mut [Card]) {
        let (words, fixed) = match place {
            Shuffle::Pick { round } => ([0, 0, round], 0),
            Shuffle::Hole { hole, number: 0 } => {
                ([1, hole, 0], self.stack(hole, cards).unwrap_or(0))
            }
            Shuffle::Hole { hole, number } => ([1, hole, number], 0),
        };
        let mut nonce = [0; 12];
        nonce.copy_from_slice(words.map(u32::to_le_bytes).as_flattened());
        fisher_yates(ChaCha20::new(&self.key.into(), &nonce.into()), &mut cards[fixed..]);
    }
}

fn fisher_yates(mut cipher: ChaCha20, cards: &mut [Card]) {
    let mut left = cards.len();
    while left > 1 {
        let mut keystream = [[0; 2]; 128];
        cipher.write_keystream(keystream.as_flattened_mut());
        for bytes in keystream {
            let product = u32::from(u16::from_le_bytes(bytes)) * left as u32;
            let low = product & 0xffff;
            // Lemire's rejection makes each position exactly as likely. The first test spares
            // the division nearly always.
            if low < left as u32 && low < 0x1_0000 % left as u32 {
                continue;
            }
            left -= 1;
            cards.swap(left, (product >> 16) as usize);
            if left == 1 {
                return;
            }
        }
    }
}
