// Choosing who sits where, for a new match or a fork, and going to its table.

import { type Player, players, type Rules, type Tickets } from "backnine";
import type { JSX } from "preact";
import { titleOf } from "../board/words.js";
import { useLoad } from "./calls.js";
import { go } from "./route.js";
import { saveMatch } from "./saved.js";
import { client } from "./server.js";

/** A bot's name, or this, which no bot can be called. */
export const FRIEND = "a friend";

/** The bot that plays where nobody has chosen one. */
export const USUAL_BOT = "greedy";

const BUILT_IN: Record<string, string> = {
  random: "beginner",
  greedy: "casual",
  search: "strong",
  expert: "strongest",
};

export interface Opponent {
  name: string;
  label: string;
}

/** Who can be seated in a game: a friend, the built-in bots by strength, then remote bots. */
export function useOpponents(game: string): Opponent[] {
  const { value: remote = [] } = useLoad(async (signal) => {
    const names: string[] = [];
    for await (const bot of client().listBots({ signal })) {
      const plays = bot.games.length === 0 || bot.games.includes(game);
      if (plays && bot.connected && !bot.builtIn) names.push(bot.name);
    }
    return names;
  }, game);
  return [
    { name: FRIEND, label: "A friend, by invitation" },
    ...Object.entries(BUILT_IN).map(([name, level]) => ({ name, label: `${name} (${level} bot)` })),
    ...remote.map((name) => ({ name, label: `${name} (remote bot)` })),
  ];
}

/** A built-in bot with a setting, such as "search:50". */
export function isTunedBot(name: string): boolean {
  return Object.hasOwn(BUILT_IN, /^(\w+):\d+$/.exec(name)?.[1] ?? "");
}

interface Props {
  label: string;
  opponents: Opponent[];
  value: string;
  onChange: (name: string) => void;
}

export function OpponentField({ label, opponents, value, onChange }: Props): JSX.Element {
  return (
    <label>
      {label}
      <select value={value} onChange={(event) => onChange(event.currentTarget.value)}>
        {opponents.map(({ name, label }) => (
          <option key={name} value={name}>
            {label}
          </option>
        ))}
      </select>
    </label>
  );
}

export function playerOf(opponent: string): Player {
  return opponent === FRIEND ? players.open() : players.bot(opponent);
}

/** Keeps a new match's tokens, and goes to its table unless the visitor has moved on. */
export function sitDown(tickets: Tickets, seat: number, rules: Rules, signal: AbortSignal): void {
  const { matchId, hostToken, spectatorToken, seatTokens } = tickets;
  const title = titleOf(rules);
  saveMatch(matchId, { title, seatToken: seatTokens[seat], hostToken, spectatorToken });
  if (!signal.aborted) go({ page: "match", matchId });
}
