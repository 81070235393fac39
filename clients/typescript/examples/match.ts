// Plays three holes against `greedy`, or the seat that BACKNINE_MATCH and BACKNINE_TOKEN name.
import { connect, players, type Seat } from "backnine";

const client = connect();

async function sit(): Promise<Seat> {
  const { BACKNINE_MATCH: matchId, BACKNINE_TOKEN: token } = process.env;
  if (matchId) return client.join(matchId, token);
  const match = await client.createMatch({
    game: "play-nine",
    players: [players.reserved("typescript"), players.bot("greedy")],
    holes: 3,
  });
  return match.join(0);
}

const seat = await sit();
const { totals, winners } = await seat.play(
  ({ legalMoves }) => legalMoves[Math.floor(Math.random() * legalMoves.length)] ?? legalMoves[0],
);
console.log(
  `seat ${seat.number} of match ${seat.matchId}: totals [${totals}], winners [${winners}]`,
);
