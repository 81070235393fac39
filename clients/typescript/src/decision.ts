// What a player's function is given, and what it gives back.

import { isMessage, toBinary } from "@bufbuild/protobuf";
import type { BotDecision } from "./gen/backnine/v1/bot_service_pb.js";
import type { SeenEvent } from "./gen/backnine/v1/event_pb.js";
import { type Move, MoveSchema } from "./gen/backnine/v1/move_pb.js";
import type { Rules } from "./gen/backnine/v1/rules_pb.js";
import type { Slot, View } from "./gen/backnine/v1/view_pb.js";
import { parseMove } from "./move-text.js";

const MAX_NOTE_BYTES = 1024;

/** A move, alone or with a note for the log. A note is cut to 1,024 bytes. */
export type Answer = Move | { move: Move; note?: string };

/** Picks moves, for a seat or a bot. */
export type Strategy = (decision: Decision) => Answer | Promise<Answer>;

type Asked = Pick<BotDecision, "matchId" | "decision" | "events"> & Partial<BotDecision>;

/** One seat's pending choice, with all that the seat may know. */
export class Decision {
  readonly matchId: string;
  /** No two decisions of a match share one. */
  readonly decisionId: number;
  readonly seat: number;
  readonly rules: Rules;
  readonly view: View;
  /** The seat's own grid, row by row. */
  readonly slots: Slot[];
  /** Every move that will be accepted; never empty. */
  readonly legalMoves: [Move, ...Move[]];
  /** What happened since the seat's previous decision. */
  readonly events: SeenEvent[];
  /** For a bot that asked for observations: the array that training gives. */
  readonly observation: Uint8Array | undefined;
  /** For a bot that asked for observations: its set entries are the legal moves, in order. */
  readonly actionMask: Uint8Array | undefined;
  /** With `includeText`: what just happened, the table and the legal moves, in words. */
  readonly text: string;
  readonly #due: number | undefined;

  /** @internal `lateMs` is how long the decision lay unread. */
  constructor(asked: Asked, rules: Rules | undefined, lateMs = 0) {
    const { decision } = asked;
    const [first, ...others] = decision?.legalMoves ?? [];
    if (!decision?.view || !rules || !first) {
      throw new Error("the server sent an incomplete decision");
    }
    this.matchId = asked.matchId;
    this.decisionId = decision.decisionId;
    this.seat = decision.seat ?? 0;
    this.rules = rules;
    this.view = decision.view;
    this.slots = this.view.grids[this.seat]?.slots ?? [];
    this.legalMoves = [first, ...others];
    this.events = asked.events;
    this.observation = asked.observation?.length ? asked.observation : undefined;
    this.actionMask = asked.actionMask?.length ? asked.actionMask : undefined;
    this.text = asked.text ?? "";
    const left = decision.timeLeftMs;
    this.#due = left === undefined ? undefined : performance.now() + left - lateMs;
  }

  /** The legal move that a reply names; see `moves.parse`. */
  parse(reply: string): Move {
    return parseMove(reply, this.legalMoves);
  }

  /** The time from now until the server moves for the seat; absent with no clock. */
  get timeLeftMs(): number | undefined {
    return this.#due === undefined ? undefined : Math.max(0, this.#due - performance.now());
  }
}

/** @internal An answer as a move and a note. A long note is cut, rather than cost the move. */
export function split(answer: Answer): { move: Move; note: string } {
  const { move, note = "" } = isMessage(answer, MoveSchema) ? { move: answer } : { ...answer };
  if (!isMessage(move, MoveSchema)) {
    const found = JSON.stringify(answer);
    throw new TypeError(`an answer is one of legalMoves, or { move, note }; got ${found}`);
  }
  // A slot of -1, as from `findIndex`, would otherwise break a bot's stream with no word of where.
  toBinary(MoveSchema, move);
  return { move, note: cutNote(note) };
}

/** @internal */
export function cutNote(note: string): string {
  // UTF-8 takes at most three bytes for each of a string's units.
  if (3 * note.length <= MAX_NOTE_BYTES) return note;
  const { read } = new TextEncoder().encodeInto(note, new Uint8Array(MAX_NOTE_BYTES));
  return note.slice(0, read);
}
