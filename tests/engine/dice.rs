//! The numbers that a seed gives are the same in every release.

use backnine::game::Dice;
use rand::{Rng, SeedableRng};

/// SplitMix64's first outputs from the seed 0.
const FROM_ZERO: [u64; 3] = [0xe220_a839_7b1d_cdaf, 0x6e78_9e6a_a1b9_65f4, 0x06c4_5d18_8009_454f];

#[test]
fn a_seed_gives_the_same_numbers_in_every_release() {
    let mut dice = Dice::new(0);
    assert_eq!(FROM_ZERO.map(|_| dice.bits()), FROM_ZERO);
    assert_eq!(Dice::for_decision(7, 3).bits(), 0xdcfa_1426_c230_ef5f);

    let (mut dice, mut items) = (Dice::new(7), [0, 1, 2, 3, 4, 5, 6, 7]);
    assert_eq!([100; 4].map(|bound| dice.below(bound)), [38, 1, 90, 58]);
    assert_eq!(dice.unit(), 0.45244189501146836);
    dice.mix(&mut items);
    assert_eq!(items, [2, 6, 4, 5, 0, 7, 3, 1]);
}

#[test]
fn the_traits_of_rand_give_those_numbers_too() {
    let mut dice = Dice::seed_from_u64(0);
    assert_eq!(dice.next_u64(), FROM_ZERO[0]);
    assert_eq!(u64::from(dice.next_u32()), FROM_ZERO[1] >> 32);
    let mut bytes = [0; 5];
    dice.fill_bytes(&mut bytes);
    assert_eq!(bytes, FROM_ZERO[2].to_le_bytes()[..5]);
    assert_eq!(Dice::from_seed(7u64.to_le_bytes()).bits(), Dice::new(7).bits());
}
