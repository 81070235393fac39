//! One seat's match: it prints what happens, and sends what the person types.

use std::io::{self, IsTerminal, Write};

use anyhow::Context;
use futures_util::StreamExt;
use tokio::sync::mpsc;
use tonic::Code;

use super::input::{self, PlayerInput};
use crate::cli::terminal;
use crate::client::{CallError, Client};
use crate::game::{HoleScore, Match, Move};
use crate::proto::{self, seen_event::Kind};
use crate::store::random_id;
use crate::text::{self, Line, Narrator, Tone};
use crate::wire;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SessionEnd {
    Over,
    Resigned,
    /// The person went away, and the seat is still theirs.
    Quit,
    /// The person wants to play on from this event.
    Undo(u32),
}

/// What outlasts a session, since each undo starts another.
pub(super) struct Sitting {
    pub typed: mpsc::Receiver<String>,
    /// The last event before each of the person's moves; none where moves cannot be taken back.
    pub undo_points: Option<Vec<u32>>,
}

pub(super) struct PlaySession {
    client: Client,
    info: proto::Match,
    /// The rules and the seats. It is never dealt.
    setup: Match,
    narrator: Narrator,
    view: proto::View,
    scorecard: Vec<HoleScore>,
    decision: Option<proto::Decision>,
    /// The last decision that was answered. Updates that were already on their way still carry it.
    answered: u32,
    /// The cursor stands after a prompt.
    prompting: bool,
    /// The table shows no face-down card.
    memory: bool,
}

