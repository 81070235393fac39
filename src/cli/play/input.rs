//! What a person types: a move, or a command.

use std::io::{self, BufRead, Read};

use tokio::sync::mpsc;

use crate::game::Move;
use crate::rules::Rules;
use crate::text::{self, Line, ParseMoveError, Tone};

/// The bytes of a line that are read; the rest of it is dropped.
const MAX_LINE: u64 = 1024;
const MOVES_IN_A_HINT: usize = 3;
pub(super) const NOTHING_TO_UNDO: &str = "you have made no move to take back";

pub(super) enum PlayerInput {
    Move(Move),
    Hint,
    Undo,
    Position,
    Table,
    Help,
    Resign,
    Quit,
}

/// The error says what would work. Whether a move is legal is for the server to say.
pub(super) fn parse(rules: &Rules, line: &str, legal: &[Move]) -> Result<PlayerInput, String> {
    Ok(match &*text::normalize(line) {
        "hint" | "h" => PlayerInput::Hint,
        "undo" | "u" => PlayerInput::Undo,
        "position" => PlayerInput::Position,
        "table" | "" => PlayerInput::Table,
        "help" | "?" => PlayerInput::Help,
        "resign" => PlayerInput::Resign,
        "quit" | "q" | "exit" => PlayerInput::Quit,
        _ => PlayerInput::Move(text::parse_move(rules, line, legal).map_err(
            |error| match error {
                ParseMoveError::Unknown(_) => format!("{error}; type help for the list"),
                _ => error.to_string(),
            },
        )?),
    })
}

pub(super) fn help() -> Vec<Line> {
    let commands = "Also: hint and undo (in a practice match), position, table, resign, quit.";
    text::MOVE_HELP.lines().chain([commands]).map(Line::from).collect()
}

/// The answer to `hint`, from the moves' words and costs, best first.
pub(super) fn hint(moves: impl Iterator<Item = (String, f64)>) -> Vec<Line> {
    let line = |(place, (words, cost))| match place {
        0 => Line::from("Hint: ").add(words, Tone::Good),
        _ => Line::toned(format!("      {words} costs {cost:.2} strokes"), Tone::Faint),
    };
    moves.take(MOVES_IN_A_HINT).enumerate().map(line).collect()
}

/// The lines of standard input. They are read on a thread, since nothing can cancel a read.
pub(super) fn lines() -> mpsc::Receiver<String> {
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
