// Opens a match with the right token, and follows it.

import { hasReason, type JoinOptions, Phase, type Rules, type Seat } from "backnine";
import type { Match } from "backnine/proto/match";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useLoad } from "../app/calls.js";
import { Pending } from "../app/Page.js";
import { type MatchRoute, rewrite } from "../app/route.js";
import { savedMatch, saveMatch } from "../app/saved.js";
import { client } from "../app/server.js";
import { follow } from "./follow.js";
import { LiveTable } from "./LiveTable.js";
import { savedPace } from "./Menu.js";
import { COMMENTARY_LENGTH, Playback } from "./playback.js";

export interface Sitting {
  match: Match;
  /** Takes the page's seat, or an open one, the first time; after that, gives it again. */
  join: (options?: JoinOptions) => Promise<Seat>;
  rules: Rules;
  playback: Playback;
  /** The page was opened by a link with a token, and not by a reload. */
  arrived: boolean;
}

export function TablePage({ route }: { route: MatchRoute }): JSX.Element {
  const [, redraw] = useState({});
  const { value: sitting, error } = useLoad<Sitting>(async (signal, report) => {
    const { matchId } = route;
    const saved = savedMatch(matchId);
    const own = route.seat === undefined ? saved?.spectatorToken : saved?.seatTokens[route.seat];
    const token = route.token ?? own;
    const watched = client().match(matchId, token);
    const { match, view, scorecard } = await watched.view({ signal });
    const rules = match?.rules;
    if (!match || !rules || !view) throw new Error("The server sent no table.");
    keepToken(route, view.seat, rules.title || rules.name);

    const scene = { players: match.players, view, scorecard, commentary: [] };
    const playback = new Playback(rules, scene, () => redraw({}));
    playback.pace = savedPace();
    signal.addEventListener("abort", () => playback.stop());
    let seat: Seat | undefined;
    const join: Sitting["join"] = async (options) => {
      seat ??= await client().join(matchId, token, options);
      return seat;
    };
    report({ match, join, rules, playback, arrived: route.token !== undefined });
    const fromSeq = Math.max(0, view.seq - COMMENTARY_LENGTH);
    await follow(watched, fromSeq, signal, (update) => playback.push(update)).catch((refusal) => {
      // An unlisted match shows its open seats to whoever has its id, but lets them watch nothing.
      const outside = view.phase === Phase.WAITING && !token;
      if (!outside || !hasReason(refusal, "BAD_CREDENTIALS", "NOT_ALLOWED")) throw refusal;
    });
    return undefined;
  });
  return sitting && !error ? <LiveTable {...sitting} /> : <Pending title="Match" error={error} />;
}

/** Moves a link's token into storage, so that copying the address bar gives nobody the seat. */
function keepToken({ matchId, token }: MatchRoute, seat: number | undefined, title: string): void {
  if (!token) return;
  const tokens =
    seat === undefined ? { spectatorToken: token } : { seat, seatTokens: { [seat]: token } };
  if (saveMatch(matchId, { title, ...tokens })) rewrite({ page: "match", matchId, seat });
}
