import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { moves } from "backnine";

test("replies are read as in every client", () => {
  const bySlot = [moves.flip, moves.swap, moves.takeDiscard, moves.discardAndFlip];
  const known = [
    moves.drawStock(),
    moves.discard(),
    moves.knock(),
    moves.passUp(),
    ...[0, 1].flatMap((seat) => [0, 1].map((slot) => moves.choose(seat, slot))),
    ...bySlot.flatMap((make) => [0, 3, 5].map(make)),
  ];
  for (const { legal, reply, move } of JSON.parse(
    readFileSync("../move-text-cases.json", "utf8"),
  )) {
    const offered = known.filter((each) => legal.includes(moves.text(each)));
    assert.equal(offered.length, legal.length);
    if (move) assert.equal(moves.text(moves.parse(reply, offered)), move, reply);
    else assert.throws(() => moves.parse(reply, offered), /answer with one of/, reply);
  }
});
