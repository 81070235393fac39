//! The tools, and their arguments. The comments on the fields are what the assistant reads.

use rmcp::handler::server::common::{schema_for_empty_input, schema_for_input};
use rmcp::model::{Tool, ToolAnnotations};
use rmcp::schemars::JsonSchema;
use serde::Deserialize;

pub(super) fn tools() -> Vec<Tool> {
    let games = "Lists the games, and the bots that can be opponents.";
    let reads = |tool: Tool| tool.annotate(ToolAnnotations::new().read_only(true));
    let adds = |tool: Tool| tool.annotate(ToolAnnotations::new().destructive(false));
    vec![
        reads(Tool::new("list_games", games, schema_for_empty_input())),
        reads(tool::<GetRules>("get_rules", "Gives a game's rules and scoring.")),
        adds(tool::<CreateMatch>(
            "new_match",
            "Starts a match in which you have seat 0, and shows your table.",
        )),
        adds(tool::<JoinMatch>(
            "join_match",
            "Takes a seat in someone else's match, and shows your table.",
        )),
        reads(tool::<GetTable>(
            "get_table",
            "Shows what just happened, your table and your legal moves. It waits a while for your turn.",
        )),
        adds(tool::<MakeMove>(
            "make_move",
            "Makes one of your legal moves, and shows your table at your next decision.",
        )),
        reads(tool::<ReplayLog>(
            "replay_log",
            "Tells a finished match event by event, or shows its table after one event.",
        )),
        reads(tool::<ReviewLog>(
            "review_log",
            "Lists a finished match's worst mistakes, and splits its result into luck and skill.",
        )),
    ]
}

fn tool<T: JsonSchema + 'static>(name: &'static str, description: &'static str) -> Tool {
    Tool::new(name, description, schema_for_input::<T>().expect("the arguments are a struct"))
}

#[derive(Deserialize, JsonSchema)]
#[schemars(crate = "rmcp::schemars")]
#[serde(deny_unknown_fields)]
pub(super) struct GetRules {
    /// A game's name. Default: play-nine.
    pub game: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(crate = "rmcp::schemars")]
#[serde(deny_unknown_fields)]
pub(super) struct CreateMatch {
    /// A game's name. Default: play-nine.
    pub game: Option<String>,
    /// The other seats: bots by name, or "open" for whoever joins. Default: one greedy.
    pub opponents: Option<Vec<String>>,
    /// How many holes to play. Default: as the rules say.
    pub holes: Option<u32>,
    /// Fixes the cards, which makes it a practice match.
    pub seed: Option<u64>,
    /// Your name at the table. Default: assistant.
    pub name: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(crate = "rmcp::schemars")]
#[serde(deny_unknown_fields)]
pub(super) struct JoinMatch {
    /// The match.
    pub match_id: String,
    /// A seat's token, to take that seat or come back to it. Default: take an open seat.
    pub token: Option<String>,
    /// Your name at the table. Default: assistant.
    pub name: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(crate = "rmcp::schemars")]
#[serde(deny_unknown_fields)]
pub(super) struct GetTable {
    /// Default: the match that you sat down at last.
    pub match_id: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(crate = "rmcp::schemars")]
#[serde(deny_unknown_fields)]
pub(super) struct MakeMove {
    /// One of the legal moves, such as "draw" or "swap 3".
    pub r#move: String,
    /// Why, for the log. Others can read it once the match is over.
    pub note: Option<String>,
    /// Default: the match that you sat down at last.
    pub match_id: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(crate = "rmcp::schemars")]
#[serde(deny_unknown_fields)]
pub(super) struct ReplayLog {
    /// A match that is over. Default: the one that you sat down at last.
    pub match_id: Option<String>,
    /// The path of a log file, in place of a match.
    pub path: Option<String>,
    /// Show the cards that this seat saw. Default: your seat, or else only public cards.
    pub seat: Option<u32>,
    /// Show the table after this event, in place of the story.
    pub at: Option<u32>,
    /// The first event to tell; 200 are told at a time. Default: 1.
    pub from: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(crate = "rmcp::schemars")]
#[serde(deny_unknown_fields)]
pub(super) struct ReviewLog {
    /// A match that is over. Default: the one that you sat down at last.
    pub match_id: Option<String>,
    /// The path of a log file, in place of a match.
    pub path: Option<String>,
    /// List this seat's mistakes. Default: your seat's, or else every seat's.
    pub seat: Option<u32>,
}
