// What a server offers before any one match: its games, its bots, its matches, and new ones.

import type { MessageInitShape } from "@bufbuild/protobuf";
import { timestampFromDate } from "@bufbuild/protobuf/wkt";
import { type CallOptions, createClient, type Transport } from "@connectrpc/connect";
import { type ArenaOptions, runArena } from "./arena.js";
import type { Cancel, Connection } from "./connection.js";
import type { ArenaReport } from "./gen/backnine/v1/arena_service_pb.js";
import { type Bot, BotService } from "./gen/backnine/v1/bot_service_pb.js";
import {
  GameService,
  type GetRulesResponse,
  type ScoreHandResponse,
} from "./gen/backnine/v1/game_service_pb.js";
import type {
  ClockSchema,
  Match as ListedMatch,
  MatchState,
  Player,
  PracticeSchema,
  Tickets,
} from "./gen/backnine/v1/match_pb.js";
import { type ListChangesResponse, MatchService } from "./gen/backnine/v1/match_service_pb.js";
import { ReplayService } from "./gen/backnine/v1/replay_service_pb.js";
import type { Rules, RulesSourceSchema } from "./gen/backnine/v1/rules_pb.js";
import { Log } from "./log.js";
import { HostedMatch, Match } from "./match.js";
import { newSecret } from "./random.js";
import { join, type Seat } from "./seat.js";

const FEED_WAIT_MS = 30_000;

/** A game: the name of one that the server has, the text of a rules file, or whole rules. */
export type Game = string | { toml: string } | Rules;

/** The fields of `CreateMatchRequest`. */
export interface MatchOptions extends Cancel {
  game: Game;
  players: Player[];
  holes?: number;
  clock?: MessageInitShape<typeof ClockSchema>;
  practice?: MessageInitShape<typeof PracticeSchema>;
  listed?: boolean;
  ephemeral?: boolean;
  awaitNonces?: boolean;
  labels?: Record<string, string>;
  managed?: boolean;
  timeoutBot?: string;
  sharedControls?: boolean;
  /** Random by default. Give your own to repeat the call safely after your program restarts. */
  requestId?: string;
}

/** The fields of `JoinMatchRequest`. */
export interface JoinOptions extends Cancel {
  name?: string;
  /** The open seat to take. Default: the first. */
  seat?: number;
  /** Mixed into every shuffle. Default: 32 random bytes. */
  nonce?: Uint8Array;
  /** Your own id for the player. Only the host may set it. */
  userId?: string;
  /** Random by default. Give your own to repeat the call safely after your program restarts. */
  requestId?: string;
}

/** A match to find or create, and who asks for a seat in it. */
export interface PoolOptions extends MatchOptions {
  pool?: string;
  name?: string;
  userId?: string;
}

/** The filters of `ListMatchesRequest`. */
export interface MatchFilter extends Cancel {
  state?: MatchState;
  game?: string;
  userId?: string;
  toMove?: boolean;
  labels?: Record<string, string>;
  endedAfter?: Date;
}

export class Client {
  /** For calling any RPC directly, with Connect's `createClient`: no key, and no retries. */
  readonly transport: Transport;
  /** @internal */
  readonly connection: Connection;

  /** @internal */
  constructor(connection: Connection) {
    this.connection = connection;
    this.transport = connection.transport;
  }

  /** Creates a match. It starts as soon as no seat is awaited. */
  async createMatch(options: MatchOptions): Promise<HostedMatch> {
    const { game, signal, requestId = newSecret(), ...fields } = options;
    const request = { ...fields, requestId, rules: rulesSource(game) };
    const stub = createClient(MatchService, this.transport);
    return this.host(
      await this.connection.call((call) => stub.createMatch(request, call), { signal }),
    );
  }

  /** A match, as the holder of a seat's, the host's or a spectator's token. Makes no call. */
  match(matchId: string, token?: string): Match {
    return new Match(this, matchId, token);
  }

  /**
   * With a seat's token, takes that seat or comes back to it; otherwise takes an open one. A seat
   * that the match awaits adds a random nonce to the deals.
   */
  join(matchId: string, token?: string, options: JoinOptions = {}): Promise<Seat> {
    return join(this, this.match(matchId, token), options);
  }

  /** Takes an open seat among strangers who asked for the same match in the same pool. */
  async joinOrCreate(options: PoolOptions): Promise<Seat> {
    const { game, signal, requestId = newSecret(), pool, name, userId, ...fields } = options;
    const template = { ...fields, rules: rulesSource(game) };
    const request = { requestId, pool, name, userId, template };
    const stub = createClient(MatchService, this.transport);
    const seated = await this.connection.call((call) => stub.joinOrCreate(request, call), {
      signal,
    });
    return this.join(seated.matchId, seated.seatToken, { signal });
  }

  /** A log file, plain or gzipped. Makes no call. */
  log(file: Uint8Array): Log {
    return new Log(this, { case: "file", value: file });
  }

