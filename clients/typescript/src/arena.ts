// An arena that a server runs.

import type { MessageInitShape } from "@bufbuild/protobuf";
import { type CallOptions, createClient } from "@connectrpc/connect";
import type { Cancel, Connection } from "./connection.js";
import {
  type ArenaReport,
  ArenaService,
  type RunArenaResponse,
} from "./gen/backnine/v1/arena_service_pb.js";
import type { ClockSchema } from "./gen/backnine/v1/match_pb.js";
import type { RulesSourceSchema } from "./gen/backnine/v1/rules_pb.js";

/** The fields of `RunArenaRequest`. */
export interface ArenaOptions extends Cancel {
  bots: string[];
  matches: number;
  names?: string[];
  seed?: bigint;
  holes?: number;
  seats?: number;
  gauntlet?: boolean;
  untilSignificant?: boolean;
  margin?: number;
  freshDeals?: boolean;
  removeLuck?: boolean;
  clock?: MessageInitShape<typeof ClockSchema>;
  concurrency?: number;
  logs?: boolean;
  /** Called with the results so far, and any new logs. */
  onUpdate?: (update: RunArenaResponse) => void;
}

/** @internal */
export async function runArena(
  connection: Connection,
  rules: MessageInitShape<typeof RulesSourceSchema>,
  { signal, onUpdate, ...fields }: ArenaOptions,
): Promise<ArenaReport> {
  const stub = createClient(ArenaService, connection.transport);
  const open = (call: CallOptions): AsyncIterable<RunArenaResponse> =>
    stub.runArena({ ...fields, rules }, call);
  // The server drops an arena with its stream.
  for await (const update of connection.stream(open, { signal, once: true })) {
    onUpdate?.(update);
    if (update.ended && update.report) return update.report;
  }
  throw new Error("the arena ended with no report");
}
