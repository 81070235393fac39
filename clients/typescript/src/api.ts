// What the package exports in Node and in browsers alike. Every other generated message is under
// "backnine/proto/<file>", the protocol's own `Match` and `Decision` among them.

export type { ArenaOptions } from "./arena.js";
export type {
  Client,
  Game,
  JoinOptions,
  MatchFilter,
  MatchOptions,
  PoolOptions,
} from "./client.js";
export type { Cancel, ConnectOptions } from "./connection.js";
export type { Answer, Decision, Strategy } from "./decision.js";
export { BacknineError, hasReason, type Reason } from "./errors.js";
export type { Bot } from "./gen/backnine/v1/bot_service_pb.js";
export type { HoleScored, MatchEnded, SeenEvent } from "./gen/backnine/v1/event_pb.js";
export { EndReason, LeaveReason, SeatChange } from "./gen/backnine/v1/event_pb.js";
export type { Player, Tickets } from "./gen/backnine/v1/match_pb.js";
export { MatchState, PlayerKind } from "./gen/backnine/v1/match_pb.js";
export type { Move } from "./gen/backnine/v1/move_pb.js";
export type { Rules } from "./gen/backnine/v1/rules_pb.js";
export type { Card, Grid, Slot, View } from "./gen/backnine/v1/view_pb.js";
export { Phase } from "./gen/backnine/v1/view_pb.js";
export type { ForkOptions, FramesOptions, Log, Viewer } from "./log.js";
export type { HostedMatch, Match, SetSeatOptions, WatchOptions } from "./match.js";
export { moves } from "./moves.js";
export { players } from "./players.js";
export type { MoveOptions, MoveResult, Seat, TextOptions } from "./seat.js";
