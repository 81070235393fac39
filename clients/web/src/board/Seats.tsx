// Lays seats out in whatever room the board leaves them, with cards as large as will fit.

import type { Rules } from "backnine";
import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** In rem. The first three are also in board.css. */
const GAP = 0.5;
const SEAT_PADDING = 0.6;
const NAME_AND_SCORES = 2.65;
const NAME_WIDTH = { least: 4.6, most: 11.5 };

/** In pixels. Below the least, the seats scroll instead. */
const CARD_WIDTH = { far: { least: 14, most: 54 }, own: { least: 24, most: 104 } };
/** A card's height over its width. Narrow cards are squarer and plainer, to keep their digits large. */
const SHAPES = [
  { tall: 1.36, from: 32 },
  { tall: 1.1, from: 0 },
];

type Side = keyof typeof CARD_WIDTH;

interface Room {
  width: number;
  height: number;
  rem: number;
}

interface Fit {
  across: number;
  seatWidth: number;
  cardWidth: number;
  tall: number;
}

function bestFit({ width, height, rem }: Room, count: number, rules: Rules, side: Side): Fit {
  const { rows = 1, columns = 1 } = rules.grid ?? {};
  const { least, most } = CARD_WIDTH[side];
  // The gap between two cards is a tenth of a card's width.
  const cardsAcross = columns * 1.1 - 0.1;
  let best = { across: 1, share: width, fitting: Number.NEGATIVE_INFINITY, tall: 1 };
  for (let across = count; across > 0; across--) {
    const share = (width - GAP * rem * (across - 1)) / across;
    if (across > 1 && share < Math.max(NAME_WIDTH.least * rem, least * cardsAcross)) continue;
    const down = Math.ceil(count / across);
    const gridHeight = height / down - (GAP + NAME_AND_SCORES) * rem;
    for (const { tall, from } of SHAPES) {
      const byWidth = (share - SEAT_PADDING * rem) / cardsAcross;
      const fitting = Math.min(byWidth, gridHeight / (rows * (tall + 0.1) - 0.1), most);
      if (from > 0 && fitting < from) continue;
      // Of two that are as good, the one with fuller rows wins.
      const evens = fitting === best.fitting && down === Math.ceil(count / best.across);
      if (fitting > best.fitting || evens) best = { across, share, fitting, tall };
      break;
    }
  }
  const cardWidth = Math.max(least, Math.floor(best.fitting));
  const gridWidth = cardWidth * cardsAcross + SEAT_PADDING * rem;
  const roomy = Math.max(gridWidth + SEAT_PADDING * rem, NAME_WIDTH.most * rem);
  const seatWidth = Math.max(gridWidth, Math.min(best.share, roomy));
  return { across: best.across, tall: best.tall, cardWidth, seatWidth: Math.floor(seatWidth) };
}

interface Props {
  rules: Rules;
  side: Side;
  children: JSX.Element[];
}

export function Seats({ rules, side, children }: Props): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  const [room, setRoom] = useState<Room>();
  useLayoutEffect(() => {
    const element = box.current;
    if (!element) return;
    const measure = (): void => {
      const rem = Number.parseFloat(getComputedStyle(document.documentElement).fontSize);
      setRoom({ width: element.offsetWidth - 1, height: element.offsetHeight - 1, rem });
    };
    const observer = new ResizeObserver(measure);
    observer.observe(element, { box: "border-box" });
    measure();
    return () => observer.disconnect();
  }, []);
  // A keyboard can scroll only what it can focus.
  useLayoutEffect(() => {
    const element = box.current;
    if (!element) return;
    const { scrollWidth, clientWidth, scrollHeight, clientHeight } = element;
    if (scrollWidth > clientWidth || scrollHeight > clientHeight) element.tabIndex = 0;
    else element.removeAttribute("tabindex");
  }, [room, children.length]);

  const fit = room && bestFit(room, children.length, rules, side);
  const style = fit && {
    "--across": fit.across,
    "--seat-width": `${fit.seatWidth}px`,
    "--w": `${fit.cardWidth}px`,
    "--tall": fit.tall,
    "--rows": rules.grid?.rows,
  };
  return (
    <div ref={box} class={`seats ${side}`}>
      <div class={fit?.tall === SHAPES[0]?.tall ? undefined : "plain"} style={style}>
        {children}
      </div>
    </div>
  );
}
