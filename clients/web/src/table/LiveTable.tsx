// A match in play: the board or whatever stands in its place, the scorecard and the commentary.

import { Phase, type SeenEvent } from "backnine";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Page } from "../app/Page.js";
import { Board } from "../board/Board.js";
import { RulesButton } from "../board/RulesButton.js";
import { Scorecard } from "../board/Scorecard.js";
import { seatColour } from "../board/SeatGrid.js";
import { spotsOf } from "../board/Spot.js";
import { type Cast, namesOf, seatOf, tellEvent } from "../board/words.js";
import { Menu } from "./Menu.js";
import { Prompt } from "./Prompt.js";
import { HoleResult, MatchResult } from "./Results.js";
import type { Sitting } from "./TablePage.js";
import { useTurn } from "./useTurn.js";
import { WaitingRoom } from "./WaitingRoom.js";

export function LiveTable(sitting: Sitting): JSX.Element {
  const { match, join, rules, playback } = sitting;
  const { scene } = playback;
  const { view, result, ending } = scene;
  const cast = { names: namesOf(scene.players), columns: rules.grid?.columns ?? 1, me: view.seat };
  const turn = useTurn(join, playback);
  const targets = turn.offer?.targets ?? new Map();
  const best = turn.hint?.[0]?.move;

  const onKey = (key: string): boolean => {
    const shortcuts: Record<string, (() => void) | undefined> = {
      d: targets.get("stock")?.act,
      p: targets.get("pile")?.act,
      h: match.practice ? turn.askForHint : undefined,
      escape: turn.disarm,
    };
    const act = shortcuts[key.toLowerCase()];
    act?.();
    return act !== undefined;
  };

  const stage = (): JSX.Element => {
    if (ending) return <MatchResult {...sitting} cast={cast} ending={ending} />;
    if (result) return <HoleResult {...sitting} cast={cast} hole={result} />;
    if (view.phase === Phase.WAITING) return <WaitingRoom {...sitting} cast={cast} />;
    return (
      <Board
        {...{ rules, cast }}
        view={turn.view}
        event={scene.commentary.at(-1)}
        targets={view.seat === undefined ? undefined : targets}
        hinted={best && spotsOf(best, view.seat)}
      >
        <Prompt
          {...{ scene, cast, turn }}
          hints={match.practice}
          skip={() => playback.skipAhead()}
        />
      </Board>
    );
  };

  const of = rules.match?.holes && !view.playoff ? ` of ${rules.match.holes}` : "";
  const facts = [
    view.hole > 0 && `${view.playoff ? "Playoff hole" : "Hole"} ${view.hole}${of}`,
    match.practice && "Practice",
    view.seat === undefined && "Watching",
  ];
  return (
    <Page
      title={rules.title || rules.name}
      subtitle={facts.filter(Boolean).join(" · ")}
      alert={scene.decision ? "Your move" : result && "Hole over"}
      class="course"
      onKey={onKey}
      actions={
        <>
          <RulesButton rules={rules} label="Rules" />
          <Menu {...sitting} cast={cast} />
        </>
      }
    >
      <div class="green">{stage()}</div>
      <div class="side">
        <Scorecard rules={rules} cast={cast} holes={scene.scorecard} />
        {/* A log that is born with its history is not read aloud from the top. */}
        {scene.commentary.length > 0 && <Commentary events={scene.commentary} cast={cast} />}
      </div>
    </Page>
  );
}

function Commentary({ events, cast }: { events: SeenEvent[]; cast: Cast }): JSX.Element {
  const log = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => log.current?.scrollTo(0, log.current.scrollHeight), [events]);
  return (
    <section class="paper commentary">
      <h2>Commentary</h2>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it */}
      <div ref={log} role="log" aria-label="Commentary" tabIndex={0}>
        {events.map((event) => {
          const seat = seatOf(event);
          return (
            <p key={event.seq} style={seat === undefined ? {} : { "--seat": seatColour(seat) }}>
              {tellEvent(event, cast)}
            </p>
          );
        })}
      </div>
    </section>
  );
}
