use super::sample::{join, plain, played, text, thin};
use crate::game::{EndReason, Seed};
use crate::log::{Log, LogFile, Replay, Verdict};
use crate::proto::{self, event::Kind};
use crate::rules::Catalog;
use crate::wire;

fn check(lines: &[&str]) -> proto::VerifyLogResponse {
    let file = Log::read(lines.join("\n").as_bytes()).unwrap();
    file.report(file.verify())
}

fn first(log: &Log, wanted: fn(&Kind) -> bool) -> usize {
    log.events.iter().position(|event| wanted(event.kind.as_ref().unwrap())).unwrap()
}

fn renumbered(mut log: Log) -> Log {
    log.events.iter_mut().zip(1..).for_each(|(event, seq)| event.seq = seq);
    log
}

#[test]
fn every_game_verifies_with_reshuffles_and_resignations() {
    let mut seen = std::collections::HashSet::new();
    for rules in Catalog::built_in().iter() {
        for seats in 2..=4 {
            let log = played(&thin(rules.name(), seats), seats, seats as u64);
            seen.extend(
                log.events.iter().flat_map(|e| e.kind.as_ref().map(std::mem::discriminant)),
            );
            assert_eq!(LogFile::from(log).verify(), Verdict::Complete, "{}", rules.name());
        }
    }
    for kind in [Kind::Reshuffled(Default::default()), Kind::Left(Default::default())] {
        assert!(seen.contains(&std::mem::discriminant(&kind)), "{kind:?}");
    }
}

#[test]
fn a_missing_repeated_or_reordered_line_is_reported_where_it_is() {
    let text = text(&played(&thin("golf-4", 2), 2, 1));
    let lines: Vec<&str> = text.lines().collect();
    let line_of = |lines: &[&str]| check(lines).mismatch.unwrap().line as usize;
    for at in 1..lines.len() - 1 {
        assert_eq!(line_of(&[&lines[..at], &lines[at + 1..]].concat()), at + 1);
        assert_eq!(line_of(&[&lines[..=at], &lines[at..]].concat()), at + 2);
        let mut swapped = lines.clone();
        swapped.swap(at, at + 1);
        assert_eq!(line_of(&swapped), at + 1);
    }
    assert!(!check(&lines[..lines.len() - 1]).complete);
    assert_eq!(line_of(&[&lines[..], &lines[lines.len() - 1..]].concat()), lines.len() + 1);
}

#[test]
fn a_missing_or_repeated_event_is_found_even_if_the_rest_is_renumbered() {
    let log = plain(2);
    for at in 0..log.events.len() - 1 {
        let (mut short, mut long) = (log.clone(), log.clone());
        short.events.remove(at);
        long.events.insert(at, log.events[at].clone());
        assert!(renumbered(short).verify().is_err(), "without {at}");
        assert!(renumbered(long).verify().is_err(), "with {at} twice");
    }
}

