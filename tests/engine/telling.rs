//! Events as short lines, which tests compare and golden files hold.

use backnine::game::{Adjusted, Event, HoleScore};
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
        Event::HoleScored(hole) => scores(rules, hole),
        Event::Passed { seat } => format!("{seat} passes"),
        Event::Chose { seat, owner, slot } => format!("{seat} chooses {owner}.{slot}"),
        Event::Peeked { seat, owner, slot, card } => {
            format!("{seat} peeks at {} in {owner}.{slot}", name(card))
        }
        Event::Exchanged { seat, first, second } => {
            format!("{seat} exchanges {}.{} and {}.{}", first.0, first.1, second.0, second.1)
        }
        Event::SwapFailed { seat, slot, card, .. } => {
            format!("{seat} fails to swap {} in {slot}", name(card))
        }
        Event::Showed { seat, slot, card } => format!("{seat} shows {} in {slot}", name(card)),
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

fn scores(rules: &Rules, hole: &HoleScore) -> String {
    let adjusted = |one: &Adjusted| {
        let name = &rules.adjustments()[one.adjustment].name;
        if one.dropped_out {
            format!(" ({name}: out)")
        } else {
            format!(" ({name} {})", one.strokes)
        }
    };
    let scores = hole.scores.iter().map(|score| {
        let own = hole.adjustments.iter().filter(|one| one.seat == score.seat);
        format!("{} scores {}{}", score.seat, score.strokes, own.map(adjusted).collect::<String>())
    });
    Vec::from_iter(scores).join(", ") + if hole.capped { " at the cap" } else { "" }
}
