//! `backnine train`.

use std::io::{self, Read, Write};
use std::num::NonZero;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, ensure};
use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};
use tempfile::NamedTempFile;

use super::{game_arg, plain, weights_arg};
use crate::bots::{Bot, BotName, Trainer, Training, Weights};
use crate::rules::{Catalog, Rules};

/// Teach expert a game by self-play, and write its weights
///
/// Every command that is given GAME.toml also reads the GAME.weights beside it, and so does `serve
/// --games`. The same arguments give the same file on any machine.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  backnine train --game our-rules.toml
  backnine arena --game our-rules.toml --bots expert,search --matches 200

  backnine train --game play-nine --seats 2 --holes 500000 --out mine.weights
  backnine arena --game play-nine --bots expert:mine.weights,expert --matches 200")]
pub(super) struct TrainArgs {
    /// A game's name, or the path of a rules file
    #[arg(long)]
    game: String,
    /// How many holes to play in all
    #[arg(long, default_value_t = 50_000, value_parser = clap::value_parser!(u64).range(1..=1_000_000_000))]
    holes: u64,
    /// Learn only this size of table, or a range such as 3-6 [default: every size that the rules allow]
    #[arg(long, value_parser = parse_seats)]
    seats: Option<RangeInclusive<usize>>,
    /// Start from these weights, and not from random ones
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// The units in each layer: 64, 128 or 256 [default: those of --from, or 64]
    #[arg(long)]
    units: Option<usize>,
    /// Learn a best response to this built-in bot or expert:PATH, which plays every other seat
    #[arg(long, value_name = "BOT", requires = "seats")]
    against: Option<String>,
    /// Fixes the first weights and the cards. No match or arena is ever dealt from it
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The most threads to use [default: one for each core]
    #[arg(long)]
    threads: Option<NonZero<u8>>,
    /// Where to write the weights [default: beside the rules file, or NAME.weights]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub(super) fn run(args: TrainArgs) -> anyhow::Result<()> {
    let rules = game_arg::load(&args.game)?;
    let from = args.from.as_deref().map(weights_arg::read).transpose()?;
    let against = match (&args.against, &args.seats) {
        (Some(name), Some(seats)) => Some(opponent(name, &rules, seats)?),
        _ => None,
    };
    let training = Training {
        seats: args.seats,
        holes: args.holes,
        seed: args.seed,
        units: args.units,
        from: from.as_ref(),
        against,
    };
    let mut trainer = Trainer::new(&rules, training)?;
    let path = args.out.unwrap_or_else(|| match Catalog::built_in().find(&args.game) {
        Ok(_) => format!("{}.weights", rules.name()).into(),
        Err(_) => weights_arg::beside(Path::new(&args.game)),
    });
    let cannot = || format!("cannot write {}", path.display());
    // A bad path must fail now, and not after minutes of training.
    drop(replacement_file(&path).with_context(cannot)?);

    let template = "{bar:30} {human_pos}/{human_len} holes, {eta} left  {wide_msg}";
    let bar = ProgressBar::new(args.holes)
        .with_style(ProgressStyle::with_template(template)?)
        .with_finish(ProgressFinish::AndClear);
    let threads = args.threads.map_or(0, |threads| threads.get().into());
    let start = Instant::now();
    rayon::ThreadPoolBuilder::new().num_threads(threads).build()?.install(|| {
        while let Some(played) = trainer.advance() {
            bar.set_position(played);
            bar.set_message(format!("error {:.2} strokes", trainer.error()));
        }
    });
    drop(bar);

    let bytes = trainer.weights().to_bytes();
    Weights::from_bytes(&bytes).ok().context("the training did not settle; try another --seed")?;
    let write = || -> anyhow::Result<()> {
        let mut file = replacement_file(&path)?;
        file.write_all(&bytes)?;
        file.persist(&path)?;
        Ok(())
    };
    write().with_context(cannot)?;
    let (holes, time, size) = (args.holes, HumanDuration(start.elapsed()), bytes.len() / 1000);
    eprintln!("played {holes} holes of {} in {time}; the weights take {size} kB", rules.name());
    Ok(writeln!(io::stdout(), "{}", plain(&path.display().to_string()))?)
}

fn parse_seats(text: &str) -> Result<RangeInclusive<usize>, &'static str> {
    let (fewest, most) = text.split_once('-').unwrap_or((text, text));
    match (fewest.parse::<usize>(), most.parse::<usize>()) {
        (Ok(fewest), Ok(most)) if fewest <= most => Ok(fewest..=most),
        _ => Err("give a number of seats, or a rising range such as 3-6"),
    }
}

fn opponent(
    name: &str,
    rules: &Arc<Rules>,
    seats: &RangeInclusive<usize>,
) -> anyhow::Result<Arc<dyn Bot>> {
    ensure!(seats.start() == seats.end(), "--against needs one size of table, as in --seats 2");
    let bot = match weights_arg::path_of(name) {
        Some(path) => weights_arg::expert(path, rules, *seats.start())?,
        None => name.parse::<BotName>()?.build(rules, *seats.start()),
    };
    if let Some(notice) = bot.notice() {
        eprintln!("note: {notice}");
    }
    Ok(bot)
}

/// A temporary file that can replace this one, which must be absent, empty or weights.
fn replacement_file(path: &Path) -> anyhow::Result<NamedTempFile> {
    if path.exists() {
        ensure!(path.is_file(), "it is not a file; name one with --out");
        let mut start = Vec::new();
        std::fs::File::open(path)?.take(16).read_to_end(&mut start)?;
        let replaceable = start.is_empty() || start.starts_with(Weights::MAGIC);
        ensure!(replaceable, "it holds something other than weights; name another with --out");
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    // A server that runs as another user must be able to read it.
    let permissions = std::os::unix::fs::PermissionsExt::from_mode(0o666);
    Ok(tempfile::Builder::new()
        .permissions(permissions)
        .tempfile_in(folder.unwrap_or(Path::new(".")))?)
}
