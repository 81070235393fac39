//! Log files for the commands that read them.

use serde_json::Value;
use tempfile::TempDir;

use crate::run::backnine;

/// Two seeded matches of two holes, in a folder of their own.
pub struct Logs(TempDir);

impl Logs {
    pub fn new(game: &str, bots: &str) -> Logs {
        let logs = Logs(TempDir::new().unwrap());
        let matches = ["--matches", "2", "--holes", "2", "--seed", "1", "--logs", logs.dir()];
        backnine(&[&["arena", "--game", game, "--bots", bots], &matches[..]].concat()).success();
        logs
    }

    pub fn dir(&self) -> &str {
        self.0.path().to_str().unwrap()
    }

    /// Any file in the folder.
    pub fn path(&self, name: &str) -> String {
        format!("{}/{name}", self.dir())
    }

    pub fn first(&self) -> String {
        self.path("match-0001.jsonl")
    }

    /// The first log's lines, so that an event's index is its number.
    pub fn lines(&self) -> Vec<Value> {
        parse(&std::fs::read_to_string(self.first()).unwrap())
    }

    /// Writes the first log again, changed.
    pub fn edited(&self, edit: impl FnOnce(&mut Vec<Value>)) -> String {
        let (mut lines, path) = (self.lines(), self.path("edited.jsonl"));
        edit(&mut lines);
        let text: String = lines.iter().map(|line| format!("{line}\n")).collect();
        std::fs::write(&path, text).unwrap();
        path
    }

    /// The number of the first log's first event of this kind.
    pub fn find(&self, kind: &str) -> usize {
        self.lines().iter().position(|line| line.get(kind).is_some()).unwrap()
    }
}

pub fn parse(json_lines: &str) -> Vec<Value> {
    json_lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
