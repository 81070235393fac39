// The matches that anyone may watch. No API key is sent, since that would add its unlisted ones.

import { MatchState } from "backnine";
import type { Match } from "backnine/proto/match";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { usePoll } from "../app/calls.js";
import { Problem } from "../app/Problem.js";
import { client } from "../app/server.js";
import { FEW_ROWS, MatchRow, REFRESH_MS, ShowMore } from "./MatchRow.js";

const STATES = [MatchState.WAITING, MatchState.PLAYING, MatchState.ENDED];

export function ListedMatches(): JSX.Element {
  const [shown, setShown] = useState(FEW_ROWS);
  const { value: lists, error } = usePoll(
    (signal) =>
      Promise.all(
        STATES.map((state) => newest(client().listMatches({ state, signal }), shown + 1)),
      ),
    REFRESH_MS,
    shown,
  );
  const matches = lists?.flatMap((list) => list.slice(0, shown));
  return (
    <section class="paper">
      <h2>On the course</h2>
      <Problem error={error} />
      {matches?.length === 0 && <p class="soft">No listed matches yet.</p>}
      <ul class="matches">
        {matches?.map((match) => (
          <li key={match.matchId}>
            <MatchRow match={match} />
          </li>
        ))}
      </ul>
      {lists?.some((list) => list.length > shown) && <ShowMore {...{ shown, setShown }} />}
    </section>
  );
}

async function newest(matches: AsyncIterable<Match>, count: number): Promise<Match[]> {
  const list: Match[] = [];
  for await (const match of matches) {
    if (list.push(match) === count) break;
  }
  return list;
}
