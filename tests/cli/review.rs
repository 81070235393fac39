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

fn json(args: &[&str]) -> Value {
    serde_json::from_str(&backnine(&[args, &["--json"]].concat()).success()).unwrap()
}

#[test]
fn a_folders_review_sums_one_players_costs_as_the_table_of_decisions_has_them() {
    let logs = Logs::new("golf-6", "greedy,mine=random");
    let summary = json(&["review", logs.dir(), "--player", "mine"]);
    assert_eq!([&summary["matches"], &summary["holes"]], [2, 4]);

    let table = backnine(&["export", "--decisions", "--costs", logs.dir()]).success();
    let mut rows = csv::Reader::from_reader(table.as_bytes());
    let rows = rows.deserialize::<std::collections::HashMap<String, String>>().map(Result::unwrap);
    let (mut cost, mut took) = (0.0, 0.0);
    for row in rows.filter(|row| row["player"] == "mine") {
        let own: f64 = row["cost"].parse().unwrap();
        assert_eq!(
            own == 0.0,
            (&row["move"], &row["slot"]) == (&row["best_move"], &row["best_slot"])
        );
        cost += own;
        if own >= 0.25 && row["move"] == "take_discard" && row["best_move"] == "draw_stock" {
            took += own;
        }
    }
    let kinds = summary["kinds"].as_array().unwrap();
    let kind =
        kinds.iter().find(|it| it["kind"] == "took the pile's card instead of drawing").unwrap();
    for (summed, strokes) in [(&summary, cost), (kind, took)] {
        assert!((summed["cost_per_hole"].as_f64().unwrap() - strokes / 4.0).abs() < 0.001);
    }
    backnine(&["review", logs.dir(), "--player", "me"])
        .fails(1, r#"the players are "greedy", "mine""#);
}

#[test]
fn saved_positions_are_a_suite_that_a_better_bot_passes() {
    let logs = Logs::new("golf-6", "greedy,random");
    let file = logs.path("worst.txt");
    backnine(&["review", logs.dir(), "--player=random", "--worst=8", "--save", &file]).success();
    let expert = json(&["suite", &file, "expert", "--max-cost=0.5"]);
    assert_eq!((&expert["positions"], &expert["passed"]), (&8.into(), &true.into()));

    let program = crate::stdio::script(logs.dir().as_ref(), crate::stdio::FIRST_MOVE);
    let plain = json(&["suite", &file, &program]);
    assert!(plain["mean_cost"].as_f64() > expert["mean_cost"].as_f64());
    backnine(&["suite", &file, &program, "--max-cost=0"]).fails(1, "the mean cost is above 0");

    let text = std::fs::read_to_string(&file).unwrap();
    std::fs::write(&file, format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
    assert_eq!(json(&["suite", &file, "expert"]), expert);
    std::fs::write(&file, text + "rubbish\n").unwrap();
    backnine(&["suite", &file, "expert"]).fails(1, "line 17");
}
