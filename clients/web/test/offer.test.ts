import assert from "node:assert/strict";
import { after, test } from "node:test";
import { connect, type Move, moves, players } from "../../typescript/src/node.js";
import { Server } from "../../typescript/test/server.js";
import { offerOf } from "../src/table/offer.js";

const server = await new Server().start();
after(() => server.stop());

const names = (list: Move[]) => new Set(list.map((move) => moves.text(move)));

test("what can be clicked is exactly the legal moves, in every game", async () => {
  const client = connect({ server: server.url });
  const offered = new Set<string>();
  for await (const { name } of client.listGames()) {
    const match = await client.createMatch({
      game: name,
      players: [players.reserved(), players.bot("greedy")],
      holes: 1,
      practice: { seed: 4n, dealer: 1 },
      ephemeral: true,
    });
    const seat = await match.join(0);
    for await (const decision of seat.decisions()) {
      const reached: Move[] = [];
      const clickAll = (armed: boolean) => {
        const { targets, buttons } = offerOf(seat.rules, decision, armed, {
          play: (move) => reached.push(move),
          arm: (wanted) => wanted && clickAll(true),
        });
        for (const { act } of targets.values()) act();
        reached.push(...buttons.map(({ move }) => move));
        for (const { label } of buttons) offered.add(label.replace(/\d+/, "N"));
      };
      clickAll(false);
      assert.deepEqual(names(reached), names(decision.legalMoves), name);
      const flip = decision.legalMoves.find(({ kind }) => kind.case === "discardAndFlip");
      const isPower = name === "cabo" && decision.view.held?.name.match(/^([7-9]|1[0-2])$/);
      await seat.move(decision, (isPower ? moves.discard() : flip) ?? decision.legalMoves[0]);
    }
  }
  assert.deepEqual(
    offered,
    new Set(["Discard", "Discard and skip", "Knock", "Also slot N", "Pass"]),
  );
});
