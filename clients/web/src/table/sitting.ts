// One visit to a table: its tokens, its playback, and the calls that they allow.

import { type Match, Phase, type Seat, type SeenEvent } from "backnine";
import { type Access, hostBearer, isRefusal, keepTokens } from "../app/access.js";
import { type Loaded, useLoad, useRedraw } from "../app/calls.js";
import { type MatchRoute, reopen, rewrite } from "../app/route.js";
import { listTokens, savedMatch, saveMatch, savesMatches } from "../app/saved.js";
import { client } from "../app/server.js";
import { follow, isOutside, poll } from "./follow.js";
import { savedPace } from "./pace.js";
import { Playback, type Scene } from "./playback.js";
import { recall } from "./story.js";

export interface Sitting {
  access: Access;
  playback: Playback;
  /** The match, as this page looks at it. */
  watched: Match;
  /** The same for its host, if this browser is that. */
  host: Match | undefined;
  /** The same for whoever may start it, pause it and seat bots: the host, or perhaps any player. */
  controls: Match | undefined;
  /** The browser's own seat. */
  seat: () => Promise<Seat>;
  /** Opens the table again with the tokens that are now saved, unless the visitor has left it. */
  reload: () => void;
}

export function useSitting(access: Access, history: SeenEvent[]): Loaded<Sitting> {
  const redraw = useRedraw();
  return useLoad<Sitting>(async (signal, report) => {
    const { matchId, match, rules, bearer, seatToken } = access;
    const route = settleIn(access);
    const reload = (): void => {
      if (!signal.aborted) reopen(route);
    };

    let { holeSeen } = savedMatch(matchId) ?? {};
    const playback = new Playback(rules, match.clock, firstScene(access, history, holeSeen), () => {
      const { result, scorecard, story } = playback.scene;
      const last = scorecard.at(-1)?.hole;
      if (seatToken && !result && last !== holeSeen) saveMatch(matchId, { holeSeen: last });
      if (!result) holeSeen = last;
      // Whoever else has the link may sit down first, and the page must then say so.
      const isLate = isOffered(access) && !story.occupants[story.me ?? 0]?.awaited;
      if (isLate) reload();
      else redraw();
    });
    playback.pace = savedPace();
    signal.addEventListener("abort", () => playback.stop());

    const watched = client().match(matchId, bearer);
    const host = hostBearer(access) ? client().match(matchId, hostBearer(access)) : undefined;
    let joined: Seat | undefined;
    const seat = async (): Promise<Seat> => {
      joined ??= await client().join(matchId, seatToken);
      return joined;
    };
    const controls = host ?? (match.sharedControls && seatToken ? watched : undefined);
    report({ access, playback, watched, host, controls, seat, reload });

    const following = isOutside(access)
      ? poll(watched, signal, (now) => playback.change({ story: recall(now, undefined, []) }))
      : follow(watched, access.view.seq, signal, (update) => playback.push(update));
    await following.catch((error) => {
      // The seat was given up, or the last free one was taken.
      if (!isRefusal(error)) throw error;
      reload();
    });
    return undefined;
  });
}

/** A link offers a seat that the match awaits, and this browser has not taken it yet. */
function isOffered({ matchId, match, now, seatToken }: Access): boolean {
  const isAwaited = match.players[now.seat ?? -1]?.awaited ?? false;
  return isAwaited && savedMatch(matchId)?.seatToken !== seatToken;
}

/** Saves the tokens. An address gets copied, so it keeps only one that is not saved. */
function settleIn(access: Access): MatchRoute {
  const offered = isOffered(access);
  keepTokens(offered ? { ...access, seatToken: undefined } : access);
  const tokens = offered || !savesMatches() ? listTokens(access).slice(0, 1) : [];
  const route: MatchRoute = { page: "match", matchId: access.matchId, tokens };
  rewrite(route);
  return route;
}

function firstScene({ match, view, now }: Access, history: SeenEvent[], holeSeen = 0): Scene {
  const { scorecard, seat } = now;
  const story = recall(match, seat, history);
  const { kind } = history.at(-1) ?? {};
  if (kind?.case === "matchEnded") return { view, story, scorecard, ending: kind.value };
  const last = scorecard.at(-1);
  const hasPlayedOn = view.phase !== Phase.TEE_OFF && view.grids[seat ?? 0]?.turns !== 0;
  const isUnread = view.seat !== undefined && (last?.hole ?? 0) > holeSeen && !hasPlayedOn;
  return { view, story, scorecard, result: isUnread ? last : undefined };
}