#[test]
fn a_changed_card_is_reported_with_what_was_expected() {
    let mut log = plain(1);
    let at = first(&log, |kind| matches!(kind, Kind::Drew(_)));
    let Some(Kind::Drew(drew)) = &mut log.events[at].kind else { unreachable!() };
    let (seat, card) = (drew.seat(), drew.card.replace("Joker".into()).unwrap());
    let mismatch = log.verify().unwrap_err();
    assert_eq!(mismatch.seq as usize, at + 1);
    assert!(mismatch.found.contains("has no card \"Joker\""), "{mismatch}");

    let other = if card == "1" { "2" } else { "1" };
    log.events[at].kind =
        Some(Kind::Drew(proto::Drew { seat: Some(seat), card: Some(other.into()) }));
    let drew = |card| format!(r#"{{"drew":{{"seat":{seat},"card":"{card}"}}}}"#);
    let mismatch = log.verify().unwrap_err();
    assert_eq!((mismatch.expected, mismatch.found), (drew(&*card), drew(other)));
}

#[test]
fn a_changed_score_is_reported_by_its_field() {
    let mut log = plain(1);
    let at = first(&log, |kind| matches!(kind, Kind::HoleScored(_)));
    let Some(Kind::HoleScored(hole)) = &mut log.events[at].kind else { unreachable!() };
    let strokes = hole.scores[1].strokes.replace(-99).unwrap();
    let mismatch = log.verify().unwrap_err();
    assert_eq!(mismatch.expected, format!(".holeScored.scores[1].strokes = {strokes}"));
    assert_eq!(mismatch.found, ".holeScored.scores[1].strokes = -99");
}

#[test]
fn a_deck_that_the_seed_does_not_give_replays_but_does_not_verify() {
    let mut log = plain(1);
    let at = first(&log, |kind| matches!(kind, Kind::Dealt(_)));
    let Some(Kind::Dealt(deal)) = &mut log.events[at].kind else { unreachable!() };
    deal.cards[100..].rotate_left(1);
    assert!(log.verify().unwrap_err().found.starts_with(".dealt.cards[10"));
    assert_eq!(Replay::new(&log).unwrap().run_to(u32::MAX), Ok(()));

    let Some(Kind::Dealt(deal)) = &mut log.events[at].kind else { unreachable!() };
    deal.cards[100..].fill("-5".into());
    let mismatch = Replay::new(&log).unwrap().run_to(u32::MAX).unwrap_err();
    assert_eq!(mismatch.found, "a \"-5\" too many");
}

#[test]
fn the_seed_must_match_the_commitment_and_the_nonces_the_deal() {
    let (mut seed, mut nonce) = (plain(1), plain(1));
    seed.header.commitment = Seed::from_number(2).commitment().into();
    assert_eq!(seed.verify().unwrap_err().seq, 0);
    nonce.events[0].kind = Some(join(1, "Bo"));
    assert!(nonce.verify().unwrap_err().seq <= 3);
}

#[test]
fn nobody_joins_once_the_cards_are_out() {
    let mut log = plain(1);
    let at = first(&log, |kind| matches!(kind, Kind::Drew(_)));
    log.events.insert(at, proto::Event { kind: Some(join(0, "Bo")), ..Default::default() });
    assert_eq!(renumbered(log).verify().unwrap_err().seq as usize, at + 1);
}

#[test]
fn a_match_may_be_stopped_before_the_deal_or_at_a_decision_but_not_in_a_score() {
    let whole = plain(1);
    let turn = first(&whole, |kind| matches!(kind, Kind::Drew(_)));
    let score = first(&whole, |kind| matches!(kind, Kind::HoleScored(_)));
    for (kept, allowed) in [(0, true), (1, true), (turn, true), (score, false)] {
        let mut log = whole.clone();
        log.events.truncate(kept);
        let game = log.verify().unwrap();
        let stop = game.decide_stop(EndReason::Aborted).unwrap();
        log.push(wire::event_to_proto(game.rules(), &Seed::from_number(1), &stop));
        assert_eq!(log.verify().is_ok(), allowed, "after {kept}");
    }
}

#[test]
fn only_a_practice_log_may_stop_at_a_decision() {
    let mut log = plain(1);
    log.events.truncate(first(&log, |kind| matches!(kind, Kind::Drew(_))));
    assert_eq!(LogFile::from(log.clone()).verify(), Verdict::Truncated);
    log.header.practice = Some(Default::default());
    assert_eq!(LogFile::from(log).verify(), Verdict::Unfinished);
}

#[test]
fn a_practice_log_may_stop_between_holes_but_not_just_short_of_its_end() {
    let whole = plain(1);
    let one_hole = 1 + first(&whole, |kind| matches!(kind, Kind::HoleScored(_)));
    let all_but_the_end = whole.events.len() - 1;
    for (kept, verdict) in [(one_hole, Verdict::Unfinished), (all_but_the_end, Verdict::Truncated)]
    {
        let mut log = whole.clone();
        log.events.truncate(kept);
        assert_eq!(LogFile::from(log.clone()).verify(), Verdict::Truncated);
        log.header.practice = Some(Default::default());
        assert_eq!(LogFile::from(log).verify(), verdict);
    }
}

#[test]
fn an_unknown_kind_of_event_is_skipped_and_counted() {
    let mut log = plain(1);
    log.events.insert(first(&log, |kind| matches!(kind, Kind::Drew(_))), Default::default());
    let file = LogFile::from(renumbered(log));
    let report = file.report(file.verify());
    assert!(report.complete && report.summary.ends_with("skipped 1 of unknown kinds"));
}
