// boardgame.io, in memory.
const { INVALID_MOVE } = require("boardgame.io/core");
const { Server } = require("boardgame.io/server");
const golf = require("../golf");
const { serving } = require("../harness");

function pickUp({ G }, from) {
  if (!golf.pickUp(G, from)) return INVALID_MOVE;
}

function putDown({ G, playerID, random, events }, slot, keep) {
  if (!golf.putDown(G, playerID, random.Shuffle, slot, keep)) return INVALID_MOVE;
  events.endTurn();
}

const game = {
  name: "golf",
  disableUndo: true,
  setup: ({ random }) => golf.newMatch(random.Shuffle),
  moves: { pickUp: { move: pickUp, client: false }, putDown: { move: putDown, client: false } },
  endIf: ({ G }) => golf.isOver(G) && { totals: G.totals },
  playerView: ({ G, ctx, playerID }) => golf.view(G, playerID === ctx.currentPlayer),
};

Server({ games: [game], origins: false })
  .run({ port: { host: "127.0.0.1", port: 0 } })
  .then(({ appServer }) => serving(appServer.address()));
