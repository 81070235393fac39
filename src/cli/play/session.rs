//! One seat's match: what happens is told, and what the person types is sent.

use std::io::{self, BufRead, IsTerminal, Read, Write};

use anyhow::Context;
use futures_util::StreamExt;
use tokio::sync::mpsc;
use tonic::Code;

use super::entry::{self, Entry};
use crate::cli::screen::{Line, Screen, Tone, move_words};
use crate::client::{CallError, Client};
use crate::proto::{self, seen_event::Kind};
use crate::store::random_id;

const MAX_LINE: u64 = 1024;
const MOVES_IN_A_HINT: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SessionEnd {
    Over,
    Resigned,
    /// The person went away, and the seat is still theirs.
    Quit,
}

pub(super) struct PlaySession {
    client: Client,
    info: proto::Match,
    screen: Screen,
    view: proto::View,
    scorecard: Vec<proto::HoleScored>,
    decision: Option<proto::Decision>,
    /// Updates that were on their way when a decision was answered still carry it.
    answered: u32,
    /// The cursor stands after a prompt.
    prompting: bool,
}

impl PlaySession {
    pub async fn start(client: Client, match_id: &str) -> anyhow::Result<PlaySession> {
        let request = proto::GetViewRequest { match_id: match_id.into() };
        let got = client.call(async || client.matches().get_view(request.clone()).await).await;
        let got = got?;
        let (info, view) = (got.r#match.unwrap_or_default(), got.view.unwrap_or_default());
        let screen = Screen::new(info.rules.as_ref(), &info.players);
        let scorecard = got.scorecard;
        Ok(PlaySession {
            client,
            info,
            screen,
            view,
            scorecard,
            decision: None,
            answered: 0,
            prompting: false,
        })
    }

    /// Tells the events after `told`, or else only those that are still to come.
    pub async fn play(mut self, told: Option<u32>) -> anyhow::Result<SessionEnd> {
        let hints = if self.info.practice { ", or hint" } else { "" };
        let welcome =
            format!("You have seat {}. Type help for the moves{hints}.", self.view.seat());
        self.say(&[self.screen.heading(), Line::from(&*welcome)])?;
        self.say(&self.screen.scorecard(&self.scorecard))?;
        if self.info.state() == proto::MatchState::Waiting {
            self.say(&["Waiting for the other players.".into()])?;
        }
        let updates = self.client.watch(&self.info.match_id, told.unwrap_or(self.view.seq));
        let (mut updates, mut typed) = (Box::pin(updates), typed_lines());
        let (mut interrupt, attended) =
            (Box::pin(tokio::signal::ctrl_c()), io::stdin().is_terminal());
        loop {
            // A pipe's lines are answers, so each waits for its decision.
            let listening = attended || self.decision.is_some();
            let next = async {
                tokio::select! {
                    Some(update) = updates.next() => self.show(update?),
                    line = typed.recv(), if listening => match line {
                        Some(line) => self.obey(&line, attended).await,
                        None => Ok(Some(SessionEnd::Quit)),
                    },
                }
            };
            let ending = tokio::select! {
                ending = next => ending?,
                _ = &mut interrupt => Some(SessionEnd::Quit),
            };
            if let Some(ending) = ending {
                self.say(&[])?;
                return Ok(ending);
            }
        }
    }

    fn show(&mut self, update: proto::WatchMatchResponse) -> anyhow::Result<Option<SessionEnd>> {
        for event in &update.events {
            self.tell(event)?;
        }
        self.view = update.view.unwrap_or_else(|| std::mem::take(&mut self.view));
        if update.ended {
            if update.events.is_empty() {
                self.say(&self.screen.table(&self.view))?;
            }
            return Ok(Some(SessionEnd::Over));
        }
        let id = |decision: &Option<proto::Decision>| decision.as_ref().map(|it| it.decision_id);
        let decision = update.decision.filter(|decision| decision.decision_id > self.answered);
        let is_news = id(&decision) != id(&self.decision) || !update.events.is_empty();
        self.decision = decision;
        if is_news && self.decision.is_some() {
            self.show_table()?;
            self.prompt()?;
        }
        Ok(None)
    }

    fn tell(&mut self, event: &proto::SeenEvent) -> io::Result<()> {
        if let Some(Kind::Joined(joined)) = &event.kind
            && event.seq > self.view.seq
            && let Some(player) = self.info.players.get_mut(joined.seat() as usize)
        {
            player.name.clone_from(&joined.name);
            self.screen = Screen::new(self.info.rules.as_ref(), &self.info.players);
        }
        let untimed = proto::SeenEvent { remarks: None, ..event.clone() };
        self.say(&self.screen.story(&untimed, self.view.columns))?;
        if let Some(Kind::HoleScored(hole)) = &event.kind {
            self.scorecard.retain(|earlier| earlier.hole < hole.hole);
            self.scorecard.push(hole.clone());
            self.say(&[self.screen.scorecard(&self.scorecard), vec![Line::default()]].concat())?;
        }
        Ok(())
    }

    async fn obey(&mut self, line: &str, attended: bool) -> anyhow::Result<Option<SessionEnd>> {
        if std::mem::take(&mut self.prompting) && !attended {
            self.say(&[line.trim().into()])?;
        }
        let legal = self.decision.as_ref().map_or(&[][..], |decision| &decision.legal_moves);
        match entry::parse(line, legal) {
            Ok(Entry::Move(mv)) => self.submit(mv).await?,
            Ok(Entry::Hint) => self.hint().await?,
            Ok(Entry::Table) => {
                self.say(&self.screen.scorecard(&self.scorecard))?;
                self.show_table()?;
            }
            Ok(Entry::Help) => {
                self.say(&entry::HELP.lines().map(Line::from).collect::<Vec<_>>())?
            }
            Ok(Entry::Resign) => {
                let request = proto::ResignMatchRequest { match_id: self.info.match_id.clone() };
                let resign = async || self.client.matches().resign_match(request.clone()).await;
                if self.unless_refused(self.client.call(resign).await)?.is_some() {
                    self.say(&["You have resigned.".into()])?;
                    return Ok(Some(SessionEnd::Resigned));
                }
            }
            Ok(Entry::Quit) => return Ok(Some(SessionEnd::Quit)),
            Err(advice) => self.say(&[Line::toned(advice, Tone::Bad)])?,
        }
        self.prompt()?;
        Ok(None)
    }

    async fn submit(&mut self, mv: proto::Move) -> anyhow::Result<()> {
        let Some(decision_id) = self.decision.as_ref().map(|decision| decision.decision_id) else {
            return Ok(self.say(&[Line::toned("it is not your turn", Tone::Bad)])?);
        };
        let request = proto::SubmitMoveRequest {
            match_id: self.info.match_id.clone(),
            request_id: random_id(),
            decision_id,
            r#move: Some(mv),
            brief: true,
            ..Default::default()
        };
        let submit = async || self.client.matches().submit_move(request.clone()).await;
        if self.unless_refused(self.client.call(submit).await)?.is_some() {
            (self.answered, self.decision) = (decision_id, None);
        }
        Ok(())
    }

    async fn hint(&mut self) -> anyhow::Result<()> {
        let request = proto::GetHintRequest { match_id: self.info.match_id.clone() };
        let ask = async || self.client.matches().get_hint(request.clone()).await;
        let Some(hint) = self.unless_refused(self.client.call(ask).await)? else { return Ok(()) };
        let line = |(place, rated): (usize, &proto::RatedMove)| {
            let words = rated.r#move.as_ref().map(move_words).unwrap_or_default();
            match place {
                0 => Line::from("Hint: ").add(words, Tone::Good),
                _ => Line::toned(
                    format!("      {words} costs {:.2} strokes", rated.cost),
                    Tone::Faint,
                ),
            }
        };
        let best = hint.moves.iter().take(MOVES_IN_A_HINT);
        Ok(self.say(&best.enumerate().map(line).collect::<Vec<_>>())?)
    }

    /// A refusal is told to the person, who can try something else.
    fn unless_refused<T>(&mut self, outcome: Result<T, CallError>) -> anyhow::Result<Option<T>> {
        use Code::{Aborted, FailedPrecondition, InvalidArgument, ResourceExhausted};
        match outcome {
            Ok(answer) => Ok(Some(answer)),
            Err(error) => match error.code {
                InvalidArgument | FailedPrecondition | Aborted | ResourceExhausted => {
                    self.say(&[Line::toned(error.message, Tone::Bad)])?;
                    Ok(None)
                }
                _ => Err(error).context("the server failed"),
            },
        }
    }

    fn show_table(&mut self) -> io::Result<()> {
        let mut lines = [vec![Line::default()], self.screen.table(&self.view)].concat();
        if let Some(decision) = &self.decision {
            lines.push(Line::default());
            lines.extend(entry::menu(&decision.legal_moves));
            let seconds = decision.time_left_ms.map(|ms| format!("You have {} s.", ms / 1000));
            lines.extend(seconds.map(|words| Line::toned(words, Tone::Notice)));
        }
        self.say(&lines)
    }

    fn prompt(&mut self) -> io::Result<()> {
        self.prompting = self.decision.is_some();
        write!(io::stdout(), "{}", if self.prompting { "> " } else { "" })?;
        io::stdout().flush()
    }

    fn say(&mut self, lines: &[Line]) -> io::Result<()> {
        if std::mem::take(&mut self.prompting) {
            writeln!(io::stdout())?;
        }
        self.screen.print(&mut io::stdout(), lines)
    }
}

/// Stdin is read on a thread of its own, since nothing can cancel a read.
fn typed_lines() -> mpsc::Receiver<String> {
    let (sender, receiver) = mpsc::channel(1);
    std::thread::spawn(move || {
        let (mut stdin, mut line) = (io::stdin().lock(), Vec::new());
        while stdin.by_ref().take(MAX_LINE).read_until(b'\n', &mut line).is_ok_and(|read| read > 0)
            && (line.ends_with(b"\n") || stdin.skip_until(b'\n').is_ok())
            && sender.blocking_send(String::from_utf8_lossy(&line).into()).is_ok()
        {
            line.clear();
        }
    });
    receiver
}
