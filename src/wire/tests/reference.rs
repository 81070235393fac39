//! Views and decisions built as prost's own messages: what `wire::view` must agree with, and what
//! `benches/protobuf.rs` times it against. Name every field here, with no `..Default::default()`.

use crate::game::{Match, View, Viewer};
use crate::proto::{self, Timestamp};
use crate::rules::{Card, Rules, Seat};

pub fn decision(
    game: &Match,
    seat: Seat,
    seq: u32,
    time_left_ms: Option<u32>,
    deadline: Option<Timestamp>,
) -> proto::Decision {
    proto::Decision {
        decision_id: game.decision_id(seat),
        seat: Some(seat.into()),
        view: Some(view(&game.view(Viewer::Seat(seat)), seq)),
        legal_moves: game.legal(seat).iter().map(proto::Move::from).collect(),
        deadline,
        time_left_ms,
        // `wire::text` adds these on request.
        text: String::new(),
        legal_texts: Vec::new(),
    }
}

pub fn view(view: &View<'_>, seq: u32) -> proto::View {
    let rules = view.rules();
    let pool = |pool| {
        let counts = view.pool(pool);
        proto::Pool { counts: rules.cards().map(|card| counts[card].into()).collect() }
    };
    let pools = if view.hole() == 0 { 0 } else { view.pool_count() };
    proto::View {
        seq,
        seat: view.viewer().seat().map(u32::from),
        phase: proto::Phase::from(view.phase()).into(),
        hole: view.hole(),
        playoff: view.is_playoff(),
        dealer: view.dealer().map(u32::from),
        turn: view.turn().map(u32::from),
        went_out: view.went_out().map(u32::from),
        grids: view.seats().iter().map(|seat| grid(view, seat)).collect(),
        pile: view.pile().iter().map(|&each| card(rules, each)).collect(),
        stock_size: view.stock_size() as u32,
        held: view.held().map(|held| card(rules, held)),
        pools: (0..pools).map(pool).collect(),
        stock_pool: view.stock_pool() as u32,
        columns: rules.spec().grid.columns,
        text: String::new(),
        power: view.power().map(|(power, step)| proto::PowerInUse {
            name: power.name.clone(),
            step: proto::PowerStep::from(power.steps[step]).into(),
            step_index: step as u32,
        }),
    }
}

fn grid(view: &View<'_>, seat: Seat) -> proto::Grid {
    let (rules, hand) = (view.rules(), view.hand(seat));
    let slots = rules.slots().iter().map(|slot| {
        let (seen, face_down) = (hand.at(slot), view.face_down(seat).contains(slot));
        proto::Slot {
            card: seen.is_real().then(|| card(rules, seen)),
            face_up: seen != Card::GONE && !face_down,
            gone: seen == Card::GONE,
            pool: if seen == Card::UNKNOWN { view.pool_of(seat, slot) as u32 } else { 0 },
            known_to_owner: face_down && !view.unknown_to_owner(seat).contains(slot),
            known_to: (view.knowers(seat, slot).iter())
                .filter(|&other| other != seat && face_down && !rules.spec().powers.is_empty())
                .map(u32::from)
                .collect(),
            chosen: view.chosen(seat).contains(slot),
        }
    });
    proto::Grid {
        slots: if view.dealt().contains(seat) { slots.collect() } else { Vec::new() },
        total: Some(view.total(seat)),
        turns: view.turns(seat),
        left: !view.present().contains(seat),
        score: view.dealt().contains(seat).then(|| rules.score(&hand).strokes),
        times_met: view.times_met(seat).iter().map(|&times| times.into()).collect(),
    }
}

fn card(rules: &Rules, card: Card) -> proto::Card {
    proto::Card { name: rules.card_name(card).into(), value: Some(rules.value(card)) }
}
