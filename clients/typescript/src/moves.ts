// Builds moves, and reads them.

import { create, type MessageInitShape } from "@bufbuild/protobuf";
import { type Move, MoveSchema } from "./gen/backnine/v1/move_pb.js";
import { moveText, parseMove } from "./move-text.js";

function move(kind: MessageInitShape<typeof MoveSchema>["kind"]): Move {
  return create(MoveSchema, { kind });
}

/** Makes a move by name. Picking one from a decision's `legalMoves` does as well. */
export const moves = {
  flip: (slot: number): Move => move({ case: "flip", value: { slot } }),
  drawStock: (): Move => move({ case: "drawStock", value: {} }),
  takeDiscard: (slot: number): Move => move({ case: "takeDiscard", value: { slot } }),
  swap: (slot: number): Move => move({ case: "swap", value: { slot } }),
  discardAndFlip: (slot: number): Move => move({ case: "discardAndFlip", value: { slot } }),
  discard: (): Move => move({ case: "discard", value: {} }),
  knock: (): Move => move({ case: "knock", value: {} }),
  passUp: (): Move => move({ case: "passUp", value: {} }),
  choose: (seat: number, slot: number): Move => move({ case: "choose", value: { seat, slot } }),
  /** The move in words, such as "swap 3". */
  text: (move: Move): string => moveText(move),
  /**
   * The legal move that a reply names, as a whole or else in its last line. Case and stray words
   * do not matter, and "s 3" will do. The `RangeError` lists the legal moves.
   */
  parse: (reply: string, legal: readonly Move[]): Move => parseMove(reply, legal),
  /** The slot that a move names, if it names one. */
  slot: ({ kind }: Move): number | undefined =>
    kind.value && "slot" in kind.value ? kind.value.slot : undefined,
};
