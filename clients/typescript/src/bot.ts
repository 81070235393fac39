// Runs a remote bot in Node: one function from a decision to a move, for all of its matches.

import { setTimeout } from "node:timers/promises";
import { type CallOptions, createClient } from "@connectrpc/connect";
import type { Cancel, ConnectOptions } from "./connection.js";
import { Decision, type Strategy, split } from "./decision.js";
import { dial } from "./dial.js";
import { hasReason } from "./errors.js";
import {
  BotService,
  type Outcome,
  type PlayResponse,
  type Refusal,
  type Seating,
} from "./gen/backnine/v1/bot_service_pb.js";
import { ErrorReason } from "./gen/backnine/v1/error_pb.js";
import type { Rules } from "./gen/backnine/v1/rules_pb.js";
import { drainOnInterrupt } from "./interrupt.js";
import { savedKey } from "./key.js";
import { newNonce } from "./random.js";
import { ReadDelay } from "./read-delay.js";
import { RequestQueue } from "./request-queue.js";

/** `choose` blocks all I/O while it runs, so the bot yields to the event loop this often. */
const THINKING_MS = 10;
const MAX_KNOWN_SEATS = 1024;

/** A seat whose match the bot has not seen end, and the last hole that it heard of. */
interface HeldSeat {
  matchId: string;
  seat: number | undefined;
  hole: number;
  declined: boolean;
}

export interface BotOptions extends ConnectOptions, Cancel {
  /** The name to be seated by. `$BACKNINE_BOT_NAME` overrides it. */
  name: string;
  /** Picks a move. If it is async, decisions of different seats overlap. */
  choose: Strategy;
  /** The games that it plays. Default: any. */
  games?: string[];
  /** The extra moves that it can make. It is not seated under rules with one that it lacks. */
  moves?: ("pass" | "choose")[];
  /** The most decisions that it is given at once. Default 256. */
  maxDecisions?: number;
  /** Fills in each decision's `observation` and `actionMask`. */
  observations?: boolean;
  /** Fills in each decision's `text`. */
  includeText?: boolean;
  /** The most matches that it plays at once. Default: no limit. */
  maxMatches?: number;
  /** Asked once for each seat; false declines it. */
  accept?: (seating: Seating) => boolean;
  /** Aborting it makes the bot finish its matches, take no more, and resolve. */
  drain?: AbortSignal;
  /** Called once the bot can be seated, and after each reconnection. Default: a line on stderr. */
  onReady?: () => void;
  /** Called when a hole or a match ends, even if the bot was away then. */
  onOutcome?: (outcome: Outcome) => void;
  /** Called when an answer was illegal or late. Default: a line on stderr. */
  onRefusal?: (refusal: Refusal) => void;
}

/**
 * Plays until `signal` aborts or it has drained. Unless the program listens for SIGINT itself, the
 * first Ctrl-C drains and the second quits. Rejects if `choose` throws, if another process takes
 * over the name, or if the server refuses the bot or stays away for longer than `retryForMs`.
 */
export async function runBot(options: BotOptions): Promise<void> {
  const name = process.env.BACKNINE_BOT_NAME || options.name;
  const key = options.key || process.env.BACKNINE_KEY || (await savedKey());
  const connection = dial({ ...options, key });
  const stub = createClient(BotService, connection.transport);
  const { games, moves, maxDecisions, observations, includeText, maxMatches } = options;
  const hello = { name, games, moves, maxDecisions, observations, includeText, maxMatches };
  const crash = new AbortController();
  const drained = new AbortController();
  const stopped = AbortSignal.any([drained.signal, ...(options.signal ? [options.signal] : [])]);
  const signal = AbortSignal.any([stopped, crash.signal]);
  const held = new Map<string, HeldSeat>();
  let draining = false;

  // A new stream is told of every seating and open decision again, so it starts from nothing.
  let stream: BotStream | undefined;
  const open = async function* (call: CallOptions): AsyncGenerator<PlayResponse> {
    // A bot that drains connects again only for the seats that it still has.
    if (draining && held.size === 0) return drained.abort();
    stream = new BotStream({ ...options, name }, held, crash, call.signal);
    if (draining) stream.queue.drain();
    const knownSeats = [...held.values()].slice(-MAX_KNOWN_SEATS);
    yield* stub.play(stream.queue.requests({ ...hello, knownSeats }, call.signal), call);
    if (draining) drained.abort();
  };
  const drain = (): void => {
    draining = true;
    stream?.queue.drain();
  };
  if (options.drain?.aborted) drain();
  options.drain?.addEventListener("abort", drain);
  const restoreInterrupt = drainOnInterrupt(drain);
  try {
    for await (const response of connection.stream(open, { signal })) stream?.receive(response);
  } catch (error) {
    const done = draining && (held.size === 0 || hasReason(error, "STREAM_REPLACED"));
    if (!(stopped.aborted || done) || crash.signal.aborted) throw error;
  } finally {
    restoreInterrupt();
    options.drain?.removeEventListener("abort", drain);
  }
}

class BotStream {
  readonly queue = new RequestQueue();
  private readonly rules = new Map<string, Rules | undefined>();
  /** The decisions that `choose` has yet to be given, oldest first: at most one for each seat. */
  private readonly waiting = new Map<string, Decision>();
  private readonly delay = new ReadDelay();
  private working = false;
  private thoughtMs = 0;

  constructor(
    private readonly bot: BotOptions,
    private readonly held: Map<string, HeldSeat>,
    private readonly crash: AbortController,
    private readonly closed: AbortSignal | undefined,
  ) {}

  receive({ welcome, seatings, refusals, decisions, outcomes }: PlayResponse): void {
    const { name, onReady = () => showReady(name), onRefusal = showRefusal, onOutcome } = this.bot;
    if (welcome) onReady();
    for (const seating of seatings) {
      const { matchId, seat, rules, awaited } = seating;
      const place = `${matchId}/${seat}`;
      this.rules.set(place, rules);
      if (!this.held.has(place)) {
        const declined = this.bot.accept?.(seating) === false;
        this.held.set(place, { matchId, seat, hole: 0, declined });
      }
      if (this.held.get(place)?.declined) this.queue.decline({ matchId, seat });
      else if (awaited) this.queue.accept({ matchId, seat, nonce: newNonce() });
    }
    for (const refusal of refusals) onRefusal(refusal);
    for (const asked of decisions) {
      const place = `${asked.matchId}/${asked.decision?.seat}`;
      if (this.held.get(place)?.declined) continue;
      // An earlier decision that still waits has timed out, so only its events are kept. The seat
      // keeps its position in the queue, so that no seat starves.
      asked.events.unshift(...(this.waiting.get(place)?.events ?? []));
      const lateMs = this.delay.measure(asked.decision);
      this.waiting.set(place, new Decision(asked, this.rules.get(place), lateMs));
    }
    if (!this.working) void this.work();
    for (const outcome of outcomes) {
      const place = `${outcome.matchId}/${outcome.seat}`;
      if (outcome.kind.case === "holeScored") {
        const held = this.held.get(place);
        if (held) held.hole = outcome.kind.value.hole;
      } else {
        this.held.delete(place);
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
