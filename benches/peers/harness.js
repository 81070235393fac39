// What the loads of the Node peers share: the server's process, and the figures taken from it.
const { fork } = require("node:child_process");
const { once } = require("node:events");
const { setTimeout: sleep } = require("node:timers/promises");

exports.any = (choices) => choices[Math.floor(Math.random() * choices.length)];

// In the server's process: reports its port, and then its usage whenever it is asked.
exports.serving = ({ port }) => {
  process.on("message", () => process.send({ cpu: process.cpuUsage(), rss: process.memoryUsage.rss() }));
  process.on("disconnect", process.exit);
  process.send({ port });
};

// Starts a server, measures it as the command line says, and prints one JSON object.
// `table(address, moved)` plays matches for ever, and `idleMatch(address)` deals one.
exports.measure = async (serverFile, { table, idleMatch }) => {
  const server = fork(serverFile, { env: { NODE_ENV: "production" }, stdio: ["ignore", "ignore", "inherit", "ipc"] });
  const address = `127.0.0.1:${(await once(server, "message"))[0].port}`;

  async function usage() {
    server.send("usage");
    const [{ cpu, rss }] = await once(server, "message");
    return { micros: cpu.user + cpu.system, rss, at: performance.now() };
  }

  async function moves(matches, seconds) {
    const latencies = [];
    for (let begun = 0; begun < matches; begun++) table(address, (ms) => latencies.push(ms));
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
      for (let made = 0; made < count; made++) await idleMatch(address);
      await sleep(1000);
      sizes.push((await usage()).rss);
    }
    return { rss_bytes_per_match: (sizes[1] - sizes[0]) / matches };
  }

  const [mode, ...numbers] = process.argv.slice(2);
  const figures = await { moves, idle }[mode](...numbers.map(Number));
  process.stdout.write(`${JSON.stringify(figures)}\n`, () => process.exit());
};
