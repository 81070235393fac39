//! `backnine list`.

use std::io::Write;
use std::num::NonZero;
use std::time::{SystemTime, UNIX_EPOCH};

use super::server_arg::ServerArg;
use super::time_text;
use crate::proto::{self, MatchState, Timestamp};
use crate::rules::printable;

/// List a server's matches, newest first: the key's own, and those that anyone may find
///
/// Each line has the id, the time of creation, the game, where the match stands, the players and
/// the labels. A match must pass every filter.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  backnine list --user alice --to-move
  backnine list --label league=spring --ended-after 1d --json")]
pub(super) struct ListArgs {
    /// Only matches in which this user has a seat
    #[arg(long, visible_alias = "user-id", value_name = "ID")]
    user: Option<String>,
    /// Only those in which that user must move
    #[arg(long, requires = "user")]
    to_move: bool,
    /// Only matches with this label; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_label)]
    label: Vec<(String, String)>,
    /// Only matches in this state
    #[arg(long, ignore_case = true)]
    state: Option<StateArg>,
    /// Only matches of the game with this name
    #[arg(long)]
    game: Option<String>,
    /// Only matches that ended after a date, a time such as 2026-01-31T12:00:00Z, or an age such as 2h
    #[arg(long, value_name = "WHEN", value_parser = parse_time)]
    ended_after: Option<Timestamp>,
    /// The most matches to print [default: all]
    #[arg(long, value_name = "N")]
    limit: Option<NonZero<usize>>,
    /// Print each Match as a line of JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    server: ServerArg,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum StateArg {
    Waiting = MatchState::Waiting as isize,
    Playing = MatchState::Playing as isize,
    Ended = MatchState::Ended as isize,
}

fn parse_label(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("a label reads KEY=VALUE")?;
    Ok((key.into(), value.into()))
}

fn parse_time(text: &str) -> Result<Timestamp, &'static str> {
    let exact = |text: String| serde_json::from_value(text.into()).ok();
    let aged = || {
        let time = SystemTime::now().checked_sub(humantime::parse_duration(text).ok()?)?;
        let since = time.duration_since(UNIX_EPOCH).unwrap_or_default();
        Some(Timestamp::from_millis(since.as_millis() as i64))
    };
    aged().or_else(|| exact(text.into())).ok_or("write 2026-01-31, 2026-01-31T12:00:00Z or 2h")
}

pub(super) fn run(args: ListArgs) -> anyhow::Result<()> {
    let request = proto::ListMatchesRequest {
        state: args.state.map_or(0, |state| state as i32),
        game: args.game.unwrap_or_default(),
        user_id: args.user.unwrap_or_default(),
        to_move: args.to_move,
        labels: args.label.iter().cloned().collect(),
        ended_after: args.ended_after,
        ..Default::default()
    };
    if args.label.iter().any(|(key, value)| request.labels[key] != *value) {
        super::misuse("a match has one value for each label, so give each --label key once");
    }
    let limit = args.limit.map_or(usize::MAX, NonZero::get);
    let matches = tokio::runtime::Runtime::new()?.block_on(async {
        anyhow::Ok(args.server.connect().await?.list_matches(request, limit).await?)
    })?;
    let mut out = std::io::stdout().lock();
    for found in matches {
        match args.json {
            true => writeln!(out, "{}", serde_json::to_string(&found)?)?,
            false => writeln!(out, "{}", printable(line(&found).trim_end()))?,
        }
    }
    Ok(())
}

fn line(found: &proto::Match) -> String {
    let player = |seat: usize| {
        let proto::Player { user_id, name, .. } =
            found.players.get(seat).cloned().unwrap_or_default();
        [user_id, name].into_iter().find(|it| !it.is_empty()).unwrap_or(format!("seat {seat}"))
    };
    let names = |seats: &[u32]| seats.iter().map(|&seat| player(seat as usize)).collect::<Vec<_>>();
    let standing = match found.state() {
        MatchState::Ended if found.winners.is_empty() => {
            found.end_reason().as_str_name().trim_start_matches("END_REASON_").to_lowercase()
        }
        MatchState::Ended => format!("won by {}", names(&found.winners).join(" and ")),
        MatchState::Playing if !found.to_move.is_empty() => {
            let by = found.deadline.map(|it| format!(" by {}", time_text(it))).unwrap_or_default();
            format!("hole {}: {} to move{by}", found.hole, names(&found.to_move).join(" and "))
        }
        MatchState::Playing => "playing".into(),
        MatchState::Waiting | MatchState::Unspecified => "waiting".into(),
    };
    let seat = |seat| match found.totals.get(seat) {
        Some(total) => format!("{} {total}", player(seat)),
        None => player(seat),
    };
    let players: Vec<_> = (0..found.players.len()).map(seat).collect();
    let labels: Vec<_> = found.labels.iter().map(|(key, value)| format!("{key}={value}")).collect();
    format!(
        "{}  {:20}  {:10}  {standing}  ({})  {}",
        found.match_id,
        found.create_time.map_or("-".into(), |time| time_text(time).to_string()),
        found.rules.as_ref().map_or("", |rules| &rules.name),
        players.join(", "),
        labels.join(" "),
    )
}
