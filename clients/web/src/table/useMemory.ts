// Leaves face-down cards to the player's memory, as a real table does.

import type { Rules, SeenEvent, View } from "backnine";
import { useEffect, useState } from "preact/hooks";
import { prefer, preference } from "../app/saved.js";
import { touchedBy } from "../board/motion.js";
import { slotSpot } from "../board/Spot.js";

/** How long a card shows once it is looked at or laid. */
const LOOK_MS = 3000;

export interface Memory {
  /** These rules have cards to remember. */
  applies: boolean;
  isOn: boolean;
  toggle: () => void;
  /** The table, with only those face-down cards that were seen just now. */
  hide: (view: View) => View;
}

export function useMemory(rules: Rules, event: SeenEvent | undefined): Memory {
  const [wanted, setWanted] = useState(preference("memory") === "on");
  const [looks, setLooks] = useState<string[][]>([]);
  const { teeOff, turn, powers } = rules;
  const applies = !!(teeOff?.private || turn?.swapFaceDown || turn?.swapSeveral || powers.length);
  const isOn = applies && wanted;

  useEffect(() => {
    const value = event?.kind.value;
    if (!isOn || !event || !value || !("card" in value) || value.card === undefined) return;
    const look = touchedBy(event);
    setLooks((all) => [...all, look]);
    setTimeout(() => setLooks((all) => all.filter((other) => other !== look)), LOOK_MS);
  }, [event, isOn]);

  const hide = (view: View): View => {
    const shown = looks.flat();
    const grids = view.grids.map((grid, seat) => {
      const slots = grid.slots.map((it, slot) =>
        it.faceUp || shown.includes(slotSpot(seat, slot)) ? it : { ...it, card: undefined },
      );
      return { ...grid, slots, score: undefined };
    });
    return { ...view, grids };
  };
  const toggle = (): void => {
    prefer("memory", wanted ? "off" : "on");
    setWanted(!wanted);
  };
  return { applies, isOn, toggle, hide: isOn ? hide : (view) => view };
}
