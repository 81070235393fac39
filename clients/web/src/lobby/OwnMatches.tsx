// The matches that this browser has a token for, as they stand now.

import { hasReason } from "backnine";
import type { GetViewResponse } from "backnine/proto/match_service";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { isRefusal } from "../app/access.js";
import { usePoll, useRedraw } from "../app/calls.js";
import { hashOf } from "../app/route.js";
import { forgetMatch, listTokens, type SavedMatch, savedMatches } from "../app/saved.js";
import { client } from "../app/server.js";
import { listed } from "../board/words.js";
import { FEW_ROWS, isTurnOf, MatchRow, REFRESH_MS, ShowMore } from "./MatchRow.js";

/** A match as it stands, or why that is not known. */
type Standing = GetViewResponse | string;

interface Own {
  standings: Map<string, Standing>;
  /** Some match waits for this browser's move. */
  isAwaited: boolean;
  shown: number;
  setShown: (rows: number) => void;
}

export function useOwnMatches(): Own {
  const [shown, setShown] = useState(FEW_ROWS);
  const [settled] = useState(new Map<string, Standing>());
  const load = async (signal: AbortSignal): Promise<Map<string, Standing>> => {
    const standings = new Map<string, Standing>();
    for (const saved of savedMatches().slice(0, shown)) {
      const standing = settled.get(saved.matchId) ?? (await standingOf(saved, signal));
      if (typeof standing !== "string" && standing.match?.endTime)
        settled.set(saved.matchId, standing);
      standings.set(saved.matchId, standing);
    }
    return standings;
  };
  const { value: standings = new Map<string, Standing>() } = usePoll(load, REFRESH_MS, shown);
  const isAwaited = [...standings.values()].some(
    (now) => typeof now !== "string" && now.match && isTurnOf(now.match, now.seat),
  );
  return { standings, isAwaited, shown, setShown };
}

async function standingOf(saved: SavedMatch, signal: AbortSignal): Promise<Standing> {
  for (const token of [...listTokens(saved), undefined]) {
    try {
      return await client().match(saved.matchId, token).view({ signal });
    } catch (error) {
      if (hasReason(error, "MATCH_NOT_FOUND")) return "No longer on the server";
      if (!isRefusal(error)) return "The server cannot show it now";
    }
  }
  return "You no longer have a seat";
}

export function OwnMatches({ standings, shown, setShown }: Own): JSX.Element | null {
  const redraw = useRedraw();
  const matches = savedMatches();
  if (matches.length === 0) return null;
  const forget = ({ matchId, seatToken, hostToken }: SavedMatch): void => {
    const held = [seatToken && "your seat", hostToken && "the host's controls", "its replay"];
    const lost = listed(held.filter((item): item is string => !!item));
    if (!confirm(`Forget this match? This browser loses ${lost}.`)) return;
    forgetMatch(matchId);
    redraw();
  };
  return (
    <section class="paper">
      <h2>Your matches</h2>
      <ul class="matches">
        {matches.slice(0, shown).map((saved) => (
          <li key={saved.matchId}>
            <OwnRow saved={saved} standing={standings.get(saved.matchId) ?? "Loading…"} />
            <button type="button" class="link" onClick={() => forget(saved)}>
              Forget
            </button>
          </li>
        ))}
      </ul>
      {matches.length > shown && <ShowMore {...{ shown, setShown }} />}
    </section>
  );
}

function OwnRow({ saved, standing }: { saved: SavedMatch; standing: Standing }): JSX.Element {
  if (typeof standing !== "string" && standing.match)
    return <MatchRow match={standing.match} me={standing.seat} time={saved.time} />;
  return (
    <a href={hashOf({ page: "match", matchId: saved.matchId })}>
      <b>{saved.title}</b>
      <small>{String(standing)}</small>
    </a>
  );
}
