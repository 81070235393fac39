// Colyseus, in memory, with a room for each match. Views go out as messages, which is its quickest
// way: synchronised state would wait for the next patch.
const { Room, Server } = require("@colyseus/core");
const { WebSocketTransport } = require("@colyseus/ws-transport");
const golf = require("../golf");
const { serving } = require("../harness");

const [TO_MOVE, TO_WAIT, ENDED] = [1, 2, 3];

const shuffle = (cards) => cards.map((_, taken) => {
  const pick = taken + Math.floor(Math.random() * (cards.length - taken));
  const card = cards[pick];
  cards[pick] = cards[taken];
  return card;
});

class Table extends Room {
  maxClients = 2;
  // Nothing is patched, and a rate of 0 would start a faster timer.
  patchRate = 1e9;
  G = golf.newMatch(shuffle);
  turn = 0;

  onCreate() {
    this.onMessage(TO_MOVE, (client, move) => {
      const { G, turn } = this;
      if (client !== this.clients[turn] || golf.isOver(G)) return client.leave();
      if (!(G.held ? golf.putDown(G, turn, shuffle, ...move) : golf.pickUp(G, ...move))) return client.leave();
      if (!G.held) this.turn = 1 - turn;
      this.show(turn);
      this.show(1 - turn);
    });
  }

  onJoin() {
    if (this.clients.length === 2) for (const seat of [0, 1]) this.show(seat);
  }

  show(seat) {
    const type = golf.isOver(this.G) ? ENDED : seat === this.turn ? TO_MOVE : TO_WAIT;
    this.clients[seat].send(type, { seat, ...golf.view(this.G, type === TO_MOVE) });
  }
}

const transport = new WebSocketTransport();
const server = new Server({ transport, greet: false, gracefullyShutdown: false });
server.define("golf", Table);
server.listen(0, "127.0.0.1").then(() => serving(transport.server.address()));
