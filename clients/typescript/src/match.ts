// One match, as the holder of one token may see it.

import type { MessageInitShape } from "@bufbuild/protobuf";
import { type CallOptions, createClient, type Client as Stub } from "@connectrpc/connect";
import type { Client, JoinOptions } from "./client.js";
import type { Cancel } from "./connection.js";
import { hasReason } from "./errors.js";
import type { MatchEnded, SeenEvent } from "./gen/backnine/v1/event_pb.js";
import type { Player, Tickets } from "./gen/backnine/v1/match_pb.js";
import {
  type GetViewResponse,
  MatchService,
  type SetClockRequestSchema,
  type WatchMatchResponse,
} from "./gen/backnine/v1/match_service_pb.js";
import { Log } from "./log.js";
import { newSecret } from "./random.js";
import type { Seat } from "./seat.js";
import type { WatchRequest } from "./seat-stream.js";

export interface WatchOptions extends Cancel {
  /** The last event that the caller already has. Default 0. */
  afterSeq?: number;
  /** Adds the table to each update. */
  includeView?: boolean;
  /** Adds `text` to each event, view and decision. */
  includeText?: boolean;
}

/** The fields of `SetSeatRequest`. */
export interface SetSeatOptions extends Cancel {
  /** Default: the token's own. */
  seat?: number;
  player?: Player;
  giveBack?: boolean;
  remove?: boolean;
  /** Random by default. Give your own to repeat the call safely after your program restarts. */
  requestId?: string;
}

/** A match and a token. The token decides what is seen, and what is allowed. */
export class Match {
  readonly matchId: string;
  readonly token: string | undefined;
  /** The match's log, once it is over. Until then its host may read a spectator's `frames`. */
  readonly log: Log;
  /** @internal */
  protected readonly client: Client;
  /** @internal */
  readonly stub: Stub<typeof MatchService>;

  /** @internal */
  constructor(client: Client, matchId: string, token?: string) {
    this.matchId = matchId;
    this.token = token;
    this.log = new Log(client, { case: "matchId", value: matchId }, token);
    this.client = client;
    this.stub = createClient(MatchService, client.transport);
  }

  /** Gets the match, its table, its scorecard and any pending decision. */
  async view({
    includeText,
    signal,
  }: { includeText?: boolean } & Cancel = {}): Promise<GetViewResponse> {
    const request = { matchId: this.matchId, includeText };
    const now = await this.call((call) => this.stub.getView(request, call), signal);
    this.sawSeat(now.view?.seat);
    return now;
  }

  /**
   * Yields updates until the match ends: one on connecting, then one whenever events happen. Each
   * event comes once and in order, across any number of reconnections. Leaving the loop closes
   * the stream.
   */
  watch(options: WatchOptions = {}): AsyncGenerator<WatchMatchResponse, void> {
    return this.follow(options, (request, call) => this.stub.watchMatch(request, call));
  }

  /** @internal */
  protected async *follow(
    options: WatchOptions,
    attempt: (request: WatchRequest, call: CallOptions) => AsyncIterable<WatchMatchResponse>,
  ): AsyncGenerator<WatchMatchResponse, void> {
    const { includeView, includeText, signal } = options;
    let { afterSeq } = options;
    let first = true;
    const open = (call: CallOptions): AsyncIterable<WatchMatchResponse> => {
      // An outage moves a decision's deadline, which only the next stream's first update tells.
      first = true;
      return attempt({ matchId: this.matchId, afterSeq, includeView, includeText }, call);
    };
    for await (const update of this.client.connection.stream(open, { token: this.token, signal })) {
      const heartbeat = !first && update.events.length === 0 && !update.ended;
      first = false;
      afterSeq = update.seq;
      this.sawSeat(update.decision?.seat ?? update.view?.seat);
      if (!heartbeat) yield update;
      if (update.ended) return;
    }
  }

  /** Yields each event until the match ends. */
  async *events(options: Omit<WatchOptions, "includeView"> = {}): AsyncGenerator<SeenEvent, void> {
    for await (const { events } of this.watch(options)) yield* events;
  }