impl PlaySession {
    pub async fn start(
        client: Client,
        match_id: &str,
        memory: bool,
    ) -> anyhow::Result<PlaySession> {
        let request = proto::GetViewRequest { match_id: match_id.into(), include_text: false };
        let got = client.call(async || client.matches().get_view(request.clone()).await).await;
        let got = got?;
        let (info, view) = (got.r#match.unwrap_or_default(), got.view.unwrap_or_default());
        let rules = wire::rules_from_proto(info.rules.clone().unwrap_or_default())
            .context("this release cannot read the match's rules")?;
        let setup = Match::new(rules.into(), info.players.len())?;
        let narrator = wire::text::narrator(setup.rules(), &info.players);
        let scorecard = wire::text::hole_scores(&setup, &got.scorecard)?;
        Ok(PlaySession {
            client,
            info,
            setup,
            narrator,
            view,
            scorecard,
            decision: None,
            answered: 0,
            prompting: false,
            memory,
        })
    }

    /// Prints the events after `after_seq`, or else only those that are still to come.
    pub async fn play(
        mut self,
        after_seq: Option<u32>,
        sitting: &mut Sitting,
    ) -> anyhow::Result<SessionEnd> {
        let hints = if self.info.practice { ", or hint" } else { "" };
        let welcome =
            format!("You have seat {}. Type help for the moves{hints}.", self.view.seat());
        self.print(&[self.narrator.heading(), Line::from(&*welcome)])?;
        self.print(&self.scorecard())?;
        if self.info.state() == proto::MatchState::Waiting {
            self.print(&["Waiting for the other players.".into()])?;
        }
        let updates = self.client.watch(&self.info.match_id, after_seq.unwrap_or(self.view.seq));
        let (mut updates, Sitting { typed, undo_points }) = (Box::pin(updates), sitting);
        let (mut interrupt, interactive) =
            (Box::pin(tokio::signal::ctrl_c()), io::stdin().is_terminal());
        loop {
            // A pipe's lines are answers, so each waits for its decision.
            let listening = interactive || self.decision.is_some();
            let next = async {
                tokio::select! {
                    Some(update) = updates.next() => self.on_update(update?),
                    line = typed.recv(), if listening => match line {
                        Some(line) => self.on_input(&line, interactive, undo_points.as_mut()).await,
                        None => Ok(Some(SessionEnd::Quit)),
                    },
                }
            };
            let ending = tokio::select! {
                ending = next => ending?,
                _ = &mut interrupt => Some(SessionEnd::Quit),
            };
            if let Some(ending) = ending {
                self.print(&[])?;
                return Ok(ending);
            }
        }
    }

    fn on_update(
        &mut self,
        update: proto::WatchMatchResponse,
    ) -> anyhow::Result<Option<SessionEnd>> {
        for event in &update.events {
            self.print_event(event)?;
        }
        self.view = update.view.unwrap_or_else(|| std::mem::take(&mut self.view));
        if update.ended {
            if update.events.is_empty() {
                self.print(&self.table()?)?;
            }
            return Ok(Some(SessionEnd::Over));
        }
        let id = |decision: &Option<proto::Decision>| decision.as_ref().map(|it| it.decision_id);
        let decision = update.decision.filter(|decision| decision.decision_id > self.answered);
        let changed = id(&decision) != id(&self.decision) || !update.events.is_empty();
        self.decision = decision;
        if changed && self.decision.is_some() {
            self.print_table_and_menu()?;
            self.prompt()?;
        }
        Ok(None)
    }

    fn print_event(&mut self, event: &proto::SeenEvent) -> anyhow::Result<()> {
        if event.seq > self.view.seq {
            self.follow_players(event)?;
        }
        let without_remarks = proto::SeenEvent { remarks: None, ..event.clone() };
        self.print(&wire::text::narrate(&self.narrator, &self.setup, &without_remarks))?;
        if let Some(Kind::HoleScored(hole)) = &event.kind {
            self.scorecard.retain(|earlier| earlier.hole < hole.hole);
            self.scorecard.extend(wire::text::hole_scores(&self.setup, [hole])?);
            self.print(&[self.scorecard(), vec![Line::default()]].concat())?;
        }
        Ok(())
    }

    fn follow_players(&mut self, event: &proto::SeenEvent) -> anyhow::Result<()> {
        let players = &mut self.info.players;
        match &event.kind {
            Some(
                Kind::Joined(proto::Joined { seat: Some(seat), name, .. })
                | Kind::SeatChanged(proto::SeatChanged { seat: Some(seat), name, .. }),
            ) => {
                if let Some(player) = players.get_mut(*seat as usize) {
                    player.name.clone_from(name);
                }
            }
            Some(Kind::SeatsDropped(dropped)) => {
                let kept = (0..).zip(players.drain(..)).filter(|it| !dropped.seats.contains(&it.0));
                *players = kept.map(|(_, player)| player).collect();
                self.setup = Match::new(self.setup.rules().clone(), players.len())?;
            }
            _ => return Ok(()),
        }
        self.narrator = wire::text::narrator(self.setup.rules(), players);
        Ok(())
    }

    async fn on_input(
        &mut self,
        line: &str,
        interactive: bool,
        undo_points: Option<&mut Vec<u32>>,
    ) -> anyhow::Result<Option<SessionEnd>> {
        if std::mem::take(&mut self.prompting) && !interactive {
            self.print(&[line.trim().into()])?;
        }
        match input::parse(self.setup.rules(), line, &self.legal_moves()) {
            Ok(PlayerInput::Move(mv)) => {
                let accepted = self.submit(mv).await?;
                if let Some(points) = undo_points.filter(|_| accepted) {
                    points.push(self.view.seq);
                }
            }
            Ok(PlayerInput::Undo) => {
                let why = match undo_points.map(Vec::pop) {
                    Some(Some(seq)) => return Ok(Some(SessionEnd::Undo(seq))),
                    Some(None) => input::NOTHING_TO_UNDO,
                    None => "undo needs a practice match that you started, against bots alone",
                };
                self.print(&[Line::toned(why, Tone::Bad)])?;
            }
            Ok(PlayerInput::Position) => {
                let position = wire::position_from_view(self.setup.rules().clone(), &self.view);
                self.print(&[
                    position.map_or_else(|why| Line::toned(why.0, Tone::Bad), |it| it.line())
                ])?;
            }
            Ok(PlayerInput::Hint) => self.hint().await?,
            Ok(PlayerInput::Table) => {
                self.print(&self.scorecard())?;
                self.print_table_and_menu()?;
            }
            Ok(PlayerInput::Help) => self.print(&input::help())?,
            Ok(PlayerInput::Resign) => {
                let request = proto::ResignMatchRequest { match_id: self.info.match_id.clone() };
                let resign = async || self.client.matches().resign_match(request.clone()).await;
                if self.unless_refused(self.client.call(resign).await)?.is_some() {
                    self.print(&["You have resigned.".into()])?;
                    return Ok(Some(SessionEnd::Resigned));
                }
            }
            Ok(PlayerInput::Quit) => return Ok(Some(SessionEnd::Quit)),
            Err(advice) => self.print(&[Line::toned(advice, Tone::Bad)])?,
        }
        self.prompt()?;
        Ok(None)
    }

    /// Says whether the move was accepted.
    async fn submit(&mut self, mv: Move) -> anyhow::Result<bool> {
        let Some(decision_id) = self.decision.as_ref().map(|decision| decision.decision_id) else {
            self.print(&[Line::toned("it is not your turn", Tone::Bad)])?;
            return Ok(false);
        };
        let request = proto::SubmitMoveRequest {
            match_id: self.info.match_id.clone(),
            request_id: random_id(),
            decision_id,
            r#move: Some(mv.into()),
            brief: true,
            ..Default::default()
        };
        let submit = async || self.client.matches().submit_move(request.clone()).await;
        let accepted = self.unless_refused(self.client.call(submit).await)?.is_some();
        if accepted {
            (self.answered, self.decision) = (decision_id, None);
        }
        Ok(accepted)
    }

    async fn hint(&mut self) -> anyhow::Result<()> {
        let request = proto::GetHintRequest { match_id: self.info.match_id.clone() };
        let ask = async || self.client.matches().get_hint(request.clone()).await;
        let Some(hint) = self.unless_refused(self.client.call(ask).await)? else { return Ok(()) };
        let rated = |it: &proto::RatedMove| (wire::text::move_text(it.r#move.as_ref()), it.cost);
        Ok(self.print(&input::hint(hint.moves.iter().map(rated)))?)
    }

    /// A refusal is shown to the person, who can try something else.
    fn unless_refused<T>(&mut self, outcome: Result<T, CallError>) -> anyhow::Result<Option<T>> {
        use Code::{Aborted, FailedPrecondition, InvalidArgument, ResourceExhausted};
        match outcome {
            Ok(answer) => Ok(Some(answer)),
            Err(error) => match error.code {
                InvalidArgument | FailedPrecondition | Aborted | ResourceExhausted => {
                    self.print(&[Line::toned(error.message, Tone::Bad)])?;
                    Ok(None)
                }
                _ => Err(error).context("the server failed"),
            },
        }
    }

    /// Those of the pending decision, apart from any kind that this release does not know.
    fn legal_moves(&self) -> Vec<Move> {
        let legal = |decision| wire::text::legal_moves(self.setup.rules(), decision);
        self.decision.iter().flat_map(legal).collect()
    }

    fn table(&self) -> anyhow::Result<Vec<Line>> {
        let mut table = wire::text::snapshot(&self.setup, &self.view)?;
        if self.memory {
            table.forget();
        }
        Ok(self.narrator.table(&table, terminal::width()))
    }

    fn scorecard(&self) -> Vec<Line> {
        self.narrator.scorecard(&self.scorecard, terminal::width())
    }

    fn print_table_and_menu(&mut self) -> anyhow::Result<()> {
        let mut lines = [vec![Line::default()], self.table()?].concat();
        if let Some(decision) = &self.decision {
            lines.push(Line::default());
            lines.extend(text::move_menu(&self.legal_moves()));
            let seconds = decision.time_left_ms.map(|ms| format!("You have {} s.", ms / 1000));
            lines.extend(seconds.map(|words| Line::toned(words, Tone::Notice)));
        }
        Ok(self.print(&lines)?)
    }

    fn prompt(&mut self) -> io::Result<()> {
        self.prompting = self.decision.is_some();
        write!(io::stdout(), "{}", if self.prompting { "> " } else { "" })?;
        io::stdout().flush()
    }

    fn print(&mut self, lines: &[Line]) -> io::Result<()> {
        if std::mem::take(&mut self.prompting) {
            writeln!(io::stdout())?;
        }
        terminal::print(&mut io::stdout(), lines)
    }
}
