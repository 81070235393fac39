//! No view leaks. A witness follows each physical card through the events, apart from the engine,
//! and notes which ones a viewer has seen. A twin match has all the others in other places.

use std::collections::HashSet;
use std::fmt::Write;
use std::sync::Arc;

use backnine::game::{Chance, Dice, Event, Match, Move, Shuffle, Viewer};
use backnine::rules::{Card, Counts, Rules, Seat};

use crate::library::{every_game, thinned};
use crate::random_play::any_move;
use crate::table::{every_move, seat};

/// A physical card: which shuffle of the hole it was last in, and where that put it.
type Copy = (usize, usize);

struct Witness {
    viewer: Viewer,
    shuffles: Vec<Vec<Card>>,
    /// No copy for a card that came from the pile.
    grids: Vec<Vec<Option<Copy>>>,
    drawn: Copy,
    seen: HashSet<Copy>,
}

impl Witness {
    fn note(&mut self, event: &Event, rules: &Rules) {
        let own = |seat| self.viewer == Viewer::Seat(seat);
        let mut shown = Vec::new();
        match *event {
            Event::Dealt(ref deal) => {
                let (size, seats) = (rules.grid_size(), deal.seats.len());
                let grid = |seat| (0..size).map(|slot| Some((0, seat * size + slot))).collect();
                (self.grids, self.drawn) = ((0..seats).map(grid).collect(), (0, seats * size + 1));
                self.shuffles.push(deal.cards.clone());
                shown.push(Some((0, seats * size)));
            }
            Event::Reshuffled(ref cards) => {
                self.drawn = (self.shuffles.len(), 0);
                self.shuffles.push(cards.to_vec());
            }
            Event::Drew { seat, .. } => shown.push(own(seat).then_some(self.drawn)),
            Event::Looked { seat, slot, .. } if own(seat) => {
                shown.push(self.grids[seat.index()][slot.index()])
            }
            Event::Peeked { seat, owner, slot, .. } if own(seat) => {
                shown.push(self.grids[owner.index()][slot.index()])
            }
            Event::Exchanged { first, second, .. } => {
                let one = self.grids[first.0.index()][first.1.index()];
                let other =
                    std::mem::replace(&mut self.grids[second.0.index()][second.1.index()], one);
                self.grids[first.0.index()][first.1.index()] = other;
            }
            Event::Cleared { seat, slots, .. } => {
                shown.extend(slots.iter().map(|slot| self.grids[seat.index()][slot.index()]));
            }
            Event::SwapFailed { drawn: true, .. } => {
                shown.push(Some(self.drawn));
                self.drawn.1 += 1;
            }
            Event::Flipped { seat, slot, .. }
            | Event::Revealed { seat, slot, .. }
            | Event::Showed { seat, slot, .. } => {
                shown.push(self.grids[seat.index()][slot.index()]);
            }
            Event::Took { seat, slot, .. } => {
                shown.push(self.grids[seat.index()][slot.index()].take())
            }
            Event::Swapped { seat, slot, .. } => {
                shown.push(self.grids[seat.index()][slot.index()].replace(self.drawn));
                shown.push((!rules.spec().turn.swap_face_down).then_some(self.drawn));
                self.drawn.1 += 1;
            }
            Event::Discarded { seat, flipped, .. } => {
                shown.push(Some(self.drawn));
                shown.push(flipped.and_then(|(slot, _)| self.grids[seat.index()][slot.index()]));
                self.drawn.1 += 1;
            }
            _ => {}
        }
        self.seen.extend(shown.into_iter().flatten());
    }

    fn unseen_places(&self, shuffle: usize) -> Vec<usize> {
        (0..self.shuffles[shuffle].len())
            .filter(|&place| !self.seen.contains(&(shuffle, place)))
            .collect()
    }

    /// The same shuffles, with the unseen cards of each mixed among themselves.
    fn other_shuffles(&self, dice: &mut Dice) -> Recorded {
        let mut shuffles = self.shuffles.clone();
        for (number, cards) in shuffles.iter_mut().enumerate() {
            let places = self.unseen_places(number);
            let mut mixed = places.clone();
            dice.mix(&mut mixed);
            for (to, from) in places.into_iter().zip(mixed) {
                cards[to] = self.shuffles[number][from];
            }
        }
        Recorded(shuffles)
    }

    /// Checks that a view hides each grid card exactly if it was never seen, and that a game
    /// imagined from it fills those slots only with unseen cards of the same shuffle.
    fn agrees_with(&self, game: &Match, dice: &mut Dice) {
        let (view, imagined) = (game.view(self.viewer), game.view(self.viewer).imagine(dice));
        let unseen = |number| {
            self.unseen_places(number).into_iter().map(move |place| self.shuffles[number][place])
        };
        let mut pools: Vec<Counts> =
            (0..self.shuffles.len()).map(|number| unseen(number).collect()).collect();
        assert_eq!(view.unseen(), pools.iter().flat_map(Counts::cards).collect());
        for seat in game.seats().iter() {
            for slot in view.slots(seat).iter() {
                let hidden =
                    self.grids[seat.index()][slot.index()].filter(|copy| !self.seen.contains(copy));
                assert_eq!(
                    view.hand(seat).at(slot) == Card::UNKNOWN,
                    hidden.is_some(),
                    "{seat}, {slot}"
                );
                if let Some((shuffle, _)) = hidden {
                    let left =
                        &mut pools[shuffle][imagined.view(Viewer::AllCards).hand(seat).at(slot)];
                    *left = left.checked_sub(1).expect("the imagined card cannot lie there");
                }
            }
        }
    }
}

