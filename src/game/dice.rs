//! A small, fast generator for bots and simulations. Real deals never use it.

use std::convert::Infallible;

use rand::rand_core::utils::fill_bytes_via_next_word;
use rand::{SeedableRng, TryRng};

/// The SplitMix64 generator. A seed gives the same numbers in every release.
///
/// It implements [`rand::Rng`], so all of `rand`'s distributions work with it. Their results may
/// change with `rand`'s version; those of the methods here do not.
///
/// ```
/// use backnine::game::Dice;
/// use rand::RngExt;
///
/// let mut dice = Dice::new(7);
/// assert_eq!(dice.below(6), Dice::new(7).below(6));
/// assert!((1..=6).contains(&dice.random_range(1..=6)));
/// ```
#[derive(Clone, Debug)]
pub struct Dice(u64);

impl Dice {
    /// The generator with this seed.
    #[inline]
    pub fn new(seed: u64) -> Dice {
        Dice(seed)
    }

    /// The generator for one decision of a match, so that a bot can be asked it again, alone.
    #[inline]
    pub fn for_decision(bot_seed: u64, decision_id: u32) -> Dice {
        Dice(bot_seed ^ u64::from(decision_id).wrapping_mul(0xd1b5_4a32_d192_ed03))
    }

    /// 64 random bits.
    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ (z >> 31)
    }

    /// A number below `bound`; 0 if `bound` is 0.
    #[inline]
    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.bits()) * bound as u128) >> 64) as usize
    }

    /// A number from 0 up to, but not including, 1.
    #[inline]
    pub fn unit(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Puts the items in a random order.
    pub fn mix<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}

impl TryRng for Dice {
    type Error = Infallible;

    #[inline]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok((self.bits() >> 32) as u32)
    }

    #[inline]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(self.bits())
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        fill_bytes_via_next_word(bytes, || self.try_next_u64())
    }
}

impl SeedableRng for Dice {
    type Seed = [u8; 8];

    fn from_seed(seed: [u8; 8]) -> Dice {
        Dice(u64::from_le_bytes(seed))
    }

    /// The same as [`Dice::new`].
    fn seed_from_u64(seed: u64) -> Dice {
        Dice(seed)
    }
}
