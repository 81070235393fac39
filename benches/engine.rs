//! The engine alone, on one thread: `cargo bench --no-default-features`.

use std::hint::black_box;

use backnine::bots::{Bot, Greedy, Random};
use backnine::game::{Chance, Dice, Match, Seed, Seeded, Shuffle, Viewer};
use backnine::rules::{Catalog, Hand, Seat};
use divan::Bencher;
use divan::counter::ItemsCount;

fn main() {
    divan::main();
}

fn games() -> impl Iterator<Item = &'static str> {
    Catalog::built_in().iter().map(|rules| rules.name())
}

fn dealt(game: &str, number: u64) -> (Match, Seeded) {
    let mut game = Match::new(Catalog::built_in().find(game).unwrap(), 2).unwrap();
    let mut chance = Seeded::without_nonces(&Seed::from_number(number), 2);
    game.advance(&mut chance, drop);
    (game, chance)
}

/// Plays the same hundred matches each time, with every event made, and counts the decisions.
fn play(game: &str, bot: &impl Bot) -> u64 {
    let (mut dice, mut decisions) = (Dice::new(0), 0);
    for number in 0..100 {
        let (mut game, mut chance) = dealt(game, number);
        while let Some(seat) = game.deciding().first() {
            let chosen = bot.choose(&game.view(Viewer::Seat(seat)), &mut dice);
            game.play(seat, chosen, &mut chance, |event| drop(black_box(event))).unwrap();
            decisions += 1;
        }
    }
    decisions
}

#[divan::bench(args = games())]
fn random_decisions(bencher: Bencher, game: &str) {
    bencher.counter(ItemsCount::new(play(game, &Random))).bench(|| play(game, &Random));
}

#[divan::bench(args = games())]
fn greedy_decisions(bencher: Bencher, game: &str) {
    bencher.counter(ItemsCount::new(play(game, &Greedy))).bench(|| play(game, &Greedy));
}

#[divan::bench(args = games())]
fn score_a_hand(bencher: Bencher, game: &str) {
    let (game, _) = dealt(game, 0);
    let hand: Hand = game.view(Viewer::AllCards).hand(Seat::new(0));
    bencher.bench(|| game.rules().strokes(black_box(&hand)));
}

#[divan::bench]
fn shuffle_a_deck(bencher: Bencher) {
    let (game, mut chance) = dealt("play-nine", 0);
    let mut deck = game.rules().deck(2).to_vec();
    bencher.bench_local(|| chance.shuffle(Shuffle::Hole { hole: 1, number: 0 }, &mut deck));
}

#[divan::bench]
fn copy_a_game(bencher: Bencher) {
    let (game, _) = dealt("play-nine", 0);
    bencher.bench(|| black_box(&game).clone());
}

#[divan::bench]
fn imagine_the_hidden_cards(bencher: Bencher) {
    let ((game, _), mut dice) = (dealt("play-nine", 0), Dice::new(0));
    bencher.bench_local(|| game.view(Viewer::Seat(Seat::new(0))).imagine(&mut dice));
}
