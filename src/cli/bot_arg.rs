//! A `BOT` on the command line, to put single decisions to.

use std::sync::Arc;

use anyhow::Context;

use super::weights_arg;
use crate::bots::BotName;
use crate::rules::Rules;
use crate::tools::ask::AskedBot;
use crate::tools::bot_process::{OutputMode, Program};
use crate::tools::mock_service::MockService;

/// A program gets the terminal, so that a debugger can run in it.
pub(super) fn start(
    name: &str,
    rules: &Arc<Rules>,
    seats: usize,
    tell_notice: bool,
) -> anyhow::Result<AskedBot> {
    if let Some(program) = Program::parse(name) {
        return Ok(AskedBot::Process(MockService::start(&program, OutputMode::Attached)?.into()));
    }
    let bot = match weights_arg::path_of(name) {
        Some(path) => weights_arg::expert(path, rules, seats)?,
        None => {
            let name: BotName =
                name.parse().context("give a built-in bot, cmd:COMMAND or stdio:COMMAND")?;
            name.build(rules, seats)
        }
    };
    if let Some(notice) = bot.notice().filter(|_| tell_notice) {
        eprintln!("note: {notice}");
    }
    Ok(AskedBot::BuiltIn(bot))
}
