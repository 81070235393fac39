// A log, on the server or in a file, and what can be learnt from it.

import type { MessageInitShape } from "@bufbuild/protobuf";
import { type CallOptions, createClient, type Client as Stub } from "@connectrpc/connect";
import type { Client } from "./client.js";
import type { Cancel } from "./connection.js";
import { hasReason } from "./errors.js";
import type { ClockSchema, Player } from "./gen/backnine/v1/match_pb.js";
import {
  type Frame,
  type GetFramesResponse,
  ReplayService,
  type ReviewMatchResponse,
  type VerifyLogResponse,
} from "./gen/backnine/v1/replay_service_pb.js";
import type { HostedMatch } from "./match.js";
import { newSecret } from "./random.js";

const FRAMES_PER_CALL = 1000;

/** Who looks at a replay: a seat, a spectator, or someone who is shown all cards. */
export type Viewer = number | "spectator" | "allCards";

export interface FramesOptions extends Cancel {
  /** The first event wanted. Default 1. */
  fromSeq?: number;
  /** How many. Default: all. */
  count?: number;
  /** Default "spectator". */
  viewer?: Viewer;
  /** Adds `text` to each event and view. */
  includeText?: boolean;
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

type Source = { case: "matchId"; value: string } | { case: "file"; value: Uint8Array };

export class Log {
  readonly #client: Client;
  readonly #stub: Stub<typeof ReplayService>;
  readonly #log: { source: Source };
  readonly #token: string | undefined;

  /** @internal */
  constructor(client: Client, source: Source, token?: string) {
    this.#client = client;
    this.#stub = createClient(ReplayService, client.transport);
    this.#log = { source };
    this.#token = token;
  }

  /** Gets the log file. */
  async export({ signal }: Cancel = {}): Promise<Uint8Array<ArrayBuffer>> {
    const [stub, { source }] = [this.#stub, this.#log];
    if (source.case === "file") return new Uint8Array(source.value);
    const request = { matchId: source.value };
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
    for await (const step of this.#client.connection.stream(download, {
      token: this.#token,
      signal,
    })) {
      if (step === "done") break;
    }
    return new Uint8Array(await new Blob(pieces).arrayBuffer());
  }

  /** Runs every move through the rules again, and checks every event and shuffle. */
  verify({ signal }: Cancel = {}): Promise<VerifyLogResponse> {
    return this.#call((call) => this.#stub.verifyLog({ log: this.#log }, call), signal);
  }

  /** Yields events with the table after each. */
  async *frames(options: FramesOptions = {}): AsyncGenerator<Frame, void> {
    let fromSeq = options.fromSeq || 1;
    let end = fromSeq + (options.count ?? Number.POSITIVE_INFINITY);
    while (fromSeq < end) {
      const count = end - fromSeq;
      const { frames, lastSeq } = await this.getFrames({ ...options, fromSeq, count });
      if (frames.length === 0) return;
      yield* frames;
      fromSeq += frames.length;
      end = Math.min(end, lastSeq + 1);
    }
  }

  /** Gets up to 1,000 of `frames` in one call, with the log's header and its length. */
  getFrames(options: FramesOptions = {}): Promise<GetFramesResponse> {
    const { fromSeq, count = FRAMES_PER_CALL, viewer, signal } = options;
    const seat =
      typeof viewer === "number" ? ({ case: "seat", value: viewer } as const) : undefined;
    const request = {
      log: this.#log,
      fromSeq,
      includeText: options.includeText,
      count: Math.min(count, FRAMES_PER_CALL),
      viewer: viewer === "allCards" ? { case: viewer, value: true } : seat,
    };
    return this.#call((call) => this.#stub.getFrames(request, call), signal);
  }

  /** Judges each decision, or each of one seat's, on what its seat knew then. */
  review({ seat, signal }: { seat?: number } & Cancel = {}): Promise<ReviewMatchResponse> {
    const request = { log: this.#log, seat };
    const caller = { token: this.#token, signal, slow: true };
    return this.#client.connection.call((call) => this.#stub.reviewMatch(request, call), caller);
  }

  /** Starts a practice match from an event. */
  async fork(options: ForkOptions): Promise<HostedMatch> {
    const { signal, requestId = newSecret(), ...fields } = options;
    const request = { ...fields, requestId, log: this.#log };
    try {
      const forked = await this.#call((call) => this.#stub.forkMatch(request, call), signal);
      return this.#client.host(forked);
    } catch (error) {
      if (!this.#token || !hasReason(error, "BAD_CREDENTIALS", "NOT_ALLOWED")) throw error;
      // A call has one bearer. Where only a key may create, the token fetches the log first.
      return this.#client.log(await this.export({ signal })).fork(options);
    }
  }

  #call<T>(send: (call: CallOptions) => Promise<T>, signal?: AbortSignal): Promise<T> {
    return this.#client.connection.call(send, { token: this.#token, signal });
  }
}
