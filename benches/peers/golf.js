// The cut-down Play Nine that the Node peers serve: two seats, no tee-off and no last turn.
// `shuffle` takes an array of cards, and gives them in a random order.
const DECK = [-5, -5, -5, -5, ...Array.from({ length: 104 }, (_, n) => n >> 3)];

function newHole(shuffle) {
  const stock = shuffle([...DECK]);
  const grids = [0, 1].map(() => stock.splice(0, 8).map((card, slot) => ({ card, up: slot < 2 })));
  return { grids, pile: [stock.pop()], stock, held: null };
}

function strokes(grid) {
  const counts = ({ card }, slot) => (card >= 0 && card === grid[slot ^ 4].card ? 0 : card);
  return grid.map(counts).reduce((sum, count) => sum + count);
}

exports.newMatch = (shuffle) => ({ ...newHole(shuffle), totals: [0, 0], holes: 0 });

exports.isOver = (G) => G.holes === 9;

// Each move says whether it was legal.
exports.pickUp = (G, from) => {
  if (G.held !== null || !["stock", "pile"].includes(from)) return false;
  G.held = { card: G[from].pop(), from };
  return true;
};

exports.putDown = (G, seat, shuffle, slot, keep) => {
  const place = G.grids[seat][slot];
  if (!G.held || !place || (!keep && (place.up || G.held.from === "pile"))) return false;
  G.pile.push(keep ? place.card : G.held.card);
  G.grids[seat][slot] = { card: keep ? G.held.card : place.card, up: true };
  G.held = null;
  if (G.grids[seat].every(({ up }) => up)) {
    const totals = G.totals.map((total, other) => total + strokes(G.grids[other]));
    Object.assign(G, newHole(shuffle), { totals, holes: G.holes + 1 });
  } else if (G.stock.length === 0) {
    G.stock = shuffle(G.pile.splice(0, G.pile.length - 1));
  }
  return true;
};

exports.view = (G, toMove) => ({
  grids: G.grids.map((grid) => grid.map(({ card, up }) => (up ? card : null))),
  pile: G.pile.slice(-1),
  stock: G.stock.length,
  held: toMove ? G.held : null,
  totals: G.totals,
  holes: G.holes,
});

// The arguments of each legal move in a view: of pickUp if no card is held, and else of putDown.
exports.legal = ({ held, grids }, seat) => {
  if (!held) return [["stock"], ["pile"]];
  const ways = (card, slot) =>
    (card === null && held.from === "stock" ? [true, false] : [true]).map((keep) => [slot, keep]);
  return grids[seat].flatMap(ways);
};
