//! One seat's match: what happens is told, and what the person types is sent.

use std::io::{self, BufRead, IsTerminal, Read, Write};
use std::time::Duration;

use anyhow::Context;
use futures_util::{Stream, StreamExt, stream};
use tokio::sync::mpsc;
use tonic::{Code, Status, Streaming};

use super::entry::{self, Entry};
use crate::cli::link::Link;
use crate::cli::link::failure;
use crate::cli::screen::{Line, Screen, Tone, move_words};
use crate::proto::{self, seen_event::Kind};
use crate::store::random_id;

/// A server sends a heartbeat every 15 seconds, so a stream that is silent for this long is dead.
const SILENCE: Duration = Duration::from_secs(45);
const MAX_LINE: u64 = 1024;
const MOVES_IN_A_HINT: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ending {
    Over,
    Resigned,
    /// The person went away, and the seat is still theirs.
    Quit,
}

pub(super) struct Session {
    link: Link,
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

impl Session {
    pub async fn start(link: Link, match_id: &str) -> anyhow::Result<Session> {
        let request = proto::GetViewRequest { match_id: match_id.into() };
        let got = link.call(async || link.matches().get_view(request.clone()).await).await;
        let got = got.map_err(failure)?.into_inner();
        let (info, view) = (got.r#match.unwrap_or_default(), got.view.unwrap_or_default());
        let screen = Screen::new(info.rules.as_ref(), &info.players);
        let scorecard = got.scorecard;
        Ok(Session {
            link,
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
    pub async fn play(mut self, told: Option<u32>) -> anyhow::Result<Ending> {
        let hints = if self.info.practice { ", or hint" } else { "" };
        let welcome =
            format!("You have seat {}. Type help for the moves{hints}.", self.view.seat());
        self.say(&[self.screen.heading(), Line::from(&*welcome)])?;
        self.say(&self.screen.scorecard(&self.scorecard))?;
        if self.info.state() == proto::MatchState::Waiting {
            self.say(&["Waiting for the other players.".into()])?;
        }
        let updates =
            updates(self.link.clone(), self.info.match_id.clone(), told.unwrap_or(self.view.seq));
        let (mut updates, mut typed) = (Box::pin(updates), typed_lines());
        let (mut interrupt, attended) =
            (Box::pin(tokio::signal::ctrl_c()), io::stdin().is_terminal());
        loop {
            // A pipe's lines are answers, so each waits for its decision.
            let listening = attended || self.decision.is_some();
            let next = async {
                tokio::select! {
                    Some(update) = updates.next() => self.show(update.map_err(failure)?),
                    line = typed.recv(), if listening => match line {
                        Some(line) => self.obey(&line, attended).await,
                        None => Ok(Some(Ending::Quit)),
                    },
                }
            };
            let ending = tokio::select! {
                ending = next => ending?,
                _ = &mut interrupt => Some(Ending::Quit),
            };
            if let Some(ending) = ending {
                self.say(&[])?;
                return Ok(ending);
            }
        }
    }

    fn show(&mut self, update: proto::WatchMatchResponse) -> anyhow::Result<Option<Ending>> {
        for event in &update.events {
            self.tell(event)?;
        }
        self.view = update.view.unwrap_or_else(|| std::mem::take(&mut self.view));
        if update.ended {
            if update.events.is_empty() {
                self.say(&self.screen.table(&self.view))?;
            }
            return Ok(Some(Ending::Over));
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

    async fn obey(&mut self, line: &str, attended: bool) -> anyhow::Result<Option<Ending>> {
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
                let resign = async || self.link.matches().resign_match(request.clone()).await;
                if self.unless_refused(self.link.call(resign).await)?.is_some() {
                    self.say(&["You have resigned.".into()])?;
                    return Ok(Some(Ending::Resigned));
                }
            }
            Ok(Entry::Quit) => return Ok(Some(Ending::Quit)),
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
        let submit = async || self.link.matches().submit_move(request.clone()).await;
        if self.unless_refused(self.link.call(submit).await)?.is_some() {
            (self.answered, self.decision) = (decision_id, None);
        }
        Ok(())
    }

    async fn hint(&mut self) -> anyhow::Result<()> {
        let request = proto::GetHintRequest { match_id: self.info.match_id.clone() };
        let ask = async || self.link.matches().get_hint(request.clone()).await;
        let Some(hint) = self.unless_refused(self.link.call(ask).await)? else { return Ok(()) };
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
        let best = hint.get_ref().moves.iter().take(MOVES_IN_A_HINT);
        Ok(self.say(&best.enumerate().map(line).collect::<Vec<_>>())?)
    }

    /// A refusal is told to the person, who can try something else.
    fn unless_refused<T>(&mut self, outcome: Result<T, Status>) -> anyhow::Result<Option<T>> {
        use Code::{Aborted, FailedPrecondition, InvalidArgument, ResourceExhausted};
        match outcome {
            Ok(answer) => Ok(Some(answer)),
            Err(status) => match status.code() {
                InvalidArgument | FailedPrecondition | Aborted | ResourceExhausted => {
                    self.say(&[Line::toned(status.message(), Tone::Bad)])?;
                    Ok(None)
                }
                _ => Err(failure(status)).context("the server failed"),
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

/// A match's updates after an event, with no gaps, across lost connections and restarts.
fn updates(
    link: Link,
    match_id: String,
    after_seq: u32,
) -> impl Stream<Item = Result<proto::WatchMatchResponse, Status>> {
    let request = proto::WatchMatchRequest { match_id, after_seq, include_view: true };
    stream::unfold((link, request, None), async |(link, mut request, mut open)| {
        let update = link.call(async || next_update(&link, &request, &mut open).await).await;
        request.after_seq = update.as_ref().map_or(request.after_seq, |update| update.seq);
        Some((update, (link, request, open)))
    })
}

/// Leaves the stream open only if it gave an update.
async fn next_update(
    link: &Link,
    request: &proto::WatchMatchRequest,
    open: &mut Option<Streaming<proto::WatchMatchResponse>>,
) -> Result<proto::WatchMatchResponse, Status> {
    let next = async {
        let mut stream = match open.take() {
            Some(stream) => stream,
            None => link.matches().watch_match(request.clone()).await?.into_inner(),
        };
        let update = stream.message().await?.ok_or_else(|| Status::unavailable("it hung up"))?;
        *open = Some(stream);
        Ok(update)
    };
    tokio::time::timeout(SILENCE, next).await.map_err(|_| Status::unavailable("it is silent"))?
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
