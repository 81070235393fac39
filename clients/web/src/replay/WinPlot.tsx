// Each seat's chance of winning over the match. Pointing at it seeks, as the timeline does.

import type { WinChances } from "backnine/proto/replay_service";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { seatColour } from "../board/SeatName.js";
import type { Cast } from "../board/words.js";
import { dealsOf, type Film } from "./film.js";

const WIDTH = 340;
const HEIGHT = 124;
const [LEFT, TOP, RIGHT, BOTTOM] = [32, 6, WIDTH - 4, HEIGHT - 16];
const MAX_HOLE_LABELS = 12;

interface Props {
  film: Film;
  at: number;
  cast: Cast;
  chances: WinChances[];
  onSeek: (seq: number) => void;
}

export function WinPlot({ film, at, cast, chances, onSeek }: Props): JSX.Element {
  const x = (seq: number): number => LEFT + (seq / film.lastSeq) * (RIGHT - LEFT);
  const y = (chance = 0): number => BOTTOM - chance * (BOTTOM - TOP);
  const lines = useMemo(
    () =>
      cast.names.map((_, seat) =>
        chances.map((c) => `${x(c.seq)},${y(c.chances[seat])}`).join(" "),
      ),
    [chances],
  );
  const deals = dealsOf(film);
  const every = Math.ceil(deals.length / MAX_HOLE_LABELS);
  const point = (event: JSX.TargetedPointerEvent<SVGSVGElement>): void => {
    if (event.buttons !== 1) return;
    const { left, width } = event.currentTarget.getBoundingClientRect();
    const across = (((event.clientX - left) / width) * WIDTH - LEFT) / (RIGHT - LEFT);
    onSeek(Math.round(across * film.lastSeq));
  };
  return (
    <svg
      class="plot"
      viewBox={`0 0 ${WIDTH} ${HEIGHT}`}
      role="img"
      aria-label="Each player's chance of winning, hole by hole. The table below has it at this event."
      onPointerDown={point}
      onPointerMove={point}
    >
      {[0, 0.5, 1].map((chance) => (
        <g key={chance}>
          <line x1={LEFT} x2={RIGHT} y1={y(chance)} y2={y(chance)} />
          <text x={LEFT - 4} y={y(chance) + 3} text-anchor="end">
            {chance * 100}%
          </text>
        </g>
      ))}
      {deals.map(
        (seq, index) =>
          index % every === 0 && (
            <g key={seq}>
              <line x1={x(seq)} x2={x(seq)} y1={TOP} y2={BOTTOM} />
              <text x={x(seq) + 2} y={HEIGHT - 3}>
                {index + 1}
              </text>
            </g>
          ),
      )}
      {lines.map((points, seat) => (
        <polyline key={seat} points={points} stroke={seatColour(seat)} />
      ))}
      <line class="now" x1={x(at)} x2={x(at)} y1={0} y2={BOTTOM} />
    </svg>
  );
}
