import assert from "node:assert/strict";
import { test } from "node:test";
import type { WatchMatchResponse } from "../../typescript/src/gen/backnine/v1/match_service_pb.js";
import { Phase, type Rules, type View } from "../../typescript/src/node.js";
import { Playback } from "../src/table/playback.js";

Object.assign(globalThis, { document: { hidden: false } });

test("another player's moves are shown one at a time, those of a power too", (t) => {
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const kinds = ["drew", "discarded", "peeked", "chose", "exchanged", "passed", "swapFailed"];
  const events = kinds.map((kind, at) => ({
    seq: at + 1,
    kind: { case: kind, value: { seat: 1, card: "7" } },
  }));
  const view = { seq: 0, seat: 0, phase: Phase.TURN, grids: [], pile: [] } as unknown as View;
  const story = { occupants: [], me: 0, paused: false, timeouts: 0, lines: [] };
  const rules = { cards: [] } as unknown as Rules;
  const playback = new Playback(rules, undefined, { view, story, scorecard: [] }, () => {});
  playback.push({ events } as unknown as WatchMatchResponse);
  const shown = new Set<string | undefined>();
  for (let tenths = 0; tenths < 100; tenths++) {
    t.mock.timers.tick(100);
    if (playback.scene.event) shown.add(playback.scene.event.kind.case);
  }
  assert.deepEqual([...shown], kinds);
});
