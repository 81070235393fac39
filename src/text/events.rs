//! Events in words.

use std::iter::repeat;

use super::{Line, Narrator, SeatEvent, Tone, comma_separated};
use crate::game::{EndReason, Event, HoleScore, LeaveReason, SeatScore, Standings, Viewer};
use crate::rules::{Adjusted, Card, Seat};

/// How far the lines under an event are indented, and the columns of an event's number.
const INDENT: usize = 2;
const MARGIN: usize = 6;

/// One entry in a match's log.
pub(crate) enum NarratedEvent {
    Game(Event),
    Seat(SeatEvent),
    /// An event from a newer release.
    Unknown,
}

/// What a log keeps about the making of a move.
#[derive(Default)]
pub(crate) struct EventRemarks<'a> {
    /// The server acted, since the seat ran out of time.
    pub timed_out: bool,
    pub elapsed_ms: u32,
    /// The first moves that were refused, each with the reason.
    pub refused: Vec<(String, &'a str)>,
    /// The number of all that were refused.
    pub refused_count: usize,
    pub note: &'a str,
}

impl Narrator {
    /// [`Narrator::unnumbered`], with the event's number in a margin.
    pub fn event(
        &self,
        seq: u32,
        event: &NarratedEvent,
        remarks: &EventRemarks<'_>,
        viewer: Viewer,
    ) -> Vec<Line> {
        let number = Line::toned(format!("{seq:>4}  "), Tone::Faint);
        let margins = std::iter::once(number).chain(repeat(Line::default().padded(MARGIN)));
        let lines = self.unnumbered(event, remarks, viewer);
        margins.zip(lines).map(|(margin, line)| margin.then(line)).collect()
    }

    /// An event, then any scores and remarks on lines of their own. A card that the viewer may not
    /// see, or that is [`Card::UNKNOWN`], is called "a card". Remarks are shown as they are given.
    pub fn unnumbered(
        &self,
        event: &NarratedEvent,
        remarks: &EventRemarks<'_>,
        viewer: Viewer,
    ) -> Vec<Line> {
        let mut line = match event {
            NarratedEvent::Game(event) => Line::toned(self.sentence(event, viewer), tone(event)),
            NarratedEvent::Seat(event) => Line::from(&*event.to_string()),
            NarratedEvent::Unknown => "An event of an unknown kind".into(),
        };
        if remarks.timed_out {
            let moved = matches!(event, NarratedEvent::Game(event) if event.as_move().is_some());
            let why = if moved { " (out of time: the server moved)" } else { " (out of time)" };
            line = line.add(why, Tone::Bad);
        }
        if remarks.elapsed_ms > 0 {
            line = line.add(format!(" [{} ms]", remarks.elapsed_ms), Tone::Faint);
        }
        let scores = match event {
            NarratedEvent::Game(Event::HoleScored(hole)) => self.scores(hole),
            _ => Vec::new(),
        };
        let below = scores.into_iter().chain(remarks.lines());
        std::iter::once(line)
            .chain(below.map(|line| Line::default().padded(INDENT).then(line)))
            .collect()
    }

    /// Every kind is named here, so that a new one cannot show a hidden card by default.
    fn sentence(&self, event: &Event, viewer: Viewer) -> String {
        let rules = &self.rules;
        let by = |seat: Seat, action: String| format!("{} {action}", self.name(seat));
        let open = |card: Card| if card.is_real() { rules.card_name(card) } else { "a card" };
        let private = |seat, card| open(if viewer.sees(seat) { card } else { Card::UNKNOWN });
        let swap = |slot, replaced| format!("slot {slot}, and discards {}", open(replaced));
        let place = |by: Seat, (owner, slot)| match owner == by {
            true => format!("slot {slot}"),
            false => format!("slot {slot} of {}", self.name(owner)),
        };
        match *event {
            Event::Picked(ref pick) => {
                let picks = pick.seats.iter().zip(&pick.cards);
                let picks = picks.map(|(seat, &card)| by(seat, format!("picks {}", open(card))));
                format!("For the deal, {}", comma_separated(picks))
            }
            Event::Dealt(ref deal) => {
                let playoff = if deal.playoff { ", a playoff" } else { "" };
                let pile = deal.cards.get(deal.seats.len() * rules.grid_size());
                let pile = open(pile.copied().unwrap_or(Card::UNKNOWN));
                let deals = by(deal.dealer, format!("deals, and turns up {pile}"));
                format!("Hole {}{playoff}: {deals}", deal.hole)
            }
            Event::Looked { seat, slot, card } => {
                by(seat, format!("looks at {} in slot {slot}", private(seat, card)))
            }
            Event::Flipped { seat, slot, card } => {
                by(seat, format!("flips {} in slot {slot}", open(card)))
            }
            Event::Started { seat } => by(seat, "starts".into()),
            Event::Reshuffled(ref stock) => {
                format!("The pile is shuffled into a stock of {}", stock.len())
            }
            Event::Drew { seat, card } => by(seat, format!("draws {}", private(seat, card))),
            Event::Took { seat, slot, card, replaced } => {
                by(seat, format!("takes {} from the pile for {}", open(card), swap(slot, replaced)))
            }
            Event::Swapped { seat, slot, card, replaced } => {
                let face_down = rules.spec().turn.swap_face_down;
                let card = if face_down { private(seat, card) } else { open(card) };
                by(seat, format!("swaps {card} into {}", swap(slot, replaced)))
            }
            Event::Discarded { seat, card, flipped } => {
                let flip = |(slot, card)| format!(", and flips {} in slot {slot}", open(card));
                by(
                    seat,
                    format!("discards {}{}", open(card), flipped.map(flip).unwrap_or_default()),
                )
            }
            Event::Knocked { seat } => by(seat, "knocks".into()),
            Event::Cleared { seat, slots, card } => by(
                seat,
                format!("clears {} from slots {}", open(card), comma_separated(slots.iter())),
            ),
            Event::WentOut { seat } => by(seat, "goes out".into()),
            Event::Revealed { seat, slot, card } => {
                by(seat, format!("shows {} in slot {slot}", open(card)))
            }
            Event::Passed { seat } => by(seat, "passes".into()),
            Event::Chose { seat, owner, slot } => {
                by(seat, format!("chooses {}", place(seat, (owner, slot))))
            }
            Event::Peeked { seat, owner, slot, card } => by(
                seat,
                format!("looks at {} in {}", private(seat, card), place(seat, (owner, slot))),
            ),
            Event::Exchanged { seat, first, second } => {
                by(seat, format!("exchanges {} with {}", place(seat, first), place(seat, second)))
            }
            Event::SwapFailed { seat, slot, card, .. } => by(
                seat,
                format!(
                    "adds slot {slot}, but the cards are not equal, so {} goes on the pile",
                    open(card)
                ),
            ),
            Event::Showed { seat, slot, card } => {
                by(seat, format!("shows {} in slot {slot}, and puts it back", open(card)))
            }
            Event::HoleScored(ref hole) if hole.capped => {
                format!("Hole {} is scored, at the turn cap", hole.hole)
            }
            Event::HoleScored(ref hole) => format!("Hole {} is scored", hole.hole),
            Event::Left { seat, reason, discarded } => {
                let leaves = match reason {
                    LeaveReason::Resigned => "resigns",
                    LeaveReason::Forfeited => "forfeits",
                    LeaveReason::Removed => "is removed by the host",
                };
                let discard = discarded.map(|card| format!(", and discards {}", open(card)));
                by(seat, format!("{leaves}{}", discard.unwrap_or_default()))
            }
            Event::MatchEnded(ref standings) => self.result(standings),
        }
    }

