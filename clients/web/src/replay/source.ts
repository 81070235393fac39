// Where a replay's log comes from: a match on the server, or a file.

import { type Log, MatchState } from "backnine";
import { findAccess, hostBearer, keepTokens, lookingTokens } from "../app/access.js";
import { saveMatch } from "../app/saved.js";
import { client, withKey } from "../app/server.js";

/** A request holds at most 16 MiB, and has a few more fields than the file. */
const MAX_BYTES = 16 * 1024 * 1024 - 4096;

/** Where others can open a replay. Its tokens can only look. */
export interface Shared {
  matchId: string;
  tokens: string[];
}

export interface Source {
  /** Calls on the log, with whatever credentials that takes. */
  ask: <T>(call: (log: Log) => Promise<T>) => Promise<T>;
  bytes: () => Promise<Uint8Array<ArrayBuffer>>;
  fileName: string;
  /** The match on the server, if the log is one's. */
  match?: { id: string; isRunning: boolean };
  /** Absent until a file is stored, and where this browser has no token that can only look. */
  shared?: Shared;
  /** Stores a file on the server, which sets `shared`. */
  store?: (title: string) => Promise<void>;
}

export async function matchSource(
  matchId: string,
  linked: string[],
  signal: AbortSignal,
): Promise<Source> {
  const access = await findAccess(matchId, linked, signal);
  const isRunning = access.match.state !== MatchState.ENDED;
  // Only the table takes over a seat in play, since it asks first.
  keepTokens(isRunning && access.isNewSeat ? { ...access, seatToken: undefined } : access);
  // Only the host may read a practice match that still runs.
  const { log } = client().match(matchId, hostBearer(access) ?? access.bearer);
  const tokens = lookingTokens(access);
  return {
    ask: (call) => call(log),
    bytes: () => log.export(),
    fileName: `${matchId}.jsonl`,
    match: { id: matchId, isRunning },
    shared: tokens && { matchId, tokens },
  };
}

export async function fileSource(file: File): Promise<Source> {
  if (file.size > MAX_BYTES) {
    const advice = "Replay it in a terminal, with “backnine replay”.";
    throw new Error(`${file.name} is over 16 MiB, the most that a server reads. ${advice}`);
  }
  const bytes = new Uint8Array(await file.arrayBuffer());
  const source: Source = {
    ask: (call) => withKey((keyed) => call(keyed.log(bytes))),
    bytes: async () => bytes,
    fileName: file.name,
    store: async (title) => {
      const { tickets } = await withKey((keyed) => keyed.importLog(bytes));
      const { matchId, hostToken, spectatorToken } = tickets;
      saveMatch(matchId, { title, hostToken, spectatorToken });
      source.shared = { matchId, tokens: [spectatorToken] };
    },
  };
  return source;
}
