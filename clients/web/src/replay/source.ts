// Where a replay's log comes from: a match on the server, or a file.

import type { HostedMatch, Log } from "backnine";
import type { LogFile } from "../app/logFile.js";
import type { ReplayRoute } from "../app/route.js";
import { savedMatch, weakestToken } from "../app/saved.js";
import { client, withKey } from "../app/server.js";

export interface Source {
  /** Calls on the log, with whatever credentials that takes. */
  ask: <T>(call: (log: Log) => Promise<T>) => Promise<T>;
  file: () => Promise<LogFile>;
  /** Where others can open it. A file is stored on the server for that, once. */
  share: () => Promise<{ matchId: string; token?: string }>;
  isFile: boolean;
}

export function matchSource(matchId: string, { token }: ReplayRoute): Source {
  const saved = savedMatch(matchId);
  // Only the host may read a practice match that still runs.
  const { log } = client().match(matchId, token ?? saved?.hostToken ?? weakestToken(saved));
  return {
    ask: (call) => call(log),
    file: async () => ({ name: `${matchId}.jsonl`, bytes: await log.export() }),
    share: async () => ({ matchId, token: weakestToken(saved) ?? token }),
    isFile: false,
  };
}

export function fileSource(file: LogFile): Source {
  let stored: HostedMatch | undefined;
  return {
    ask: (call) => withKey((keyed) => call(keyed.log(file.bytes))),
    file: async () => file,
    share: async () => {
      stored ??= await withKey((keyed) => keyed.importLog(file.bytes));
      return { matchId: stored.matchId, token: stored.tickets.spectatorToken };
    },
    isFile: true,
  };
}
