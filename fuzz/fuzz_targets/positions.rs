//! Text is refused in one plain line, or is a position that reads back as itself and plays on.
#![no_main]

use backnine::bots::{Bot, Greedy};
use backnine::game::{Dice, Position, Viewer};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let position = match Position::parse(&String::from_utf8_lossy(bytes), None) {
        Ok(position) => position,
        Err(error) => return assert!(!error.to_string().contains(char::is_control), "{error:?}"),
    };
    assert_eq!(Position::parse(&position.to_string(), None).as_ref(), Ok(&position));
    let mut dice = Dice::new(1);
    let mut game = position.sample(&mut dice);
    while let Some(seat) = game.deciding().first()
        && game.view(Viewer::Spectator).hole() == position.view().hole()
    {
        let mv = Greedy.choose(&game.view(Viewer::Seat(seat)), &mut dice);
        game.play(seat, mv, &mut dice, drop).expect("greedy's move is legal");
    }
});
