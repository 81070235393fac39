// The stock Connect client, with none of this package's code but the generated descriptors.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { after, before, test } from "node:test";
import { Code, ConnectError, createClient } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-node";
import { PlayerKind } from "../src/gen/backnine/v1/match_pb.js";
import { MatchService } from "../src/gen/backnine/v1/match_service_pb.js";
import { Server } from "./server.js";

const server = new Server();
before(() => server.start());
after(() => server.stop());

for (const [httpVersion, useBinaryFormat] of [
  ["1.1", false],
  ["1.1", true],
  ["2", false],
] as const) {
  test(`plays a hole over HTTP/${httpVersion} in ${useBinaryFormat ? "binary" : "JSON"}`, async () => {
    const options = { baseUrl: server.url, httpVersion, useBinaryFormat };
    const matches = createClient(MatchService, createConnectTransport(options));
    const { tickets } = await matches.createMatch({
      requestId: randomUUID(),
      rules: { source: { case: "game", value: "play-nine" } },
      players: [{ kind: PlayerKind.RESERVED }, { kind: PlayerKind.BOT, name: "greedy" }],
      holes: 1,
    });
    const matchId = tickets?.matchId;
    await assert.rejects(
      matches.getView({ matchId }),
      (error) => ConnectError.from(error).code === Code.Unauthenticated,
    );

    const asSeat = { headers: { authorization: `Bearer ${tickets?.seatTokens[0]}` } };
    for await (const { decision } of matches.watchMatch({ matchId }, asSeat)) {
      if (!decision) continue;
      const { decisionId, legalMoves } = decision;
      const move = legalMoves[decisionId % legalMoves.length];
      await matches.submitMove({ matchId, requestId: `${decisionId}`, decisionId, move }, asSeat);
    }
    assert.equal((await matches.getView({ matchId }, asSeat)).scorecard.length, 1);
  });
}
