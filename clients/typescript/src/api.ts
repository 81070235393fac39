// What the package exports in Node and in browsers alike. Every other generated message is under
// "backnine/proto/<file>".

export type { Client, Game, MatchOptions } from "./client.js";
export { BacknineError, hasReason, type Reason } from "./errors.js";
export type { Bot } from "./gen/backnine/v1/bot_service_pb.js";
export type { HoleScored, MatchEnded, SeenEvent } from "./gen/backnine/v1/event_pb.js";
export { EndReason, LeaveReason } from "./gen/backnine/v1/event_pb.js";
export type { Match, Player, Tickets } from "./gen/backnine/v1/match_pb.js";
export { MatchState, PlayerKind } from "./gen/backnine/v1/match_pb.js";
export type { Move } from "./gen/backnine/v1/move_pb.js";
export type { Rules } from "./gen/backnine/v1/rules_pb.js";
export type { Card, Decision, Grid, Slot, View } from "./gen/backnine/v1/view_pb.js";
export { Phase } from "./gen/backnine/v1/view_pb.js";
export type { Cancel, ConnectOptions } from "./link.js";
export type { Eyes, ForkOptions, FramesOptions, Log } from "./log.js";
export { moves, slotOf } from "./moves.js";
export { players } from "./players.js";
export type { JoinOptions, MoveOptions, Seat, Table, WatchOptions } from "./table.js";
