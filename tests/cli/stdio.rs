//! `stdio:` programs, and `backnine bot`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::Value;

use crate::arena::{arena, parsed};
use crate::run::{Listening, backnine, command};
use crate::stand_in::{eventually, finish, signal};

/// Answers `$line` with its first legal move, which comes first in it.
pub const FIRST_MOVE: &str = r#"move=${line#*\[\"}; echo "${move%%\"*}""#;

/// A bot that runs this shell code for each decision. Its name has no space.
pub fn script(dir: &Path, code: &str) -> String {
    let path = dir.join("bot.sh");
    fs::write(&path, format!("while read -r line; do {code}; done")).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    format!("stdio:{}", path.display())
}

#[test]
fn a_loop_over_stdin_plays_in_an_arena_and_is_asked_again_as_it_was() {
    let dir = tempfile::tempdir().unwrap();
    let (folder, lines) = (dir.path().display(), dir.path().join("lines"));
    let noted = FIRST_MOVE.replace(
        r#"echo "${move%%\"*}""#,
        r#"printf '{"move": "%s", "note": "hm"}\r\n\n' "${move%%\"*}""#,
    );
    let bot =
        script(dir.path(), &format!("printf '%s\\n' \"$line\" >> {}; {noted}", lines.display()));
    let args = format!(
        "--game golf-4 --bots {bot},greedy --matches 2 --holes 1 --json --decision-ms 600000"
    );
    let result = &parsed(arena(&format!("{args} --logs {folder}")))["bots"][0];
    assert_eq!([&result["timeouts"], &result["illegal_moves"]], [0, 0]);

    let read = fs::read_to_string(lines).unwrap();
    let read: Vec<Value> = read.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(result["decisions"], read.len());
    assert_eq!(read.iter().filter(|line| line["rules"]["name"] == "golf-4").count(), 2);
    for line in &read {
        assert_eq!(line["view"]["seat"], line["seat"]);
        assert!(line["text"].as_str().unwrap().contains(line["legal"][0].as_str().unwrap()));
    }
    let log = format!("{folder}/match-0001.jsonl");
    assert!(fs::read_to_string(&log).unwrap().contains(r#""note":"hm""#));
    let diff = parsed(backnine(&["replay", &log, "--diff", &bot, "--exit-code", "--json"]));
    assert!(diff["decisions"].as_u64() > Some(0) && diff["seats"] == serde_json::json!([0]));
}

#[test]
fn a_loop_over_stdin_passes_check_bot() {
    let dir = tempfile::tempdir().unwrap();
    let bot = script(dir.path(), FIRST_MOVE);
    let said =
        backnine(&["check-bot", &bot, "--game", "golf-4", "--decision-ms", "600000"]).success();
    assert!(said.contains("checks passed"), "{said}");
}

#[test]
fn a_program_that_cannot_play_is_told_why() {
    let dir = tempfile::tempdir().unwrap();
    for (code, why) in [
        ("echo thinking", r#"printed "thinking", which is not a move; print one of flip 0"#),
        (r#"echo '{"mov": 1}'"#, "missing field `move`"),
        (r"printf '\377\n'", "not a line of UTF-8"),
        ("echo oops >&2; exit 4", "exited with code 4"),
        ("read -r more; echo flip 0", "answered only when its input was closed; it must flush"),
    ] {
        let bots = format!("{},greedy", script(dir.path(), code));
        let mut arena = command(&["arena", "--bots", &bots, "--decision-ms=600000", "--logs"]);
        let limit = if why.contains("flush") { "1" } else { "600" };
        finish(arena.arg(dir.path()).env("BACKNINE_FIRST_ANSWER", limit).spawn().unwrap())
            .fails(1, why);
    }
    backnine(&["bot", "cmd:true"]).fails(1, "name the program as stdio:\"true\"");
}

#[test]
fn a_bot_on_a_server_finishes_its_match_after_ctrl_c() {
    let (dir, server) = (tempfile::tempdir().unwrap(), Listening::serve(&[]));
    let (asked, gate) = (dir.path().join("asked"), dir.path().join("gate"));
    let waits =
        format!(": > {}; until [ -e {} ]; do sleep 0.1; done", asked.display(), gate.display());
    let program = script(dir.path(), &format!("{waits}; {FIRST_MOVE}"));
    let mut bot =
        command(&["bot", &program, "--name=mine", "--first-answer=600", "--server", &server.url]);
    let mut bot =
        bot.env("XDG_CONFIG_HOME", dir.path()).env_remove("BACKNINE_KEY").spawn().unwrap();
    assert_eq!(crate::run::announced_url(bot.stderr.as_mut().unwrap()), server.url);

    let args =
        "arena --game=golf-4 --bots=mine,greedy --matches=1 --holes=1 --decision-ms=600000 --json";
    let arena = command(&[]).args(args.split(' ')).args(["--server", &server.url]).spawn().unwrap();
    eventually("the bot is asked", || asked.exists());
    signal("INT", bot.id());
    fs::write(gate, "").unwrap();
    finish(bot).success();
    let result = &parsed(finish(arena))["bots"][0];
    assert_eq!([&result["matches"], &result["timeouts"]], [1, 0]);
}
