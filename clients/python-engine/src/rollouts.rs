//! Playing a hole out from each legal move, on cards dealt anew.

use backnine::bots::Bot;
use backnine::game::{Dice, Event, Match, Move, View, Viewer};
use backnine::play::leads;
use backnine::rules::Seat;

/// Appends one rollout for each of the view's legal moves. They share their cards and their dice,
/// so the differences between them vary far less than they do themselves.
pub fn roll_out_each(view: &View<'_>, seat: Seat, policy: &dyn Bot, seed: u64, out: &mut Vec<f32>) {
    let mut dice = Dice::new(seed);
    let sample = view.imagine(&mut dice);
    let lead = |first| lead_after(sample.clone(), seat, first, policy, dice.clone());
    out.extend(view.legal().iter().map(lead));
}

/// It stops at the score. A `MatchLoop` would go on to shuffle and deal the next hole.
fn lead_after(mut game: Match, own: Seat, first: Move, policy: &dyn Bot, mut dice: Dice) -> f32 {
    let mut next = game.decide(own, first, &mut dice).ok();
    while let Some(event) = next {
        if let Event::HoleScored(hole) = &event {
            return leads(hole).find(|&(seat, _)| seat == own).map_or(0.0, |(_, lead)| lead as f32);
        }
        game.apply(&event);
        next = match game.deciding().first() {
            Some(seat) => {
                let mv = policy.choose(&game.view(Viewer::Seat(seat)), &mut dice);
                game.decide(seat, mv, &mut dice).ok()
            }
            None => game.due(&mut dice),
        };
    }
    // Only an illegal move could lead here, and built-in bots make none.
    f32::NAN
}
