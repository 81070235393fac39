//! `backnine check-bot`.

mod scene;
mod trial;

use std::io::Write;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use clap::value_parser;

use self::scene::Scene;
use self::trial::{Fault, Trial, Twist};
use super::interview::{Heard, Interview};
use super::program::{self, Output};
use super::{game_arg, plain};
use crate::rules::{Catalog, Rules, Seat, Seats};

/// The holes in a whole match. The second shows that the bot can start afresh.
const HOLES: u32 = 2;
/// The moves that a bot makes from a rare decision on.
const FEW_MOVES: usize = 6;
/// After the bot has hung in this many checks in a row, the rest are left out.
const MAX_HANGS: usize = 3;

/// Put a bot through its games, rare decisions and a dropped connection
///
/// Says what the bot got wrong, and exits with 1 if there is anything.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  backnine check-bot cmd:\"python my_bot.py\"
  backnine check-bot --listen 127.0.0.1:50051     # then start the bot yourself")]
pub(super) struct Args {
    /// cmd:"a program to start". Without it, waits for a bot to dial in
    bot: Option<String>,
    /// Where to wait for that bot
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:50051", conflicts_with = "bot")]
    listen: SocketAddr,
    /// Check this game or rules file; may be repeated [default: each game that the bot claims]
    #[arg(long)]
    game: Vec<String>,
    /// The time for each answer
    #[arg(long, value_name = "MS", default_value_t = 5000, value_parser = value_parser!(u32).range(1..))]
    decision_ms: u32,
    /// How long the bot has to connect
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = program::patience)]
    connect_timeout: Duration,
    /// Write the log of each failed check into this folder, for `replay --ask`
    #[arg(long, value_name = "DIR")]
    logs: Option<PathBuf>,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

struct Check {
    name: String,
    scenes: Vec<Scene>,
    twist: Twist,
}

#[derive(serde::Serialize)]
struct Verdict {
    name: String,
    passed: bool,
    fault: Option<String>,
    log: Option<PathBuf>,
}

impl Verdict {
    fn text(&self, earlier: &[Verdict]) -> String {
        let Some(fault) = &self.fault else { return format!("ok    {}", self.name) };
        // A program's output ends with its error, and one traceback of each is enough.
        let last = fault.lines().last().unwrap_or_default();
        let mut faults = earlier.iter().filter_map(|verdict| verdict.fault.as_ref());
        let repeated = fault.lines().count() > 2 && faults.any(|fault| fault.ends_with(last));
        let fault = if repeated { format!("as above: {}", last.trim()) } else { fault.clone() };
        let log = self.log.as_ref().map(|log| format!("log: {}", log.display()));
        let details = fault.lines().chain(log.as_deref()).map(|line| format!("\n      {line}"));
        format!("FAIL  {}{}", self.name, details.collect::<String>())
    }
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let command = args.bot.as_deref().map(|bot| {
        program::command_of(bot).with_context(|| {
            format!("name a program as cmd:{bot:?}, or name none and have the bot dial in")
        })
    });
    let command = command.transpose()?;
    let named: Vec<_> =
        args.game.iter().map(|game| game_arg::load(game)).collect::<Result<_, _>>()?;
    let mut bot = args.connect(command.as_deref())?;
    let checks = checks(&games(named, bot.hello())?)?;

    let (planned, mut verdicts) = (checks.len(), Vec::new());
    let (time, mut lost, mut hangs) = (Duration::from_millis(args.decision_ms.into()), false, 0);
    for (number, mut check) in (1..).zip(checks) {
        match command.as_deref() {
            _ if !lost => {}
            Some(command) if hangs < MAX_HANGS => bot = args.connect(Some(command))?,
            _ => break,
        }
        for (index, scene) in check.scenes.iter_mut().enumerate() {
            scene.log.header.match_id = format!("check-{number}-{index}");
        }
        let began = Instant::now();
        let fault = Trial { bot: &mut bot, scenes: &mut check.scenes, time }.run(check.twist).err();
        lost = fault.as_ref().is_some_and(|fault| fault.fatal);
        hangs = if lost && began.elapsed() >= time { hangs + 1 } else { 0 };
        let verdict = args.verdict(check, fault)?;
        if !args.json {
            writeln!(std::io::stdout(), "{}", plain(&verdict.text(&verdicts)))?;
        }
        verdicts.push(verdict);
    }
    args.conclude(&verdicts, planned)
}

