// Runs a remote bot in Node: one function from a decision to a move, for all of its matches.

import { setTimeout } from "node:timers/promises";
import { type CallOptions, createClient } from "@connectrpc/connect";
import type { Cancel, ConnectOptions } from "./connection.js";
import { Decision, type Strategy, split } from "./decision.js";
import { dial } from "./dial.js";
import {
  BotService,
  type Outcome,
  type PlayResponse,
  type Refusal,
} from "./gen/backnine/v1/bot_service_pb.js";
import { ErrorReason } from "./gen/backnine/v1/error_pb.js";
import type { Rules } from "./gen/backnine/v1/rules_pb.js";
import { savedKey } from "./key.js";
import { newNonce } from "./random.js";
import { RequestQueue } from "./request-queue.js";

/** `choose` blocks all I/O while it runs, so the bot yields to the event loop this often. */
const THINKING_MS = 10;

export interface BotOptions extends ConnectOptions, Cancel {
  /** The name to be seated by. `$BACKNINE_BOT_NAME` overrides it. */
  name: string;
  /** Picks a move. If it is async, decisions of different seats overlap. */
  choose: Strategy;
  /** The games that it plays. Default: any. */
  games?: string[];
  /** The most decisions that it is given at once. Default 256. */
  maxDecisions?: number;
  /** Fills in each decision's `observation` and `actionMask`. */
  observations?: boolean;
  /** Called once the bot can be seated, and after each reconnection. Default: a line on stderr. */
  onReady?: () => void;
  /** Called when a hole or a match ends. */
  onOutcome?: (outcome: Outcome) => void;
  /** Called when an answer was illegal or late. Default: a line on stderr. */
  onRefusal?: (refusal: Refusal) => void;
}

/**
 * Plays until `signal` aborts. Rejects if `choose` throws, if another process takes over the name,
 * or if the server refuses the bot or stays away for longer than `retryForMs`.
 */
export async function runBot(options: BotOptions): Promise<void> {
  const name = process.env.BACKNINE_BOT_NAME || options.name;
  const key = options.key || process.env.BACKNINE_KEY || (await savedKey());
  const connection = dial({ ...options, key });
  const stub = createClient(BotService, connection.transport);
  const { games, maxDecisions, observations } = options;
  const hello = { name, games, maxDecisions, observations };
  const crash = new AbortController();
  const signal = options.signal ? AbortSignal.any([options.signal, crash.signal]) : crash.signal;

  // A new stream is told of every seating and open decision again, so it starts from nothing.
  let stream: BotStream | undefined;
  const open = (call: CallOptions): AsyncIterable<PlayResponse> => {
    stream = new BotStream({ ...options, name }, crash, call.signal);
    return stub.play(stream.queue.requests(hello, call.signal), call);
  };
  try {
    for await (const response of connection.stream(open, { signal })) stream?.receive(response);
  } catch (error) {
    if (!options.signal?.aborted || crash.signal.aborted) throw error;
  }
}

class BotStream {
  readonly queue = new RequestQueue();
  private readonly rules = new Map<string, Rules | undefined>();
  /** The decisions that `choose` has yet to be given, oldest first: at most one for each seat. */
  private readonly waiting = new Map<string, Decision>();
  private working = false;
  private thoughtMs = 0;

  constructor(
    private readonly bot: BotOptions,
    private readonly crash: AbortController,
    private readonly closed: AbortSignal | undefined,
  ) {}

  receive({ welcome, seatings, refusals, decisions, outcomes }: PlayResponse): void {
    const { name, onReady = () => showReady(name), onRefusal = showRefusal, onOutcome } = this.bot;
    if (welcome) onReady();
    for (const { matchId, seat, rules, awaited } of seatings) {
      this.rules.set(`${matchId}/${seat}`, rules);
      if (awaited) this.queue.accept({ matchId, seat, nonce: newNonce() });
    }
    for (const refusal of refusals) onRefusal(refusal);
    for (const asked of decisions) {
      const place = `${asked.matchId}/${asked.decision?.seat}`;
      // An earlier decision that still waits has timed out, so only its events are kept. The seat
      // keeps its position in the queue, so that no seat starves.
      asked.events.unshift(...(this.waiting.get(place)?.events ?? []));
      this.waiting.set(place, new Decision(asked, this.rules.get(place)));
    }
    if (!this.working) void this.work();
    for (const outcome of outcomes) {
      if (outcome.kind.case === "matchEnded") {
        const place = `${outcome.matchId}/${outcome.seat}`;
        this.rules.delete(place);
        this.waiting.delete(place);
      }
      onOutcome?.(outcome);
    }
  }

  private async work(): Promise<void> {
    this.working = true;
    for (const [place, decision] of this.waiting) {
      if (this.closed?.aborted) break;
      this.waiting.delete(place);
      const start = performance.now();
      void this.answer(decision);
      this.thoughtMs += performance.now() - start;
      if (this.thoughtMs < THINKING_MS) continue;
      this.thoughtMs = 0;
      // An answer takes several turns of the event loop to reach the socket.
      await setTimeout(1);
    }
    this.working = false;
  }

  private async answer(decision: Decision): Promise<void> {
    const { matchId, decisionId, seat, view } = decision;
    try {
      this.queue.answer({ matchId, decisionId, ...split(await this.bot.choose(decision)) });
    } catch (cause) {
      const where = `match ${matchId}, seat ${seat}, after event ${view.seq}`;
      this.crash.abort(new Error(`bot ${this.bot.name} failed in ${where}: ${cause}`, { cause }));
    }
  }
}

function showReady(name: string): void {
  console.error(`${name} is connected, and can be seated by that name`);
}

function showRefusal({ matchId, reason, message }: Refusal): void {
  console.error(`match ${matchId}: move refused (${ErrorReason[reason] ?? reason}): ${message}`);
}
