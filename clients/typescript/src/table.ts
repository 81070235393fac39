// One match, as the holder of one token may see and play it.

import { type CallOptions, createClient, type Client as Stub } from "@connectrpc/connect";
import { hasReason } from "./errors.js";
import {
  type GetHintResponse,
  type GetViewResponse,
  MatchService,
  type SubmitMoveResponse,
  type WatchMatchResponse,
} from "./gen/backnine/v1/match_service_pb.js";
import type { Move } from "./gen/backnine/v1/move_pb.js";
import { ReplayService } from "./gen/backnine/v1/replay_service_pb.js";
import type { Decision } from "./gen/backnine/v1/view_pb.js";
import type { Cancel, Link } from "./link.js";
import { Log } from "./log.js";
import { newNonce, newSecret } from "./random.js";

export interface JoinOptions extends Cancel {
  name?: string;
  /** The open seat to take. Default: the first. */
  seat?: number;
  /** Mixed into every shuffle. Default: 32 random bytes. */
  nonce?: Uint8Array;
}

export interface WatchOptions extends Cancel {
  /** The last event that the caller already has. Default 0. */
  afterSeq?: number;
  /** Adds the table to each update. */
  includeView?: boolean;
}

export interface MoveOptions extends Cancel {
  /** Up to 1,024 bytes for the log. */
  note?: string;
  /** Leaves the events and the next decision out of the answer. */
  brief?: boolean;
}

/** A seat that was taken by joining. */
export interface Seat {
  seat: number;
  /** Keep it to come back with `client.table(matchId, token)`. */
  token: string;
  /** The server's commitment, read before the nonce was sent; absent if it would not show it. */
  commitment: Uint8Array | undefined;
  /** The nonce that was sent. With the commitment, it lets the deals be checked later. */
  nonce: Uint8Array;
  table: Table;
}

export class Table {
  readonly matchId: string;
  /** The match's log: there once it is over, and at any time for a practice match's host. */
  readonly log: Log;
  readonly #link: Link;
  readonly #stub: Stub<typeof MatchService>;
  readonly #token: string | undefined;
  #refusedDecision: number | undefined;

  /** @internal */
  constructor(link: Link, matchId: string, token?: string) {
    this.matchId = matchId;
    this.log = new Log(link, { source: { case: "matchId", value: matchId } }, token);
    this.#link = link;
    this.#stub = createClient(MatchService, link.transport);
    this.#token = token;
  }

  /** Takes an open seat; or, with a reserved seat's token, checks that seat in. */
  async join({ name, seat, nonce = newNonce(), signal }: JoinOptions = {}): Promise<Seat> {
    const before = await this.view({ signal }).catch((error) => {
      // An id alone may be enough to join a match, yet not to look at it.
      if (!hasReason(error, "BAD_CREDENTIALS", "NOT_ALLOWED")) throw error;
    });
    const request = { matchId: this.matchId, requestId: newSecret(), name, seat, nonce };
    const joined = await this.#call((call) => this.#stub.joinMatch(request, call), signal);
    const token = joined.seatToken;
    const table = new Table(this.#link, this.matchId, token);
    return { seat: joined.seat ?? 0, token, commitment: before?.match?.commitment, nonce, table };
  }

  /** Gets the match, the table, the scorecard and any pending decision. */
  view({ signal }: Cancel = {}): Promise<GetViewResponse> {
    return this.#call((call) => this.#stub.getView({ matchId: this.matchId }, call), signal);
  }

  /**
   * Yields updates until the match ends: every event once and in order, across any number of
   * reconnections. Heartbeats come as updates with no events. Leaving the loop closes the stream.
   */
  async *watch(options: WatchOptions = {}): AsyncGenerator<WatchMatchResponse, void> {
    const { includeView, signal } = options;
    let { afterSeq } = options;
    const updates = this.#link.stream(
      (call) => this.#stub.watchMatch({ matchId: this.matchId, afterSeq, includeView }, call),
      { token: this.#token, signal },
    );
    for await (const update of updates) {
      afterSeq = update.seq;
      yield update;
      if (update.ended) return;
    }
  }

  /** Yields each of the seat's decisions until the match ends; again if its move was illegal. */
  async *decisions({ signal }: Cancel = {}): AsyncGenerator<Decision, void> {
    let last: number | undefined;
    for await (const { decision } of this.watch({ signal })) {
      if (!decision || decision.decisionId === last) continue;
      last = decision.decisionId;
      do {
        this.#refusedDecision = undefined;
        yield decision;
      } while (this.#refusedDecision === last);
    }
  }

  /** Answers a decision. The move is durable once this resolves, and is never made twice. */
  async move(
    { decisionId }: Pick<Decision, "decisionId">,
    move: Move,
    { note, brief, signal }: MoveOptions = {},
  ): Promise<SubmitMoveResponse> {
    const { matchId } = this;
    const request = { matchId, requestId: newSecret(), decisionId, move, note, brief };
    this.#refusedDecision = undefined;
    try {
      return await this.#call((call) => this.#stub.submitMove(request, call), signal);
    } catch (error) {
      if (hasReason(error, "ILLEGAL_MOVE", "INVALID_MOVE")) this.#refusedDecision = decisionId;
      throw error;
    }
  }

  /** Ranks the moves of the seat's pending decision, in a practice match. */
  hint({ signal }: Cancel = {}): Promise<GetHintResponse> {
    return this.#call((call) => this.#stub.getHint({ matchId: this.matchId }, call), signal);
  }

  /** Takes the seat out of the match. */
  async resign({ signal }: Cancel = {}): Promise<void> {
    await this.#call((call) => this.#stub.resignMatch({ matchId: this.matchId }, call), signal);
  }

  /** Ends the match with no winner. For its host. */
  async abort({ signal }: Cancel = {}): Promise<void> {
    await this.#call((call) => this.#stub.abortMatch({ matchId: this.matchId }, call), signal);
  }

  /** Deletes a match that is over. For its host. */
  async delete({ signal }: Cancel = {}): Promise<void> {
    let tries = 0;
    try {
      await this.#call((call) => {
        tries++;
        return this.#stub.deleteMatch({ matchId: this.matchId }, call);
      }, signal);
    } catch (error) {
      // The try whose answer was lost may be the one that deleted it.
      if (!hasReason(error, "MATCH_NOT_FOUND") || tries === 1) throw error;
    }
  }

  /** Gets the log file. */
  async exportLog({ signal }: Cancel = {}): Promise<Uint8Array<ArrayBuffer>> {
    const stub = createClient(ReplayService, this.#link.transport);
    const request = { matchId: this.matchId };
    let pieces: Uint8Array<ArrayBuffer>[] = [];
    // A broken download starts again; a slow one is not silent while pieces still come.
    const download = async function* (call: CallOptions): AsyncGenerator<"piece" | "done"> {
      pieces = [];
      for await (const { data } of stub.exportLog(request, call)) {
        pieces.push(new Uint8Array(data));
        yield "piece";
      }
      yield "done";
    };
    for await (const step of this.#link.stream(download, { token: this.#token, signal })) {
      if (step === "done") break;
    }
    return new Uint8Array(await new Blob(pieces).arrayBuffer());
  }

  #call<T>(send: (call: CallOptions) => Promise<T>, signal?: AbortSignal): Promise<T> {
    return this.#link.call(send, { token: this.#token, signal });
  }
}
