//! Playing on from a position. A server's matches start with a deal, so this one runs right here.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;

use anyhow::ensure;

use super::input::{self, PlayerInput};
use super::{PlayArgs, seating};
use crate::bots::{Analyst, Bot, BotName};
use crate::cli::terminal;
use crate::game::{Dice, Event, Match, Move, Position, Refusal, Seed, Seeded, Viewer};
use crate::play::{MatchLoop, Players};
use crate::proto::PlayerKind;
use crate::rules::{Seat, Seats};
use crate::text::{self, EventRemarks, Line, NarratedEvent, Narrator, TableSnapshot, Tone};

struct PositionSession {
    game: Match,
    /// The number of events so far.
    seq: u32,
    /// The match and its number of events before each of the person's moves.
    earlier: Vec<(Match, u32)>,
    own: Seat,
    seed: Seed,
    /// One for each seat but the person's.
    bots: Vec<Option<Arc<dyn Bot>>>,
    narrator: Narrator,
}

pub(super) fn play(args: &PlayArgs, start: &Position) -> anyhow::Result<()> {
    let number = args.seed.unwrap_or_else(rand::random);
    let game = start.sample(&mut Dice::new(number));
    let (rules, seats) = (game.rules().clone(), game.seats().len());
    let players = seating::players(args, seats)?;
    ensure!(
        players.len() == seats,
        "the position has {seats} seats, so --bots must name {}",
        seats - 1
    );
    let bots = players.iter().map(|player| {
        let name = player.name.parse::<BotName>().ok().filter(|_| player.kind() == PlayerKind::Bot);
        name.map(|name| name.build(&rules, seats))
    });
    let own = Seat::new(args.seat.unwrap_or(0) as usize);
    let mut session = PositionSession {
        game,
        seq: 0,
        earlier: Vec::new(),
        own,
        seed: Seed::from_number(number),
        bots: bots.collect(),
        narrator: crate::wire::text::narrator(&rules, &players),
    };
    let welcome = format!("You have seat {own}. Type help for the moves, or hint.");
    let mut lines = vec![session.narrator.heading(), Line::from(&*welcome)];
    lines.extend(session.play(None)?);
    let (mut typed, mut out) = (input::lines(), io::stdout());
    loop {
        terminal::print(&mut out, &lines)?;
        if session.game.is_over() {
            return Ok(());
        }
        write!(out, "> ")?;
        out.flush()?;
        let line = typed.blocking_recv().unwrap_or_else(|| "quit".into());
        if !io::stdin().is_terminal() {
            terminal::print(&mut out, &[line.trim().into()])?;
        }
        lines = match session.answer(&line) {
            Ok(Some(lines)) => lines,
            Ok(None) => return Ok(()),
            Err(advice) => vec![Line::toned(advice, Tone::Bad)],
        };
    }
}

impl PositionSession {
    /// What to print; none if the person is done.
    fn answer(&mut self, line: &str) -> Result<Option<Vec<Line>>, String> {
        let view = self.game.view(Viewer::Seat(self.own));
        Ok(Some(match input::parse(view.rules(), line, &Vec::from_iter(view.legal().iter()))? {
            PlayerInput::Move(mv) => self.play(Some(mv)).map_err(|refusal| refusal.to_string())?,
            PlayerInput::Hint => {
                let costs = Analyst::new(view.rules(), self.bots.len()).costs(&view);
                input::hint(costs.into_iter().map(|(mv, cost)| (mv.to_string(), cost)))
            }
            PlayerInput::Undo => {
                (self.game, self.seq) = self.earlier.pop().ok_or(input::NOTHING_TO_UNDO)?;
                self.table_and_menu()
            }
            PlayerInput::Position => Vec::from_iter(Position::of(&view).map(|it| it.line())),
            PlayerInput::Table => self.table_and_menu(),
            PlayerInput::Help => input::help(),
            PlayerInput::Resign | PlayerInput::Quit => return Ok(None),
        }))
    }

    /// Makes the person's move, if any, and then the bots'. Tells what happened, and shows the table.
    fn play(&mut self, mv: Option<Move>) -> Result<Vec<Line>, Refusal> {
        let (before, mut lines) = ((self.game.clone(), self.seq), Vec::new());
        let tell = |_: &Match, event: &Event| {
            self.seq += 1;
            let (event, remarks) = (NarratedEvent::Game(event.clone()), EventRemarks::default());
            lines.extend(self.narrator.event(self.seq, &event, &remarks, Viewer::Seat(self.own)));
        };
        let others = self.game.seats() - Seats::only(self.own);
        let mut bots = Players::new(others, self.seed.for_bots(), |seat, view, dice| {
            self.bots[seat.index()].as_ref().expect("the seat is a bot's").choose(view, dice)
        });
        let mut chance = Seeded::without_nonces(&self.seed, self.bots.len());
        let mut play = MatchLoop::new(&mut self.game, &mut chance, tell);
        if let Some(mv) = mv {
            play.play(self.own, mv)?;
            self.earlier.push(before);
        }
        play.run(&mut bots);
        Ok([lines, self.table_and_menu()].concat())
    }

    fn table_and_menu(&self) -> Vec<Line> {
        let (view, gap) = (self.game.view(Viewer::Seat(self.own)), vec![Line::default()]);
        let table = self.narrator.table(&TableSnapshot::from(&view), terminal::width());
        [gap.clone(), table, gap, text::move_menu(&Vec::from_iter(view.legal().iter()))].concat()
    }
}
