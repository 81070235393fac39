//! Seeded shuffles, against a second implementation of `docs/fairness.md` that has its own
//! ChaCha20, itself checked against RFC 8439.

use backnine::game::{Chance, Seed, Seeded, Shuffle};
use backnine::rules::Card;
use sha2::{Digest, Sha256};

use crate::library::rules;

fn chacha_block(key: [u8; 32], counter: u32, nonce: [u32; 3]) -> Vec<u8> {
    let words = |bytes: &[u8]| {
        Vec::from_iter(bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)))
    };
    let start = [words(b"expand 32-byte k"), words(&key), vec![counter], nonce.to_vec()].concat();
    let mut state = start.clone();
    for round in 0..20 {
        for column in 0..4 {
            // Even rounds mix columns, and odd ones diagonals.
            let [a, b, c, d] = [0, 1, 2, 3].map(|row| row * 4 + (column + row * (round % 2)) % 4);
            for (sum, add, turned, bits) in
                [(a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7)]
            {
                state[sum] = state[sum].wrapping_add(state[add]);
                state[turned] = (state[turned] ^ state[sum]).rotate_left(bits);
            }
        }
    }
    state
        .iter()
        .zip(start)
        .flat_map(|(word, start)| word.wrapping_add(start).to_le_bytes())
        .collect()
}

/// Says how many draws it had to reject.
fn shuffle_as_documented(key: [u8; 32], nonce: [u32; 3], cards: &mut [Card]) -> usize {
    let (mut bytes, mut rejected) = ((0..).flat_map(|block| chacha_block(key, block, nonce)), 0);
    for i in (1..cards.len()).rev() {
        loop {
            let x = u16::from_le_bytes([bytes.next().unwrap(), bytes.next().unwrap()]);
            let m = usize::from(x) * (i + 1);
            if m % 65536 >= 65536 % (i + 1) {
                cards.swap(i, m / 65536);
                break;
            }
            rejected += 1;
        }
    }
    rejected
}

#[test]
fn the_reference_cipher_gives_the_block_of_rfc_8439_section_2_3_2() {
    let block = chacha_block(std::array::from_fn(|i| i as u8), 1, [0x0900_0000, 0x4a00_0000, 0]);
    assert_eq!(block[..16], 0x10f1_e7e4_d13b_5915_500f_dd1f_a320_71c4_u128.to_be_bytes());
    assert_eq!(block[48..], 0xb512_9cd1_de16_4eb9_cbd0_83e8_a250_3c4e_u128.to_be_bytes());
}

fn seed_and_key() -> (Seeded, [u8; 32]) {
    let seed: [u8; 32] = Sha256::digest(b"backnine seed\x07\0\0\0\0\0\0\0").into();
    let key = Sha256::digest([b"backnine deal", &seed[..], b"\x02hi\x00\x01!"].concat());
    assert!(Seed::from_number(7) == Seed(seed));
    assert_eq!(Seed(seed).commitment()[..], Sha256::digest(seed)[..]);
    (Seeded::new(&Seed(seed), ["hi", "", "!"]), key.into())
}

#[test]
fn picks_deals_and_reshuffles_are_as_documented() {
    let (rules, (mut seeded, key), mut rejected) = (rules("skyjo"), seed_and_key(), 0);
    for n in 0..30 {
        let places = [
            (Shuffle::Pick { round: n }, [0, 0, n], 150),
            (Shuffle::Hole { hole: n + 1, number: 0 }, [1, n + 1, 0], 150),
            (Shuffle::Hole { hole: 3, number: n + 1 }, [1, 3, n + 1], n as usize * 5 + 1),
        ];
        for (place, nonce, size) in places {
            let [mut ours, mut documented] = [(); 2].map(|()| rules.deck(3)[..size].to_vec());
            seeded.shuffle(place, &mut ours);
            rejected += shuffle_as_documented(key, nonce, &mut documented);
            assert_eq!(ours, documented, "{place:?}");
        }
    }
    assert!(rejected > 0, "no shuffle met the rule on rejection");
}

#[test]
fn a_stacked_deck_puts_its_cards_first_and_shuffles_the_rest() {
    let (rules, (seeded, key)) = (rules("golf-4"), seed_and_key());
    let (mut ours, deck) = (rules.deck(3).to_vec(), rules.deck(3));
    let top = vec![deck[51], deck[0]];
    seeded.stacked(vec![top.clone()]).shuffle(Shuffle::Hole { hole: 1, number: 0 }, &mut ours);
    let mut rest = deck[1..51].to_vec();
    shuffle_as_documented(key, [1, 1, 0], &mut rest);
    assert_eq!(ours, [top, rest].concat());
}

#[test]
fn a_deal_does_not_depend_on_how_the_hole_before_was_played() {
    let second_deal = |first_turn: &str| {
        let mut table = crate::table::Table::teed_off("golf-4", "| |");
        table.play(first_turn);
        table.play_out();
        assert_eq!(table.game.view(backnine::game::Viewer::Spectator).hole(), 2);
        (table.grid(backnine::game::Viewer::AllCards, 0), table.pile())
    };
    assert_eq!(second_deal("0 knock"), second_deal("0 draw, 0 swap 1"));
}
