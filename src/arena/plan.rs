//! What an arena will play: which bots meet each deal, in which seats, from which seed.

use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::checkpoint::Checkpoint;
use crate::bots::{Analyst, Bot, BotName};
use crate::game::{Dice, Match, Seed};
use crate::proto;
use crate::rules::Rules;
use crate::wire;

/// The most bots in an arena.
pub(crate) const MAX_BOTS: usize = 32;
/// The most matches that remote bots play at once.
pub(crate) const MAX_CONCURRENCY: u32 = 256;
/// The most bytes in one of a request's `names`.
pub(crate) const MAX_NAME: usize = 4096;
/// The most tables in a round robin.
const MAX_TABLES: usize = 10_000;

/// The time that a remote bot has for a decision, unless the request says otherwise.
const DECISION_MS: u32 = 5000;

/// A bot that takes part.
#[derive(Clone)]
pub struct Entrant {
    /// Its name in reports and logs.
    pub name: String,
    /// What plays under that name.
    pub kind: EntrantKind,
}

/// What plays for an [`Entrant`].
#[derive(Clone)]
#[non_exhaustive]
pub enum EntrantKind {
    /// A built-in bot.
    BuiltIn(BotName),
    /// A bot that the caller has built for this table. No server can seat it.
    Ready(Arc<dyn Bot>),
    /// A bot that is connected to a server.
    Remote,
}

impl Entrant {
    pub(crate) fn is_quick(&self) -> bool {
        matches!(self.kind, EntrantKind::BuiltIn(name) if name.is_quick())
    }

    /// None for a remote bot.
    pub(crate) fn build(&self, plan: &ArenaPlan) -> Option<Arc<dyn Bot>> {
        match &self.kind {
            EntrantKind::BuiltIn(name) => Some(name.build(plan.rules(), plan.seats())),
            EntrantKind::Ready(bot) => Some(bot.clone()),
            EntrantKind::Remote => None,
        }
    }
}

/// The seats at each table, for this many bots.
pub(crate) fn seat_count(rules: &Rules, bots: usize, request: &proto::RunArenaRequest) -> usize {
    match request.seats {
        0 if request.gauntlet || bots > *rules.seat_counts().end() => *rules.seat_counts().start(),
        0 => bots,
        seats => seats as usize,
    }
}

/// Why an arena cannot be played as asked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ArenaError(String);

/// A checked arena.
pub struct ArenaPlan {
    /// A match before its first event.
    pub(crate) game: Match,
    pub(crate) bots: Vec<Entrant>,
    /// What a server calls each bot, which may differ from its name in reports.
    pub(crate) seated_as: Vec<String>,
    pub(crate) matches: u32,
    pub(crate) seed: u64,
    pub(crate) until_significant: bool,
    /// In strokes a hole; 0 if bots are never called equal.
    pub(crate) margin: f64,
    /// Every table has the first bot.
    pub(crate) gauntlet: bool,
    /// Present if luck is to be taken out of the leads.
    pub(crate) luck: Option<Analyst>,
    pub(crate) clock: proto::Clock,
    pub(crate) concurrency: Option<u32>,
    pub(crate) logs: bool,
    pub(crate) checkpoints: bool,
    /// The results of an earlier run, to go on from.
    pub(super) resumed: Option<Checkpoint>,
    /// The matches that share a deal.
    pub(crate) rotations: u32,
    /// Every choice of bots that fills the seats.
    tables: Vec<Vec<usize>>,
}

/// One deal, and who plays it.
#[derive(Clone, Debug)]
pub(crate) struct ArenaDeal {
    pub number: u32,
    pub seed: Seed,
    /// The number of its choice of bots.
    pub table: usize,
    /// The bot in each seat, in the first rotation.
    pub bots: Vec<usize>,
    /// Only the last deal can have fewer than [`ArenaPlan::rotations`].
    pub rotations: usize,
}

impl ArenaDeal {
    /// The bot in each seat. Each rotation moves every bot one seat to the left.
    pub fn seating(&self, rotation: usize) -> impl Iterator<Item = usize> + '_ {
        let seats = self.bots.len();
        (0..seats).map(move |seat| self.bots[(seat + seats - rotation) % seats])
    }

    /// The seat of the bot that sat at `place` in the first rotation.
    pub fn seat(&self, place: usize, rotation: usize) -> usize {
        (place + rotation) % self.bots.len()
    }
}

