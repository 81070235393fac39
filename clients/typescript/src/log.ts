// A log, on the server or in a file, and what can be learnt from it.

import type { MessageInitShape } from "@bufbuild/protobuf";
import { createClient, type Client as Stub } from "@connectrpc/connect";
import type { ClockSchema, Player, Tickets } from "./gen/backnine/v1/match_pb.js";
import {
  type GetFramesResponse,
  type LogSourceSchema,
  ReplayService,
  type ReviewMatchResponse,
  type VerifyLogResponse,
} from "./gen/backnine/v1/replay_service_pb.js";
import type { Cancel, Link } from "./link.js";
import { newSecret } from "./random.js";

/** Whose eyes a replay is seen through: a seat's, a spectator's, or with every card shown. */
export type Eyes = number | "spectator" | "all";

export interface FramesOptions extends Cancel {
  /** The first event wanted. Default 1. */
  fromSeq?: number;
  /** How many. Default 1; the server gives at most 1,000. */
  count?: number;
  /** Default "spectator". */
  eyes?: Eyes;
}

/** The fields of `ForkMatchRequest`. */
export interface ForkOptions extends Cancel {
  seq: number;
  players: Player[];
  redealFor?: number;
  seed?: bigint;
  clock?: MessageInitShape<typeof ClockSchema>;
  listed?: boolean;
  requestId?: string;
}

export class Log {
  readonly #link: Link;
  readonly #stub: Stub<typeof ReplayService>;
  readonly #log: MessageInitShape<typeof LogSourceSchema>;
  readonly #token: string | undefined;

  /** @internal */
  constructor(link: Link, log: MessageInitShape<typeof LogSourceSchema>, token?: string) {
    this.#link = link;
    this.#stub = createClient(ReplayService, link.transport);
    this.#log = log;
    this.#token = token;
  }

  /** Runs every move through the rules again, and checks every event and shuffle. */
  verify({ signal }: Cancel = {}): Promise<VerifyLogResponse> {
    const caller = { token: this.#token, signal };
    return this.#link.call((call) => this.#stub.verifyLog({ log: this.#log }, call), caller);
  }

  /** Gets a stretch of events, with the table after each. */
  frames({ fromSeq, count, eyes, signal }: FramesOptions = {}): Promise<GetFramesResponse> {
    const seat = typeof eyes === "number" ? ({ case: "seat", value: eyes } as const) : undefined;
    const chosen = eyes === "all" ? ({ case: "allCards", value: true } as const) : seat;
    const request = { log: this.#log, fromSeq, count, eyes: chosen };
    const caller = { token: this.#token, signal };
    return this.#link.call((call) => this.#stub.getFrames(request, call), caller);
  }

  /** Judges each decision, or each of one seat's, on what its seat knew then. */
  review({ seat, signal }: { seat?: number } & Cancel = {}): Promise<ReviewMatchResponse> {
    const request = { log: this.#log, seat };
    const caller = { token: this.#token, signal, slow: true };
    return this.#link.call((call) => this.#stub.reviewMatch(request, call), caller);
  }

  /** Starts a practice match from an event. */
  async fork({ signal, requestId = newSecret(), ...fields }: ForkOptions): Promise<Tickets> {
    const request = { ...fields, requestId, log: this.#log };
    const caller = { token: this.#token, signal };
    return ticketsOf(await this.#link.call((call) => this.#stub.forkMatch(request, call), caller));
  }
}

/** @internal */
export function ticketsOf({ tickets }: { tickets?: Tickets }): Tickets {
  if (!tickets) throw new Error("the server's answer has no tickets");
  return tickets;
}
