// The page's addresses. They live after the "#", which browsers never send to a server.

import type { Viewer } from "backnine";
import { useEffect, useState } from "preact/hooks";

export interface MatchRoute {
  page: "match";
  matchId: string;
  seat?: number;
  token?: string;
}

export interface ReplayRoute {
  page: "replay";
  /** Absent for a log file. */
  matchId?: string;
  token?: string;
  at?: number;
  viewer?: Viewer;
}

export type Route = { page: "lobby" } | MatchRoute | ReplayRoute;

export function hashOf(route: Route): string {
  if (route.page === "lobby") return "#/";
  const { page, matchId, ...rest } = route;
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(rest)) {
    if (value !== undefined) query.set(name, String(value));
  }
  return `#/${page}${matchId ? `/${matchId}` : ""}${`?${query}`.replace(/\?$/, "")}`;
}

export function routeOf(hash: string): Route {
  const [, page, matchId, search] = /^#\/(\w+)(?:\/([^?]+))?(?:\?(.*))?$/.exec(hash) ?? [];
  const query = new URLSearchParams(search);
  const token = query.get("token") || undefined;
  const whole = (name: string): number | undefined =>
    /^\d{1,9}$/.test(query.get(name) ?? "") ? Number(query.get(name)) : undefined;
  if (page === "match" && matchId) return { page, matchId, token, seat: whole("seat") };
  if (page !== "replay") return { page: "lobby" };
  const viewer = query.get("viewer") === "spectator" ? "spectator" : whole("viewer");
  return { page, matchId, token, at: whole("at"), viewer };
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

/** The current route, and a number that changes with every visit. */
export function useRoute(): { route: Route; visit: number } {
  const [state, setState] = useState(() => ({ route: routeOf(location.hash), visit: 0 }));
  useEffect(() => {
    const arrive = (): void =>
      setState(({ visit }) => ({ route: routeOf(location.hash), visit: visit + 1 }));
    addEventListener("hashchange", arrive);
    return () => removeEventListener("hashchange", arrive);
  }, []);
  return state;
}
