//! A rules file is refused in one plain line, or gives a game that can be described and played.
#![no_main]

use std::io::ErrorKind;
use std::path::Path;

use backnine::game::{Dice, Match};
use backnine::rules::Catalog;

/// Enough to end a hole of most games.
const MOVES: usize = 200;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = Path::new("fuzzed.toml");
    let fetch =
        |path: &Path| (path == file).then(|| bytes.to_vec()).ok_or(ErrorKind::NotFound.into());
    let rules = match Catalog::built_in().parse_file(file, fetch) {
        Ok(rules) => rules,
        Err(error) => return assert!(!error.to_string().contains(char::is_control), "{error:?}"),
    };
    assert!(!rules.sheet().contains(|c: char| c.is_control() && c != '\n'));

    let seats = *rules.seat_counts().end();
    let (mut game, mut dice) = (Match::new(rules.into(), seats).unwrap(), Dice::new(0));
    game.advance(&mut dice, |_| {});
    for _ in 0..MOVES {
        let Some(seat) = game.deciding().first() else { return assert!(game.is_over()) };
        let legal: Vec<_> = game.legal(seat).iter().collect();
        let mv = legal[dice.below(legal.len())];
        game.play(seat, mv, &mut dice, |_| {}).unwrap();
    }
});
