// Measures server.js, in a process of its own, and prints one JSON object. Like Backnine's load, it
// leaves out the client library, and parses only the views that it must answer.
// Usage: node load.js moves MATCHES SECONDS
const { once } = require("node:events");
const { pack, unpack } = require("msgpackr");
const WebSocket = require("ws");
const { legal } = require("../golf");
const { any, measure } = require("../harness");

// A frame starts with its kind; a room's message then has its type, and its value in MessagePack.
const [JOINED, MESSAGE] = [10, 13];
const [TO_MOVE, ENDED] = [1, 3];

async function matchmake(address, call) {
  const init = { method: "POST", headers: { "content-type": "application/json" }, body: "{}" };
  return (await fetch(`http://${address}/matchmake/${call}`, init)).json();
}

async function playSeat(address, { processId, roomId, sessionId }, moved) {
  const socket = new WebSocket(`ws://${address}/${processId}/${roomId}?sessionId=${sessionId}`);
  let [sent, ended] = [null, false];
  socket.on("message", (frame) => {
    if (frame[0] === JOINED) return socket.send(Buffer.of(JOINED));
    if (sent !== null) moved(performance.now() - sent);
    [sent, ended] = [null, frame[1] === ENDED];
    if (ended) return socket.close();
    if (frame[1] !== TO_MOVE) return;
    const view = unpack(frame.subarray(2));
    const move = Buffer.concat([Buffer.of(MESSAGE, TO_MOVE), pack(any(legal(view, view.seat)))]);
    sent = performance.now();
    socket.send(move);
  });
  await once(socket, "close");
  if (!ended) throw new Error("a seat was put out of its match");
}

async function table(address, moved) {
  for (;;) {
    const first = await matchmake(address, "create/golf");
    const second = await matchmake(address, `joinById/${first.roomId}`);
    await Promise.all([first, second].map((seat) => playSeat(address, seat, moved)));
  }
}

measure(require.resolve("./server"), { table });
