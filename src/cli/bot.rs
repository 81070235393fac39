//! `backnine bot`.

use std::io::{self, Write};
use std::time::Duration;

use anyhow::Context;
use tokio_util::sync::CancellationToken;

use super::server_arg::ServerArg;
use super::{interrupt, parse_timeout, plain};
use crate::client::{Client, own_key};
use crate::proto;
use crate::tools::bot_process::Program;
use crate::tools::stdio_bot::{BotNews, StdioBot};

/// Connect a stdio: program to a server, where anyone can seat it by name
///
/// For each decision the program reads a line of JSON, and prints one of its "legal" moves. Ctrl-C
/// finishes the bot's matches first, and a second one quits.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  backnine bot stdio:\"python my_bot.py\" --server 127.0.0.1:50051
  backnine bot stdio:./llm.sh --name llm --game play-nine --max-matches 2")]
pub(super) struct BotArgs {
    /// stdio:"a program to start"
    bot: String,
    /// The bot's name [default: that of the program's script]
    #[arg(long, env = "BACKNINE_BOT_NAME")]
    name: Option<String>,
    /// Play only this game; may be repeated [default: any]
    #[arg(long)]
    game: Vec<String>,
    /// The most matches to play at once [default: no limit]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_matches: Option<u32>,
    /// How long the program may take over its first answer [default: the decision's time, but at
    /// least 10s; 30s with no clock]
    #[arg(long, value_name = "TIME", value_parser = parse_timeout, env = "BACKNINE_FIRST_ANSWER")]
    first_answer: Option<Duration>,
    #[command(flatten)]
    server: ServerArg,
    /// Another command runs this one, and stops it with a signal
    #[arg(long, hide = true)]
    managed: bool,
}

pub(super) fn run(args: BotArgs) -> anyhow::Result<()> {
    let program = Program::parse(&args.bot).filter(|program| program.stdio).with_context(|| {
        let command = Program::parse(&args.bot).map_or(args.bot.clone(), |program| program.command);
        format!("name the program as stdio:{command:?}; a cmd: program connects by itself")
    })?;
    program.check()?;
    let name = args.name.clone().unwrap_or_else(|| program.short_name());
    let key = args.server.key.clone().filter(|key| !key.is_empty()).map_or_else(own_key, Ok)?;
    let drain = if args.managed { CancellationToken::new() } else { interrupt::watch()? };
    let (address, max_matches) = (args.server.address(), args.max_matches.unwrap_or(0));
    let bot = StdioBot {
        command: program.command,
        hello: proto::Hello {
            name: name.clone(),
            games: args.game,
            // Its moves are text from a list, so it can make any.
            moves: crate::rules::Rules::EXTRA_MOVES.map(String::from).into(),
            max_matches,
            ..Default::default()
        },
        own_group: !args.managed,
        first_answer: args.first_answer,
    };
    let tell = |news: BotNews<'_>| {
        let words = match news {
            BotNews::Connected if args.managed => return,
            BotNews::Connected => format!("{name} is connected to {address}"),
            BotNews::Draining(0) => return,
            BotNews::Draining(seats) => {
                format!("finishing its matches ({seats} left); Ctrl-C again quits")
            }
            BotNews::Refused(proto::Refusal { match_id, decision_id, message, .. }) => format!(
                "warning: the answer to decision {decision_id} of match {match_id} was refused: {message}"
            ),
        };
        // The terminal may have closed.
        let _ = writeln!(io::stderr(), "{}", plain(&words));
    };
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let client = Client::connect(&address, Some(&key), args.server.retry_policy()).await?;
        bot.run(&client, &drain, tell).await
    })
}