  /** Stores a finished match from its log file, under a new id. */
  async importLog(
    file: Uint8Array,
    options: { listed?: boolean } & Cancel = {},
  ): Promise<HostedMatch> {
    const request = { requestId: newSecret(), file, listed: options.listed };
    const stub = createClient(ReplayService, this.transport);
    return this.host(await this.connection.call((call) => stub.importLog(request, call), options));
  }

  /** Gets a game's rules and rules sheet, or checks house rules. */
  getRules(game: Game, cancel?: Cancel): Promise<GetRulesResponse> {
    const stub = createClient(GameService, this.transport);
    return this.connection.call(
      (call) => stub.getRules({ rules: rulesSource(game) }, call),
      cancel,
    );
  }

  /** Scores a hand such as "7 7 3 12 / 7 7 ? 0", where "?" is an unknown card, and says why. */
  scoreHand(game: Game, hand: string, cancel?: Cancel): Promise<ScoreHandResponse> {
    const request = { rules: rulesSource(game), hand };
    const stub = createClient(GameService, this.transport);
    return this.connection.call((call) => stub.scoreHand(request, call), cancel);
  }

  /** Yields the server's games. */
  async *listGames(cancel?: Cancel): AsyncGenerator<Rules, void> {
    const stub = createClient(GameService, this.transport);
    const pages = this.#pages((pageToken, call) => stub.listGames({ pageToken }, call), cancel);
    for await (const page of pages) yield* page.games;
  }

  /** Yields the bots that can be seated. */
  async *listBots(cancel?: Cancel): AsyncGenerator<Bot, void> {
    const stub = createClient(BotService, this.transport);
    const pages = this.#pages((pageToken, call) => stub.listBots({ pageToken }, call), cancel);
    for await (const page of pages) yield* page.bots;
  }

  /** Yields the listed matches and the key's own, newest first. */
  async *listMatches(filter: MatchFilter = {}): AsyncGenerator<ListedMatch, void> {
    const { state, game, userId, toMove, labels } = filter;
    const endedAfter = filter.endedAfter && timestampFromDate(filter.endedAfter);
    const request = { state, game, userId, toMove, labels, endedAfter };
    const stub = createClient(MatchService, this.transport);
    const pages = this.#pages(
      (pageToken, call) => stub.listMatches({ ...request, pageToken }, call),
      filter,
    );
    for await (const page of pages) yield* page.matches;
  }

  /**
   * Yields the account's feed, in pages of changed `matches` and `deletedIds`. Save a page's
   * `cursor` to go on from there. It waits for more for ever, unless `follow` is false.
   */
  async *changes(
    options: { cursor?: string; follow?: boolean } & Cancel = {},
  ): AsyncGenerator<ListChangesResponse, void> {
    const { cursor, follow = true, signal } = options;
    // A wait must end before it is taken for a lost call.
    const waitMs = Math.min(FEED_WAIT_MS, Math.ceil((2 * this.connection.silenceMs) / 3));
    const request = { cursor, waitMs: follow ? waitMs : 0 };
    const stub = createClient(MatchService, this.transport);
    for (;;) {
      const page = await this.connection.call((call) => stub.listChanges(request, call), {
        signal,
      });
      request.cursor = page.cursor;
      if (page.matches.length + page.deletedIds.length > 0) yield page;
      else if (!follow) return;
    }
  }

  /** Moves the clock of a server that has `--test-clock`. Due timeouts happen at once. */
  async advanceClock(ms: number, cancel?: Cancel): Promise<void> {
    const request = { requestId: newSecret(), ms };
    const stub = createClient(MatchService, this.transport);
    await this.connection.call((call) => stub.advanceClock(request, call), cancel);
  }

  /** Plays built-in and connected bots against each other. A lost stream is not retried. */
  runArena(game: Game, options: ArenaOptions): Promise<ArenaReport> {
    return runArena(this.connection, rulesSource(game), options);
  }

  /** @internal */
  host({ tickets }: { tickets?: Tickets }): HostedMatch {
    if (!tickets) throw new Error("the server's answer has no tickets");
    return new HostedMatch(this, tickets);
  }

  async *#pages<Page extends { nextPageToken: string }>(
    get: (pageToken: string, call: CallOptions) => Promise<Page>,
    cancel?: Cancel,
  ): AsyncGenerator<Page, void> {
    let pageToken = "";
    do {
      const page = await this.connection.call((call) => get(pageToken, call), cancel);
      yield page;
      pageToken = page.nextPageToken;
    } while (pageToken);
  }
}

function rulesSource(game: Game): MessageInitShape<typeof RulesSourceSchema> {
  if (typeof game === "string") return { source: { case: "game", value: game } };
  if ("toml" in game) return { source: { case: "toml", value: game.toml } };
  return { source: { case: "rules", value: game } };
}
