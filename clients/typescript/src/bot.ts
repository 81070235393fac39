// Runs a bot in Node: one function from a decision to a move, for all of its matches.

import { inspect } from "node:util";
import { isMessage, toBinary } from "@bufbuild/protobuf";
import { type CallOptions, createClient } from "@connectrpc/connect";
import { dial } from "./dial.js";
import {
  type BotDecision,
  BotService,
  type Outcome,
  type PlayResponse,
  type Refusal,
} from "./gen/backnine/v1/bot_service_pb.js";
import { ErrorReason } from "./gen/backnine/v1/error_pb.js";
import type { SeenEvent } from "./gen/backnine/v1/event_pb.js";
import { type Move, MoveSchema } from "./gen/backnine/v1/move_pb.js";
import type { Rules } from "./gen/backnine/v1/rules_pb.js";
import type { View } from "./gen/backnine/v1/view_pb.js";
import { savedKey } from "./key.js";
import type { Cancel, ConnectOptions } from "./link.js";
import { Outbox } from "./outbox.js";
import { newNonce } from "./random.js";

const MAX_NOTE_BYTES = 1024;

/** One decision, with all that the bot may know. */
export interface Situation {
  matchId: string;
  seat: number;
  rules: Rules;
  view: View;
  /** Every move that will be accepted; never empty. */
  legalMoves: [Move, ...Move[]];
  /** The events since the seat last decided. */
  events: SeenEvent[];
  /** How long until the server moves for the seat; absent with no clock. */
  timeLeftMs: number | undefined;
}

/** A move, alone or with a note for the log. A note is cut to 1,024 bytes. */
export type Choice = Move | { move: Move; note?: string };

export interface BotOptions extends ConnectOptions, Cancel {
  /** The name to be seated by. `$BACKNINE_BOT_NAME` overrides it. */
  name: string;
  /** The games that it plays. Default: any. */
  games?: string[];
  /** The most decisions that it is given at once. Default 256. */
  maxDecisions?: number;
  /** Picks a move. If it is async, decisions of different seats overlap. */
  decide: (situation: Situation) => Choice | Promise<Choice>;
  /** Called each time that the server accepts the bot. Default: a line on stderr. */
  onConnect?: (name: string) => void;
  /** Called when a hole or a match ends. */
  onOutcome?: (outcome: Outcome) => void;
  /** Called when an answer was illegal or late. Default: a line on stderr. */
  onRefusal?: (refusal: Refusal) => void;
}

/**
 * Plays until `signal` aborts. Rejects if `decide` throws, if another process takes over the name,
 * or if the server refuses the bot or stays away for longer than `retryMs`.
 */
export async function runBot(options: BotOptions): Promise<void> {
  const name = process.env.BACKNINE_BOT_NAME || options.name;
  const key = options.key || process.env.BACKNINE_KEY || (await savedKey());
  const link = dial({ ...options, key });
  const stub = createClient(BotService, link.transport);
  const hello = { name, games: options.games, maxDecisions: options.maxDecisions };
  const crash = new AbortController();
  const signal = options.signal ? AbortSignal.any([options.signal, crash.signal]) : crash.signal;

  // A new stream is told of every seating and open decision again, so it starts from nothing.
  let session = new Session(name, options, crash);
  const open = (call: CallOptions): AsyncIterable<PlayResponse> => {
    session = new Session(name, options, crash);
    return stub.play(session.outbox.requests(hello, call.signal), call);
  };
  try {
    for await (const response of link.stream(open, { signal })) session.receive(response);
  } catch (error) {
    if (!options.signal?.aborted || crash.signal.aborted) throw error;
  }
}

class Session {
  readonly outbox = new Outbox();
  private readonly rules = new Map<string, Rules | undefined>();

  constructor(
    private readonly name: string,
    private readonly options: BotOptions,
    private readonly crash: AbortController,
  ) {}

  receive({ welcome, seatings, refusals, decisions, outcomes }: PlayResponse): void {
    const { onConnect = showConnect, onRefusal = showRefusal, onOutcome } = this.options;
    if (welcome) onConnect(this.name);
    for (const { matchId, seat, rules, awaited } of seatings) {
      this.rules.set(`${matchId}/${seat}`, rules);
      if (awaited) this.outbox.accept({ matchId, seat, nonce: newNonce() });
    }
    for (const refusal of refusals) onRefusal(refusal);
    for (const decision of decisions) void this.answer(decision);
    for (const outcome of outcomes) {
      if (outcome.kind.case === "matchEnded") {
        this.rules.delete(`${outcome.matchId}/${outcome.seat}`);
      }
      onOutcome?.(outcome);
    }
  }

  private async answer({ matchId, decision, events }: BotDecision): Promise<void> {
    if (!decision || this.crash.signal.aborted) return;
    const { decisionId, seat = 0, view, timeLeftMs } = decision;
    try {
      const rules = this.rules.get(`${matchId}/${seat}`);
      const [first, ...others] = decision.legalMoves;
      if (!rules || !view || !first) throw new Error("the server sent an incomplete decision");
      const legalMoves: Situation["legalMoves"] = [first, ...others];
      const situation = { matchId, seat, rules, view, legalMoves, events, timeLeftMs };
      this.outbox.answer({ matchId, decisionId, ...checked(await this.options.decide(situation)) });
    } catch (cause) {
      const where = `match ${matchId}, seat ${seat}, after event ${view?.seq}`;
      this.crash.abort(new Error(`bot ${this.name} failed in ${where}: ${cause}`, { cause }));
    }
  }
}

function checked(choice: Choice): { move: Move; note: string } {
  const { move, note = "" } = isMessage(choice, MoveSchema) ? { move: choice } : { ...choice };
  if (!isMessage(move, MoveSchema)) {
    throw new TypeError(`decide must return a move or { move, note }, not ${inspect(choice)}`);
  }
  // A slot of -1, as from `findIndex`, would otherwise break the stream with no word of where.
  toBinary(MoveSchema, move);
  if (Buffer.byteLength(note) <= MAX_NOTE_BYTES) return { move, note };
  const { read } = new TextEncoder().encodeInto(note, new Uint8Array(MAX_NOTE_BYTES));
  return { move, note: note.slice(0, read) };
}

function showConnect(name: string): void {
  console.error(`${name} is connected, and can be seated by that name`);
}

function showRefusal({ matchId, reason, message }: Refusal): void {
  console.error(`match ${matchId}: move refused (${ErrorReason[reason] ?? reason}): ${message}`);
}
