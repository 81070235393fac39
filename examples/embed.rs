use backnine::bots::{Bot, Greedy};
use backnine::game::{Dice, Event, Match, Move, Seed, Seeded, View, Viewer};
use backnine::rules::Catalog;

/// Plays like `greedy`, but never takes the pile's card.
struct Proud;

impl Bot for Proud {
    fn choose(&self, view: &View<'_>, dice: &mut Dice) -> Move {
        match Greedy.choose(view, dice) {
            Move::TakeDiscard(_) => Move::DrawStock,
            other => other,
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let bots: [&dyn Bot; 2] = [&Proud, &Greedy];
    let mut game = Match::new(Catalog::built_in().find("play-nine")?, bots.len())?;
    let mut chance = Seeded::without_nonces(&Seed::from_number(7), bots.len());
    let (mut dice, mut events) = (Dice::new(7), Vec::new());

    game.advance(&mut chance, |event| events.push(event));
    while let Some(seat) = game.deciding().first() {
        let chosen = bots[seat.index()].choose(&game.view(Viewer::Seat(seat)), &mut dice);
        game.play(seat, chosen, &mut chance, |event| events.push(event))?;
    }
    if let Some(Event::MatchEnded(standings)) = events.last() {
        println!("totals {:?}, won by seat {}", standings.totals, standings.winners);
    }
    Ok(())
}
