//! A match with a stacked deck, played in words: given these cards, when these moves, then those
//! events.

use backnine::game::{Event, LeaveReason, Match, Move, Phase, Refusal, Seed, Seeded, Viewer};
use backnine::rules::{Card, Seat, Slot};

use crate::library::rules;
use crate::telling::tell;

pub struct Table {
    pub game: Match,
    chance: Seeded,
    events: Vec<Event>,
    told: usize,
}

/// Every move that names one of the first `slots` slots, or none. A choice is among the first
/// `seats` seats.
pub fn every_move(slots: usize, seats: usize) -> Vec<Move> {
    let kinds = [Move::Flip, Move::TakeDiscard, Move::Swap, Move::DiscardAndFlip];
    let with_slot = (0..slots).flat_map(|slot| kinds.map(|kind| kind(Slot::new(slot))));
    let of_seat = |seat| (0..slots).map(move |slot| Move::Choose(Seat::new(seat), Slot::new(slot)));
    let choices = (0..seats).flat_map(of_seat);
    with_slot
        .chain(choices)
        .chain([Move::DrawStock, Move::Discard, Move::Knock, Move::Pass])
        .collect()
}

/// `"1 swap 3"`: the seat, then the move.
#[track_caller]
fn read_move(text: &str) -> (Seat, Move) {
    let (seat, words) = text.trim().split_once(' ').unwrap();
    let slots = words.rsplit([' ', '.']).next().unwrap().parse().map_or(0, |slot: usize| slot + 1);
    let mv = every_move(slots, 3).into_iter().find(|mv| mv.to_string() == words).unwrap();
    (Seat::new(seat.parse().unwrap()), mv)
}

impl Table {
    /// Deals one deck for each hole, written `"grid | grid | pile stock…"`. The last seat deals.
    #[track_caller]
    pub fn dealt(game: &str, holes: &[&str]) -> Table {
        let (rules, seats) = (rules(game), holes[0].matches('|').count());
        let top = |deck: &&str| -> Vec<Card> {
            let names = deck.split([' ', '/', '|']).filter(|name| !name.is_empty());
            names.map(|name| rules.card(name).unwrap()).collect()
        };
        let tops: Vec<_> = holes.iter().map(top).collect();
        let chance = Seeded::without_nonces(&Seed::from_number(1), seats).stacked(tops.clone());
        let game = Match::with_dealer(rules, seats, seats as u32 - 1).unwrap();
        let mut table = Table { game, chance, events: Vec::new(), told: 0 };
        table.game.advance(&mut table.chance, |event| table.events.push(event));
        let Event::Dealt(deal) = &table.events[0] else { panic!("nothing was dealt") };
        assert!(deal.cards.starts_with(&tops[0]), "the deck does not hold the stacked cards");
        table
    }

    /// One stacked hole, at its first turn. Each seat has opened its lowest slots.
    #[track_caller]
    pub fn teed_off(game: &str, deck: &str) -> Table {
        let mut table = Table::dealt(game, &[deck]);
        table.tee_off();
        table
    }

    /// The events since the last that were told.
    pub fn news(&mut self) -> String {
        let told = std::mem::replace(&mut self.told, self.events.len());
        Vec::from_iter(self.events[told..].iter().map(|event| tell(self.game.rules(), event)))
            .join("; ")
    }

    #[track_caller]
    fn make(&mut self, seat: Seat, mv: Move) {
        let made = self.game.play(seat, mv, &mut self.chance, |event| self.events.push(event));
        made.unwrap_or_else(|refusal| panic!("{seat} {mv}: {refusal}"));
    }

    /// Makes moves, parted by commas, and tells the events that they gave.
    #[track_caller]
    pub fn play(&mut self, moves: &str) -> String {
        self.told = self.events.len();
        for text in moves.split(',') {
            let (seat, mv) = read_move(text);
            self.make(seat, mv);
        }
        self.news()
    }

    /// Every seat that has yet to tee off opens its lowest slots.
    pub fn tee_off(&mut self) -> String {
        while self.game.phase() == Phase::TeeOff {
            let seat = self.game.deciding().first().unwrap();
            self.make(seat, self.game.legal(seat).get(0).unwrap());
        }
        self.news()
    }

    /// Plays turns that leave every card where it is: draw, discard, and flip the lowest
    /// face-down slot if the game allows. Tells the last turn.
    #[track_caller]
    pub fn idle(&mut self, turns: usize) -> String {
        for _ in 0..turns {
            self.told = self.events.len();
            let seat = self.turn();
            self.make(seat, Move::DrawStock);
            let flip = self.game.legal(seat).discard_and_flip.first();
            self.make(seat, flip.map_or(Move::Discard, Move::DiscardAndFlip));
            while self.game.legal(seat).pass {
                self.make(seat, Move::Pass);
            }
        }
        self.news()
    }

    /// Tees off and idles until the hole is scored. Tells the score, and what follows it.
    pub fn play_out(&mut self) -> String {
        self.tee_off();
        let from = self.events.len();
        for _ in 0..2000 {
            self.idle(1);
            let mut events = self.events[from..].iter();
            if let Some(index) = events.position(|event| matches!(event, Event::HoleScored(_))) {
                self.told = from + index;
                return self.news();
            }
        }
        panic!("the hole never ends")
    }

    #[track_caller]
    pub fn leave(&mut self, seat: usize) -> String {
        self.told = self.events.len();
        self.happen(self.game.decide_leave(Seat::new(seat), LeaveReason::Resigned).unwrap())
    }

    pub fn happen(&mut self, event: Event) -> String {
        self.game.apply(&event);
        self.events.push(event);
        self.game.advance(&mut self.chance, |event| self.events.push(event));
        self.news()
    }

    /// Why a move is refused. It must change nothing.
    #[track_caller]
    pub fn refusal(&mut self, text: &str) -> Refusal {
        let (before, (seat, mv)) = (self.game.clone(), read_move(text));
        let refusal = self.game.play(seat, mv, &mut self.chance, |_| panic!("{text} was made"));
        assert!(self.game == before);
        refusal.unwrap_err()
    }

    #[track_caller]
    pub fn refused(&mut self, text: &str) -> String {
        self.refusal(text).to_string()
    }

    #[track_caller]
    pub fn turn(&self) -> Seat {
        self.game.view(Viewer::Spectator).turn().expect("it is nobody's turn")
    }

    /// The seats that have a decision to make.
    pub fn deciding(&self) -> String {
        self.game.deciding().to_string()
    }

    /// A seat's grid as a viewer knows it.
    pub fn grid(&self, viewer: Viewer, seat: usize) -> String {
        self.game.rules().write_hand(&self.game.view(viewer).hand(Seat::new(seat)))
    }

    /// The pile, its top card last.
    pub fn pile(&self) -> String {
        let pile = self.game.view(Viewer::Spectator).pile();
        Vec::from_iter(pile.iter().map(|&card| self.game.rules().card_name(card))).join(" ")
    }
}

pub fn seat(number: usize) -> Viewer {
    Viewer::Seat(Seat::new(number))
}

/// Checks how a telling ends, and shows all of it if that is wrong.
#[track_caller]
pub fn ends(telling: String, end: &str) {
    assert!(telling.ends_with(end), "expected the end {end:?} in {telling:?}");
}

#[track_caller]
pub fn says(text: impl ToString, words: &str) {
    let text = text.to_string();
    assert!(text.contains(words), "expected {words:?} in {text:?}");
}
