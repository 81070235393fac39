//! A decision in words, for a person or a language model that has nothing else to go by.

use super::{Line, Narrator, TableSnapshot, comma_separated};
use crate::game::Move;
use crate::rules::Seat;

const WIDTH: usize = 80;

impl Narrator {
    /// The most events that a decision's text tells.
    pub const RECENT_EVENTS: usize = 64;

    /// What just happened, the seat's table, and the moves that it may answer with.
    pub fn decision(
        &self,
        events: Vec<Line>,
        table: &TableSnapshot,
        seat: Seat,
        legal: &[Move],
    ) -> String {
        let mut lines = events;
        if !lines.is_empty() {
            lines.insert(0, "What just happened:".into());
            lines.push(Line::default());
        }
        lines.extend(self.table(table, WIDTH));
        let key = format!("You have seat {seat}. A slot's number is on its card's top edge.");
        lines.extend([Line::default(), Line::from(&*key)]);
        let kinds = legal.chunk_by(|a, b| std::mem::discriminant(a) == std::mem::discriminant(b));
        lines.extend(kinds.map(|moves| Line::from(meaning(moves[0]))));
        if !legal.is_empty() {
            lines.push(Line::from(&*format!("Legal moves: {}", comma_separated(legal))));
        }
        Line::join(&lines)
    }
}

fn meaning(mv: Move) -> &'static str {
    match mv {
        Move::Flip(_) => "\"flip N\" shows you the face-down card in your slot N.",
        Move::DrawStock => {
            "\"draw\" takes the stock's top card; you then decide what to do with it."
        }
        Move::TakeDiscard(_) => "\"take N\" swaps the pile's top card into your slot N.",
        Move::Swap(_) => "\"swap N\" swaps the drawn card into your slot N.",
        Move::DiscardAndFlip(_) => {
            "\"discard and flip N\" puts the drawn card on the pile, and turns up your slot N."
        }
        Move::Discard => "\"discard\" puts the drawn card on the pile.",
        Move::Knock => "\"knock\" goes out, and so begins the end of the hole.",
        Move::Pass => "\"pass\" does no more: it gives up the power, or the chance to knock.",
        Move::Choose(..) => {
            "\"choose S.N\" picks seat S's slot N for the power. With no power in use, it picks a \
             card of yours to go with your next swap, which fails unless they are all equal."
        }
    }
}
