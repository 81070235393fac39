//! Events as short lines, which tests compare and golden files hold.

use backnine::game::{Event, HoleScore};
use backnine::rules::{Card, Rules};

pub fn tell(rules: &Rules, event: &Event) -> String {
    let name = |card: &Card| rules.card_name(*card);
    match event {
        Event::Picked(pick) => {
            let picks = pick.seats.iter().zip(&pick.cards);
            Vec::from_iter(picks.map(|(seat, card)| format!("{seat} picks {}", name(card))))
                .join(", ")
        }
        Event::Dealt(deal) => {
            let kind = if deal.playoff { "playoff hole" } else { "hole" };
            format!("{} deals {kind} {} to {}", deal.dealer, deal.hole, deal.seats)
        }
        Event::Looked { seat, slot, card } => format!("{seat} looks at {} in {slot}", name(card)),
        Event::Flipped { seat, slot, card } => format!("{seat} flips {} in {slot}", name(card)),
        Event::Started { seat } => format!("{seat} starts"),
        Event::Reshuffled(cards) => format!("{} cards are reshuffled", cards.len()),
        Event::Drew { seat, card } => format!("{seat} draws {}", name(card)),
        Event::Took { seat, slot, card, replaced } => {
            format!("{seat} takes {} for {} in {slot}", name(card), name(replaced))
        }
        Event::Swapped { seat, slot, card, replaced } => {
            format!("{seat} swaps {} for {} in {slot}", name(card), name(replaced))
        }
        Event::Discarded { seat, card, flipped: None } => format!("{seat} discards {}", name(card)),
        Event::Discarded { seat, card, flipped: Some((slot, flipped)) } => {
            format!("{seat} discards {} and flips {} in {slot}", name(card), name(flipped))
        }
        Event::Knocked { seat } => format!("{seat} knocks"),
        Event::Cleared { seat, slots, card } => {
            format!("{seat} clears {} from {slots}", name(card))
        }
        Event::WentOut { seat } => format!("{seat} goes out"),
        Event::Revealed { seat, slot, card } => format!("{seat} reveals {} in {slot}", name(card)),
        Event::HoleScored(hole) => scores(hole),
        Event::Left { seat, discarded: None, .. } => format!("{seat} leaves"),
        Event::Left { seat, discarded: Some(card), .. } => {
            format!("{seat} leaves and discards {}", name(card))
        }
        Event::MatchEnded(end) => {
            format!(
                "{:?}: totals {:?}, ranks {:?}, won by {}",
                end.reason, end.totals, end.ranks, end.winners
            )
        }
        event => panic!("there are no words for {event:?}"),
    }
}

fn scores(hole: &HoleScore) -> String {
    let scores = hole.scores.iter().map(|score| match score.penalty {
        0 => format!("{} scores {}", score.seat, score.strokes),
        penalty => format!("{} scores {} (penalty {penalty})", score.seat, score.strokes),
    });
    Vec::from_iter(scores).join(", ") + if hole.capped { " at the cap" } else { "" }
}
