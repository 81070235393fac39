//! Logs for tests.

use std::sync::Arc;

use crate::game::{Dice, LeaveReason, Match, Move, Seed};
use crate::log::{Log, Setup, header};
use crate::proto::{self, event::Kind};
use crate::rules::{Catalog, Rules, Seat};
use crate::wire;

impl Log {
    /// Adds any event, whether or not the rules give it.
    pub(in crate::log) fn push(&mut self, kind: Kind) {
        self.recorder(&Seed([0; 32])).push(kind);
    }
}

/// A game with few cards, so that holes have reshuffles.
pub(super) fn thin(game: &str, seats: usize) -> Arc<Rules> {
    let mut spec = Catalog::built_in().get(game).unwrap().spec().clone();
    let needed = seats as u32 * spec.grid.rows * spec.grid.columns + 4;
    let each = needed.div_ceil(spec.cards.len() as u32);
    spec.cards.iter_mut().for_each(|kind| kind.count = each);
    (spec.deck, spec.seats.min, spec.seats.max) = (Default::default(), 2, seats as u32);
    Arc::new(Rules::new(spec).unwrap().with_holes(2).unwrap())
}

/// Two holes of Play Nine.
pub(crate) fn plain(seed: u64) -> Log {
    let rules = Catalog::built_in().get("play-nine").unwrap().with_holes(2).unwrap();
    played(&rules, 2, seed)
}

/// A whole match, in which seat 1 joins with a nonce.
pub(super) fn played(rules: &Rules, seats: usize, seed: u64) -> Log {
    let players = vec![proto::Player::default(); seats];
    let header = header("m".into(), rules, players, &Seed::from_number(seed));
    let mut log = Log { header, events: Vec::new() };
    log.push(join(1, "Guest"));
    finish(log, seed)
}

pub(super) fn join(seat: u32, name: &str) -> Kind {
    Kind::Joined(proto::Joined { seat: Some(seat), name: name.into(), nonce: name.into() })
}

/// Plays on with random moves, each with a note. At a table of three or more, seats may resign.
pub(super) fn finish(mut log: Log, seed: u64) -> Log {
    let (setup, mut game) = (Setup::new(&log.header).unwrap(), log.verify().unwrap());
    let (mut chance, mut dice) = (setup.table(&log.first_lineup()).unwrap().1, Dice::new(seed));
    let rules = game.rules().clone();
    let kind = |event: &_| wire::event_to_proto(&rules, &setup.seed, event);
    loop {
        game.advance(&mut chance, |event| log.push(kind(&event)));
        let Some(seat) = game.deciding().first() else { return log };
        let event = if game.seats().len() > 2 && dice.below(150) == 0 {
            game.decide_leave(seat, LeaveReason::Resigned).unwrap()
        } else {
            game.decide(seat, choose(&game, seat, &mut dice), &mut chance).unwrap()
        };
        game.apply(&event);
        log.push(kind(&event));
        let note = format!("seat {seat} thinks");
        log.events.last_mut().unwrap().remarks =
            Some(proto::Remarks { note, ..Default::default() });
    }
}

/// Mostly draws, to use up the stock.
fn choose(game: &Match, seat: Seat, dice: &mut Dice) -> Move {
    let legal = game.legal(seat);
    if legal.draw_stock && dice.below(4) > 0 {
        return Move::DrawStock;
    }
    legal.get(dice.below(legal.len())).unwrap()
}

pub(super) fn text(log: &Log) -> String {
    let mut bytes = Vec::new();
    log.write(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}