impl ArenaPlan {
    /// `rules`, `bots` and `seed` stand for those fields of the request.
    ///
    /// # Errors
    ///
    /// If the bots cannot fill the seats, the request passes a limit, or its `resume_from` is not
    /// of this arena.
    pub fn new(
        rules: Arc<Rules>,
        mut bots: Vec<Entrant>,
        seed: u64,
        request: &proto::RunArenaRequest,
    ) -> Result<ArenaPlan, ArenaError> {
        let count = bots.len();
        if !(2..=MAX_BOTS).contains(&count) {
            return Err(ArenaError(format!("an arena takes 2 to {MAX_BOTS} bots, not {count}")));
        }
        if request.matches == 0 {
            return Err(ArenaError("an arena needs at least one match".into()));
        }
        if !(request.margin == 0.0
            || (request.until_significant && (0.0..1e6).contains(&request.margin)))
        {
            return Err(arena_error(
                "a margin is a positive number of strokes, and needs until_significant",
            ));
        }
        let is_name = |name: &String| (1..=MAX_NAME).contains(&name.len());
        if ![0, count].contains(&request.names.len()) || !request.names.iter().all(is_name) {
            return Err(ArenaError(format!(
                "names needs one for each bot, of 1 to {MAX_NAME} bytes"
            )));
        }
        let seated_as = bots.iter().map(|bot| bot.name.clone()).collect();
        bots.iter_mut().zip(&request.names).for_each(|(bot, name)| bot.name.clone_from(name));
        let rules = match request.holes {
            Some(holes) => Arc::new(rules.with_holes(holes).map_err(arena_error)?),
            None => rules,
        };
        let seats = seat_count(&rules, count, request);
        let game = Match::new(rules, seats).map_err(arena_error)?;
        if seats > count {
            return Err(ArenaError(format!(
                "{count} bots cannot fill {seats} seats; name a bot again for each seat that it takes"
            )));
        }
        if request.concurrency > MAX_CONCURRENCY {
            return Err(ArenaError(format!("concurrency is at most {MAX_CONCURRENCY}")));
        }
        let mut clock = request.clock.unwrap_or_default();
        if (clock.decision_ms, clock.bank_ms) == (0, 0) {
            clock.decision_ms = DECISION_MS;
        }
        let remove_luck = request.remove_luck.unwrap_or(!bots.iter().all(Entrant::is_quick));
        let mut plan = ArenaPlan {
            luck: remove_luck.then(|| Analyst::new(game.rules(), seats)),
            game,
            tables: tables(count, seats, request.gauntlet)?,
            bots,
            seated_as,
            margin: request.margin,
            gauntlet: request.gauntlet,
            checkpoints: request.checkpoints,
            resumed: None,
            matches: request.matches,
            seed,
            until_significant: request.until_significant,
            clock,
            concurrency: Some(request.concurrency).filter(|&matches| matches > 0),
            logs: request.logs,
            rotations: if request.fresh_deals { 1 } else { seats as u32 },
        };
        if !request.resume_from.is_empty() {
            plan.resumed = Some(Checkpoint::read(&plan, &request.resume_from).map_err(ArenaError)?);
        }
        Ok(plan)
    }

    pub(crate) fn rules(&self) -> &Arc<Rules> {
        self.game.rules()
    }

    pub(crate) fn seats(&self) -> usize {
        self.game.seats().len()
    }

    /// The number of deals.
    pub(crate) fn deals(&self) -> u32 {
        self.matches.div_ceil(self.rotations)
    }

    /// The matches that it takes for every table to play once.
    pub(crate) fn round(&self) -> u32 {
        self.tables.len() as u32 * self.rotations
    }

    /// The most bytes in a checkpoint: each table has some sums for each bot and each pair.
    pub(crate) fn checkpoint_size(&self) -> usize {
        let (seats, bots) = (self.seats(), self.bots.len());
        220 * self.tables.len() * (4 * seats + seats * (seats - 1) / 2) + 300 * bots * bots
    }

    pub(crate) fn is_round_robin(&self) -> bool {
        self.tables.len() > 1
    }

    /// The number, from 1, of a deal's first match.
    pub(crate) fn first_match(&self, deal: &ArenaDeal) -> u32 {
        deal.number * self.rotations + 1
    }

    pub(crate) fn deal(&self, number: u32) -> ArenaDeal {
        // A hash, so that the seed in one match's log tells nothing of another deal.
        let hash = Sha256::new_with_prefix("backnine arena")
            .chain_update(self.seed.to_le_bytes())
            .chain_update(number.to_le_bytes());
        let seed = Seed(hash.finalize().into());
        let table = number as usize % self.tables.len();
        let mut bots = self.tables[table].clone();
        // Rotation alone would leave each bot the same neighbours, and a weak one favours
        // the seat on its left. The first match seats the bots as they were named.
        if number > 0 {
            Dice::new(!seed.for_bots()).mix(&mut bots);
        }
        let rotations = self.rotations.min(self.matches - number * self.rotations) as usize;
        ArenaDeal { number, seed, table, bots, rotations }
    }

    /// The players of one match, as a log names them.
    pub(crate) fn players(&self, deal: &ArenaDeal, rotation: usize) -> Vec<proto::Player> {
        let player = |bot: usize| wire::player(proto::PlayerKind::Bot, &self.bots[bot].name);
        deal.seating(rotation).map(player).collect()
    }
}

fn arena_error(error: impl ToString) -> ArenaError {
    ArenaError(error.to_string())
}

/// Every choice of `seats` among `bots`, in a fixed order that favours no bot early on. In a
/// gauntlet, only those with the first bot.
fn tables(bots: usize, seats: usize, gauntlet: bool) -> Result<Vec<Vec<usize>>, ArenaError> {
    let fixed = usize::from(gauntlet);
    let choose = |count: u64, k: usize| count * (bots - fixed - k) as u64 / (k + 1) as u64;
    let count = (0..seats - fixed).fold(1, choose);
    if count > MAX_TABLES as u64 {
        return Err(ArenaError(format!(
            "{bots} bots at tables of {seats} make {count} tables, and the most is {MAX_TABLES}; \
             use fewer bots or fewer seats"
        )));
    }
    let mut tables = vec![vec![0; fixed]];
    for seat in fixed..seats {
        let longer = |table: Vec<usize>| {
            let next = table.last().map_or(0, |last| last + 1);
            (next..=bots - (seats - seat)).map(move |bot| [&table[..], &[bot]].concat())
        };
        tables = tables.into_iter().flat_map(longer).collect();
    }
    Dice::new(0).mix(&mut tables[1..]);
    Ok(tables)
}
