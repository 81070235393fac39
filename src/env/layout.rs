//! What each entry of an observation means. `observation` writes them in this order.

use std::sync::Arc;

use super::action::ActionSpace;
use super::observation::{HOLES_AHEAD, MOST};
use crate::game::{Match, Move, SetupError};
use crate::rules::{Counts, Rules, limits};

/// Goes up whenever the same rules would give other arrays, since that breaks trained policies.
const VERSION: u32 = 1;

/// What observations and actions mean. It follows from the rules and the number of seats. The
/// length of the match has no bearing on it, so a policy fits a match of any length.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EnvLayout {
    /// It changes whenever the same rules would give other arrays.
    pub version: u32,
    /// The number of entries in an observation.
    pub observation_size: usize,
    /// The parts of an observation, in order.
    pub fields: Vec<ObservationField>,
    /// The move that each action stands for.
    pub actions: Vec<Move>,
    /// The strokes that each kind of card counts, in the order of [`Rules::cards`].
    pub card_values: Vec<i32>,
}

/// A part of an observation. Seats count from the observer: 0 is itself, and 1 is on its left.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ObservationField {
    /// Its name, such as `grids`.
    pub name: &'static str,
    /// What it holds, for people.
    pub description: &'static str,
    /// The index of its first entry.
    pub offset: usize,
    /// Its dimensions; none for a single entry.
    pub shape: Vec<u32>,
    /// How to read an entry.
    pub encoding: Encoding,
    /// The least that an entry can be.
    pub low: i32,
    /// The most that an entry can be.
    pub high: i32,
}

/// How to read an entry of an observation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Encoding {
    /// A quantity. One past the field's bounds reads as the bound.
    Number,
    /// One of the cases that the field's description lists.
    Category,
    /// With K kinds of card: a kind's index, K for an unknown card, or K + 1 for no card.
    Card,
}

impl EnvLayout {
    /// The layout at a table of this many seats.
    ///
    /// # Errors
    ///
    /// If the game does not take that many.
    pub fn new(rules: &Arc<Rules>, seats: usize) -> Result<EnvLayout, SetupError> {
        Ok(EnvLayout::of(&Match::new(rules.clone(), seats)?))
    }

    pub(super) fn of(game: &Match) -> EnvLayout {
        let (rules, seats) = (game.rules(), game.seats().len());
        let (spec, deck) = (rules.spec(), rules.deck(seats));
        let (seats, kinds) = (seats as u32, spec.cards.len() as u32);
        let copies = deck.iter().copied().collect::<Counts>().iter().map(|(_, count)| count).max();

        let card = (Encoding::Card, 0, kinds as i32 + 1);
        let cases = |count: u32| (Encoding::Category, 0, count as i32 - 1);
        let up_to = |most: u32| (Encoding::Number, 0, MOST.min(most as i32));
        let strokes = (Encoding::Number, -MOST, MOST);
        let grids = [seats, spec.grid.rows, spec.grid.columns];

        let mut layout = EnvLayout {
            version: VERSION,
            observation_size: 0,
            fields: Vec::new(),
            actions: ActionSpace::new(rules).moves().collect(),
            card_values: rules.cards().map(|card| rules.value(card)).collect(),
        };
        let mut add = |name, shape: &[u32], (encoding, low, high), description| {
            let (offset, shape) = (layout.observation_size, shape.to_vec());
            layout.observation_size += shape.iter().product::<u32>() as usize;
            layout.fields.push(ObservationField {
                name,
                description,
                offset,
                shape,
                encoding,
                low,
                high,
            });
        };
        add("grids", &grids, card, "Each seat's cards");
        if rules.has_secrets() {
            let text = "0 not face down, 1 face down, 2 face down but known to its seat";
            add("face_down", &grids, cases(3), text);
        }
        add("pile_top", &[], card, "The pile's top card");
        add("held", &[], card, "The drawn card");
        add("unseen", &[kinds], up_to(copies.unwrap_or(0).into()), "The unseen cards of each kind");
        add("stock_size", &[], up_to(deck.len() as u32), "The cards in the stock");
        if rules.has_pass() {
            let text = "0 tee-off, 1 a turn begins, 2 a card is held, 3 the hole is over, \
                        4 a power is in use, 5 a turn ends";
            add("phase", &[], cases(6), text);
        } else {
            let text = "0 tee-off, 1 a turn begins, 2 a card is held, 3 the hole is over";
            add("phase", &[], cases(4), text);
        }
        add("turn", &[], cases(seats + 1), "The seat whose turn it is; the last case is none");
        add("went_out", &[], cases(seats + 1), "The seat that went out; the last case is none");
        add("dealer", &[], cases(seats + 1), "The seat that dealt; the last case is none");
        add("playing", &[seats], up_to(1), "1 for each seat that plays this hole");
        let slots = up_to(rules.grid_size() as u32);
        add("unknown", &[seats], slots, "How many of its own cards each seat does not know");
        add("strokes", &[seats], strokes, "What the known cards of each grid score");
        add("turns_left", &[], up_to(spec.hole.max_turns), "The observer's turns before the cap");
        add("leads", &[seats - 1], strokes, "Each other seat's total less the observer's");
        add(
            "holes_left",
            &[],
            up_to(HOLES_AHEAD),
            "The most holes that can follow, playoffs aside",
        );
        let text = "The target less the highest total; 127 with no target";
        add("to_target", &[], up_to(MOST as u32), text);
        if rules.has_choose() {
            add("seat", &[], cases(seats), "The observer's own number, as actions count seats");
            add("chosen", &grids, up_to(1), "1 for each card chosen for a swap or an exchange");
        }
        if !spec.powers.is_empty() {
            let text = "0 none, 1 look-own, 2 look-other, 3 look-any, 4 exchange, 5 exchange-any";
            add("power", &[], cases(6), text);
            add("power_step", &[], cases(limits::STEPS as u32), "The power's steps that are done");
            let shape = [&grids[..], &[spec.seats.max]].concat();
            add(
                "knowers",
                &shape,
                up_to(1),
                "For each card, 1 for each seat that knows it, padded to the largest table",
            );
        }
        if let Some(most) = rules.counters().max() {
            let text = "How often each seat has met each adjustment that has an nth";
            add("times_met", &[seats, rules.counters().count() as u32], up_to(most), text);
        }
        layout
    }
}
