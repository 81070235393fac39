//! A new match's id and tokens, which a server shows only once.

use std::io::{self, Write};

use super::closed_pipe::LossyStdout;
use super::plain;
use crate::proto;

pub(super) fn print(tickets: &proto::Tickets, origin: &str, json: bool) -> io::Result<()> {
    if json {
        return writeln!(LossyStdout, "{}", serde_json::to_string(tickets)?);
    }
    let proto::Tickets { match_id, host_token, spectator_token, seat_tokens, .. } = tickets;
    let mut text = format!("match {match_id}, from {origin}\n");
    text += &format!("  host token       {host_token}\n  spectator token  {spectator_token}\n");
    for (seat, token) in seat_tokens.iter().enumerate().filter(|(_, token)| !token.is_empty()) {
        text += &format!("  {:<17}{token}\n", format!("seat {seat} token"));
    }
    write!(LossyStdout, "{}", plain(&text))
}