    fn result(&self, standings: &Standings) -> String {
        let how = match standings.reason {
            EndReason::Completed => "is over",
            EndReason::HoleCap => "is over, at the cap on holes",
            EndReason::Walkover => "is over, by a walkover",
            EndReason::Aborted => "was aborted",
            EndReason::Expired => "expired",
        };
        let winners: Vec<_> = standings.winners.iter().map(|seat| self.name(seat)).collect();
        match &winners[..] {
            [] => format!("The match {how}: nobody wins"),
            [winner] => format!("The match {how}: {winner} wins"),
            _ => format!("The match {how}: {} share the win", winners.join(" and ")),
        }
    }

    /// Each seat's score, and under it the reason for each adjustment.
    fn scores(&self, hole: &HoleScore) -> Vec<Line> {
        let hand = |score: &SeatScore| score.strokes.saturating_sub(score.penalty);
        let mut lines = Vec::new();
        for score in &hole.scores {
            let others = hole.scores.iter().filter(|other| other.seat != score.seat);
            let rival = others.min_by_key(|other| hand(other)).unwrap_or(score);
            let own = Vec::from_iter(hole.adjustments.iter().filter(|one| one.seat == score.seat));
            lines.push(self.score(score, &own));
            for one in own {
                let (name, rival) =
                    (self.adjustment_name(one), (&*self.name(rival.seat), hand(rival)));
                let reason = self.rules.explain_adjustment(name, hand(score), rival);
                let tone = if one.strokes < 0 { Tone::Good } else { Tone::Bad };
                lines.push(Line::toned(format!("  {name}"), tone).plain(&reason[name.len()..]));
            }
        }
        lines
    }

    pub(super) fn adjustment_name(&self, one: &Adjusted) -> &str {
        &self.rules.adjustments()[one.adjustment].name
    }

    /// The hand is written as `backnine score` reads it.
    fn score(&self, score: &SeatScore, adjustments: &[&Adjusted]) -> Line {
        let (rules, combinations) = (&self.rules, self.rules.score(&score.hand).combinations);
        let bonuses =
            combinations.iter().map(|it| (&*rules.spec().patterns[it.pattern].name, it.bonus));
        let adjusted = adjustments.iter().map(|one| (self.adjustment_name(one), one.strokes));
        let out = if adjustments.iter().any(|one| one.dropped_out) { "; drops out" } else { "" };
        let extras = bonuses.chain(adjusted).filter(|&(_, added)| added != 0);
        let extras: String = extras.map(|(why, added)| format!(", {why} {added:+}")).collect();
        Line::from(&*format!("{}: ", self.name(score.seat)))
            .add(score.strokes.to_string(), Tone::Strong)
            .plain(format!(
                " for {}{extras}; total {}{out}",
                rules.write_hand(&score.hand),
                score.total
            ))
    }
}

fn tone(event: &Event) -> Tone {
    match event {
        Event::Dealt(_) | Event::HoleScored(_) | Event::MatchEnded(_) => Tone::Strong,
        Event::WentOut { .. } | Event::Knocked { .. } | Event::Left { .. } => Tone::Notice,
        _ => Tone::Plain,
    }
}

impl EventRemarks<'_> {
    fn lines(&self) -> impl Iterator<Item = Line> {
        let unlisted = self.refused_count.saturating_sub(self.refused.len());
        let listed = self.refused.iter().map(|(mv, why)| format!("{mv}: {why}"));
        let refused = listed.chain((unlisted > 0).then(|| format!("{unlisted} more")));
        let note = self.note.lines().map(|line| Line::toned("note: ", Tone::Faint).plain(line));
        refused.map(|text| Line::toned("refused: ", Tone::Bad).plain(text)).chain(note)
    }
}
