// A seat's watch and moves on one PlayMatches stream: see docs/protocol.md#one-stream.

import type { MessageInitShape } from "@bufbuild/protobuf";
import { type CallOptions, ConnectError, type Client as Stub } from "@connectrpc/connect";
import type { Connection } from "./connection.js";
import { type BacknineError, fromFailure } from "./errors.js";
import type {
  MatchService,
  PlayMatchesRequestSchema,
  PlayMatchesResponse,
  SubmitMoveRequestSchema,
  SubmitMoveResponse,
  WatchMatchRequestSchema,
  WatchMatchResponse,
} from "./gen/backnine/v1/match_service_pb.js";

export type WatchRequest = MessageInitShape<typeof WatchMatchRequestSchema> & { matchId: string };
type Request = MessageInitShape<typeof PlayMatchesRequestSchema>;
type Answer = PlayMatchesResponse["answer"];

const WATCH_ID = 0;
/** How long no seat opens a stream, after one was silent at first. */
const CALLS_ONLY_MS = 300_000;

/**
 * One attempt at a watch. It has no reader of its own: whoever waits for an answer reads, and
 * keeps the answers that it meets for their own calls.
 */
export class SeatStream {
  readonly #closed = new AbortController();
  readonly #unsent: Request[] = [];
  /** The answers that each call under way has yet to take, by its id. */
  readonly #inboxes = new Map<number, Answer[]>([[WATCH_ID, []]]);
  #answers: AsyncIterator<PlayMatchesResponse> | undefined;
  #reading: Promise<void> | undefined;
  #broken: BacknineError | undefined;
  /** From the first update until the last. */
  #takesMoves = false;
  #lastId = WATCH_ID;
  #allSent = false;
  #wake = (): void => {};

  constructor(
    private readonly connection: Connection,
    private readonly stub: Stub<typeof MatchService>,
  ) {}

  /** Updates from the stream if it gives a first one in time, or else from WatchMatch. */
  async *watch(request: WatchRequest, call: CallOptions): AsyncGenerator<WatchMatchResponse> {
    call.signal?.addEventListener("abort", () => this.#break("the watch was left"));
    let update = await this.#open(request, call);
    if (!update) {
      this.#break("no first update came");
      return yield* this.stub.watchMatch(request, call);
    }
    this.#takesMoves = true;
    while (!update.ended) {
      yield update;
      const answer = await this.#take(WATCH_ID);
      if (answer?.case === "failure") throw fromFailure(answer.value, this.connection.server);
      if (answer?.case !== "update") throw this.#break("an answer was no update");
      update = answer.value;
    }
    await this.#finish();
    yield update;
  }

  /** Undefined if the stream gives no answer. The move must then go as a call. */
  async move(
    request: MessageInitShape<typeof SubmitMoveRequestSchema>,
    { signal }: CallOptions,
  ): Promise<SubmitMoveResponse | undefined> {
    if (!this.#takesMoves || this.#broken) return undefined;
    const callId = ++this.#lastId;
    this.#inboxes.set(callId, []);
    this.#send({ callId, call: { case: "move", value: request } });
    try {
      const answer = await new Promise<Answer | undefined>((resolve, reject) => {
        signal?.addEventListener("abort", () => reject(signal.reason));
        this.#take(callId).then(resolve);
      });
      if (answer?.case === "failure") throw fromFailure(answer.value, this.connection.server);
      return answer?.case === "moved" ? answer.value : undefined;
    } finally {
      this.#inboxes.delete(callId);
    }
  }

  /** Gives the first update, if one comes in time. */
  async #open(request: WatchRequest, call: CallOptions): Promise<WatchMatchResponse | undefined> {
    const { connection } = this;
    if (performance.now() < connection.callsUntil) return undefined;
    const headers = new Headers(call.headers);
    headers.set("backnine-match", request.matchId);
    this.#send({ callId: WATCH_ID, call: { case: "watch", value: request } });
    const answers = this.stub.playMatches(this.#requests(), {
      headers,
      signal: this.#closed.signal,
    });
    this.#answers = answers[Symbol.asyncIterator]();
    const timer = setTimeout(() => {
      // A refusal is quick, so only silence is worth remembering.
      connection.callsUntil = performance.now() + CALLS_ONLY_MS;
      this.#break("the stream was silent");
    }, connection.firstUpdateMs);
    const first = await this.#take(WATCH_ID);
    clearTimeout(timer);
    if (first?.case !== "update") return undefined;
    connection.callsUntil = 0;
    return first.value;
  }

  /** A call's next answer. Undefined once the stream is broken, or the call is given up. */
  async #take(callId: number): Promise<Answer | undefined> {
    while (this.#inboxes.get(callId)?.length === 0 && !this.#broken) {
      this.#reading ??= this.#read();
      await this.#reading;
    }
    return this.#inboxes.get(callId)?.shift();
  }

  async #read(): Promise<void> {
    try {
      const next = await this.#answers?.next();
      if (next && !next.done) this.#inboxes.get(next.value.callId)?.push(next.value.answer);
      else this.#break("the stream ended before the match");
    } catch (thrown) {
      this.#break(ConnectError.from(thrown).rawMessage);
    }
    this.#reading = undefined;
  }

  /** Whatever ends a whole stream is retried: it says nothing about the calls on it. */
  #break(cause: string): BacknineError {
    this.#broken ??= this.connection.unavailable(`was lost: ${cause}`);
    this.#closed.abort();
    this.#endRequests();
    return this.#broken;
  }

  /** Lets the server end the stream, which it would otherwise count as cancelled. */
  async #finish(): Promise<void> {
    this.#takesMoves = false;
    this.#endRequests();
    const timer = setTimeout(() => this.#break("it did not end"), this.connection.firstUpdateMs);
    await this.#take(WATCH_ID);
    clearTimeout(timer);
  }

  #send(request: Request): void {
    this.#unsent.push(request);
    this.#wake();
  }

  #endRequests(): void {
    this.#allSent = true;
    this.#wake();
  }

  async *#requests(): AsyncGenerator<Request> {
    while (this.#unsent.length > 0 || !this.#allSent) {
      const request = this.#unsent.shift();
      if (request) {
        yield request;
      } else {
        await new Promise<void>((resolve) => {
          this.#wake = resolve;
        });
      }
    }
  }
}
