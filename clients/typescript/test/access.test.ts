import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { connect, players } from "backnine";
import { Server } from "./server.js";

const server = new Server();
const [cert, certKey] = ["cert.pem", "key.pem"].map((name) => join(server.folder, name));
const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1
  -subj /CN=test -addext subjectAltName=IP:127.0.0.1`.split(/\s+/);
execFileSync("openssl", [...request, "-out", cert, "-keyout", certKey], { stdio: "pipe" });
const ca = readFileSync(cert, "utf8");
const key = server.createKey();
before(() => server.start("--tls-cert", cert, "--tls-key", certKey));
after(() => server.stop());

test("over TLS a key creates a match, and a seat's token alone plays it", async () => {
  const match = { game: "skyjo", players: [players.reserved(), players.bot("greedy")] };
  const guest = connect({ server: server.url, ca });
  await assert.rejects(guest.createMatch(match), { reason: "BAD_CREDENTIALS" });
  const { tickets } = await connect({ server: server.url, ca, key }).createMatch(match);
  assert.equal((await guest.join(tickets.matchId, tickets.seatTokens[0])).number, 0);
});

test("a key forks a log that only a seat's token may read", async () => {
  const client = connect({ server: server.url, ca, key });
  const seats = [players.reserved(), players.bot("greedy")];
  const seat = await (await client.createMatch({ game: "skyjo", players: seats })).join(0);
  await seat.resign();
  const fork = await seat.log.fork({ seq: 2, players: seats });
  assert.equal((await fork.view()).match?.practice, true);
});

test("BACKNINE_CA_FILE is trusted for an https address", async (t) => {
  process.env.BACKNINE_CA_FILE = cert;
  t.after(() => delete process.env.BACKNINE_CA_FILE);
  assert.equal((await connect({ server: server.url, key }).getRules("skyjo")).rules?.name, "skyjo");
});

test("a certificate that is not trusted fails without a retry", async () => {
  const client = connect({ server: server.url, onRetry: () => assert.fail("retried") });
  await assert.rejects(client.getRules("skyjo"), /self.signed certificate/);
});
