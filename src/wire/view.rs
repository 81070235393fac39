//! Views and decisions, as messages. They are built from a [`View`] alone.

use crate::game::{Match, Phase, View, Viewer};
use crate::proto;
use crate::rules::{Card, Rules, Seat};

/// `seq` is the number of the last event that the view reflects.
pub(crate) fn view(view: &View<'_>, seq: u32) -> proto::View {
    let rules = view.rules();
    let pools = if view.hole() == 0 { 0 } else { view.pool_count() };
    let pool = |pool| {
        let counts = view.pool(pool);
        proto::Pool { counts: rules.cards().map(|card| counts[card].into()).collect() }
    };
    proto::View {
        seq,
        seat: view.viewer().seat().map(u32::from),
        phase: match view.phase() {
            Phase::Waiting => proto::Phase::Waiting,
            Phase::TeeOff => proto::Phase::TeeOff,
            Phase::Turn => proto::Phase::Turn,
            Phase::Holding => proto::Phase::Holding,
            Phase::Scoring => proto::Phase::Scoring,
            Phase::Ended => proto::Phase::Ended,
        }
        .into(),
        hole: view.hole(),
        playoff: view.is_playoff(),
        dealer: view.dealer().map(u32::from),
        turn: view.turn().map(u32::from),
        went_out: view.went_out().map(u32::from),
        grids: view.seats().iter().map(|seat| grid(view, seat)).collect(),
        pile: view.pile().iter().map(|&top| card(rules, top)).collect(),
        stock_size: view.stock_size() as u32,
        held: view.held().map(|held| card(rules, held)),
        pools: (0..pools).map(pool).collect(),
        stock_pool: view.stock_pool() as u32,
        columns: rules.spec().grid.columns,
    }
}

/// A seat's pending decision, with no deadline.
pub(crate) fn decision(game: &Match, seat: Seat, seq: u32) -> Option<proto::Decision> {
    game.deciding().contains(seat).then(|| {
        let legal = game.legal(seat);
        let mut legal_moves = Vec::with_capacity(legal.len());
        legal.iter().for_each(|mv| legal_moves.push(mv.into()));
        proto::Decision {
            decision_id: game.decision_id(seat),
            seat: Some(seat.into()),
            view: Some(view(&game.view(Viewer::Seat(seat)), seq)),
            legal_moves,
            deadline: None,
            time_left_ms: None,
        }
    })
}

fn grid(view: &View<'_>, seat: Seat) -> proto::Grid {
    let (rules, hand, face_down) = (view.rules(), view.hand(seat), view.face_down(seat));
    let mut slots = Vec::new();
    if view.dealt().contains(seat) {
        slots.reserve_exact(rules.grid_size());
        slots.extend(rules.slots().iter().map(|slot| {
            let seen = hand.at(slot);
            proto::Slot {
                card: seen.is_real().then(|| card(rules, seen)),
                face_up: seen != Card::GONE && !face_down.contains(slot),
                gone: seen == Card::GONE,
                pool: if seen == Card::UNKNOWN { view.pool_of(seat, slot) as u32 } else { 0 },
                known_to_owner: (face_down - view.unknown_to_owner(seat)).contains(slot),
            }
        }));
    }
    proto::Grid {
        slots,
        total: Some(view.total(seat)),
        turns: view.turns(seat),
        left: !view.present().contains(seat),
    }
}

fn card(rules: &Rules, card: Card) -> proto::Card {
    proto::Card { name: rules.card_name(card).to_owned(), value: Some(rules.value(card)) }
}
