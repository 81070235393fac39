// Leaves face-down cards to the player's memory, as a real table does.

import type { Rules, Slot, View } from "backnine";
import { useEffect, useState } from "preact/hooks";
import { prefer, preference } from "../app/saved.js";
import { slotSpot } from "../board/Spot.js";
import type { Look } from "./looks.js";
import type { Line } from "./story.js";

export interface Memory {
  /** These rules have cards to remember. */
  applies: boolean;
  isOn: boolean;
  toggle: () => void;
  /** The table, with only those face-down cards that were seen just now. */
  hide: (view: View) => View;
  /** The commentary, with only its last line, and not that once the card that it names is hidden. */
  abridge: (lines: Line[]) => Line[];
}

export function useMemory(rules: Rules, looks: Look[] = []): Memory {
  const [wanted, setWanted] = useState(preference("memory") === "on");
  // A timer may fire a little early by the clock.
  const [passed, setPassed] = useState(0);
  const { teeOff, turn, powers } = rules;
  const applies = !!(teeOff?.private || turn?.swapFaceDown || turn?.swapSeveral || powers.length);
  const isOn = applies && wanted;

  const lasting = looks.filter(({ until }) => until > Math.max(passed, performance.now()));
  const nextEnd = isOn ? lasting[0]?.until : undefined;
  useEffect(() => {
    if (nextEnd === undefined) return;
    const timer = setTimeout(() => setPassed(nextEnd), nextEnd - performance.now());
    return () => clearTimeout(timer);
  }, [nextEnd]);

  const shows = (at: string, slot: Slot): boolean =>
    slot.faceUp || lasting.some(({ spot, card }) => spot === at && card === slot.card?.name);
  const hide = (view: View): View => {
    const grids = view.grids.map((grid, seat) => {
      const slots = grid.slots.map((it, slot) =>
        shows(slotSpot(seat, slot), it) ? it : { ...it, card: undefined },
      );
      return { ...grid, slots, score: undefined };
    });
    return { ...view, grids };
  };
  const ended = looks.filter((look) => !lasting.includes(look)).map(({ seq }) => seq);
  const abridge = (lines: Line[]): Line[] =>
    isOn ? lines.slice(-1).filter(({ seq }) => !ended.includes(seq)) : lines;
  const toggle = (): void => {
    prefer("memory", wanted ? "off" : "on");
    setWanted(!wanted);
  };
  return { applies, isOn, toggle, abridge, hide: isOn ? hide : (view) => view };
}
