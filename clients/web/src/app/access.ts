// Which tokens this browser has for a match. A link does not say what its tokens are, so the server
// is asked about each. The browser's own come first: no link replaces one that still works.

import { hasReason, type Rules, type View } from "backnine";
import { type Match, Role } from "backnine/proto/match";
import type { GetViewResponse } from "backnine/proto/match_service";
import { titleOf } from "../board/words.js";
import { listTokens, preference, savedMatch, saveMatch, type Tokens } from "./saved.js";
import { client } from "./server.js";

export interface Access extends Tokens {
  matchId: string;
  /** What the match was looked at with: a token, the API key, or nothing. */
  bearer: string | undefined;
  now: GetViewResponse;
  match: Match;
  rules: Rules;
  view: View;
  /** The seat's token came with the link, and is not saved yet. */
  isNewSeat: boolean;
  /** The link is for this seat, and the browser has another. */
  otherSeat?: number;
  /** The saved seat's token has stopped working. */
  lostSeat: boolean;
}

interface Checked {
  bearer: string | undefined;
  now: GetViewResponse;
}

/** Saves nothing. */
export async function findAccess(
  matchId: string,
  linked: string[],
  signal: AbortSignal,
): Promise<Access> {
  const check = async (bearer: string | undefined): Promise<Checked[]> => {
    try {
      return [{ bearer, now: await client().match(matchId, bearer).view({ signal }) }];
    } catch (error) {
      if (isRefusal(error)) return [];
      throw error;
    }
  };
  const saved = savedMatch(matchId);
  const tokens = [...new Set([...listTokens(saved), ...linked])];
  const working = (await Promise.all(tokens.map(check))).flat();
  const all = (role: Role): Checked[] => working.filter(({ now }) => now.role === role);
  const [[seat, other], [host], [spectator]] = [
    all(Role.PLAYER),
    all(Role.HOST),
    all(Role.SPECTATOR),
  ];
  const key = preference("key");
  const { bearer, now } =
    seat ??
    host ??
    spectator ??
    (key ? await check(key) : [])[0] ??
    (await check(undefined))[0] ??
    refuse(tokens.length > 0);
  const { match, view } = now;
  if (!match?.rules || !view) throw new Error("The server sent no table.");
  return {
    ...{ matchId, bearer, now, match, view, rules: match.rules },
    seatToken: seat?.bearer,
    hostToken: host?.bearer,
    spectatorToken: spectator?.bearer,
    isNewSeat: seat !== undefined && seat.bearer !== saved?.seatToken,
    otherSeat: other?.now.seat,
    lostSeat: saved?.seatToken !== undefined && seat === undefined,
  };
}

function refuse(hadToken: boolean): never {
  throw new Error(
    hadToken
      ? "This link is incomplete, or its seat was given up. Ask a player for the invitation."
      : "This match is private, or has no free seat left. Ask a player for the invitation.",
  );
}

export function isRefusal(error: unknown): boolean {
  return hasReason(error, "BAD_CREDENTIALS", "NOT_ALLOWED");
}

export function keepTokens(access: Access): void {
  const { matchId, rules, seatToken, hostToken, spectatorToken } = access;
  if (listTokens(access).length === 0 && !savedMatch(matchId)) return;
  saveMatch(matchId, { title: titleOf(rules), seatToken, hostToken, spectatorToken });
}

/** The tokens for a link that can only look; absent if this browser cannot make such a link. */
export function lookingTokens({ spectatorToken, match }: Access): string[] | undefined {
  if (match.listed) return [];
  return spectatorToken ? [spectatorToken] : undefined;
}

/** What this browser hosts the match with, if it does. */
export function hostBearer({ hostToken, bearer, now }: Access): string | undefined {
  return hostToken ?? (now.role === Role.HOST ? bearer : undefined);
}
