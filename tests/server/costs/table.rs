//! What each RPC can cost. A new RPC needs a row; a new field is tried with no edit here.

use self::Bearer::*;
use self::Cost::*;
use self::Subject::*;

/// The RPC, who calls it, on what, its costs, and a request in JSON that it accepts.
///
/// In the request, `$MATCH` is the subject's id, `$NEW` a new random id, `$DECISION` and `$MOVE` the
/// first seat's, `$RULES` a `RulesSource`, `$HAND` a hand under them, `$PLAYERS` two reserved seats,
/// and `$FILE` a log.
pub type Row = (&'static str, Bearer, Subject, &'static [Cost], &'static str);

#[derive(Clone, Copy)]
pub enum Bearer {
    Key,
    /// The token of the subject's first seat.
    Seat,
}

/// The match that a call is about. All but a finished one are practice matches with a clock.
#[derive(Clone, Copy, PartialEq)]
pub enum Subject {
    Nothing,
    /// Two seats are reserved, and the third is open.
    Waiting,
    Playing,
    Aborted,
    /// Bots have played it. Every row has the same one.
    Finished,
}

/// Every call counts its request and its answer as memory, and opens no file or socket.
#[derive(Clone, Copy, PartialEq)]
pub enum Cost {
    /// Under the largest rules, its work is on the scheduler.
    Cpu,
    /// It counts as a stream while it is open.
    Stream,
    /// It counts as a job while it is open.
    Job,
    /// It adds to the account's stored bytes.
    Disk,
}

const ITS_MATCH: &str = r#"{"matchId": $MATCH}"#;
const ITS_LOG: &str = r#"{"log": {"matchId": $MATCH}}"#;
const A_PAGE: &str = r#"{"pageSize": 500}"#;

#[rustfmt::skip]
pub const TABLE: &[Row] = &[
    ("GameService/ListGames",     Key,  Nothing,  &[Cpu],               A_PAGE),
    ("GameService/GetRules",      Key,  Nothing,  &[Cpu],               r#"{"rules": $RULES}"#),
    ("GameService/ScoreHand",     Key,  Nothing,  &[Cpu],               r#"{"rules": $RULES, "hand": $HAND}"#),
    ("BotService/ListBots",       Key,  Nothing,  &[Cpu],               A_PAGE),
    ("BotService/Play",           Key,  Nothing,  &[Cpu, Stream, Disk], r#"{"hello": {"name": $NEW, "games": ["golf-4"]}}"#),
    ("EnvService/GetLayout",      Key,  Nothing,  &[Cpu],               r#"{"rules": $RULES}"#),
    ("EnvService/RunEnv",         Key,  Nothing,  &[Cpu, Job],          r#"{"reset": {"rules": $RULES, "players": $PLAYERS}}"#),
    ("ArenaService/RunArena",     Key,  Nothing,  &[Cpu, Job],          r#"{"rules": $RULES, "bots": ["random", "random"], "matches": 1000000, "logs": true}"#),
    ("ArenaService/StopArena",    Key,  Nothing,  &[],                  r#"{"arenaId": $NEW}"#),
    ("MatchService/CreateMatch",  Key,  Nothing,  &[Cpu, Disk],         r#"{"requestId": $NEW, "rules": $RULES, "players": $PLAYERS}"#),
    ("MatchService/ListMatches",  Key,  Nothing,  &[Cpu],               A_PAGE),
    ("MatchService/JoinMatch",    Key,  Waiting,  &[Cpu, Disk],         r#"{"matchId": $MATCH, "requestId": $NEW}"#),
    ("MatchService/GetView",      Key,  Finished, &[Cpu],               ITS_MATCH),
    ("MatchService/WatchMatch",   Seat, Playing,  &[Cpu, Stream],       r#"{"matchId": $MATCH, "includeView": true}"#),
    ("MatchService/PlayMatches",  Seat, Playing,  &[Cpu, Stream, Disk], r#"{"move": {"matchId": $MATCH, "requestId": $NEW, "decisionId": $DECISION, "move": $MOVE}}"#),
    ("MatchService/SubmitMove",   Seat, Playing,  &[Cpu, Disk],         r#"{"matchId": $MATCH, "requestId": $NEW, "decisionId": $DECISION, "move": $MOVE}"#),
    ("MatchService/GetHint",      Seat, Playing,  &[Cpu],               ITS_MATCH),
    ("MatchService/ResignMatch",  Seat, Playing,  &[Cpu, Disk],         ITS_MATCH),
    ("MatchService/AbortMatch",   Key,  Playing,  &[Cpu, Disk],         ITS_MATCH),
    ("MatchService/StartMatch",   Key,  Waiting,  &[Cpu, Disk],         ITS_MATCH),
    ("MatchService/JoinOrCreate", Key,  Nothing,  &[Cpu, Disk],         r#"{"requestId": $NEW, "pool": $NEW, "template": {"rules": $RULES, "players": [{"kind": 2}, {"kind": 2}]}}"#),
    ("MatchService/Rematch",      Seat, Aborted,  &[Cpu, Disk],         r#"{"matchId": $MATCH, "requestId": $NEW}"#),
    ("MatchService/SetSeat",      Seat, Playing,  &[Cpu, Disk],         r#"{"matchId": $MATCH, "requestId": $NEW, "seat": 0, "player": {"kind": 1}}"#),
    ("MatchService/SetClock",     Key,  Playing,  &[Cpu, Disk],         r#"{"matchId": $MATCH, "requestId": $NEW, "pause": true}"#),
    ("MatchService/DeleteMatch",  Key,  Aborted,  &[],                  ITS_MATCH),
    ("ReplayService/ExportLog",   Key,  Finished, &[Cpu, Stream],       ITS_MATCH),
    ("ReplayService/VerifyLog",   Key,  Finished, &[Cpu],               ITS_LOG),
    ("ReplayService/GetFrames",   Key,  Finished, &[Cpu],               r#"{"log": {"matchId": $MATCH}, "count": 1000}"#),
    ("ReplayService/ReviewMatch", Key,  Aborted,  &[Cpu],               ITS_LOG),
    ("ReplayService/ImportLog",   Key,  Nothing,  &[Cpu, Disk],         r#"{"requestId": $NEW, "file": $FILE}"#),
    ("ReplayService/ForkMatch",   Key,  Aborted,  &[Cpu, Disk],         r#"{"requestId": $NEW, "log": {"matchId": $MATCH}, "seq": 1, "players": $PLAYERS}"#),
    // It comes late, since it makes the other rows' matches time out.
    ("MatchService/AdvanceClock", Key,  Nothing,  &[Cpu],               r#"{"requestId": $NEW, "ms": 1}"#),
    ("MatchService/ListChanges",  Key,  Nothing,  &[Cpu],               A_PAGE),
];
