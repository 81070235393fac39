// What this browser remembers: a few preferences, and the tokens of its matches.

const PREFIX = "backnine.";
const MAX_MATCHES = 200;

type Preference = "name" | "key" | "pace" | "game";

export interface SavedMatch {
  matchId: string;
  title: string;
  time: number;
  /** The seat that this browser last played. */
  seat?: number;
  /** By seat. A match's creator has its friends' too, to invite them with. */
  seatTokens: Record<number, string>;
  hostToken?: string;
  spectatorToken?: string;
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

function write(name: string, value: string): boolean {
  try {
    localStorage.setItem(PREFIX + name, value);
    unsaved.delete(name);
    return true;
  } catch {
    unsaved.set(name, value);
    return false;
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
    const list: SavedMatch[] = JSON.parse(read("matches") ?? "[]");
    return list.filter((saved) => typeof saved?.matchId === "string" && saved.seatTokens);
  } catch {
    return [];
  }
}

export function savedMatch(matchId: string): SavedMatch | undefined {
  return savedMatches().find((saved) => saved.matchId === matchId);
}

/** Adds to what is known of a match, and says whether that will outlive the page. */
export function saveMatch(matchId: string, more: Partial<SavedMatch>): boolean {
  const old = savedMatch(matchId);
  const seatTokens = { ...old?.seatTokens, ...more.seatTokens };
  const saved = { title: "Match", time: Date.now(), ...old, ...more, matchId, seatTokens };
  const others = savedMatches().filter((other) => other.matchId !== matchId);
  return write("matches", JSON.stringify([saved, ...others].slice(0, MAX_MATCHES)));
}

export function forgetMatch(matchId: string): void {
  write("matches", JSON.stringify(savedMatches().filter((saved) => saved.matchId !== matchId)));
}

/** The least powerful token that this browser has for a match. */
export function weakestToken(saved: SavedMatch | undefined): string | undefined {
  return saved?.spectatorToken ?? saved?.seatTokens[saved.seat ?? 0];
}
