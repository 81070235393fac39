//! The strongest bot: a trained value function, a search of the other seat's reply, and, in the
//! last holes, the chance of winning the match.

use std::sync::Arc;

use super::Bot;
use super::endgame::Stakes;
use super::forecast::Forecast;
use super::layout::Layout;
use super::lookahead::{DeepSearch, Evaluator, Lookahead, Objective};
use super::network::{Network, NetworkEvaluator, UNITS};
use super::position::{BotPosition, KnownGrid};
use super::search::{Search, delay_cost};
use super::weights::Weights;
use crate::game::{Dice, Move, View};
use crate::rules::Rules;

/// It plays for the match once no more than this many holes are to come.
const CLOSING_HOLES: f32 = 1.5;
/// How many times the rollouts of `search` it plays, where there can be no weights.
const ROLLOUTS: u32 = 3;

/// Plays by trained [`Weights`], or as [`Search`] where it has none. `docs/bots.md` tells how.
///
/// ```
/// # use backnine::{bots::*, game::*, rules::*};
/// # let mut dice = Dice::new(1);
/// # let mut game = Match::new(Catalog::built_in().find("play-nine")?, 2)?;
/// # game.advance(&mut dice, drop);
/// // `game` is two seats of Play Nine, just dealt.
/// let bot = Expert::new(game.rules(), 2);
/// assert!(bot.is_trained());
/// let view = game.view(Viewer::Seat(Seat::new(0)));
/// assert!(view.legal().contains(bot.choose(&view, &mut dice)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Expert {
    pub(super) search: Search,
    seats: usize,
    network: Option<Arc<Network>>,
    hole_strokes: f32,
    pub(super) hole_variance: f32,
}

impl Expert {
    /// The bot for a table, with the shipped or registered weights that fit it.
    pub fn new(rules: &Arc<Rules>, seats: usize) -> Expert {
        Expert::from_weights(rules, seats, Weights::find(rules, seats).as_deref())
    }

    /// The bot for a table, with these weights if they fit it.
    pub fn with_weights(rules: &Arc<Rules>, seats: usize, weights: &Weights) -> Expert {
        Expert::from_weights(rules, seats, Some(weights))
    }

    fn from_weights(rules: &Arc<Rules>, seats: usize, weights: Option<&Weights>) -> Expert {
        let search = Search::new(rules, Search::BUDGET);
        let search = if search.layout.modelled { search } else { search.times(ROLLOUTS) };
        let weights = weights.filter(|weights| weights.seats().contains(&seats));
        let network = weights.and_then(|weights| weights.network(&search.layout));
        let (deck, size) = (&search.layout.deck, rules.grid_size() as f32);
        let (hole_strokes, hole_variance) = match weights.filter(|_| network.is_some()) {
            Some(weights) => (weights.hole_strokes, weights.hole_variance),
            None => (deck.mean * size / 3.0, 1.3 * deck.variance * size),
        };
        Expert { search, seats, network, hole_strokes, hole_variance }
    }

    /// Whether it has weights, and so does not play as [`Search`].
    pub fn is_trained(&self) -> bool {
        self.network.is_some()
    }

    /// Runs a closure on a lookahead of one turn, whose values are strokes of lead.
    pub(super) fn with_lookahead<T>(
        &self,
        position: &BotPosition<'_>,
        read: impl FnOnce(&mut Lookahead<'_>) -> T,
    ) -> T {
        let objective = Objective::default();
        match &self.network {
            Some(network) => read(&mut Lookahead::new(
                position,
                &NetworkEvaluator::new(network, position),
                &objective,
            )),
            None => read(&mut Lookahead::new(position, &Forecast::new(position), &objective)),
        }
    }

    /// Every legal move with its value, best first.
    pub(super) fn ranked(
        &self,
        view: &View<'_>,
        position: &BotPosition<'_>,
        objective: &Objective,
    ) -> Vec<(Move, f32)> {
        let Some(network) = &self.network else {
            return self.search.ranked(view, position, objective);
        };
        let (reading, reply) =
            (NetworkEvaluator::new(network, position), ReplyEvaluator { network, position });
        // Only between two seats with open cards is one's loss just the other's gain.
        let duel = position.others.len() == 1 && !position.layout.secrets;
        let (margin, entries) = breadth(position.layout, network);
        let deeper = duel.then_some(DeepSearch { evaluator: &reply, margin, entries });
        let card = view.held().unwrap_or(position.top);
        Lookahead::new(position, &reading, objective).ranked(view.legal(), card, deeper)
    }

    /// The holes likely to follow this one.
    pub(super) fn holes_left(&self, view: &View<'_>) -> f32 {
        let rule = view.rules().spec().r#match;
        let mut left =
            rule.holes.unwrap_or(u32::MAX).min(rule.max_holes).saturating_sub(view.hole()) as f32;
        if let Some(target) = rule.target {
            let highest = view.playing().iter().map(|seat| view.total(seat)).max().unwrap_or(0);
            let pace = self.hole_strokes.max(1.0);
            left = left.min(((target as f32 - highest as f32) / pace - 0.75).max(0.0));
        }
        if view.is_playoff() { 0.0 } else { left }
    }
}

/// How close to the best a move must be to be checked against the reply, and the most replies to
/// work out for one decision. Wider is stronger; these keep the mean time under a millisecond.
fn breadth(layout: &Layout, network: &Network) -> (f32, usize) {
    // A larger network is slower, and errs by less.
    let spread = layout.deck.variance.sqrt() * (UNITS[0] as f32 / network.units() as f32);
    match layout.turn_cost() * (4 + layout.lines.len()) {
        ..1000 => (0.35 * spread, 200),
        reply_cost => (0.12 * spread, (80_000 / reply_cost).min(48)),
    }
}

/// Evaluates a grid by the other seat's best answer to it.
struct ReplyEvaluator<'a> {
    network: &'a Network,
    position: &'a BotPosition<'a>,
}

impl Evaluator for ReplyEvaluator<'_> {
    fn evaluate(&self, own: &KnownGrid, row: &mut [f32]) {
        let mut theirs = BotPosition { own: self.position.others[0], ..self.position.clone() };
        theirs.others[0] = *own;
        let (reading, objective) =
            (NetworkEvaluator::new(self.network, &theirs), Objective::default());
        Lookahead::new(&theirs, &reading, &objective).turn_worths(row);
        row.iter_mut().for_each(|lead| *lead = -*lead);
    }
}

impl Bot for Expert {
    fn choose(&self, view: &View<'_>, dice: &mut Dice) -> Move {
        let (Some(seat), true) = (view.viewer().seat(), self.is_trained()) else {
            return self.search.choose(view, dice);
        };
        let position = BotPosition::new(&self.search.layout, view, seat);
        let holes_left = self.holes_left(view);
        let margin = |other: &KnownGrid| view.total(other.seat) as f32 - view.total(seat) as f32;
        let stakes = (holes_left <= CLOSING_HOLES).then(|| Stakes {
            margins: position.others.iter().map(margin).collect(),
            hole_variance: self.hole_variance,
            holes_left,
        });
        let objective = Objective { delay_cost: delay_cost(&position), stakes };
        self.ranked(view, &position, &objective).first().map_or(Move::DrawStock, |&(mv, _)| mv)
    }

    fn notice(&self) -> Option<String> {
        let (game, seats) = (self.search.layout.rules.name(), self.seats);
        (!self.is_trained() && self.search.layout.modelled).then(|| {
            format!("expert has no weights that fit {game} at {seats} seats, so it plays as search; `backnine train` makes them")
        })
    }
}