  /** Waits for the match to end, and says how it did. */
  async result({ signal }: Cancel = {}): Promise<MatchEnded> {
    const { view } = await this.view({ signal });
    // One event back, as the last one may be the end.
    const afterSeq = Math.max((view?.seq ?? 0) - 1, 0);
    for await (const { kind } of this.events({ afterSeq, signal })) {
      if (kind.case === "matchEnded") return kind.value;
    }
    throw new Error(`match ${this.matchId} ended with no result`);
  }

  /** Deals now. Awaited seats go to the bot `fillWith`, or else are dropped. For its host. */
  async start({ fillWith, signal }: { fillWith?: string } & Cancel = {}): Promise<void> {
    const request = { matchId: this.matchId, fillWith };
    await this.call((call) => this.stub.startMatch(request, call), signal);
  }

  /**
   * Changes who plays a seat. A bot stands in until `giveBack`. For a reserved player this gives a
   * new token to join with, and the old one stops working.
   */
  async setSeat({ signal, requestId = newSecret(), ...fields }: SetSeatOptions): Promise<string> {
    const request = { ...fields, matchId: this.matchId, requestId };
    return (await this.call((call) => this.stub.setSeat(request, call), signal)).seatToken;
  }

  /** Stops the clocks. For its host. */
  pause({ signal }: Cancel = {}): Promise<void> {
    return this.#setClock({ case: "pause", value: true }, signal);
  }

  /** Starts the clocks again. For its host. */
  resume({ signal }: Cancel = {}): Promise<void> {
    return this.#setClock({ case: "resume", value: true }, signal);
  }

  /** Adds to one seat's bank, or to each. For its host. */
  addTime(ms: number, { seat, signal }: { seat?: number } & Cancel = {}): Promise<void> {
    return this.#setClock({ case: "add", value: { seat, ms } }, signal);
  }

  async #setClock(
    change: MessageInitShape<typeof SetClockRequestSchema>["change"],
    signal?: AbortSignal,
  ): Promise<void> {
    const request = { matchId: this.matchId, requestId: newSecret(), change };
    await this.call((call) => this.stub.setClock(request, call), signal);
  }

  /** @internal Lets a seat follow its number. */
  protected sawSeat(_seat: number | undefined): void {}

  /** Ends the match with no winner. For its host. */
  async abort({ signal }: Cancel = {}): Promise<void> {
    await this.call((call) => this.stub.abortMatch({ matchId: this.matchId }, call), signal);
  }

  /** Deletes a match that is over. For its host. */
  async delete({ signal }: Cancel = {}): Promise<void> {
    let tries = 0;
    try {
      await this.call((call) => {
        tries++;
        return this.stub.deleteMatch({ matchId: this.matchId }, call);
      }, signal);
    } catch (error) {
      // The try whose answer was lost may be the one that deleted it.
      if (!hasReason(error, "MATCH_NOT_FOUND") || tries === 1) throw error;
    }
  }

  /** @internal */
  call<T>(send: (call: CallOptions) => Promise<T>, signal?: AbortSignal): Promise<T> {
    return this.client.connection.call(send, { token: this.token, signal });
  }
}

/** A match as its creator holds it. */
export class HostedMatch extends Match {
  /** The tokens to hand out. The server shows them only once. */
  readonly tickets: Tickets;

  /** @internal */
  constructor(client: Client, tickets: Tickets) {
    super(client, tickets.matchId, tickets.hostToken);
    this.tickets = tickets;
  }

  /** Takes a reserved or open seat, by the number that it was created with. */
  async join(seat: number, options: Omit<JoinOptions, "seat"> = {}): Promise<Seat> {
    const { seatTokens } = this.tickets;
    if (seatTokens[seat] === undefined) {
      throw new RangeError(`there is no seat ${seat}; seats: 0 to ${seatTokens.length - 1}`);
    }
    // A token names its own seat, whose number a start may have changed.
    if (seatTokens[seat]) return this.client.join(this.matchId, seatTokens[seat], options);
    return this.client.join(this.matchId, this.token, { ...options, seat });
  }
}
