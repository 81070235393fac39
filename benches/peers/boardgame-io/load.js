// Measures server.js, in a process of its own, and prints one JSON object.
// Usage: node load.js moves MATCHES SECONDS | idle MATCHES
const { io } = require("socket.io-client");
const { legal } = require("../golf");
const { any, measure } = require("../harness");

async function lobby(address, call, fields) {
  const headers = { "content-type": "application/json" };
  const init = { method: "POST", headers, body: JSON.stringify(fields) };
  return (await fetch(`http://${address}/games/golf/${call}`, init)).json();
}

async function seatedMatch(address) {
  const { matchID } = await lobby(address, "create", { numPlayers: 2 });
  const join = (playerID) => lobby(address, `${matchID}/join`, { playerID, playerName: playerID });
  return { matchID, seats: [await join("0"), await join("1")] };
}

// Each seat has a socket, and moves whenever an update says that it is its turn.
function playSeat(socket, { matchID, seats }, playerID, moved) {
  const credentials = seats[playerID].playerCredentials;
  let sent = null;
  return new Promise((finish) => {
    const see = (id, { G, ctx, _stateID }) => {
      if (id !== matchID) return;
      if (sent !== null) moved(performance.now() - sent);
      sent = null;
      if (ctx.gameover) return finish(socket.off("update").off("sync"));
      if (ctx.currentPlayer !== playerID) return;
      const payload = { type: G.held ? "putDown" : "pickUp", args: any(legal(G, playerID)), playerID, credentials };
      sent = performance.now();
      socket.emit("update", { type: "MAKE_MOVE", payload }, _stateID, matchID, playerID);
    };
    socket.on("update", see).on("sync", (id, { state }) => see(id, state));
    socket.emit("sync", matchID, playerID, credentials, 2);
  });
}

async function table(address, moved) {
  const sockets = [0, 1].map(() => io(`http://${address}/golf`, { transports: ["websocket"], forceNew: true }));
  for (;;) {
    const match = await seatedMatch(address);
    await Promise.all(sockets.map((socket, seat) => playSeat(socket, match, `${seat}`, moved)));
  }
}

measure(require.resolve("./server"), { table, idleMatch: seatedMatch });
