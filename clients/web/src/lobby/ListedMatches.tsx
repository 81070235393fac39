// The lobby's lists: this browser's matches, and those that anyone may watch.

import { type Client, hasReason, MatchState } from "backnine";
import type { Match } from "backnine/proto/match";
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { useLoad } from "../app/calls.js";
import { Problem } from "../app/Page.js";
import { hashOf } from "../app/route.js";
import { forgetMatch, prefer, savedMatches } from "../app/saved.js";
import { client } from "../app/server.js";
import { namesOf } from "../board/words.js";

const REFRESH_MS = 5000;
const FEW = 5;

export function OwnMatches(): JSX.Element | null {
  const [matches, setMatches] = useState(savedMatches);
  const [shown, setShown] = useState(FEW);
  if (matches.length === 0) return null;
  const forget = (matchId: string): void => {
    if (!confirm("Forget this match? Only its link can bring you back to your seat.")) return;
    forgetMatch(matchId);
    setMatches(savedMatches());
  };
  return (
    <section class="paper">
      <h2>Your matches</h2>
      <ul class="matches">
        {matches.slice(0, shown).map(({ matchId, title, time, seat }) => (
          <li key={matchId}>
            <a href={hashOf({ page: "match", matchId, seat })}>
              <b>{title}</b>
              <small>
                {new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}
              </small>
            </a>
            <button type="button" class="link" onClick={() => forget(matchId)}>
              Forget
            </button>
          </li>
        ))}
      </ul>
      {matches.length > shown && (
        <button type="button" class="link" onClick={() => setShown(shown * 4)}>
          Show more
        </button>
      )}
    </section>
  );
}

export function ListedMatches(): JSX.Element {
  const [tick, setTick] = useState(0);
  const [shown, setShown] = useState(FEW);
  const { value: lists, error } = useLoad(async (signal) => {
    const states = [MatchState.WAITING, MatchState.PLAYING, MatchState.ENDED];
    const load = (from: Client): Promise<Match[][]> =>
      Promise.all(states.map((state) => newest(from.listMatches({ state, signal }), shown + 1)));
    try {
      return await load(client());
    } catch (refusal) {
      // A key that was revoked must not hide what anyone may see.
      if (!hasReason(refusal, "BAD_CREDENTIALS")) throw refusal;
      prefer("key", "");
      return load(client());
    }
  }, `${tick} ${shown}`);
  useEffect(() => {
    const timer = setInterval(() => document.hidden || setTick((last) => last + 1), REFRESH_MS);
    return () => clearInterval(timer);
  }, []);
  const matches = lists?.flatMap((list) => list.slice(0, shown));
  return (
    <section class="paper">
      <h2>On the course</h2>
      <Problem error={error} />
      {matches?.length === 0 && <p class="soft">No listed matches yet.</p>}
      <ul class="matches">
        {matches?.map((match) => (
          <ListedMatch key={match.matchId} match={match} />
        ))}
      </ul>
      {lists?.some((list) => list.length > shown) && (
        <button type="button" class="link" onClick={() => setShown(shown * 4)}>
          Show more
        </button>
      )}
    </section>
  );
}

function ListedMatch({ match }: { match: Match }): JSX.Element {
  const { matchId, rules, state } = match;
  const ended = state === MatchState.ENDED;
  const open = state === MatchState.WAITING ? "Waiting" : "Watch";
  return (
    <li>
      <a href={hashOf({ page: ended ? "replay" : "match", matchId })}>
        <b>{rules?.title || rules?.name}</b>
        <small>{namesOf(match.players).join(", ")}</small>
        <span class={ended ? "tag" : "tag live"}>{ended ? "Replay" : open}</span>
      </a>
    </li>
  );
}

async function newest(matches: AsyncIterable<Match>, count: number): Promise<Match[]> {
  const list: Match[] = [];
  for await (const match of matches) {
    if (list.push(match) === count) break;
  }
  return list;
}
