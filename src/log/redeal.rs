//! Rewriting a log so that the cards that one seat has not seen lie elsewhere.
//!
//! Every card in play has a place in one deal or reshuffle. The places that the seat saw keep their
//! cards. The others' cards are sorted, so that their old order counts for nothing, and shuffled
//! among those places. The same moves are then made again.

use super::derive::{RecordedShuffle, derive};
use super::{ForkError, Log, Replay, Setup, is_outside_play};
use crate::game::{Chance, Event, Match, Seed, Shuffle, Viewer};
use crate::proto::{self, event::Kind};
use crate::rules::{Card, Counts, Rules, Seat, Slot, limits};
use crate::wire;

pub(super) fn redeal(log: &Log, seat: Seat, seed: &Seed) -> Result<Log, ForkError> {
    let mut header = log.header.clone();
    (header.seed, header.commitment) = (seed.0.to_vec(), seed.commitment().to_vec());
    let dealer = log.header.practice.as_ref().and_then(|practice| practice.dealer);
    header.practice = Some(proto::Practice { dealer, ..Default::default() });
    let setup = Setup::new(&header)?;
    let (mut game, mut chance) = setup.table(&log.first_lineup())?;
    let rules = game.rules().clone();

    let (mut replay, mut seen_cards) = (Replay::new(log)?, SeenCards::new(seat, &rules));
    while let Some(step) = replay.step()? {
        step.event.iter().for_each(|event| seen_cards.follow(step.before, event));
    }
    let mut decks = seen_cards.decks.into_iter().map(|deck| deck.mixed(&rules, &mut chance));

    let mut events = log.events.clone();
    for record in &mut events {
        match &mut record.kind {
            Some(kind) if is_outside_play(kind) => continue,
            Some(
                Kind::Dealt(proto::Dealt { cards, .. })
                | Kind::Reshuffled(proto::Reshuffled { cards }),
            ) => *cards = decks.next().unwrap_or_default(),
            _ => {}
        }
        let (event, _) = derive(&game, true, record, &mut RecordedShuffle::new(&rules, record))?;
        game.apply(&event);
        record.kind = Some(wire::event_to_proto(&rules, seed, &event));
        // Another seat's note may name the cards that it held.
        if wire::mover(record) != Some(seat.into()) {
            record.remarks = None;
        }
    }
    Ok(Log { header, events })
}

/// A deal or a reshuffle, and which of its places the seat has seen.
struct ShuffledDeck {
    shuffle: Shuffle,
    cards: Vec<Card>,
    seen: Vec<bool>,
}

impl ShuffledDeck {
    fn mixed(self, rules: &Rules, chance: &mut impl Chance) -> Vec<String> {
        let places = || self.cards.iter().copied().zip(self.seen.iter().copied());
        let unseen: Counts = places().filter(|&(_, seen)| !seen).map(|(card, _)| card).collect();
        let mut unseen: Vec<Card> = unseen.cards().collect();
        chance.shuffle(self.shuffle, &mut unseen);
        let cards =
            places().filter_map(|(card, seen)| if seen { Some(card) } else { unseen.pop() });
        cards.map(|card| rules.card_name(card).to_owned()).collect()
    }
}

/// A deck's index, and a place in it.
type CardSource = (usize, usize);

/// Follows where each card that is not on the pile came from.
struct SeenCards<'a> {
    seat: Seat,
    rules: &'a Rules,
    decks: Vec<ShuffledDeck>,
    grids: [[CardSource; limits::SLOTS]; limits::SEATS],
    held: CardSource,
    /// The place of the stock's top card in the latest deck.
    top: usize,
}

impl<'a> SeenCards<'a> {
    fn new(seat: Seat, rules: &'a Rules) -> SeenCards<'a> {
        let grids = [[(0, 0); limits::SLOTS]; limits::SEATS];
        SeenCards { seat, rules, decks: Vec::new(), grids, held: (0, 0), top: 0 }
    }

    fn follow(&mut self, before: &Match, event: &Event) {
        match *event {
            Event::Dealt(ref deal) => {
                self.add(Shuffle::Hole { hole: deal.hole, number: 0 }, &deal.cards);
                for seat in deal.seats.iter() {
                    for slot in 0..self.rules.grid_size() {
                        self.grids[seat.index()][slot] = self.next();
                    }
                }
                let pile = self.next();
                self.see(pile);
            }
            Event::Reshuffled(ref cards) => {
                if let Some(Shuffle::Hole { hole, number }) = self.decks.last().map(|it| it.shuffle)
                {
                    self.add(Shuffle::Hole { hole, number: number + 1 }, cards);
                }
            }
            Event::Looked { seat, slot, .. } if seat == self.seat => self.show(seat, slot),
            // The card that a seat takes from the pile was seen on its way there.
            Event::Flipped { seat, slot, .. }
            | Event::Revealed { seat, slot, .. }
            | Event::Showed { seat, slot, .. }
            | Event::Took { seat, slot, .. } => self.show(seat, slot),
            Event::Peeked { seat, owner, slot, .. } if seat == self.seat => self.show(owner, slot),
            Event::Cleared { seat, slots, .. } => {
                slots.iter().for_each(|slot| self.show(seat, slot))
            }
            Event::Exchanged { first, second, .. } => {
                let [one, other] =
                    [first, second].map(|(seat, slot)| self.grids[seat.index()][slot.index()]);
                self.grids[first.0.index()][first.1.index()] = other;
                self.grids[second.0.index()][second.1.index()] = one;
            }
            // Such a knock vouches for the cards that its seat knows, and must stay legal.
            Event::Knocked { seat } if self.rules.spec().knocking.max_strokes.is_some() => {
                let view = before.view(Viewer::Spectator);
                let known = view.slots(seat) - view.unknown_to_owner(seat);
                known.iter().for_each(|slot| self.show(seat, slot));
            }
            Event::Drew { seat, .. } => {
                self.held = self.next();
                if seat == self.seat {
                    self.see(self.held);
                }
            }
            Event::Swapped { seat, slot, .. } => {
                self.show(seat, slot);
                self.grids[seat.index()][slot.index()] = self.held;
                if !self.rules.spec().turn.swap_face_down {
                    self.see(self.held);
                }
            }
            Event::Discarded { seat, flipped, .. } => {
                self.see(self.held);
                flipped.into_iter().for_each(|(slot, _)| self.show(seat, slot));
            }
            Event::Left { discarded: Some(_), .. } | Event::SwapFailed { drawn: true, .. } => {
                self.see(self.held)
            }
            Event::Picked(_)
            | Event::Looked { .. }
            | Event::Started { .. }
            | Event::Knocked { .. }
            | Event::Passed { .. }
            | Event::Chose { .. }
            | Event::Peeked { .. }
            | Event::SwapFailed { .. }
            | Event::WentOut { .. }
            | Event::HoleScored(_)
            | Event::Left { .. }
            | Event::MatchEnded(_) => {}
        }
    }

    fn add(&mut self, shuffle: Shuffle, cards: &[Card]) {
        self.decks.push(ShuffledDeck {
            shuffle,
            cards: cards.to_vec(),
            seen: vec![false; cards.len()],
        });
        self.top = 0;
    }

    fn next(&mut self) -> CardSource {
        self.top += 1;
        (self.decks.len() - 1, self.top - 1)
    }

    fn show(&mut self, seat: Seat, slot: Slot) {
        self.see(self.grids[seat.index()][slot.index()]);
    }

    fn see(&mut self, (deck, place): CardSource) {
        self.decks[deck].seen[place] = true;
    }
}
