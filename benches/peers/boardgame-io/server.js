// boardgame.io, in memory, serving a cut-down Play Nine: two seats, no tee-off and no last turn.
const { INVALID_MOVE } = require("boardgame.io/core");
const { Server } = require("boardgame.io/server");

const DECK = [-5, -5, -5, -5, ...Array.from({ length: 104 }, (_, n) => n >> 3)];

function newHole(random) {
  const stock = random.Shuffle(DECK);
  const grids = [0, 1].map(() => stock.splice(0, 8).map((card, slot) => ({ card, up: slot < 2 })));
  return { grids, pile: [stock.pop()], stock, held: null };
}

function strokes(grid) {
  const counts = ({ card }, slot) => (card >= 0 && card === grid[slot ^ 4].card ? 0 : card);
  return grid.map(counts).reduce((sum, count) => sum + count);
}

function pickUp({ G }, from) {
  if (G.held !== null || !["stock", "pile"].includes(from)) return INVALID_MOVE;
  G.held = { card: G[from].pop(), from };
}

function putDown({ G, playerID, random, events }, slot, keep) {
  const place = G.grids[playerID][slot];
  if (!G.held || !place || (!keep && (place.up || G.held.from === "pile"))) return INVALID_MOVE;
  G.pile.push(keep ? place.card : G.held.card);
  G.grids[playerID][slot] = { card: keep ? G.held.card : place.card, up: true };
  G.held = null;
  if (G.grids[playerID].every(({ up }) => up)) {
    const totals = G.totals.map((total, seat) => total + strokes(G.grids[seat]));
    Object.assign(G, newHole(random), { totals, holes: G.holes + 1 });
  } else if (G.stock.length === 0) {
    G.stock = random.Shuffle(G.pile.splice(0, G.pile.length - 1));
  }
  events.endTurn();
}

const golf = {
  name: "golf",
  disableUndo: true,
  setup: ({ random }) => ({ ...newHole(random), totals: [0, 0], holes: 0 }),
  moves: { pickUp: { move: pickUp, client: false }, putDown: { move: putDown, client: false } },
  endIf: ({ G }) => G.holes === 9 && { totals: G.totals },
  playerView: ({ G, ctx, playerID }) => ({
    grids: G.grids.map((grid) => grid.map(({ card, up }) => (up ? card : null))),
    pile: G.pile.slice(-1),
    stock: G.stock.length,
    held: playerID === ctx.currentPlayer ? G.held : null,
    totals: G.totals,
    holes: G.holes,
  }),
};

process.on("message", () => process.send({ cpu: process.cpuUsage(), rss: process.memoryUsage.rss() }));
process.on("disconnect", process.exit);
Server({ games: [golf], origins: false })
  .run({ port: { host: "127.0.0.1", port: 0 } })
  .then(({ appServer }) => process.send(appServer.address()));
