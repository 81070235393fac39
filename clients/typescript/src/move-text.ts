// Moves as words. Every client reads them alike: see clients/move-text-cases.json.

import type { Move } from "./gen/backnine/v1/move_pb.js";

const WORDS = {
  flip: "flip",
  drawStock: "draw",
  takeDiscard: "take",
  swap: "swap",
  discardAndFlip: "discard and flip",
  discard: "discard",
  knock: "knock",
  passUp: "pass",
};
const VERBS = ["discard", "draw", "flip", "knock", "pass", "swap", "take"];

interface Phrase {
  /** All words but the numbers. */
  words: string[];
  verbs: string[];
  slots: string;
}

export function moveText({ kind }: Move): string {
  if (!kind.case) return "";
  if (kind.case === "choose") return `choose ${kind.value.seat}.${kind.value.slot}`;
  return "slot" in kind.value ? `${WORDS[kind.case]} ${kind.value.slot}` : WORDS[kind.case];
}

export function parseMove(reply: string, legal: readonly Move[]): Move {
  for (const part of [reply, reply.trim().split("\n").at(-1) ?? ""]) {
    const [only, other] = named(read(part), legal);
    if (only && !other) return only;
  }
  const shown = JSON.stringify(reply.slice(-80).trim());
  const texts = legal.map(moveText).join(", ");
  throw new RangeError(`${shown} is not one legal move; answer with one of: ${texts}`);
}

/** The moves that a phrase could stand for. */
function named({ words, verbs, slots }: Phrase, legal: readonly Move[]): Move[] {
  const having = (test: (own: string[]) => boolean): Move[] =>
    legal.filter((move) => {
      const own = read(moveText(move));
      return own.slots === slots && test(own.verbs);
    });
  const [first] = words;
  if (!first) return having(() => slots !== "");
  if (words.length === 1 && first.length === 1) {
    return having((own) => own.some((verb) => verb.startsWith(first === "x" ? "di" : first)));
  }
  const exact = having((own) => own.join() === verbs.join());
  if (exact.length > 0 || verbs.length === 0) return exact;
  return having((own) => verbs.every((verb) => own.includes(verb)));
}

/** If some number follows "slot", the others are taken for cards. */
function read(text: string): Phrase {
  const all: string[] = text.toLowerCase().match(/[a-z]+|-?[0-9]+(?:\.[0-9]+)?/g) ?? [];
  const isNumber = (word: string): boolean => /[0-9]$/.test(word);
  const marked = all.filter((word, at) => isNumber(word) && all[at - 1] === "slot");
  return {
    words: all.filter((word) => !isNumber(word)),
    verbs: VERBS.filter((verb) => all.includes(verb)),
    slots: [...new Set(marked.length > 0 ? marked : all.filter(isNumber))].join(),
  };
}
