// The page's addresses. They live after the "#", which browsers never send to a server.

import type { Viewer } from "backnine";
import { useEffect, useState } from "preact/hooks";

/** A link has at most a seat's token, the host's and the spectators'. */
const MAX_TOKENS = 3;

export interface MatchRoute {
  page: "match";
  matchId: string;
  tokens?: string[];
}

export interface ReplayRoute {
  page: "replay";
  /** Absent for a log file. */
  matchId?: string;
  tokens?: string[];
  /** Which of the files that were opened since the page loaded. */
  file?: number;
  at?: number;
  /** Shows the table as it was when the move of event `at` was chosen. */
  before?: true;
  viewer?: Viewer;
}

export type Route = { page: "lobby" } | MatchRoute | ReplayRoute;

export function hashOf(route: Route): string {
  if (route.page === "lobby") return "#/";
  const { page, matchId, tokens = [], ...rest } = route;
  const query = new URLSearchParams(tokens.map((token) => ["token", token]));
  for (const [name, value] of Object.entries(rest)) {
    if (value !== undefined) query.set(name, String(value));
  }
  return `#/${page}${matchId ? `/${matchId}` : ""}${`?${query}`.replace(/\?$/, "")}`;
}

export function routeOf(hash: string): Route {
  const [, page, matchId, search] = /^#\/(\w+)(?:\/([^?]+))?(?:\?(.*))?$/.exec(hash) ?? [];
  const query = new URLSearchParams(search);
  const tokens = query.getAll("token").filter(Boolean).slice(0, MAX_TOKENS);
  const whole = (name: string): number | undefined =>
    /^\d{1,15}$/.test(query.get(name) ?? "") ? Number(query.get(name)) : undefined;
  if (page === "match" && matchId) return { page, matchId, tokens };
  if (page !== "replay") return { page: "lobby" };
  const viewer = query.get("viewer") === "spectator" ? "spectator" : whole("viewer");
  const before = query.has("before") || undefined;
  return { page, matchId, tokens, file: whole("file"), at: whole("at"), before, viewer };
}

export function urlOf(route: Route): string {
  return new URL(hashOf(route), location.href).href;
}

export function go(route: Route): void {
  history.pushState(null, "", hashOf(route));
  dispatchEvent(new Event("hashchange"));
}

/** Changes the address that a reload opens, and leaves the page as it is. */
export function rewrite(route: Route): void {
  history.replaceState(null, "", hashOf(route));
}

/** Opens a route in place of the current one, so that Back does not return to that. */
export function reopen(route: Route): void {
  rewrite(route);
  dispatchEvent(new Event("hashchange"));
}

/** The current route, and a number that changes with every visit. */
export function useRoute(): { route: Route; visit: number } {
  const [state, setState] = useState(() => ({ route: routeOf(location.hash), visit: 0 }));
  useEffect(() => {
    const arrive = (): void => {
      setState(({ visit }) => ({ route: routeOf(location.hash), visit: visit + 1 }));
      scrollTo(0, 0);
    };
    addEventListener("hashchange", arrive);
    return () => removeEventListener("hashchange", arrive);
  }, []);
  return state;
}
