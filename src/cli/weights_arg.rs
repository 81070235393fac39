//! Weights as the command line finds them: by their path, or beside a rules file.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, ensure};

use crate::bots::{Bot, Expert, Weights};
use crate::rules::Rules;

pub(super) fn read(path: &Path) -> anyhow::Result<Weights> {
    let read = || -> anyhow::Result<Weights> {
        let mut bytes = Vec::new();
        File::open(path)?.take(Weights::MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        Ok(Weights::from_bytes(&bytes)?)
    };
    read().with_context(|| path.display().to_string())
}

/// The weights in a file, which must fit this table.
pub(super) fn fitting(path: &Path, rules: &Rules, seats: usize) -> anyhow::Result<Weights> {
    let (weights, path) = (read(path)?, path.display());
    ensure!(weights.fit(rules), "{path} was trained for other rules than {}", rules.name());
    ensure!(weights.seats().contains(&seats), "{path} was not trained for {seats} seats");
    Ok(weights)
}

/// The path in a bot's name, if that is `expert:PATH`.
pub(super) fn path_of(bot: &str) -> Option<&str> {
    bot.split_once(':')
        .filter(|(kind, _)| kind.eq_ignore_ascii_case("expert"))
        .map(|(_, path)| path)
}

/// The expert that plays this table by the weights in a file.
pub(super) fn expert(path: &str, rules: &Arc<Rules>, seats: usize) -> anyhow::Result<Arc<dyn Bot>> {
    let weights = fitting(Path::new(path), rules, seats)?;
    Ok(Arc::new(Expert::with_weights(rules, seats, &weights)))
}

/// Where the weights for a rules file lie.
pub(super) fn beside(rules_file: &Path) -> PathBuf {
    rules_file.with_extension("weights")
}

/// Gives `expert` the weights that lie beside a rules file. The game can be played without them, so
/// bad ones get just a warning.
pub(super) fn register_beside(rules_file: &Path, rules: &Rules) {
    let path = beside(rules_file);
    let problem = match path.is_file().then(|| read(&path)) {
        None => return,
        Some(Ok(weights)) if weights.fit(rules) => return weights.register(),
        Some(Ok(_)) => {
            format!("{}: the rules have changed since `backnine train` made it", path.display())
        }
        Some(Err(error)) => format!("{error:#}"),
    };
    eprintln!("warning: {}", super::plain(&problem));
}
