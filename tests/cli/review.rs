//! `backnine review`.

use serde_json::Value;

use crate::logs::Logs;
use crate::run::backnine;

#[test]
fn a_review_names_each_mistake_with_what_its_seat_knew() {
    let logs = Logs::new("play-nine", "greedy,random");
    let text = backnine(&["review", &logs.first()]).success();
    assert!(text.contains("The worst mistakes, as expert judges them"), "{text}");
    assert_eq!(text.matches("; best was ").count(), 10);
    assert!(text.contains('?') && text.contains(" on the pile"), "{text}");
}

#[test]
fn one_seats_review_lists_only_its_decisions() {
    let logs = Logs::new("golf-4", "greedy,random");
    let json = backnine(&["review", &logs.first(), "--seat", "0", "--json"]).success();
    let review: Value = serde_json::from_str(&json).unwrap();
    let decisions = review["decisions"].as_array().unwrap();
    assert!(decisions.iter().all(|decision| decision["seat"] == 0));
    assert_eq!(review["seats"][0]["decisions"], decisions.len());
    let all = backnine(&["review", &logs.first(), "--seat", "0", "--all"]).success();
    assert_eq!(all.matches(", event ").count(), decisions.len());
}

#[test]
fn a_missing_seat_and_a_wrong_log_are_refused() {
    let logs = Logs::new("golf-4", "greedy,random");
    backnine(&["review", &logs.first(), "--seat", "2"]).fails(1, "the seats run from 0 to 1");
    let wrong = logs.edited(|lines| drop(lines.remove(9)));
    backnine(&["review", &wrong]).fails(1, "line 10");
}
