//! `backnine train`, and the commands that read its weights.

use std::fs;

use crate::logs::Logs;
use crate::run::backnine;

const HOUSE: &str = "extends = 'golf-4'\ngrid.columns = 3\n";

/// A folder with a rules file, its weights and two logs.
fn trained() -> (Logs, String, String) {
    let folder = tempfile::tempdir().unwrap();
    let draft = folder.path().join("house.toml");
    fs::write(&draft, HOUSE).unwrap();
    let logs = Logs::new(draft.to_str().unwrap(), "greedy,greedy");
    let (rules, weights) = (logs.path("house.toml"), logs.path("house.weights"));
    fs::write(&rules, HOUSE).unwrap();
    assert_eq!(backnine(&["train", "--game", &rules, "--holes", "20"]).success().trim(), weights);
    (logs, rules, weights)
}

fn warnings(game: &str, bots: &str) -> String {
    let run =
        backnine(&["arena", "--game", game, "--bots", bots, "--matches", "2", "--holes", "1"]);
    let stderr = run.stderr.clone();
    run.success();
    stderr
}

#[test]
fn expert_uses_the_weights_beside_a_rules_file_while_they_fit() {
    let (_logs, rules, weights) = trained();
    assert!(!warnings(&rules, "expert,greedy").contains("plays as search"));

    fs::write(&rules, format!("{HOUSE}hole.last_turn = false")).unwrap();
    let stale = warnings(&rules, "expert,greedy");
    assert!(
        stale.contains("the rules have changed") && stale.contains("plays as search"),
        "{stale}"
    );

    fs::write(&weights, "B9WGHTS").unwrap();
    assert!(warnings(&rules, "greedy,greedy").contains("damaged"));
}

#[test]
fn a_review_judges_by_the_weights_that_it_is_given() {
    let (logs, _, weights) = trained();
    assert!(backnine(&["review", &logs.first()]).success().contains("as search judges"));
    let judged = backnine(&["review", &logs.first(), "--weights", &weights]).success();
    assert!(judged.contains("as expert judges"));
    let other = Logs::new("golf-4", "greedy,greedy");
    backnine(&["review", &other.first(), "--weights", &weights]).fails(1, "other rules");
}

#[test]
fn train_refuses_at_once_what_it_could_not_finish() {
    let (logs, rules, _) = trained();
    let train = |more: &[&str]| {
        backnine(&[&["train", "--game", &rules, "--holes", "999999999"], more].concat())
    };
    train(&["--out", &rules]).fails(1, "something other than weights");
    assert_eq!(fs::read_to_string(&rules).unwrap(), HOUSE);
    train(&["--out", &logs.path("missing/house.weights")]).fails(1, "cannot write");
    train(&["--out", logs.dir()]).fails(1, "not a file");
    train(&["--seats", "9"]).fails(1, "takes 2 to 8 seats");
}

#[test]
fn training_goes_on_from_weights_in_a_wider_network_and_against_a_bot() {
    let (logs, rules, weights) = trained();
    let train = |name: &str, more: &[&str]| {
        let out = logs.path(name);
        let usual = ["train", "--game", &rules, "--holes", "8", "--from", &weights, "--out", &out];
        backnine(&[&usual, more].concat())
    };
    let bytes = |name| fs::read(logs.path(name)).unwrap();
    train("same", &["--seats", "2"]).success();
    train("wide", &["--seats", "2", "--units", "128"]).success();
    train("response", &["--seats", "2", "--against", "greedy"]).success();
    assert!(bytes("wide").len() > bytes("same").len());
    assert!(bytes("response") != bytes("same"));
    let response = format!("expert:{},greedy", logs.path("response"));
    assert!(!warnings(&rules, &response).contains("plays as search"));
    train("none", &["--seats", "2-3", "--against", "greedy"]).fails(1, "one size of table");
    train("none", &["--units", "100"]).fails(1, "128");
}
