// Plays three holes against `greedy`, or the seat that BACKNINE_MATCH and BACKNINE_TOKEN name.
import { connect, players } from "backnine";

const client = connect();
let { BACKNINE_MATCH: matchId, BACKNINE_TOKEN: token } = process.env;
if (!matchId) {
  const tickets = await client.createMatch({
    game: "play-nine",
    players: [players.reserved("TypeScript"), players.bot("greedy")],
    holes: 3,
  });
  matchId = tickets.matchId;
  token = tickets.seatTokens[0];
}

const table = client.table(matchId, token);
const start = await table.view();
if (start.match?.players[start.view?.seat ?? 0]?.awaited) await table.join();
for await (const decision of table.decisions()) {
  const move = decision.legalMoves[Math.floor(Math.random() * decision.legalMoves.length)];
  if (move) await table.move(decision, move);
}

const { match } = await table.view();
for (const [seat, player] of match?.players.entries() ?? []) {
  console.log(`${player.name}: ${match?.totals[seat]} strokes`);
}
