// The replay's controls: step, scrub, play, and choose the viewer.

import type { Viewer } from "backnine";
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Cast } from "../board/words.js";
import type { Film } from "./film.js";

const STEP_MS = 800;

/** The events that deal a hole. */
export function dealsOf({ frames }: Film): number[] {
  return frames.filter(({ event }) => event.kind.case === "dealt").map(({ event }) => event.seq);
}

/** Where a key leads from event `at`, if it is one of the replay's. */
export function stepFor(key: string, film: Film, at: number): number | undefined {
  switch (key) {
    case "ArrowLeft":
      return Math.max(1, at - 1);
    case "ArrowRight":
      return Math.min(film.lastSeq, at + 1);
    case "[":
      return dealsOf(film).findLast((seq) => seq < at) ?? 1;
    case "]":
      return dealsOf(film).find((seq) => seq > at) ?? film.lastSeq;
    default:
      return undefined;
  }
}

interface Props {
  film: Film;
  at: number;
  cast: Cast;
  viewer: Viewer;
  onSeek: (seq: number) => void;
  onViewer: (viewer: Viewer) => void;
  children: ComponentChildren;
}

export function Timeline({
  film,
  at,
  cast,
  viewer,
  onSeek,
  onViewer,
  children,
}: Props): JSX.Element {
  const [playing, setPlaying] = useState(false);
  useEffect(() => {
    if (at >= film.lastSeq) setPlaying(false);
    const timer = setTimeout(() => playing && onSeek(at + 1), STEP_MS);
    return () => clearTimeout(timer);
  }, [playing, at]);

  const step = (key: string, label: string, path: string): JSX.Element => (
    <Control label={label} path={path} onClick={() => onSeek(stepFor(key, film, at) ?? at)} />
  );
  const choices: [Viewer, string][] = [
    ["allCards", "All cards"],
    ["spectator", "A spectator's view"],
    ...cast.names.map((name, seat): [Viewer, string] => [seat, `What ${name} saw`]),
  ];
  return (
    <section class="paper timeline" aria-label="Timeline">
      <input
        type="range"
        aria-label="Event"
        min={1}
        max={film.lastSeq}
        value={at}
        list="deals"
        onInput={(event) => onSeek(event.currentTarget.valueAsNumber)}
      />
      <datalist id="deals">
        {dealsOf(film).map((seq) => (
          <option key={seq} value={seq} />
        ))}
      </datalist>
      <div class="actions">
        {step("[", "Previous hole", "M3 3h2v10H3zm10 0v10L5.5 8z")}
        {step("ArrowLeft", "Previous event", "m10 2 1.5 1.5L7 8l4.5 4.5L10 14 4 8z")}
        <Control
          label={playing ? "Pause" : "Play"}
          path={playing ? "M4 3h3v10H4zm5 0h3v10H9z" : "M4 2v12l10-6z"}
          onClick={() => setPlaying(!playing)}
        />
        {step("ArrowRight", "Next event", "M6 2 4.5 3.5 9 8l-4.5 4.5L6 14l6-6z")}
        {step("]", "Next hole", "M11 3h2v10h-2zM3 3v10l7.5-5z")}
        <span class="count">
          {at} / {film.lastSeq}
        </span>
      </div>
      <div class="actions">
        <select
          class="viewer"
          aria-label="Viewer"
          onChange={(event) =>
            onViewer(choices[event.currentTarget.selectedIndex]?.[0] ?? "allCards")
          }
        >
          {choices.map(([choice, label]) => (
            <option key={choice} selected={choice === viewer}>
              {label}
            </option>
          ))}
        </select>
        {children}
      </div>
    </section>
  );
}

function Control(props: { label: string; path: string; onClick: () => void }): JSX.Element {
  return (
    <button type="button" aria-label={props.label} title={props.label} onClick={props.onClick}>
      <svg viewBox="0 0 16 16" width="16" height="16" aria-hidden="true">
        <path d={props.path} fill="currentColor" />
      </svg>
    </button>
  );
}
