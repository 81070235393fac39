//! A match with its shuffles, and the record from which it can be made again.

use std::sync::Arc;

use backnine::binding;
use backnine::game::{Chance, Dice, Match, Move, Position, Seed, Seeded, Shuffle, Viewer};
use backnine::log::{Log, Replay};
use backnine::play::{MatchLoop, Observer};
use backnine::proto::{Player, PlayerKind, Practice};
use backnine::rules::{Card, Rules, Seat};
use pyo3::PyResult;

use crate::{arguments, invalid};

/// Begins a resampling in a list of steps; the seat and the seed follow. No action is so high.
const RESAMPLE: u8 = u8::MAX;

/// Where a match began.
#[derive(Clone)]
pub enum Origin {
    Deal { rules: Arc<Rules>, seats: usize, seed: u64 },
    Position { position: Arc<Position>, seed: u64 },
    Log { file: Arc<[u8]>, seq: u32 },
}

#[derive(Clone)]
enum Shuffles {
    /// Those that a server makes from the same seed.
    Seeded(Seeded),
    Sampled(Dice),
}

impl Chance for Shuffles {
    fn shuffle(&mut self, place: Shuffle, cards: &mut [Card]) {
        match self {
            Shuffles::Seeded(chance) => chance.shuffle(place, cards),
            Shuffles::Sampled(dice) => dice.shuffle(place, cards),
        }
    }
}

/// It always stands at a decision, or at its end.
#[derive(Clone)]
pub struct RecordedMatch {
    /// Boxed, since a value is moved several times on its way to Python.
    pub game: Box<Match>,
    shuffles: Shuffles,
    /// The seat that goes first at tee-off, where several decide at once.
    first: Seat,
    pub history: History,
}

/// An origin, and every action and resampling since. Copies share all but the latest steps, so a
/// copy of it allocates nothing.
#[derive(Clone)]
pub struct History {
    earlier: Arc<(Origin, Vec<u8>)>,
    /// Not an `ArrayVec`, which is cloned a byte at a time.
    latest: [u8; 64],
    latest_len: usize,
}

impl History {
    pub fn origin(&self) -> &Origin {
        &self.earlier.0
    }

    pub fn steps(&self) -> Vec<u8> {
        [&self.earlier.1[..], &self.latest[..self.latest_len]].concat()
    }

    #[inline]
    fn push<const N: usize>(&mut self, step: [u8; N]) {
        if self.latest_len + N > self.latest.len() {
            Arc::make_mut(&mut self.earlier).1.extend(&self.latest[..self.latest_len]);
            self.latest_len = 0;
        }
        self.latest[self.latest_len..][..N].copy_from_slice(&step);
        self.latest_len += N;
    }
}

impl RecordedMatch {
    pub fn new(origin: Origin) -> PyResult<RecordedMatch> {
        let (mut game, mut shuffles, first) = match &origin {
            Origin::Deal { rules, seats, seed } => {
                let game = Match::new(rules.clone(), *seats).map_err(invalid)?;
                let chance = Seeded::without_nonces(&Seed::from_number(*seed), *seats);
                (game, Shuffles::Seeded(chance), Seat::new(0))
            }
            Origin::Position { position, seed } => {
                let mut dice = Dice::new(*seed);
                (position.sample(&mut dice), Shuffles::Sampled(dice), position.seat())
            }
            Origin::Log { file, seq } => from_log(file, *seq)?,
        };
        game.advance(&mut shuffles, drop);
        let earlier = Arc::new((origin, Vec::new()));
        let history = History { earlier, latest: [0; _], latest_len: 0 };
        Ok(RecordedMatch { game: game.into(), shuffles, first, history })
    }

    /// Takes the steps of another match with the same origin.
    pub fn replay(mut self, mut steps: &[u8]) -> PyResult<RecordedMatch> {
        while let [step, rest @ ..] = steps {
            steps = rest;
            if *step != RESAMPLE {
                self.apply((*step).into(), ())?;
                continue;
            }
            let Some(([seat, seed @ ..], rest)) = rest.split_first_chunk::<9>() else {
                return Err(invalid("the pickled state is cut short"));
            };
            let seat = arguments::seat(&self.game, (*seat).into())?;
            (self, steps) = (self.resample(seat, u64::from_le_bytes(*seed)), rest);
        }
        Ok(self)
    }

