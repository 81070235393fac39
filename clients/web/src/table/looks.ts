// The cards that were looked at or laid just now, which a game of memory still shows.

import type { SeenEvent } from "backnine";
import { touchedBy } from "../board/motion.js";

const LOOK_MS = 3000;

export interface Look {
  /** The event that showed the card. */
  seq: number;
  spot: string;
  /** The card's name, since an exchange may bring another to the spot. */
  card: string;
  /** When it ends, by `performance.now()`. */
  until: number;
}

/** The looks that last once an event is shown, oldest first. */
export function looksAfter(looks: Look[], event: SeenEvent): Look[] {
  const now = performance.now();
  const lasting = looks.filter(({ until }) => until > now);
  const { value } = event.kind;
  const card = value && "card" in value ? value.card : undefined;
  if (card === undefined) return lasting;
  const look = { seq: event.seq, card, until: now + LOOK_MS };
  return [...lasting, ...touchedBy(event).map((spot) => ({ ...look, spot }))];
}
