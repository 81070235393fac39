import assert from "node:assert/strict";
import { after, test } from "node:test";
import {
  connect,
  players,
  type Rules,
  type SeenEvent,
  type View,
} from "../../typescript/src/node.js";
import { Server } from "../../typescript/test/server.js";
import { fold } from "../src/table/fold.js";

const server = await new Server().start();
after(() => server.stop());

function drawn({ seq, hole, dealer, wentOut, pile, stockSize, held, grids }: View) {
  const seats = grids.map(({ slots, total, left }) => ({
    total,
    left,
    slots: slots.map(({ card, faceUp, gone }) =>
      gone ? "gone" : [card?.name, card?.value, faceUp],
    ),
  }));
  return {
    seq,
    hole,
    dealer,
    wentOut,
    stockSize,
    seats,
    held: held?.name,
    pile: pile.map(({ name }) => name),
  };
}

test("folding events draws the server's own table at every event of every game", async () => {
  const client = connect({ server: server.url });
  const kinds = new Set<string | undefined>();
  const toml = 'extends = "play-nine"\nname = "short-stock"\ngrid = { rows = 2, columns = 8 }';
  const games = [(await client.getRules({ toml })).rules as Rules];
  const powers = `extends = "cabo"
    turn = { swap_several = false, face_up_if = "from-pile" }
    knocking.min_turns = 4
    powers.swap = { cards = [0, 1, 2, 3, 4, 5, 6], steps = ["look-any", "exchange-any"] }
    adjustments.knockout = { when = "highest", nth = 2, drop_out = true }`;
  games.push((await client.getRules({ toml: powers })).rules as Rules);
  for await (const rules of client.listGames()) games.push(rules);
  for (const rules of games) {
    const bots = Array.from({ length: Math.min(6, rules.seats?.max ?? 2) - 1 }, (_, seat) =>
      players.bot(seat % 2 ? "random" : "greedy"),
    );
    const match = await client.createMatch({
      game: rules,
      players: [players.reserved(), ...bots],
      holes: 4,
      practice: { seed: 2n },
    });
    const seat = await match.join(0);
    for await (const decision of seat.decisions()) {
      const { hole, held } = decision.view;
      const { legalMoves } = decision;
      const discard = rules.powers.length > 0 && legalMoves.find((m) => m.kind.case === "discard");
      const move = discard || legalMoves.at(decision.view.power ? -1 : 0);
      await (hole === 2 && held ? seat.resign() : seat.move(decision, move ?? legalMoves[0]));
    }
    const [first, ...frames] = (await seat.log.getFrames({ viewer: 0 })).frames;
    let view = first.view as View;
    for (const frame of frames) {
      assert.ok(frame.event && frame.view);
      view = fold(rules, view, frame.event) ?? assert.fail("an unknown kind");
      assert.deepEqual(drawn(view), drawn(frame.view), `${rules.name}, ${frame.event.kind.case}`);
      kinds.add(frame.event.kind.case);
    }
  }
  for (const rare of [
    "looked",
    "knocked",
    "cleared",
    "reshuffled",
    "left",
    "chose",
    "swapFailed",
    "showed",
    "peeked",
    "exchanged",
  ])
    assert.ok(kinds.has(rare), rare);
});

test("an unknown kind of event is not taken for one that changes nothing", () => {
  const event = { seq: 2, kind: { case: undefined } } as SeenEvent;
  assert.equal(fold({} as Rules, { seq: 1, grids: [] } as unknown as View, event), undefined);
});
