//! Analysis of a match: each move's cost, each card's luck, and who is likely to win.

use std::sync::Arc;

use super::Bot;
use super::expert::Expert;
use super::layout::Layout;
use super::lookahead::{Lookahead, Objective};
use super::position::{BotPosition, GridChange};
use super::showdown::Showdown;
use super::win_chances::win_chances;
use crate::game::{Event, Match, Move, Phase, View, Viewer};
use crate::rules::spec::{Adjustment, Affects, Rank, Score, Who};
use crate::rules::{Card, Counts, Rules, Seat, Seats, Slot, limits};

/// About how many times longer a decision takes by rollouts than by weights.
const ROLLOUT_EFFORT: usize = 16;

/// A number for each seat, by its index.
pub(super) type PerSeat = [f64; limits::SEATS];

/// Judges play by the expert's weights, or by the odds alone where it has none.
///
/// Its strokes are strokes of *lead*: the mean of the other seats' strokes, less a seat's own.
#[derive(Clone, Debug)]
pub struct Analyst {
    expert: Expert,
}

impl Analyst {
    /// The analyst for a table.
    pub fn new(rules: &Arc<Rules>, seats: usize) -> Analyst {
        Analyst { expert: Expert::new(rules, seats) }
    }

    /// The name of the bot whose judgement this is.
    pub(crate) fn judge(&self) -> &'static str {
        if self.expert.notice().is_none() { "expert" } else { "search" }
    }

    /// About how many times longer its work takes under these rules than under a built-in game's.
    pub(crate) fn effort(&self) -> usize {
        let rollouts = if self.expert.search.plays_by_rollouts() { ROLLOUT_EFFORT } else { 1 };
        self.layout().turn_cost().div_ceil(200) * rollouts
    }

    /// Each of the viewer's legal moves, best first, with the expected strokes that it gives up in
    /// this hole. It uses only the view.
    ///
    /// ```
    /// # use backnine::{bots::*, game::*, rules::*};
    /// # let mut dice = Dice::new(1);
    /// # let mut game = Match::new(Catalog::built_in().find("play-nine")?, 2)?;
    /// # game.advance(&mut dice, drop);
    /// // `game` is two seats of Play Nine, just dealt.
    /// let view = game.view(Viewer::Seat(Seat::new(0)));
    /// let costs = Analyst::new(game.rules(), 2).costs(&view);
    /// assert_eq!(costs.len(), view.legal().len());
    /// assert_eq!(costs[0].1, 0.0); // The best move costs nothing.
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn costs(&self, view: &View<'_>) -> Vec<(Move, f64)> {
        let Some(seat) = view.viewer().seat().filter(|_| !view.legal().is_empty()) else {
            return Vec::new();
        };
        let position = BotPosition::new(self.layout(), view, seat);
        let ranked = self.expert.ranked(view, &position, &Objective::default());
        ranked.iter().map(|&(mv, worth)| (mv, f64::from(ranked[0].1 - worth))).collect()
    }

    /// The cost of one of the viewer's legal moves, and the best move, which is that one if it
    /// costs nothing.
    pub(crate) fn cost_of(&self, view: &View<'_>, played: Move) -> (f64, Move) {
        let costs = self.costs(view);
        let cost = costs.iter().find(|(mv, _)| *mv == played).map_or(0.0, |&(_, cost)| cost);
        (cost, if cost == 0.0 { played } else { costs[0].0 })
    }

    /// The lead that an event's card gave each seat, by its index. `before` is the game just before
    /// the event.
    ///
    /// A card is luck when the first seat sees it: the lead with it, less the mean lead over all
    /// the cards that nobody had seen. So luck averages 0 whoever plays and however poor the
    /// evaluator, as long as the shuffle is fair and no player sees hidden cards.
    pub fn luck(&self, before: &Match, event: &Event) -> [f64; limits::SEATS] {
        match stroke_worth(&self.layout().rules) {
            0.0 => [0.0; _],
            worth => self.luck_in_hands(before, event).map(|luck| luck * worth),
        }
    }

    /// The luck before any adjustment of the hole's strokes.
    fn luck_in_hands(&self, before: &Match, event: &Event) -> PerSeat {
        let view = before.view(Viewer::Spectator);
        // A swap of several cards comes off only with some cards, so its own is no fair sample.
        let unseen =
            |seat, slot| view.knowers(seat, slot).is_empty() && view.chosen(seat).is_empty();
        match *event {
            Event::Dealt(_) => self.luck_of_deal(before, event),
            Event::Drew { seat, card } => {
                let cards = Showdown::new(self.layout(), before).stock;
                self.luck_of_turn(before, seat, &cards, card, |turn, card| turn.drawn(card).1)
            }
            Event::Revealed { seat, slot, card }
                if unseen(seat, slot) && view.phase() == Phase::Scoring =>
            {
                self.luck_of_showdown(before, seat, slot, card)
            }
            Event::Looked { seat, slot, card }
            | Event::Flipped { seat, slot, card }
            | Event::Revealed { seat, slot, card }
            | Event::Discarded { seat, flipped: Some((slot, card)), .. }
                if unseen(seat, slot) =>
            {
                let (cards, top) =
                    (Showdown::new(self.layout(), before).undealt, GridChange::of(event));
                self.luck_of_turn(before, seat, &cards, card, |turn, card| {
                    let top = top.and_then(|(_, top)| top).unwrap_or(turn.position.top);
                    turn.row(GridChange::Reveal(slot, card))[top.index()]
                })
            }
            Event::Took { seat, slot, card, replaced }
            | Event::Swapped { seat, slot, card, replaced }
                if unseen(seat, slot) =>
            {
                let cards = Showdown::new(self.layout(), before).undealt;
                self.luck_of_turn(before, seat, &cards, replaced, |turn, top| {
                    turn.row(GridChange::Lay(slot, card))[top.index()]
                })
            }
            _ => [0.0; _],
        }
    }

    /// Each seat's chance of winning the match, by its index. None in a tee-off, in the middle of
    /// a turn before anyone is out, and once the match is over.
    pub(crate) fn chances(&self, game: &Match) -> Option<PerSeat> {
        win_chances(&self.expert, game, self.effort())
    }

    fn layout(&self) -> &Layout {
        &self.expert.search.layout
    }

    /// The luck of the card that starts the pile, which the dealer leaves to the next seat.
    fn luck_of_deal(&self, before: &Match, event: &Event) -> PerSeat {
        let mut game = before.clone();
        game.apply(event);
        let view = game.view(Viewer::Spectator);
        let (Some(dealer), Some(&top)) = (view.dealer(), view.pile().last()) else {
            return [0.0; _];
        };
        let deck: Counts = view.rules().deck(view.seats().len()).iter().copied().collect();
        // The evaluator must not be told which card came, not even through the odds.
        let mut position =
            BotPosition::new(self.layout(), &game.view(Viewer::Seat(dealer)), dealer);
        (position.draw, position.flip) = (self.layout().deck.clone(), self.layout().deck.clone());
        let pile_lead = self.expert.with_lookahead(&position, |turn| {
            deviation(&deck, top, |card| turn.row(GridChange::Nothing)[card.index()])
        });
        shared(view.playing(), position.others[0].seat, -pile_lead * position.others.len() as f64)
    }

    fn luck_of_turn(
        &self,
        game: &Match,
        seat: Seat,
        cards: &Counts,
        came: Card,
        worth: impl Fn(&mut Lookahead<'_>, Card) -> f32,
    ) -> PerSeat {
        let view = game.view(Viewer::Seat(seat));
        let position = BotPosition::new(self.layout(), &view, seat);
        let luck = self
            .expert
            .with_lookahead(&position, |turn| deviation(cards, came, |card| worth(turn, card)));
        shared(view.playing(), seat, luck)
    }

    fn luck_of_showdown(&self, game: &Match, seat: Seat, slot: Slot, came: Card) -> PerSeat {
        let showdown = Showdown::new(self.layout(), game);
        let (mut luck, playing) = ([0.0; _], game.view(Viewer::Spectator).playing());
        let Some(place) = playing.iter().position(|other| other == seat) else { return luck };
        let mut strokes = vec![Vec::new(); self.layout().kinds];
        for (card, _) in showdown.undealt.iter() {
            strokes[card.index()] = showdown.strokes_with(place, slot, card);
        }
        for (place, seat) in playing.iter().enumerate() {
            let saved = deviation(&showdown.undealt, came, |card| -strokes[card.index()][place]);
            luck.iter_mut().zip(shared(playing, seat, saved)).for_each(|(sum, part)| *sum += part);
        }
        luck
    }
}

