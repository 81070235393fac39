// One seat of a match: taking it, and playing it.

import type { Client, JoinOptions } from "./client.js";
import type { Cancel } from "./connection.js";
import { cutNote, Decision, type Strategy, split } from "./decision.js";
import { hasReason } from "./errors.js";
import type { MatchEnded, SeenEvent } from "./gen/backnine/v1/event_pb.js";
import type {
  GetHintResponse,
  GetViewResponse,
  SubmitMoveResponse,
} from "./gen/backnine/v1/match_service_pb.js";
import type { Move } from "./gen/backnine/v1/move_pb.js";
import type { Rules } from "./gen/backnine/v1/rules_pb.js";
import type { Decision as Pending } from "./gen/backnine/v1/view_pb.js";
import { Match } from "./match.js";
import { newNonce, newSecret } from "./random.js";
import { SeatStream } from "./seat-stream.js";

export interface MoveOptions extends TextOptions {
  /** For the log; it is cut to 1,024 bytes. */
  note?: string;
  /** Random by default. Give your own to repeat the call safely after your program restarts. */
  requestId?: string;
}

export interface TextOptions extends Cancel {
  /** Fills in the `text` of decisions, events and views. */
  includeText?: boolean;
}

/**
 * The `events` that came of a move, and the seat's next `decision` if it has one. It is also
 * `void`, so that a function that promises nothing may return a move's promise.
 */
// biome-ignore lint/suspicious/noConfusingVoidType: see above.
export type MoveResult = SubmitMoveResponse & void;

const RECENT_EVENTS = 64;

/** A match as one of its players sees it. */
export class Seat extends Match {
  /** Keep it to come back with `client.join(matchId, token)`. */
  declare readonly token: string;
  /** The seat's place in the playing order, from 0. A start that drops seats changes it. */
  number: number;
  readonly rules: Rules;
  /** The SHA-256 of the server's seed, read before the nonce was sent if it is shown that early. */
  readonly commitment: Uint8Array;
  /** The nonce that joining added to the deals; absent if the match did not await the seat. */
  readonly nonce: Uint8Array | undefined;
  #refusedDecision: number | undefined;
  /** The decision that a stand-in took over. */
  #takenOver: number | undefined;
  /** That of the latest `decisions`. */
  #stream: SeatStream | undefined;

  /** @internal */
  constructor(
    client: Client,
    token: string,
    seat: number,
    now: GetViewResponse,
    nonce?: Uint8Array,
  ) {
    if (!now.match?.rules) throw new Error("the server's answer has no match");
    super(client, now.match.matchId, token);
    this.number = seat;
    this.rules = now.match.rules;
    this.commitment = now.match.commitment;
    this.nonce = nonce;
  }

  /** Yields each of the seat's decisions until the match ends; again if its move was illegal. */
  async *decisions({ includeText, signal }: TextOptions = {}): AsyncGenerator<Decision, void> {
    const { matchId } = this;
    const unseen: SeenEvent[] = [];
    let last: number | undefined;
    const updates = this.follow({ includeText, signal }, (request, call) => {
      this.#stream = new SeatStream(this.client.connection, this.stub);
      return this.#stream.watch(request, call);
    });
    for await (const { events, decision } of updates) {
      unseen.push(...events);
      if (!decision || decision.decisionId === last) continue;
      last = decision.decisionId;
      const text = includeText ? describe(decision, unseen) : "";
      const asked = new Decision({ matchId, decision, text, events: unseen.splice(0) }, this.rules);
      do {
        this.#refusedDecision = undefined;
        yield asked;
      } while (this.#refusedDecision === last);
      // It may still be pending when the seat is given back.
      if (this.#takenOver === last) last = this.#takenOver = undefined;
    }
  }

  /** Answers a decision, with a move or text such as "swap 3": exactly once, and durably. */
  move(
    decision: Pick<Decision, "decisionId">,
    move: Move | string,
    options: MoveOptions = {},
  ): Promise<MoveResult> {
    return this.#send(decision, move, options, false) as Promise<MoveResult>;
  }

  async #send(
    { decisionId }: Pick<Decision, "decisionId">,
    move: Move | string,
    { note = "", requestId = newSecret(), includeText, signal }: MoveOptions,
    brief: boolean,
  ): Promise<SubmitMoveResponse> {
    const answer =
      typeof move === "string" ? { moveText: move, note: cutNote(note) } : split({ move, note });
    const request = { matchId: this.matchId, requestId, decisionId, ...answer, includeText, brief };
    this.#refusedDecision = undefined;
    try {
      return await this.call(
        async (call) =>
          (await this.#stream?.move(request, call)) ?? this.stub.submitMove(request, call),
        signal,
      );
    } catch (error) {
      if (hasReason(error, "ILLEGAL_MOVE", "INVALID_MOVE")) this.#refusedDecision = decisionId;
      if (hasReason(error, "NOT_ALLOWED")) this.#takenOver = decisionId;
      throw error;
    }
  }

  /**
   * Plays the seat to the end of the match, with the same function as a bot has. A move that
   * comes too late, or after a bot has stood in, gets a warning; an illegal one rejects.
   */
  async play(choose: Strategy, { includeText, signal }: TextOptions = {}): Promise<MatchEnded> {
    for await (const decision of this.decisions({ includeText, signal })) {
      const { move, note } = split(await choose(decision));
      await this.#send(decision, move, { note, signal }, true).catch((error) => {
        if (!hasReason(error, "STALE_DECISION", "MATCH_OVER", "NOT_ALLOWED")) throw error;
        console.warn(`too late to move in match ${this.matchId}: ${error.message}`);
      });
    }
    return this.result({ signal });
  }

