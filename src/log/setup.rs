//! What a log's header means: the game before its first event, and where its shuffles come from.

use std::sync::Arc;

use super::{FORMAT, Lineup};
use crate::game::{Match, Seed, Seeded};
use crate::proto;
use crate::rules::{Card, Counts, Rules};
use crate::wire::{self, Malformed};

/// The longest nonce, in bytes.
pub(crate) const MAX_NONCE: usize = 64;

/// The header of a plain match.
pub(crate) fn header(
    match_id: String,
    rules: &Rules,
    players: Vec<proto::Player>,
    seed: &Seed,
) -> proto::LogHeader {
    let rules = wire::rules_to_proto(rules);
    proto::LogHeader {
        format: format_for(Some(&rules)),
        match_id,
        rules: Some(rules),
        players,
        commitment: seed.commitment().to_vec(),
        seed: seed.0.to_vec(),
        ..Default::default()
    }
}

/// The lowest format of a log with these rules.
pub(crate) fn format_for(rules: Option<&proto::Rules>) -> u32 {
    if rules.is_none_or(wire::fits_format_1) { 1 } else { 2 }
}

/// A checked header.
pub(crate) struct Setup {
    rules: Arc<Rules>,
    pub seed: Seed,
    stacked: Vec<Vec<Card>>,
}

impl Setup {
    pub fn new(header: &proto::LogHeader) -> Result<Setup, Malformed> {
        if header.format > FORMAT {
            let format = header.format;
            return Err(Malformed(format!(
                "this is log format {format}, and this Backnine reads format {FORMAT}; upgrade it"
            )));
        }
        let rules =
            header.rules.clone().ok_or_else(|| Malformed("the header has no rules".into()))?;
        let rules = wire::rules_from_proto(rules)
            .map_err(|error| Malformed(format!("the header's rules: {error}")))?;
        Setup::with_rules(header, Arc::new(rules))
    }

    /// For a caller that has the header's rules already.
    pub fn with_rules(header: &proto::LogHeader, rules: Arc<Rules>) -> Result<Setup, Malformed> {
        let seed = Seed(
            header.seed[..]
                .try_into()
                .map_err(|_| Malformed("the seed must have 32 bytes".into()))?,
        );
        let (seats, practice) = (header.players.len(), header.practice.as_ref());
        let game = undealt(rules, seats, practice.and_then(|practice| practice.dealer))?;
        let decks = practice.map_or(&[][..], |practice| &practice.decks);
        let holes = game.rules().spec().r#match.max_holes as usize;
        if decks.len() > holes {
            return Err(Malformed(format!(
                "{} stacked decks are more than the cap of {holes} holes",
                decks.len()
            )));
        }
        let stacked = decks.iter().map(|deck| stacked(&game, deck)).collect::<Result<_, _>>()?;
        Ok(Setup { rules: game.rules().clone(), seed, stacked })
    }

    /// The game before its first card, and its shuffles, for these players.
    pub fn table(&self, lineup: &Lineup) -> Result<(Match, Seeded), Malformed> {
        let game = undealt(self.rules.clone(), lineup.players().len(), lineup.dealer())?;
        Ok((game, Seeded::new(&self.seed, lineup.nonces()).stacked(self.stacked.clone())))
    }
}

fn undealt(rules: Arc<Rules>, seats: usize, dealer: Option<u32>) -> Result<Match, Malformed> {
    let game = match dealer {
        Some(dealer) => Match::with_dealer(rules, seats, dealer),
        None => Match::new(rules, seats),
    };
    game.map_err(|error| Malformed(error.to_string()))
}

fn stacked(game: &Match, top: &proto::StackedDeck) -> Result<Vec<Card>, Malformed> {
    let rules = game.rules();
    let mut left: Counts = rules.deck(game.seats().len()).iter().copied().collect();
    let (held, cards) = (left, wire::cards_from_names(rules, &top.cards)?);
    for &card in &cards {
        let (name, held) = (rules.card_name(card), held[card]);
        let too_many = || {
            Malformed(format!(
                "a stacked deck has more of the card {name} than the {held} in the deck"
            ))
        };
        left[card] = left[card].checked_sub(1).ok_or_else(too_many)?;
    }
    Ok(cards)
}
