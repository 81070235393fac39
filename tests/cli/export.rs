use std::collections::HashMap;

use serde_json::json;

use crate::logs::Logs;
use crate::run::backnine;

fn table(path: &str) -> Vec<HashMap<String, String>> {
    let text = backnine(&["export", "--decisions", path]).success();
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}

#[test]
fn the_table_has_a_row_for_each_move_with_its_outcome() {
    let logs = Logs::new("play-nine", "greedy,random");
    let (lines, all) = (logs.lines(), table(logs.dir()));
    let (rows, others): (Vec<_>, Vec<_>) =
        all.iter().partition(|row| lines[0]["matchId"] == *row["match_id"]);
    let kinds = ["flipped", "drew", "took", "swapped", "discarded"];
    let moves = lines.iter().filter(|line| kinds.iter().any(|kind| line.get(kind).is_some()));
    assert_eq!((rows.len(), others.is_empty()), (moves.count(), false));

    let at = logs.find("swapped");
    let (swapped, row) =
        (&lines[at]["swapped"], rows.iter().find(|it| it["seq"] == at.to_string()));
    let (row, seat) = (row.unwrap(), swapped["seat"].as_u64().unwrap() as usize);
    assert_eq!((&*row["move"], &*row["slot"]), ("swap", &*swapped["slot"].to_string()));
    assert_eq!(swapped["card"], *row["held_card"]);
    let score = &lines[logs.find("holeScored")]["holeScored"]["scores"][seat];
    assert_eq!(row["hole_strokes"], score["strokes"].to_string());
    assert_eq!(row["final_total"], lines.last().unwrap()["matchEnded"]["totals"][seat].to_string());
}

#[test]
fn a_row_holds_only_cards_that_its_seat_knew() {
    let logs = Logs::new("golf-4", "greedy,random");
    let first = &table(&logs.first())[0];
    assert!(first["hand"].starts_with("[? ? / ") && first["hand"].matches('?').count() == 2);
    assert_eq!(first["other_hands"], "[? ? / ? ?]");
}

#[test]
fn names_and_notes_stay_text_in_the_table() {
    let logs = Logs::new("play-nine", "greedy,random");
    let at = logs.find("flipped");
    let log = logs.edited(|lines| {
        (0..2).for_each(|seat| lines[0]["players"][seat]["name"] = json!("=1+1"));
        lines[at]["remarks"] = json!({"note": "a, \"b\"\nc\u{1b}"});
    });
    let first = &table(&log)[0];
    assert_eq!((&*first["player"], &*first["note"]), ("'=1+1", "a, \"b\"\nc\\u{1b}"));
}

#[test]
fn a_table_with_no_rows_has_the_headings_that_the_manual_lists() {
    let logs = Logs::new("play-nine", "greedy,random");
    let log = logs.edited(|lines| lines.truncate(2));
    let text = backnine(&["export", "--decisions", &log]).success();
    let manual = include_str!("../../docs/log-format.md");
    assert!(text.starts_with("match_id,") && text.lines().count() == 1);
    assert!(text.trim().split(',').all(|column| manual.contains(&format!("`{column}`"))), "{text}");
}

#[test]
fn a_file_or_store_that_is_not_there_is_named() {
    let logs = Logs::new("play-nine", "greedy,random");
    backnine(&["export", "--decisions", &logs.path("lost.jsonl")]).fails(1, "lost.jsonl");
    backnine(&["export", "m", "--store", &logs.path("lost.db")]).fails(1, "lost.db");
    backnine(&["export", "a", "b", "--store", "lost.db"]).fails(2, "--dir or --decisions");
}

#[cfg(unix)]
#[test]
fn the_manuals_commands_run() {
    let bin = std::path::Path::new(env!("CARGO_BIN_EXE_backnine")).display();
    let (folder, mut printed) = (tempfile::tempdir().unwrap(), String::new());
    let page = include_str!("../../docs/debugging.md");
    let blocks = |fence| page.split(fence).skip(1).map(|it: &str| it.split("```").next().unwrap());
    for block in blocks("```sh\n") {
        let script = format!("backnine() {{ '{bin}' \"$@\"; }}\n{block}");
        let mut shell = std::process::Command::new("sh");
        let output = shell.args(["-ec", &script]).current_dir(&folder).output().unwrap();
        assert!(output.status.success(), "{block}{}", String::from_utf8_lossy(&output.stderr));
        printed += &String::from_utf8(output.stdout).unwrap();
    }
    for shown in [0, 2].map(|index| blocks("```text\n").nth(index).unwrap()) {
        assert!(printed.contains(shown), "this is stale:\n{shown}");
    }
}

#[test]
fn a_refused_credential_gets_the_server_s_own_words_and_the_flags_to_use() {
    let server = crate::run::Listening::serve(&[]);
    let run = backnine(&["export", &"0".repeat(32), "--server", &server.url, "--key", "short"]);
    run.fails(1, "too short for a key");
    run.fails(1, "give an API key as --key; `play` and `export` also take a match's --token");
}
