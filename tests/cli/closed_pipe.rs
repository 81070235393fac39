//! Commands whose output nobody reads.

use crate::logs::Logs;
use crate::run::{Listening, backnine, backnine_unread};

#[test]
fn a_check_still_fails_and_a_listing_succeeds() {
    let logs = Logs::new("golf-6", "greedy,random");
    let (log, wrong) = (logs.first(), logs.edited(|lines| drop(lines.remove(9))));
    backnine_unread(&["replay", &log, "--diff=greedy", "--seat=1", "--exit-code"])
        .fails(1, "differs");
    backnine_unread(&["replay", "--verify", &log, &wrong]).fails(1, "1 of 2 logs failed");
    let only_draws = "stdio:sh -c 'while read -r decision; do echo draw; done'";
    backnine_unread(&["check-bot", only_draws, "--game=golf-4"]).fails(1, "checks failed");
    backnine_unread(&["replay", &log]).success();
}

#[test]
fn every_log_is_still_imported_and_exported() {
    let (logs, server) = (Logs::new("golf-6", "greedy,random"), Listening::serve(&[]));
    backnine_unread(&["import", logs.dir(), "--listed", "--server", &server.url]).success();
    let copies = logs.path("copies");
    backnine_unread(&["export", "--all", "--dir", &copies, "--server", &server.url]).success();
    assert_eq!(backnine(&["replay", "--verify", &copies]).success().lines().count(), 2);
}
