// The time left to whoever the match waits for. Everyone sees it.

import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { useLoad, useRedraw } from "../app/calls.js";
import { serverNow, useOutage } from "../app/outage.js";
import { duration } from "../board/words.js";
import type { Sitting } from "./sitting.js";
import { millis } from "./story.js";

const HURRY_MS = 5000;
const TICK_MS = 250;

export function Countdown({ access, playback, watched }: Sitting): JSX.Element | null {
  // The server's clocks stand still in an outage, so the deadline is asked for again after one.
  const outage = useOutage();
  const runs = access.match.clock && !playback.scene.story.paused && !outage;
  const { value: deadline } = useLoad(async (signal) => {
    if (!runs) return undefined;
    const { match, decision } = await watched.view({ signal });
    const left = decision?.timeLeftMs ?? (match?.deadline && millis(match.deadline) - serverNow());
    return left === undefined ? undefined : performance.now() + left;
  }, runs && playback.latestSeq);
  if (access.match.clock && !runs) return <span class="clock">Clock stopped</span>;
  return deadline === undefined ? null : <TimeLeft deadline={deadline} />;
}

function TimeLeft({ deadline }: { deadline: number }): JSX.Element {
  const redraw = useRedraw();
  useEffect(() => {
    const timer = setInterval(redraw, TICK_MS);
    return () => clearInterval(timer);
  }, []);
  const left = deadline - performance.now();
  return (
    <span role="timer" class={left <= HURRY_MS ? "clock hurry" : "clock"}>
      {duration(left)} left
    </span>
  );
}