    #[inline]
    pub fn seat(&self) -> Option<Seat> {
        let deciding = self.game.deciding();
        if deciding.contains(self.first) { Some(self.first) } else { deciding.first() }
    }

    #[inline]
    pub fn deciding_seat(&self) -> PyResult<Seat> {
        self.seat().ok_or_else(|| invalid("the match is over, so no seat decides"))
    }

    #[inline]
    pub fn apply(&mut self, action: i64, observer: impl Observer) -> PyResult<()> {
        let (seat, mv) = (self.deciding_seat()?, move_of(self.game.rules(), action)?);
        let played = MatchLoop::new(&mut self.game, &mut self.shuffles, observer).play(seat, mv);
        played.map_err(|refusal| {
            invalid(format!("action {action} ({mv}) is not legal: {refusal}"))
        })?;
        self.history.push([action as u8]);
        Ok(())
    }

    #[inline]
    pub fn resample(&self, seat: Seat, seed: u64) -> RecordedMatch {
        let (mut dice, mut history) = (Dice::new(seed), self.history.clone());
        history.push([RESAMPLE, seat.index() as u8]);
        history.push(seed.to_le_bytes());
        RecordedMatch {
            game: self.game.view(Viewer::Seat(seat)).imagine(&mut dice).into(),
            shuffles: Shuffles::Sampled(dice),
            first: self.first,
            history,
        }
    }

    /// The log file of a match that was dealt from a seed.
    pub fn log(&self) -> PyResult<Vec<u8>> {
        let (&Origin::Deal { ref rules, seats, seed: number }, Shuffles::Seeded(chance)) =
            (self.history.origin(), &self.shuffles)
        else {
            return Err(invalid("only a state that State() dealt, and never resampled, has a log"));
        };
        let seed = Seed::from_number(number);
        let player = Player { kind: PlayerKind::Reserved.into(), ..Default::default() };
        let mut log = Log::new(format!("state-{number}"), rules, vec![player; seats], &seed);
        log.header.practice = Some(Practice { seed: Some(number), ..Default::default() });
        let mut again = RecordedMatch {
            game: Match::new(rules.clone(), seats).map_err(invalid)?.into(),
            shuffles: Shuffles::Seeded(chance.clone()),
            ..self.clone()
        };
        MatchLoop::new(&mut again.game, &mut again.shuffles, log.recorder(&seed)).advance();
        for action in self.history.steps() {
            again.apply(action.into(), log.recorder(&seed))?;
        }
        let mut file = Vec::new();
        log.write(&mut file)?;
        Ok(file)
    }
}

#[inline]
pub fn move_of(rules: &Rules, action: i64) -> PyResult<Move> {
    let mv = u8::try_from(action).ok().and_then(|action| binding::move_of(rules, action));
    mv.ok_or_else(|| {
        let last = binding::action_count(rules) - 1;
        invalid(format!("action {action} does not exist; actions run from 0 to {last}"))
    })
}

/// The match at the first decision after an event, and the seat that made the log's next move.
fn from_log(file: &[u8], seq: u32) -> PyResult<(Match, Shuffles, Seat)> {
    let log = Log::read(file).map_err(invalid)?.log;
    if seq as usize > log.events.len() && seq != u32::MAX {
        return Err(invalid(format!("there is no event {seq}; the log has {}", log.events.len())));
    }
    let mut replay = Replay::new(&log).map_err(invalid)?;
    replay.run_to(seq).map_err(invalid)?;
    while replay.game().deciding().is_empty() && replay.step().map_err(invalid)?.is_some() {}
    let game = replay.game().clone();
    let next = replay.step().ok().flatten().and_then(|step| step.mv());
    let shuffles = Shuffles::Seeded(binding::log_shuffles(&log).map_err(invalid)?);
    Ok((game, shuffles, next.map_or(Seat::new(0), |(seat, _)| seat)))
}
