// One match in a list: its game, its players, and how it stands.

import { MatchState } from "backnine";
import type { Match } from "backnine/proto/match";
import type { JSX } from "preact";
import { hashOf } from "../app/route.js";
import { occupantOf } from "../board/occupants.js";
import {
  type Cast,
  counted,
  figure,
  listed,
  namesOf,
  tellEnding,
  titleOf,
  who,
} from "../board/words.js";

export const FEW_ROWS = 5;
export const REFRESH_MS = 5000;

interface Props {
  match: Match;
  /** The browser's own seat. */
  me?: number;
  /** When the browser first saw it. */
  time?: number;
}

export function MatchRow({ match, me, time }: Props): JSX.Element {
  const { matchId, rules, state, totals } = match;
  const occupants = match.players.map((player) => ({ ...occupantOf(player), absent: undefined }));
  const cast = { names: namesOf(occupants), me };
  const ended = state === MatchState.ENDED;
  const names = occupants.flatMap(({ isFree }, seat) =>
    isFree ? [] : `${who(cast, seat)}${ended ? `\u00a0(${figure(totals[seat])})` : ""}`,
  );
  const usual = ended ? "Finished" : state === MatchState.WAITING ? "Waiting" : "Playing";
  return (
    <a href={hashOf({ page: ended && me === undefined ? "replay" : "match", matchId })}>
      <b>
        {titleOf(rules)} {time && <small>{tellTime(time)}</small>}
      </b>
      <span class={`tag ${isTurnOf(match, me) ? "turn" : ended ? "" : "live"}`}>
        {isTurnOf(match, me) ? "Your move" : usual}
      </span>
      <small>{names.join(", ")}</small>
      <small>{tellState(match, cast)}</small>
    </a>
  );
}

export function isTurnOf({ toMove, players }: Match, seat: number | undefined): boolean {
  return seat !== undefined && toMove.includes(seat) && !players[seat]?.standIn;
}

function tellState(match: Match, cast: Cast): string {
  const { state, players, hole, toMove, winners, endReason } = match;
  if (state === MatchState.ENDED) return tellEnding({ reason: endReason, winners }, cast);
  const missing = players.filter(({ awaited }) => awaited).length;
  if (missing > 0) return `Waiting for ${counted(missing, "more player")}`;
  const away = players[cast.me ?? -1]?.standIn ? "; a bot is playing for you" : "";
  const movers = listed(toMove.map((seat) => who(cast, seat)));
  return `Hole ${hole}${match.paused ? ", paused" : ""}${movers && `: ${movers} to move`}${away}`;
}

function tellTime(time: number): string {
  const parts = { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" } as const;
  return new Date(time).toLocaleString([], parts);
}

export function ShowMore(props: { shown: number; setShown: (rows: number) => void }): JSX.Element {
  return (
    <button type="button" class="link" onClick={() => props.setShown(props.shown * 4)}>
      Show more
    </button>
  );
}
