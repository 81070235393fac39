// How fast other players' moves are shown.

import { preference } from "../app/saved.js";

export const PACES = new Map([
  ["Relaxed", 1],
  ["Brisk", 0.5],
  ["Instant", 0],
]);

export function savedPace(): number {
  return PACES.get(preference("pace")) ?? 1;
}
