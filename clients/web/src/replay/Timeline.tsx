// The replay's controls: step, scrub, play, and choose the viewer.

import type { Viewer } from "backnine";
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Cast } from "../board/words.js";
import { dealsOf, type Film } from "./film.js";
import { type Position, stepFor } from "./position.js";

const STEP_MS = 800;

interface Props {
  film: Film;
  position: Position;
  cast: Cast;
  viewer: Viewer;
  onSeek: (seq: number) => void;
  onViewer: (viewer: Viewer) => void;
  children: ComponentChildren;
}

export function Timeline({
  film,
  position,
  cast,
  viewer,
  onSeek,
  onViewer,
  children,
}: Props): JSX.Element {
  const { at } = position;
  const to = (key: string): number => stepFor(key, film, position) ?? at;
  const [playing, setPlaying] = useState(false);
  useEffect(() => {
    if (!playing) return;
    // What a dialog offers is about the event at which it was opened.
    const next = (): void =>
      at >= film.lastSeq || document.querySelector("dialog")
        ? setPlaying(false)
        : onSeek(to("ArrowRight"));
    const timer = setTimeout(next, STEP_MS);
    return () => clearTimeout(timer);
  }, [playing, at, position.before, film]);
  const toggle = (): void => {
    if (!playing && at >= film.lastSeq) onSeek(1);
    setPlaying(!playing);
  };

  const step = (key: string, label: string, path: string): JSX.Element => (
    <Control label={label} path={path} onClick={() => onSeek(to(key))} />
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
      <div class="actions steps" data-repeats>
        {step("[", "Previous hole", "M3 3h2v10H3zm10 0v10L5.5 8z")}
        {step("ArrowLeft", "Previous event", "m10 2 1.5 1.5L7 8l4.5 4.5L10 14 4 8z")}
        <Control
          label={playing ? "Pause" : "Play"}
          path={playing ? "M4 3h3v10H4zm5 0h3v10H9z" : "M4 2v12l10-6z"}
          onClick={toggle}
        />
        {step("ArrowRight", "Next event", "M6 2 4.5 3.5 9 8l-4.5 4.5L6 14l6-6z")}
        {step("]", "Next hole", "M11 3h2v10h-2zM3 3v10l7.5-5z")}
        <span class="count">
          <EventField at={at} last={film.lastSeq} onSeek={onSeek} /> / {film.lastSeq}
        </span>
      </div>
      <div class="actions viewing">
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

/** Takes a number as `backnine review` gives it. Half-typed numbers are left as they are. */
function EventField(props: {
  at: number;
  last: number;
  onSeek: (seq: number) => void;
}): JSX.Element {
  const [typed, setTyped] = useState<string>();
  const type = (text: string): void => {
    setTyped(text);
    if (Number(text) >= 1) props.onSeek(Math.floor(Number(text)));
  };
  return (
    <input
      aria-label="Event number"
      inputMode="numeric"
      style={{ "--digits": String(props.last).length }}
      value={typed ?? props.at}
      onFocus={(event) => event.currentTarget.select()}
      onInput={(event) => type(event.currentTarget.value)}
      onKeyDown={(event) => event.key === "Enter" && event.currentTarget.blur()}
      onBlur={() => setTyped(undefined)}
    />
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
