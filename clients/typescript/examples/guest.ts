// House rules, a guest in an open seat, a spectator, and the scorecard.
import { connect, players } from "backnine";

const client = connect();
const match = await client.createMatch({
  game: { toml: 'extends = "golf-6"\ngrid.columns = 5' },
  players: [players.open(), players.bot("greedy")],
  holes: 2,
});

// A guest needs only the match's id, and no token.
const guest = await connect().join(match.matchId, undefined, { name: "guest" });
const spectator = connect().match(match.matchId, match.tickets.spectatorToken);

async function watch(): Promise<void> {
  for await (const { seq, kind } of spectator.events()) console.log(seq, kind.case);
}
await Promise.all([watch(), guest.play(({ legalMoves }) => legalMoves[0])]);

for (const { hole, scores } of (await spectator.view()).scorecard) {
  console.log(`hole ${hole}: ${scores.map(({ strokes }) => strokes)}`);
}