struct Recorded(Vec<Vec<Card>>);

impl Chance for Recorded {
    fn shuffle(&mut self, place: Shuffle, cards: &mut [Card]) {
        let Shuffle::Hole { number, .. } = place else { panic!("the dealer is chosen") };
        cards.copy_from_slice(&self.0[number as usize]);
    }
}

/// All that a viewer can learn from a game: its view, and why any move is refused.
fn all_shown(game: &Match, viewer: Viewer) -> String {
    let view = game.view(viewer);
    let pools =
        Vec::from_iter((0..view.pool_count()).map(|pool| Vec::from_iter(view.pool(pool).iter())));
    let table = (view.phase(), view.turn(), view.went_out(), view.last_turns(), view.legal());
    let mut text = format!(
        "{table:?} {:?}",
        (view.pile(), view.held(), view.stock_size(), view.stock_pool(), pools)
    );
    for seat in view.seats().iter() {
        let pools = Vec::from_iter(view.unknown(seat).iter().map(|slot| view.pool_of(seat, slot)));
        let known = (view.face_down(seat), view.unknown_to_owner(seat), game.decision_id(seat));
        let knowers = Vec::from_iter(view.slots(seat).iter().map(|slot| view.knowers(seat, slot)));
        let shown = (&*view.hand(seat), pools, known, view.turns(seat), knowers, view.chosen(seat));
        write!(text, " {shown:?}").unwrap();
    }
    for (seat, mv) in viewer.seat().iter().flat_map(|&seat| {
        every_move(game.rules().grid_size(), 2 * usize::from(game.rules().has_choose()))
            .into_iter()
            .map(move |mv| (seat, mv))
    }) {
        write!(text, " {:?}", game.decide(seat, mv, &mut Dice::new(0)).err()).unwrap();
    }
    text
}

/// Plays at most `length` moves of a first hole, short of its scoring.
fn witnessed(
    start: &Match,
    viewer: Viewer,
    length: usize,
    dice: &mut Dice,
) -> (Match, Witness, Vec<(Seat, Move)>) {
    let (mut game, mut events, mut moves) = (start.clone(), Vec::new(), Vec::new());
    game.advance(dice, |event| events.push(event));
    for _ in 0..length {
        let (seat, mv) = any_move(&game, dice);
        let (mut next, mut new) = (game.clone(), Vec::new());
        next.play(seat, mv, dice, |event| new.push(event)).unwrap();
        // A knock that needs a low score does tell something of the knocker's cards.
        let vouches = mv == Move::Knock && game.rules().spec().knocking.max_strokes.is_some();
        if !vouches && !new.iter().any(|event| matches!(event, Event::HoleScored(_))) {
            game = next;
            events.extend(new);
            moves.push((seat, mv));
        }
    }
    let mut witness = Witness {
        viewer,
        shuffles: Vec::new(),
        grids: Vec::new(),
        drawn: (0, 0),
        seen: HashSet::new(),
    };
    events.iter().for_each(|event| witness.note(event, game.rules()));
    (game, witness, moves)
}

/// Says whether the twin differed at all, and how many reshuffles there were.
pub fn check_twins(rules: &Arc<Rules>, seats: usize, seed: u64) -> (bool, usize) {
    println!("{} at {seats} seats, seed {seed}", rules.name());
    let (mut dice, start) = (Dice::new(seed), Match::with_dealer(rules.clone(), seats, 0).unwrap());
    let viewer = Some(dice.below(seats + 1)).filter(|&n| n < seats).map_or(Viewer::Spectator, seat);
    let (game, witness, moves) = witnessed(&start, viewer, dice.below(30 * seats), &mut dice);
    witness.agrees_with(&game, &mut dice);

    let (mut twin, mut chance) = (start, witness.other_shuffles(&mut dice));
    twin.advance(&mut chance, |_| {});
    for (seat, mv) in moves {
        twin.play(seat, mv, &mut chance, |_| {}).unwrap();
    }
    assert_eq!(all_shown(&game, viewer), all_shown(&twin, viewer));
    let [one, other] = [&game, &twin].map(|game| game.view(viewer).imagine(&mut Dice::new(seed)));
    assert!(one == other, "the hidden cards have an influence on what is imagined");
    assert_eq!(all_shown(&game, viewer), all_shown(&one, viewer));
    (twin != game, witness.shuffles.len() - 1)
}

#[test]
fn matches_that_differ_only_in_unseen_cards_look_the_same() {
    for rules in every_game() {
        for seats in rules.seat_counts() {
            for seed in 0..3 {
                assert!(check_twins(&rules, seats, seed * 100 + seats as u64).0);
            }
        }
    }
}

#[test]
fn they_look_the_same_after_reshuffles_too() {
    for rules in every_game().into_iter().filter(|rules| !rules.spec().hole.ends_with_stock) {
        let seats = *rules.seat_counts().start();
        let thin = thinned(&rules, seats);
        let checks = Vec::from_iter((0..30).map(|seed| check_twins(&thin, seats, seed)));
        assert!(checks.iter().any(|&(differed, reshuffles)| differed && reshuffles > 0));
    }
}
