// A match in play: the board or whatever stands in its place, the scorecard and the commentary.

import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Page } from "../app/Page.js";
import { Board } from "../board/Board.js";
import { RulesButton } from "../board/RulesButton.js";
import { Scorecard } from "../board/Scorecard.js";
import { seatColour } from "../board/SeatName.js";
import { spotsOf } from "../board/Spot.js";
import { titleOf } from "../board/words.js";
import { Menu } from "./Menu.js";
import { Notice } from "./Notice.js";
import { Prompt } from "./Prompt.js";
import { HoleResult, MatchResult } from "./Results.js";
import type { Sitting } from "./sitting.js";
import { castOf, type Line } from "./story.js";
import { useMemory } from "./useMemory.js";
import { useScores } from "./useScores.js";
import { useTurn } from "./useTurn.js";
import { WaitingRoom } from "./WaitingRoom.js";

export function LiveTable(sitting: Sitting): JSX.Element {
  const { access, playback } = sitting;
  const { match, rules } = access;
  const { view, story, event, looks, result, ending, scorecard } = playback.scene;
  const cast = castOf(story);
  const turn = useTurn(sitting);
  const memory = useMemory(rules, looks);
  const scored = useScores(rules, memory.hide(turn.view));
  const targets = turn.offer?.targets ?? new Map();
  const best = turn.hint?.[0]?.move;
  const isWaiting = story.occupants.some(({ awaited }) => awaited);
  useLayoutEffect(() => void scrollTo(0, 0), [result, ending, isWaiting]);

  const onKey = (key: string): boolean => {
    const shortcuts: Record<string, (() => void) | undefined> = {
      d: targets.get("stock")?.act,
      p: targets.get("pile")?.act,
      h: match.practice ? turn.askForHint : undefined,
      escape: turn.disarm,
    };
    const act = key.startsWith("Arrow") ? entryToGrid() : shortcuts[key.toLowerCase()];
    act?.();
    return act !== undefined;
  };

  const stage = (): JSX.Element => {
    if (ending) return <MatchResult {...{ sitting, cast, ending }} />;
    if (result) return <HoleResult {...{ sitting, cast }} hole={result} />;
    if (isWaiting) return <WaitingRoom {...{ sitting, cast }} />;
    return (
      <Board
        {...{ rules, cast, event }}
        view={scored}
        targets={story.me === undefined ? undefined : targets}
        hinted={best && spotsOf(best, view.seat)}
      >
        <Prompt {...{ sitting, cast, turn }} />
      </Board>
    );
  };

  const of = rules.match?.holes && !view.playoff ? ` of ${rules.match.holes}` : "";
  const facts = [
    view.hole > 0 && `${view.playoff ? "Playoff hole" : "Hole"} ${view.hole}${of}`,
    match.practice && "Practice",
    story.me === undefined && !isWaiting && "Watching",
  ];
  return (
    <Page
      title={titleOf(rules)}
      subtitle={facts.filter(Boolean).join(" · ")}
      alert={playback.isAwaited ? "Your move" : result ? "Hole over" : ending && "Match over"}
      class="course"
      onKey={onKey}
      actions={
        <>
          <RulesButton rules={rules} label="Rules" />
          <Menu sitting={sitting} cast={cast} memory={memory} />
        </>
      }
    >
      <div class="stage">
        <div class="green">
          <Notice sitting={sitting} cast={cast} />
          {stage()}
        </div>
      </div>
      <div class="side">
        {!isWaiting && <Scorecard rules={rules} cast={cast} holes={scorecard} />}
        {/* A log that is born with its history is not read aloud from the top. */}
        {story.lines.length > 0 && <Commentary lines={memory.abridge(story.lines)} />}
      </div>
    </Page>
  );
}

/** From anywhere but the commentary, which it scrolls, an arrow leads into the player's grid. */
function entryToGrid(): (() => void) | undefined {
  const slot = document.querySelector<HTMLElement>('.own .spot[tabindex="0"]');
  return slot && document.activeElement?.role !== "log" ? () => slot.focus() : undefined;
}

function Commentary({ lines }: { lines: Line[] }): JSX.Element {
  const log = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => void log.current?.scrollTo(0, log.current.scrollHeight), [lines]);
  return (
    <section class="paper commentary">
      <h2>Commentary</h2>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it */}
      <div ref={log} role="log" aria-label="Commentary" tabIndex={0}>
        {lines.map(({ seq, seat, text }) => (
          <p key={seq} style={seat === undefined ? {} : { "--seat": seatColour(seat) }}>
            {text}
          </p>
        ))}
      </div>
    </section>
  );
}