impl Args {
    fn connect(&self, command: Option<&str>) -> anyhow::Result<Interview> {
        let mut bot = match command {
            Some(command) => Interview::start(command, Output::Kept)?,
            None => Interview::listen(self.listen)?,
        };
        if command.is_none() {
            eprintln!("waiting for a bot on http://{}", bot.address());
        }
        if !matches!(bot.hear(self.connect_timeout)?, Heard::Hello) {
            return Err(bot.failure(&program::never_connected(self.connect_timeout)));
        }
        Ok(bot)
    }

    fn verdict(&self, check: Check, fault: Option<Fault>) -> anyhow::Result<Verdict> {
        let mut log = None;
        if let (Some(dir), Some(fault)) = (&self.logs, &fault) {
            let failed = check.scenes[fault.scene].aborted().log;
            let path = dir.join(format!("{}.jsonl", failed.header.match_id));
            std::fs::create_dir_all(dir)
                .and_then(|()| failed.write(std::io::BufWriter::new(std::fs::File::create(&path)?)))
                .with_context(|| format!("cannot write {}", path.display()))?;
            log = Some(path);
        }
        let fault = fault.map(|fault| fault.message);
        Ok(Verdict { name: check.name, passed: fault.is_none(), fault, log })
    }

    fn conclude(&self, verdicts: &[Verdict], planned: usize) -> anyhow::Result<()> {
        let failed = verdicts.iter().filter(|verdict| !verdict.passed).count();
        let not_run = planned - verdicts.len();
        if self.json {
            let all = serde_json::json!({ "passed": failed == 0, "not_run": not_run, "checks": verdicts });
            writeln!(std::io::stdout(), "{all:#}")?;
        } else if failed == 0 {
            writeln!(std::io::stdout(), "\nAll {planned} checks passed.")?;
        }
        match (failed, not_run) {
            (0, _) => Ok(()),
            (_, 0) => bail!("{failed} of {planned} checks failed"),
            _ => bail!("{failed} of {planned} checks failed, and {not_run} were not run"),
        }
    }
}

/// The games to check: those named, which the bot must claim, or else all that it claims.
fn games(named: Vec<Arc<Rules>>, hello: &crate::proto::Hello) -> anyhow::Result<Vec<Arc<Rules>>> {
    let claims = |name: &str| hello.games.is_empty() || hello.games.iter().any(|game| game == name);
    if let Some(rules) = named.iter().find(|rules| !claims(rules.name())) {
        bail!("the bot does not claim {}; it claims {}", rules.name(), hello.games.join(", "));
    }
    if !named.is_empty() {
        return Ok(named);
    }
    let catalog = Catalog::built_in();
    if let Some(name) = hello.games.iter().find(|name| catalog.get(name).is_none()) {
        let all: Vec<_> = catalog.iter().map(|rules| rules.name()).collect();
        bail!(
            "the bot claims {name:?}, which is no built-in game ({}); give its rules file with --game",
            all.join(", ")
        );
    }
    Ok(catalog.iter().filter(|rules| claims(rules.name())).cloned().collect())
}

fn checks(games: &[Arc<Rules>]) -> anyhow::Result<Vec<Check>> {
    let games = games.iter().map(|rules| rules.with_holes(HOLES).map(Arc::new));
    let games: Vec<_> = games.collect::<Result<_, _>>()?;
    let mut checks = Vec::new();
    let mut add = |name: String, scenes, twist| checks.push(Check { name, scenes, twist });
    for rules in &games {
        let mut counts = vec![*rules.seat_counts().start(), *rules.seat_counts().end()];
        counts.dedup();
        for (index, seats) in counts.into_iter().enumerate() {
            let own = Seats::only(Seat::new(index * (seats - 1)));
            let name = format!("{}: a match at {seats} seats", rules.name());
            add(name, vec![Scene::new(rules, seats, own, 0)], Twist::None);
        }
        for (moment, scene) in Scene::rare(rules) {
            add(
                format!("{}: {moment}", rules.name()),
                vec![scene.cut_short(FEW_MOVES)],
                Twist::None,
            );
        }
    }
    let short = |number: usize, own| {
        let rules = &games[number % games.len()];
        Scene::new(rules, *rules.seat_counts().start(), own, number as u64).cut_short(FEW_MOVES)
    };
    let one = Seats::below(1);
    add("many matches at once".into(), (0..8).map(|n| short(n, one)).collect(), Twist::None);
    add("two seats of one match".into(), vec![short(0, Seats::below(2))], Twist::None);
    for (name, twist) in [
        ("a heartbeat", Twist::Heartbeat),
        ("an invitation to add a nonce", Twist::Invitation),
        ("a refused move", Twist::Refusal),
        ("a dropped connection", Twist::Drop),
    ] {
        add(name.into(), vec![short(0, one)], twist);
    }
    Ok(checks)
}
