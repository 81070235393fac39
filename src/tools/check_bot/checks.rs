//! Which checks a bot gets.

use std::sync::Arc;

use anyhow::bail;

use super::run::InjectedFault;
use super::scenario::Scenario;
use crate::proto::Hello;
use crate::rules::{Catalog, Rules, Seat, Seats};

/// The holes in a whole match. The second shows that the bot can start afresh.
const HOLES: u32 = 2;
/// The moves that a bot makes in a short check.
const FEW_MOVES: usize = 6;

/// Some matches that the bot plays at once.
pub(super) struct Check {
    pub name: String,
    pub scenarios: Vec<Scenario>,
    pub fault: Option<InjectedFault>,
}

/// The games to check: those named, which the bot must claim, or else all that it claims.
pub(super) fn games(named: Vec<Arc<Rules>>, hello: &Hello) -> anyhow::Result<Vec<Arc<Rules>>> {
    let claims = |name: &str| hello.games.is_empty() || hello.games.iter().any(|game| game == name);
    if let Some(rules) = named.iter().find(|rules| !claims(rules.name())) {
        bail!("the bot does not claim {}; it claims {}", rules.name(), hello.games.join(", "));
    }
    let unclaimed = |rules: &Rules| {
        rules.extra_moves().find(|name| !hello.moves.iter().any(|it| it.eq_ignore_ascii_case(name)))
    };
    let catalog = Catalog::built_in();
    let listed =
        hello.games.iter().filter(|_| named.is_empty()).filter_map(|name| catalog.get(name));
    for rules in named.iter().cloned().chain(listed) {
        if let Some(name) = unclaimed(&rules) {
            bail!(
                "{} has the move {name:?}, which the bot does not name in Hello.moves",
                rules.name()
            );
        }
    }
    if !named.is_empty() {
        return Ok(named);
    }
    if let Some(name) = hello.games.iter().find(|name| catalog.get(name).is_none()) {
        let all: Vec<_> = catalog.iter().map(|rules| rules.name()).collect();
        bail!(
            "the bot claims {name:?}, which is no built-in game ({}); give its rules file with --game",
            all.join(", ")
        );
    }
    Ok(catalog
        .iter()
        .filter(|rules| claims(rules.name()) && unclaimed(rules).is_none())
        .cloned()
        .collect())
}

/// Every check for these games, in the order in which they run.
pub(super) fn all(games: &[Arc<Rules>]) -> anyhow::Result<Vec<Check>> {
    let games = games.iter().map(|rules| rules.with_holes(HOLES).map(Arc::new));
    let games: Vec<_> = games.collect::<Result<_, _>>()?;
    let mut checks = Vec::new();
    let mut add = |name: String, scenarios, fault| checks.push(Check { name, scenarios, fault });
    for rules in &games {
        let mut counts = vec![*rules.seat_counts().start(), *rules.seat_counts().end()];
        counts.dedup();
        for (index, seats) in counts.into_iter().enumerate() {
            let own = Seats::only(Seat::new(index * (seats - 1)));
            let name = format!("{}: a match at {seats} seats", rules.name());
            add(name, vec![Scenario::new(rules, seats, own, 0)], None);
        }
        for (situation, scenario) in Scenario::rare(rules) {
            add(
                format!("{}: {situation}", rules.name()),
                vec![scenario.cut_short(FEW_MOVES)],
                None,
            );
        }
    }
    let short = |number: usize, own| {
        let rules = &games[number % games.len()];
        Scenario::new(rules, *rules.seat_counts().start(), own, number as u64).cut_short(FEW_MOVES)
    };
    let one = Seats::below(1);
    add("many matches at once".into(), (0..8).map(|n| short(n, one)).collect(), None);
    add("two seats of one match".into(), vec![short(0, Seats::below(2))], None);
    for (name, fault) in [
        ("a heartbeat", InjectedFault::Heartbeat),
        ("an invitation to add a nonce", InjectedFault::Invitation),
        ("a refused move", InjectedFault::Refusal),
        ("a dropped connection", InjectedFault::Disconnect),
    ] {
        add(name.into(), vec![short(0, one)], Some(fault));
    }
    Ok(checks)
}
