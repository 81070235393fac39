// Measures server.js, in a process of its own, and prints one JSON object.
// Usage: node load.js moves MATCHES SECONDS | idle MATCHES
const { fork } = require("node:child_process");
const { once } = require("node:events");
const { setTimeout: sleep } = require("node:timers/promises");
const { io } = require("socket.io-client");

const env = { ...process.env, NODE_ENV: "production" };
const server = fork(require.resolve("./server"), { env, stdio: ["ignore", "ignore", "inherit", "ipc"] });
const listening = once(server, "message").then(([{ port }]) => `http://127.0.0.1:${port}`);
const any = (choices) => choices[Math.floor(Math.random() * choices.length)];

async function usage() {
  server.send("usage");
  const [{ cpu, rss }] = await once(server, "message");
  return { micros: cpu.user + cpu.system, rss, at: performance.now() };
}

async function lobby(call, fields) {
  const headers = { "content-type": "application/json" };
  const init = { method: "POST", headers, body: JSON.stringify(fields) };
  return (await fetch(`${await listening}/games/golf/${call}`, init)).json();
}

async function seatedMatch() {
  const { matchID } = await lobby("create", { numPlayers: 2 });
  const join = (playerID) => lobby(`${matchID}/join`, { playerID, playerName: playerID });
  return { matchID, seats: [await join("0"), await join("1")] };
}

function choose({ held, grids }, seat) {
  if (!held) return { type: "pickUp", args: [any(["stock", "pile"])] };
  const ways = (card, slot) =>
    (card === null && held.from === "stock" ? [true, false] : [true]).map((keep) => [slot, keep]);
  return { type: "putDown", args: any(grids[seat].flatMap(ways)) };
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
      const payload = { ...choose(G, playerID), playerID, credentials };
      sent = performance.now();
      socket.emit("update", { type: "MAKE_MOVE", payload }, _stateID, matchID, playerID);
    };
    socket.on("update", see).on("sync", (id, { state }) => see(id, state));
    socket.emit("sync", matchID, playerID, credentials, 2);
  });
}

async function moves(matches, seconds) {
  const [url, latencies] = [`${await listening}/golf`, []];
  const table = async () => {
    const sockets = [0, 1].map(() => io(url, { transports: ["websocket"], forceNew: true }));
    for (;;) {
      const match = await seatedMatch();
      await Promise.all(sockets.map((socket, n) => playSeat(socket, match, `${n}`, (ms) => latencies.push(ms))));
    }
  };
  Array.from({ length: matches }, table);
  await sleep(3000);
  const [before, warmUp] = [await usage(), latencies.length];
  await sleep(seconds * 1000);
  const [after, timed] = [await usage(), latencies.slice(warmUp).sort((a, b) => a - b)];
  return {
    moves_per_second: (1000 * timed.length) / (after.at - before.at),
    p50_ms: timed[timed.length >> 1],
    p99_ms: timed[Math.floor(timed.length * 0.99)],
    server_cpu_us_per_move: (after.micros - before.micros) / timed.length,
  };
}

async function idle(matches) {
  const sizes = [];
  for (const count of [200, matches]) {
    for (let made = 0; made < count; made++) await seatedMatch();
    await sleep(1000);
    sizes.push((await usage()).rss);
  }
  return { rss_bytes_per_match: (sizes[1] - sizes[0]) / matches };
}

const [mode, ...numbers] = process.argv.slice(2);
({ moves, idle })[mode](...numbers.map(Number)).then((figures) => {
  process.stdout.write(`${JSON.stringify(figures)}\n`, () => process.exit());
});
