//! Events in words.

use super::{Line, Screen, Tone, list};
use crate::proto::{self, EndReason, LeaveReason, r#move, seen_event::Kind};

impl Screen {
    /// An event, then any scores and remarks on lines of their own. `columns` is a grid's.
    pub fn story(&self, event: &proto::SeenEvent, columns: u32) -> Vec<Line> {
        let tone = match event.kind {
            Some(Kind::Dealt(_) | Kind::HoleScored(_) | Kind::MatchEnded(_)) => Tone::Strong,
            Some(Kind::WentOut(_) | Kind::Knocked(_) | Kind::Left(_)) => Tone::Notice,
            _ => Tone::Plain,
        };
        let words = event.kind.as_ref().map(|kind| self.words(kind));
        let mut line = Line::toned(format!("{:>4}  ", event.seq), Tone::Faint)
            .add(words.as_deref().unwrap_or("An event of an unknown kind"), tone);
        if event.timed_out {
            line = line.add(" (out of time: the server moved)", Tone::Bad);
        }
        let mut below = Vec::new();
        if let Some(Kind::HoleScored(hole)) = &event.kind {
            below.extend(hole.scores.iter().map(|score| self.score(score, columns)));
        }
        if let Some(remarks) = &event.remarks {
            if remarks.elapsed_ms > 0 {
                line = line.add(format!(" [{} ms]", remarks.elapsed_ms), Tone::Faint);
            }
            below.extend(said(remarks));
        }
        let indented = below.into_iter().map(|line| Line::default().padded(8).then(line));
        std::iter::once(line).chain(indented).collect()
    }

    fn words(&self, kind: &Kind) -> String {
        let by = |seat: u32, deed: String| format!("{} {deed}", self.name(seat));
        let card = |card: &Option<String>| card.clone().unwrap_or_else(|| "a card".into());
        let swap = |e: &proto::Swapped| format!("slot {}, and discards {}", e.slot(), e.replaced);
        match kind {
            Kind::Joined(e) if e.name.is_empty() => format!("Seat {} is taken", e.seat()),
            Kind::Joined(e) => format!("{} takes seat {}", e.name, e.seat()),
            Kind::Picked(e) => {
                let pick = |(&seat, card)| by(seat, format!("picks {card}"));
                format!("For the deal, {}", list(e.seats.iter().zip(&e.cards).map(pick)))
            }
            Kind::Dealt(e) => {
                let (playoff, dealer) = (if e.playoff { ", a playoff" } else { "" }, e.dealer());
                let deals = by(dealer, format!("deals, and turns up {}", e.pile_card));
                format!("Hole {}{playoff}: {deals}", e.hole)
            }
            Kind::Looked(e) => {
                by(e.seat(), format!("looks at {} in slot {}", card(&e.card), e.slot()))
            }
            Kind::Flipped(e) => by(e.seat(), format!("flips {} in slot {}", e.card, e.slot())),
            Kind::Started(e) => by(e.seat(), "starts".into()),
            Kind::Reshuffled(e) => format!("The pile is shuffled into a stock of {}", e.stock_size),
            Kind::Drew(e) => by(e.seat(), format!("draws {}", card(&e.card))),
            Kind::Took(e) => {
                by(e.seat(), format!("takes {} from the pile for {}", card(&e.card), swap(e)))
            }
            Kind::Swapped(e) => by(e.seat(), format!("swaps {} into {}", card(&e.card), swap(e))),
            Kind::Discarded(e) => {
                let flip = |slot| format!(", and flips {} in slot {slot}", card(&e.flipped_card));
                let flip = e.flipped_slot.map(flip).unwrap_or_default();
                by(e.seat(), format!("discards {}{flip}", e.card))
            }
            Kind::Knocked(e) => by(e.seat(), "knocks".into()),
            Kind::Cleared(e) => {
                by(e.seat(), format!("clears {} from slots {}", e.card, list(&e.slots)))
            }
            Kind::WentOut(e) => by(e.seat(), "goes out".into()),
            Kind::Revealed(e) => by(e.seat(), format!("shows {} in slot {}", e.card, e.slot())),
            Kind::HoleScored(e) if e.capped => {
                format!("Hole {} is scored, at the turn cap", e.hole)
            }
            Kind::HoleScored(e) => format!("Hole {} is scored", e.hole),
            Kind::Left(e) => {
                let deed =
                    if e.reason() == LeaveReason::Forfeited { "forfeits" } else { "resigns" };
                let held = e.discarded.as_ref().map(|card| format!(", and discards {card}"));
                by(e.seat(), format!("{deed}{}", held.unwrap_or_default()))
            }
            Kind::MatchEnded(e) => self.result(e),
        }
    }

    fn result(&self, end: &proto::MatchEnded) -> String {
        let how = match end.reason() {
            EndReason::Completed | EndReason::Unspecified => "is over",
            EndReason::HoleCap => "is over, at the cap on holes",
            EndReason::Walkover => "is over, by a walkover",
            EndReason::Aborted => "was aborted",
            EndReason::Expired => "expired",
        };
        let winners: Vec<_> = end.winners.iter().map(|&seat| self.name(seat)).collect();
        match &winners[..] {
            [] => format!("The match {how}: nobody wins"),
            [winner] => format!("The match {how}: {winner} wins"),
            _ => format!("The match {how}: {} share the win", winners.join(" and ")),
        }
    }

    /// The hand is written as `backnine score` reads it.
    fn score(&self, score: &proto::SeatScore, columns: u32) -> Line {
        let (cards, combinations) = match &score.hand {
            Some(hand) => (&hand.cards[..], &hand.combinations[..]),
            None => Default::default(),
        };
        let rows: Vec<_> = cards.chunks(columns.max(1) as usize).map(|row| row.join(" ")).collect();
        let bonuses = combinations.iter().map(|it| (&*it.pattern, it.bonus));
        let extras = bonuses.chain([("penalty", score.penalty)]).filter(|&(_, added)| added != 0);
        let extras: String = extras.map(|(why, added)| format!(", {why} {added:+}")).collect();
        Line::from(&*format!("{}: ", self.name(score.seat())))
            .add(score.strokes().to_string(), Tone::Strong)
            .plain(format!(" for {}{extras}; total {}", rows.join(" / "), score.total()))
    }
}

fn said(remarks: &proto::Remarks) -> Vec<Line> {
    let refused = remarks.refused.iter().map(|refused| {
        let mv = refused.r#move.as_ref().map_or_else(|| "a malformed move".into(), move_words);
        Line::toned("refused: ", Tone::Bad).plain(format!("{mv}: {}", refused.message))
    });
    let more = (remarks.refused_count as usize).saturating_sub(remarks.refused.len());
    let more =
        (more > 0).then(|| Line::toned("refused: ", Tone::Bad).plain(format!("{more} more")));
    let note = remarks.note.lines().map(|line| Line::toned("note: ", Tone::Faint).plain(line));
    refused.chain(more).chain(note).collect()
}

/// A move as `play` reads it. Its slot need not exist.
pub(in crate::cli) fn move_words(mv: &proto::Move) -> String {
    let at =
        |verb, slot: Option<u32>| slot.map_or(format!("{verb} ?"), |at| format!("{verb} {at}"));
    match mv.kind {
        Some(r#move::Kind::Flip(mv)) => at("flip", mv.slot),
        Some(r#move::Kind::DrawStock(_)) => "draw".into(),
        Some(r#move::Kind::TakeDiscard(mv)) => at("take", mv.slot),
        Some(r#move::Kind::Swap(mv)) => at("swap", mv.slot),
        Some(r#move::Kind::DiscardAndFlip(mv)) => at("discard and flip", mv.slot),
        Some(r#move::Kind::Discard(_)) => "discard".into(),
        Some(r#move::Kind::Knock(_)) => "knock".into(),
        None => "no move".into(),
    }
}
