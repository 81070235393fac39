//! What each entry of an observation means. `observation` writes them in this order.

use super::action::Actions;
use super::observation::{HOLES_AHEAD, MOST, knows_face_down};
use crate::proto::{self, Encoding};
use crate::rules::{Counts, Rules};

/// Goes up whenever the same rules would give other arrays, since that breaks trained policies.
const VERSION: u32 = 1;

/// How to read an entry, and its least and greatest value.
type Range = (Encoding, i32, i32);

/// The layout at a table of this many seats, which the rules must allow. The length of the match
/// has no bearing on it, so a policy fits a match of any length.
pub(crate) fn layout(rules: &Rules, seats: usize) -> proto::Layout {
    let (spec, deck) = (rules.spec(), rules.deck(seats));
    let (seats, kinds) = (seats as u32, spec.cards.len() as u32);
    let copies = deck.iter().copied().collect::<Counts>().iter().map(|(_, count)| count).max();

    let card = (Encoding::Card, 0, kinds as i32 + 1);
    let cases = |count: u32| (Encoding::Category, 0, count as i32 - 1);
    let up_to = |most: u32| (Encoding::Number, 0, MOST.min(most as i32));
    let strokes = (Encoding::Number, -MOST, MOST);
    let grids = [seats, spec.grid.rows, spec.grid.columns];

    let mut layout = proto::Layout {
        version: VERSION,
        actions: Actions::new(rules).moves().map(Into::into).collect(),
        card_values: rules.cards().map(|card| rules.value(card)).collect(),
        ..Default::default()
    };
    let mut add = |name: &str, shape: &[u32], (encoding, low, high): Range, description: &str| {
        layout.fields.push(proto::ObservationField {
            name: name.into(),
            description: description.into(),
            offset: Some(layout.observation_size),
            shape: shape.into(),
            encoding: encoding.into(),
            low: Some(low),
            high: Some(high),
        });
        layout.observation_size += shape.iter().product::<u32>();
    };
    add("grids", &grids, card, "Each seat's cards");
    if knows_face_down(rules) {
        let text = "0 not face down, 1 face down, 2 face down but known to its seat";
        add("face_down", &grids, cases(3), text);
    }
    add("pile_top", &[], card, "The pile's top card");
    add("held", &[], card, "The drawn card");
    add("unseen", &[kinds], up_to(copies.unwrap_or(0).into()), "The unseen cards of each kind");
    add("stock_size", &[], up_to(deck.len() as u32), "The cards in the stock");
    add("phase", &[], cases(4), "0 tee-off, 1 a turn begins, 2 a card is held, 3 the hole is over");
    add("turn", &[], cases(seats + 1), "The seat whose turn it is; the last case is none");
    add("went_out", &[], cases(seats + 1), "The seat that went out; the last case is none");
    add("dealer", &[], cases(seats + 1), "The seat that dealt; the last case is none");
    add("playing", &[seats], up_to(1), "1 for each seat that plays this hole");
    let slots = up_to(rules.grid_size() as u32);
    add("unknown", &[seats], slots, "How many of its own cards each seat does not know");
    add("strokes", &[seats], strokes, "What the known cards of each grid score");
    add("turns_left", &[], up_to(spec.hole.max_turns), "The observer's turns before the cap");
    add("leads", &[seats - 1], strokes, "Each other seat's total less the observer's");
    add("holes_left", &[], up_to(HOLES_AHEAD), "The most holes that can follow, playoffs aside");
    let text = "The target less the highest total; 127 with no target";
    add("to_target", &[], up_to(MOST as u32), text);
    layout
}