  /** Ranks the moves of the seat's pending decision, in a practice match. */
  hint({ signal }: Cancel = {}): Promise<GetHintResponse> {
    return this.call((call) => this.stub.getHint({ matchId: this.matchId }, call), signal);
  }

  /** Takes this player's seat in the match that follows. It is dealt once all have asked. */
  async rematch({ signal }: Cancel = {}): Promise<Seat> {
    const request = { matchId: this.matchId, requestId: newSecret(), nonce: newNonce() };
    const seated = await this.call((call) => this.stub.rematch(request, call), signal);
    return this.client.join(seated.matchId, seated.seatToken, { signal });
  }

  /** @internal */
  protected override sawSeat(seat: number | undefined): void {
    this.number = seat ?? this.number;
  }

  /** Takes the seat out of the match. Before the deal, this frees it. */
  async resign({ signal }: Cancel = {}): Promise<void> {
    await this.call((call) => this.stub.resignMatch({ matchId: this.matchId }, call), signal);
  }
}

/** Puts together the pieces that the server wrote, as it does for a bot. */
function describe({ view, seat, text, legalTexts }: Pending, events: SeenEvent[]): string {
  const story = events.slice(-RECENT_EVENTS).map((event) => `${event.text}\n`);
  const table = `${view?.text}\n\nYou have seat ${seat}.\n${text}`;
  return `What just happened:\n${story.join("")}\n${table}\nLegal moves: ${legalTexts.join(", ")}`;
}

/** @internal Takes the seat of the match's token, or else an open one. */
export async function join(client: Client, match: Match, options: JoinOptions): Promise<Seat> {
  const { name, seat, userId, nonce = newNonce(), requestId = newSecret(), signal } = options;
  const { matchId, token = "" } = match;
  // The order is the proof: read the commitment, and only then send a nonce.
  const before = await match.view({ signal }).catch((error) => {
    // An id alone may be enough to join a match, yet not to look at it.
    if (token || !hasReason(error, "BAD_CREDENTIALS", "NOT_ALLOWED")) throw error;
  });
  const own = before?.seat ?? before?.view?.seat;
  if (before && own !== undefined) {
    if ((seat ?? own) !== own) throw new RangeError(`the token is for seat ${own}, not ${seat}`);
    if (!before.match?.players[own]?.awaited) return new Seat(client, token, own, before);
  }
  const request = { matchId, requestId, name, seat, nonce, userId };
  const joined = await match.call((call) => match.stub.joinMatch(request, call), signal);
  const seatToken = own === undefined ? joined.seatToken : token;
  const now = before ?? (await client.match(matchId, seatToken).view({ signal }));
  return new Seat(client, seatToken, joined.seat ?? 0, now, nonce);
}