/// What a stroke in a hand adds to a hole's score, after the adjustments that every seat always gets.
fn stroke_worth(rules: &Rules) -> f64 {
    let always = |it: &&Adjustment| {
        (it.on, it.who, it.when, it.affects)
            == (Score::Hole, Who::Anyone, Rank::Always, Affects::Them)
            && (it.min, it.max, it.of_a_kind, it.nth) == (None, None, None, None)
            && it.hand.is_empty()
    };
    let factor = |it: &Adjustment| match it.take_worst || it.set.is_some() {
        true => 0.0,
        false => it.multiply.unwrap_or(1.0),
    };
    rules.spec().adjustments.iter().filter(always).map(factor).product()
}

/// The lead with the card that came, less the mean lead over those that could have.
fn deviation(cards: &Counts, came: Card, mut worth: impl FnMut(Card) -> f32) -> f64 {
    let (mut sum, mut actual) = (0.0, None);
    for (card, count) in cards.iter() {
        let worth = f64::from(worth(card));
        sum += f64::from(count) * worth;
        actual = if card == came { Some(worth) } else { actual };
    }
    actual.map_or(0.0, |actual| actual - sum / cards.total() as f64)
}

/// One seat's gain in lead, which the others lose evenly.
fn shared(playing: Seats, seat: Seat, gain: f64) -> PerSeat {
    let mut luck = [0.0; _];
    playing
        .iter()
        .for_each(|other| luck[other.index()] = -gain / (playing.len() - 1).max(1) as f64);
    luck[seat.index()] = gain;
    luck
}
