//! What a viewer was sent, converted for [`crate::text`]. `game` gives only the rules and the seats,
//! so an undealt match will do.

use std::sync::Arc;

use super::event_in::{card_from_name, hole_score, seats};
use super::{Malformed, event_from_proto, seat_from_proto};
use crate::game::{Deal, Event, HoleScore, Match, Move, Phase, View, Viewer};
use crate::proto::{
    self, SeatChange, clock_changed::Change, event::Kind, seen_event::Kind as Seen,
};
use crate::rules::{Card, Rules, Seat, limits};
use crate::text::{
    EventRemarks, GridSnapshot, Line, NarratedEvent, Narrator, SeatEvent, TableSnapshot, move_menu,
};

/// The columns of a table in a message.
const WIDTH: usize = 80;

pub(crate) fn narrator(rules: &Arc<Rules>, players: &[proto::Player]) -> Narrator {
    Narrator::new(rules.clone(), &Vec::from_iter(players.iter().map(|player| &*player.name)))
}

/// An event in words. One that this release cannot read is called unknown.
pub(crate) fn narrate(narrator: &Narrator, game: &Match, event: &proto::SeenEvent) -> Vec<Line> {
    let mut remarks = EventRemarks { timed_out: event.timed_out, ..Default::default() };
    if let Some(sent) = &event.remarks {
        let refused = sent.refused.iter();
        remarks.refused = refused.map(|it| (move_text(it.r#move.as_ref()), &*it.message)).collect();
        remarks.refused_count = sent.refused_count as usize;
        (remarks.elapsed_ms, remarks.note) = (sent.elapsed_ms, &sent.note);
    }
    // What the viewer may not see has been taken out already.
    narrator.event(event.seq, &narrated(game, event), &remarks, Viewer::AllCards)
}

/// What `SeenEvent.text` holds.
pub(crate) fn event_text(narrator: &Narrator, game: &Match, event: &proto::SeenEvent) -> String {
    let remarks = EventRemarks { timed_out: event.timed_out, ..Default::default() };
    Line::join(&narrator.unnumbered(&narrated(game, event), &remarks, Viewer::AllCards))
}

/// What `View.text` holds.
pub(crate) fn view_text(narrator: &Narrator, view: &View<'_>) -> String {
    Line::join(&narrator.table(&TableSnapshot::from(view), WIDTH))
}

/// Fills in the text of a decision and of its view, which is `view`.
pub(crate) fn add_decision_text(
    narrator: &Narrator,
    view: &View<'_>,
    decision: &mut proto::Decision,
) {
    let legal = Vec::from_iter(view.legal().iter());
    decision.text = Line::join(&move_menu(&legal));
    decision.legal_texts = legal.iter().map(ToString::to_string).collect();
    decision.view.get_or_insert_default().text = view_text(narrator, view);
}

fn narrated(game: &Match, event: &proto::SeenEvent) -> NarratedEvent {
    let read = event.kind.clone().and_then(|kind| read_event(game, kind).ok());
    read.unwrap_or(NarratedEvent::Unknown)
}

/// A decision in words, with the latest of the events that came with it.
pub(crate) fn decision_text(
    narrator: &Narrator,
    game: &Match,
    events: &[proto::SeenEvent],
    view: &proto::View,
    legal: &[Move],
) -> Result<String, Malformed> {
    let (told, seat) = (recent_events(narrator, game, events), seat_from_proto(game, view.seat)?);
    Ok(narrator.decision(told, &snapshot(game, view)?, seat, legal))
}

/// The latest of these events in words, without their remarks.
pub(crate) fn recent_events(
    narrator: &Narrator,
    game: &Match,
    events: &[proto::SeenEvent],
) -> Vec<Line> {
    let recent = &events[events.len().saturating_sub(Narrator::RECENT_EVENTS)..];
    let tell = |event: &proto::SeenEvent| {
        narrate(narrator, game, &proto::SeenEvent { remarks: None, ..event.clone() })
    };
    recent.iter().flat_map(tell).collect()
}

/// A decision's legal moves, apart from any kind that this release does not know.
pub(crate) fn legal_moves(rules: &Rules, decision: &proto::Decision) -> Vec<Move> {
    decision
        .legal_moves
        .iter()
        .filter_map(|mv| super::move_from_proto(rules, Some(mv)).ok())
        .collect()
}

/// A move as [`crate::game::Move`] is displayed, though it may have no slot, or one that no grid has.
pub(crate) fn move_text(mv: Option<&proto::Move>) -> String {
    use proto::r#move::Kind;
    let Some(mv) = mv else { return "a malformed move".into() };
    let at =
        |verb, slot: Option<u32>| slot.map_or(format!("{verb} ?"), |at| format!("{verb} {at}"));
    match mv.kind {
        Some(Kind::Flip(mv)) => at("flip", mv.slot),
        Some(Kind::DrawStock(_)) => "draw".into(),
        Some(Kind::TakeDiscard(mv)) => at("take", mv.slot),
        Some(Kind::Swap(mv)) => at("swap", mv.slot),
        Some(Kind::DiscardAndFlip(mv)) => at("discard and flip", mv.slot),
        Some(Kind::Discard(_)) => "discard".into(),
        Some(Kind::Knock(_)) => "knock".into(),
        Some(Kind::PassUp(_)) => "pass".into(),
        Some(Kind::Choose(mv)) => {
            let [seat, slot] =
                [mv.seat, mv.slot].map(|at| at.map_or("?".into(), |at| at.to_string()));
            format!("choose {seat}.{slot}")
        }
        None => "no move".into(),
    }
}

pub(crate) fn hole_scores<'a>(
    game: &Match,
    holes: impl IntoIterator<Item = &'a proto::HoleScored>,
) -> Result<Vec<HoleScore>, Malformed> {
    holes.into_iter().map(|hole| hole_score(game, hole)).collect()
}

pub(crate) fn snapshot(game: &Match, view: &proto::View) -> Result<TableSnapshot, Malformed> {
    let rules = game.rules();
    let card = |card: &proto::Card| card_from_name(rules, &card.name);
    let seat = |seat: Option<u32>| seat.map(|_| seat_from_proto(game, seat)).transpose();
    let grid = |(seat, grid): (Seat, &proto::Grid)| {
        let cards = grid.slots.iter().map(|slot| match &slot.card {
            Some(known) => card(known),
            None => Ok(if slot.gone { Card::GONE } else { Card::UNKNOWN }),
        });
        let slots = rules.slots().iter().zip(&grid.slots);
        let chosen = slots.clone().filter(|(_, sent)| sent.chosen);
        let face_down = slots.filter(|(_, sent)| !sent.face_up && !sent.gone);
        Ok(GridSnapshot {
            seat,
            cards: cards.collect::<Result<_, _>>()?,
            face_down: face_down.map(|(slot, _)| slot).collect(),
            chosen: chosen.map(|(slot, _)| slot).collect(),
            total: grid.total(),
            left: grid.left,
        })
    };
    Ok(TableSnapshot {
        phase: match view.phase() {
            proto::Phase::Waiting => Phase::Waiting,
            proto::Phase::TeeOff => Phase::TeeOff,
            proto::Phase::Turn => Phase::Turn,
            proto::Phase::Holding => Phase::Holding,
            proto::Phase::Scoring | proto::Phase::Unspecified => Phase::Scoring,
            proto::Phase::Ended => Phase::Ended,
            proto::Phase::Power => Phase::Power,
            proto::Phase::TurnEnd => Phase::TurnEnd,
        },
        hole: view.hole,
        playoff: view.playoff,
        dealer: seat(view.dealer)?,
        turn: seat(view.turn)?,
        went_out: seat(view.went_out)?,
        power_step: view.power.as_ref().map(|power| power.step_index as usize),
        stock_size: view.stock_size as usize,
        pile: view.pile.iter().map(card).collect::<Result<_, _>>()?,
        held: view.held.as_ref().map(card).transpose()?,
        grids: game.seats().iter().zip(&view.grids).map(grid).collect::<Result<_, _>>()?,
    })
}

/// Each card that was taken out becomes [`Card::UNKNOWN`].
fn read_event(game: &Match, kind: Seen) -> Result<NarratedEvent, Malformed> {
    let rules = &**game.rules();
    let seat = |seat| seat_from_proto(game, seat);
    let slot = |slot| super::moves::slot_from_proto(rules, slot);
    let card = |name: &str| card_from_name(rules, name);
    let secret = |name: Option<String>| name.as_deref().map_or(Ok(Card::UNKNOWN), card);
    let unknown = |count: usize| vec![Card::UNKNOWN; count.min(limits::DECK)];
    let public = |kind| {
        let event = proto::Event { kind: Some(kind), ..Default::default() };
        super::required(event_from_proto(game, &event)?, "the event")
    };
    let of_seats = |event| Ok(NarratedEvent::Seat(event));
    Ok(NarratedEvent::Game(match kind {
        Seen::Joined(e) => return of_seats(SeatEvent::Joined { seat: e.seat(), name: e.name }),
        Seen::SeatsDropped(e) => return of_seats(SeatEvent::Dropped(e.seats)),
        Seen::SeatChanged(e) => {
            let (seat, change, name) = (e.seat(), e.change(), e.name);
            return of_seats(match change {
                SeatChange::Freed => SeatEvent::Freed { seat },
                SeatChange::NewToken => SeatEvent::NewToken { seat, name },
                SeatChange::Bot => SeatEvent::Bot { seat, name, stands_in: false },
                SeatChange::StandIn => SeatEvent::Bot { seat, name, stands_in: true },
                SeatChange::GivenBack => SeatEvent::GivenBack { seat, name },
                SeatChange::Unspecified => super::required(None, "the change")?,
            });
        }
        Seen::ClockChanged(e) => {
            return of_seats(match super::required(e.change, "the change")? {
                Change::Paused(_) => SeatEvent::Paused,
                Change::Resumed(_) => SeatEvent::Resumed,
                Change::Added(proto::AddedTime { seat, ms }) => SeatEvent::TimeAdded { seat, ms },
            });
        }
        Seen::Dealt(e) => {
            let seats = seats(game, &e.seats)?;
            let grids = unknown(seats.len() * rules.grid_size());
            let cards = [grids, vec![card(&e.pile_card)?], unknown(e.stock_size as usize)].concat();
            let (hole, dealer, playoff) = (e.hole, seat(e.dealer)?, e.playoff);
            Event::Dealt(Box::new(Deal { hole, dealer, seats, playoff, cards }))
        }
        Seen::Reshuffled(e) => Event::Reshuffled(unknown(e.stock_size as usize).into()),
        Seen::Looked(e) => {
            Event::Looked { seat: seat(e.seat)?, slot: slot(e.slot)?, card: secret(e.card)? }
        }
        Seen::Drew(e) => Event::Drew { seat: seat(e.seat)?, card: secret(e.card)? },
        Seen::Swapped(e) => Event::Swapped {
            seat: seat(e.seat)?,
            slot: slot(e.slot)?,
            card: secret(e.card)?,
            replaced: card(&e.replaced)?,
        },
        Seen::Peeked(e) => Event::Peeked {
            seat: seat(e.seat)?,
            owner: seat(e.owner)?,
            slot: slot(e.slot)?,
            card: secret(e.card)?,
        },
        Seen::Passed(e) => public(Kind::Passed(e))?,
        Seen::Chose(e) => public(Kind::Chose(e))?,
        Seen::Exchanged(e) => public(Kind::Exchanged(e))?,
        Seen::SwapFailed(e) => public(Kind::SwapFailed(e))?,
        Seen::Showed(e) => public(Kind::Showed(e))?,
        Seen::Picked(e) => public(Kind::Picked(e))?,
        Seen::Flipped(e) => public(Kind::Flipped(e))?,
        Seen::Started(e) => public(Kind::Started(e))?,
        Seen::Took(e) => public(Kind::Took(e))?,
        Seen::Discarded(e) => public(Kind::Discarded(e))?,
        Seen::Knocked(e) => public(Kind::Knocked(e))?,
        Seen::Cleared(e) => public(Kind::Cleared(e))?,
        Seen::WentOut(e) => public(Kind::WentOut(e))?,
        Seen::Revealed(e) => public(Kind::Revealed(e))?,
        Seen::HoleScored(e) => public(Kind::HoleScored(e))?,
        Seen::Left(e) => public(Kind::Left(e))?,
        Seen::MatchEnded(e) => public(Kind::MatchEnded(e))?,
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bots::{Bot, Random};
    use crate::game::{Dice, Seed};
    use crate::play::{MatchLoop, Players};
    use crate::rules::Catalog;
    use crate::wire;

    /// Checks an event and the table before it, for one viewer.
    fn check(game: &Match, event: &Event, viewer: Viewer) {
        let (rules, view) = (game.rules(), game.view(viewer));
        assert_eq!(snapshot(game, &wire::view(&view, 0)), Ok(TableSnapshot::from(&view)));
        for mv in view.legal().iter() {
            assert_eq!(move_text(Some(&mv.into())), mv.to_string());
        }

        let narrator = Narrator::new(rules.clone(), &["a", "b", "c"]);
        let kind = Some(wire::event_to_proto(rules, &Seed::from_number(0), event));
        let sent = wire::seen(rules, proto::Event { kind, ..Default::default() }, viewer);
        let event = NarratedEvent::Game(event.clone());
        let direct = narrator.event(0, &event, &EventRemarks::default(), viewer);
        assert_eq!(narrate(&narrator, game, &sent), direct);
    }

    #[test]
    fn text_from_the_engine_shows_a_viewer_exactly_what_it_would_be_sent() {
        let viewers = [Viewer::Spectator, Viewer::Seat(Seat::new(1)), Viewer::AllCards];
        for rules in Catalog::built_in().iter() {
            let mut game = Match::new(rules.with_holes(1).unwrap().into(), 3).unwrap();
            let mut players =
                Players::new(game.seats(), 1, |_, view, dice| Random.choose(view, dice));
            let observer = |before: &Match, event: &Event| {
                viewers.iter().for_each(|&viewer| check(before, event, viewer));
            };
            MatchLoop::new(&mut game, &mut Dice::new(1), observer).run(&mut players);
            assert!(game.is_over());
        }
    }
}
