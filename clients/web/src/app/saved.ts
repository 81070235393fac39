// What this browser remembers: a few preferences, and the tokens of its matches.

const PREFIX = "backnine.";
const MAX_MATCHES = 200;

type Preference = "name" | "key" | "pace" | "memory" | "game" | "rules";

/** A browser keeps at most one token of each kind for a match. */
export interface Tokens {
  seatToken?: string;
  hostToken?: string;
  spectatorToken?: string;
}

export interface SavedMatch extends Tokens {
  matchId: string;
  title: string;
  time: number;
  /** The last hole whose result was dismissed. */
  holeSeen?: number;
}

/** How the first release kept a seat's token: among those of the friends whom it had invited. */
interface FirstFormat {
  seat?: number;
  seatTokens?: Record<number, string>;
}

// Stands in until the page closes where storage is blocked or full.
const unsaved = new Map<string, string>();

function read(name: string): string | undefined {
  try {
    return unsaved.get(name) ?? localStorage.getItem(PREFIX + name) ?? undefined;
  } catch {
    return undefined;
  }
}

function write(name: string, value: string): void {
  try {
    localStorage.setItem(PREFIX + name, value);
    unsaved.delete(name);
  } catch {
    unsaved.set(name, value);
  }
}

export function preference(name: Preference): string {
  return read(name) ?? "";
}

export function prefer(name: Preference, value: string): void {
  write(name, value);
}

/** Newest first. */
export function savedMatches(): SavedMatch[] {
  try {
    const list: (SavedMatch & FirstFormat)[] = JSON.parse(read("matches") ?? "[]");
    return list
      .filter((saved) => typeof saved?.matchId === "string")
      .map(({ seat = -1, seatTokens, ...saved }) => ({ seatToken: seatTokens?.[seat], ...saved }));
  } catch {
    return [];
  }
}

export function savedMatch(matchId: string): SavedMatch | undefined {
  return savedMatches().find((saved) => saved.matchId === matchId);
}

/** Changes what is known of a match. */
export function saveMatch(matchId: string, changes: Partial<SavedMatch>): void {
  const saved = { title: "Match", time: Date.now(), ...savedMatch(matchId), ...changes, matchId };
  const others = savedMatches().filter((other) => other.matchId !== matchId);
  write("matches", JSON.stringify([saved, ...others].slice(0, MAX_MATCHES)));
}

/** False if what was saved of matches will be lost with the page. */
export function savesMatches(): boolean {
  return !unsaved.has("matches");
}

export function forgetMatch(matchId: string): void {
  write("matches", JSON.stringify(savedMatches().filter((saved) => saved.matchId !== matchId)));
}

/** The one to look at a match with comes first. */
export function listTokens({ seatToken, hostToken, spectatorToken }: Tokens = {}): string[] {
  return [seatToken, hostToken, spectatorToken].filter((token): token is string => !!token);
}
