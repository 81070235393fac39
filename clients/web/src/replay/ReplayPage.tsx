// A replay: the board at any event, for any viewer, with the log's notes and its review.

import type { Viewer } from "backnine";
import type { JSX } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { useLoad } from "../app/calls.js";
import { LogPicker, openedLog } from "../app/logFile.js";
import { Page, Pending, Problem } from "../app/Page.js";
import { type ReplayRoute, rewrite } from "../app/route.js";
import { Board } from "../board/Board.js";
import { RulesButton } from "../board/RulesButton.js";
import { Scorecard } from "../board/Scorecard.js";
import { spotsOf } from "../board/Spot.js";
import { NO_COST, namesOf, tellEvent } from "../board/words.js";
import { ForkButton } from "./ForkButton.js";
import { type Film, loadFilm } from "./film.js";
import { Moment } from "./Moment.js";
import { Review } from "./Review.js";
import { ShareButton } from "./ShareButton.js";
import { fileSource, matchSource, type Source } from "./source.js";
import { stepFor, Timeline } from "./Timeline.js";

/** Browsers refuse to rewrite the address as often as a dragged slider moves. */
const ADDRESS_PAUSE_MS = 200;

export function ReplayPage({ route }: { route: ReplayRoute }): JSX.Element {
  const source = useMemo(() => {
    const file = openedLog();
    return route.matchId ? matchSource(route.matchId, route) : file && fileSource(file);
  }, []);
  if (source) return <Replay route={route} source={source} />;
  return (
    <Page title="Replay">
      <section class="paper narrow stack">
        <p>A log file is not kept when the page is loaded again. Open it to go on from here.</p>
        <LogPicker route={route} />
      </section>
    </Page>
  );
}

function Replay({ route, source }: { route: ReplayRoute; source: Source }): JSX.Element {
  const [wanted, setWanted] = useState(route.at);
  const [viewer, setViewer] = useState<Viewer>(route.viewer ?? "allCards");
  const loaded = useLoad<Film>(
    (signal, report) => loadFilm(source, viewer, wanted ?? 0, signal, report),
    viewer,
  );
  const film = loaded.value;
  // These wait for the frames, so that a server which wants a key asks for it once.
  const ready = film !== undefined;
  const verdict = useLoad(
    async (signal) => (ready ? source.ask((log) => log.verify({ signal })) : undefined),
    ready,
  );
  const review = useLoad(
    async (signal) => (ready ? source.ask((log) => log.review({ signal })) : undefined),
    ready,
  );

  const firstDeal = (film?.frames.findIndex(({ view }) => view.hole > 0) ?? 0) + 1;
  const at = Math.max(1, Math.min(wanted ?? firstDeal, film?.frames.length ?? 1));
  const here = { ...route, at, viewer: viewer === "allCards" ? undefined : viewer };
  useEffect(() => {
    const timer = setTimeout(() => ready && rewrite(here), ADDRESS_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [at, viewer, ready]);

  const frame = film?.frames[at - 1];
  if (!film || !frame) return <Pending title="Replay" error={loaded.error} />;
  const { rules, frames } = film;
  const { event, view } = frame;
  const cast = { names: namesOf(film.header.players), columns: rules.grid?.columns ?? 1 };
  // A fork's first moves were made by the players of another match, whom its log does not name.
  const forkSeq = film.header.fork?.seq;
  const inherited = forkSeq !== undefined && at <= forkSeq;
  const movers = inherited ? { ...cast, names: cast.names.map((_, i) => `Seat ${i + 1}`) } : cast;
  const holes = frames
    .slice(0, at)
    .flatMap(({ event: { kind } }) => (kind.case === "holeScored" ? [kind.value] : []));
  const judged = review.value?.decisions.find(({ seq }) => seq === at);
  const better = judged && judged.cost >= NO_COST ? judged.best : undefined;
  const onKey = (key: string): boolean => {
    const to = stepFor(key, film, at);
    if (to !== undefined) setWanted(to);
    return to !== undefined;
  };

  return (
    <Page
      title={rules.title || rules.name}
      subtitle={view.hole > 0 ? `Replay · Hole ${view.hole}` : "Replay"}
      class="course replay"
      onKey={onKey}
      actions={
        <>
          <RulesButton rules={rules} label="Rules" />
          <ShareButton source={source} route={here} />
        </>
      }
    >
      <div class="stage">
        <div class="green">
          <Board
            {...{ rules, view, event }}
            cast={movers}
            hinted={better && spotsOf(better, judged?.seat)}
          >
            <div class="prompt">
              <p role="status">{tellEvent(event, movers)}</p>
            </div>
          </Board>
        </div>
        <Timeline {...{ film, at, cast, viewer }} onSeek={setWanted} onViewer={setViewer}>
          <ForkButton {...{ source, film, at, cast, viewer }} />
        </Timeline>
      </div>
      <div class="side">
        <Problem error={loaded.error ?? verdict.error} />
        {verdict.value && (
          <p class={verdict.value.valid ? "verdict" : "problem"}>{verdict.value.summary}</p>
        )}
        {forkSeq !== undefined && (
          <p class="paper">
            This match is a fork: other players made the moves up to{" "}
            <button type="button" class="link" onClick={() => setWanted(forkSeq)}>
              event {forkSeq}
            </button>
            .
          </p>
        )}
        <Moment {...{ film, at, judged }} cast={movers} onSeek={setWanted} />
        <Review {...{ film, at, cast }} review={review} onSeek={setWanted} />
        <Scorecard rules={rules} cast={cast} holes={holes} />
      </div>
    </Page>
  );
}
