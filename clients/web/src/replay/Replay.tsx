// A replay: the board at any event, for any viewer, with the log's notes and its review.

import type { Viewer } from "backnine";
import type { VerifyLogResponse } from "backnine/proto/replay_service";
import type { JSX } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { useLoad } from "../app/calls.js";
import { Page, Pending } from "../app/Page.js";
import { Problem } from "../app/Problem.js";
import { type ReplayRoute, rewrite } from "../app/route.js";
import { Board } from "../board/Board.js";
import { RulesButton } from "../board/RulesButton.js";
import { Scorecard } from "../board/Scorecard.js";
import { spotsOf } from "../board/Spot.js";
import { namesOf, tellEvent, tellMove, titleOf, who } from "../board/words.js";
import { ForkButton } from "./ForkButton.js";
import { castAt, type Film, loadFilm } from "./film.js";
import { Moment } from "./Moment.js";
import { type Judged, judgedMoves, type Position, seqBefore, stepFor } from "./position.js";
import { Review } from "./Review.js";
import { ShareButton } from "./ShareButton.js";
import type { Source } from "./source.js";
import { Timeline } from "./Timeline.js";
import { Verdict, Warning } from "./Verdict.js";

/** Browsers refuse to rewrite the address as often as a dragged slider moves. */
const ADDRESS_PAUSE_MS = 200;

interface Props {
  route: ReplayRoute;
  source: Source;
  verdict: VerifyLogResponse;
}

export function Replay({ route, source, verdict }: Props): JSX.Element {
  const [wanted, setWanted] = useState<Partial<Position>>(route);
  const [viewer, setViewer] = useState<Viewer>(route.viewer ?? "allCards");
  const range = { viewer, wantedSeq: wanted.at ?? 0, lastSeq: verdict.events };
  const loaded = useLoad<Film>((signal, report) => loadFilm(source, range, signal, report), viewer);
  // While another viewer's film loads, the last one keeps the controls up, but shows no card.
  const last = useRef<Film>();
  const film = loaded.value ?? last.current;
  last.current = film;
  const review = useLoad(async (signal) => {
    if (!verdict.valid) throw new Error("A log that does not verify is not reviewed.");
    return source.ask((log) => log.review({ signal }));
  });
  const moves = useMemo(
    () => (film && review.value ? judgedMoves(film, review.value) : []),
    [film, review.value],
  );

  const firstDeal = (film?.frames.findIndex(({ view }) => view.hole > 0) ?? 0) + 1;
  const at = Math.max(1, Math.min(wanted.at ?? firstDeal, film?.frames.length ?? 1));
  const position = { at, before: wanted.before };
  const here = {
    ...route,
    ...position,
    tokens: [],
    viewer: viewer === "allCards" ? undefined : viewer,
  };
  useEffect(() => {
    const timer = setTimeout(() => film && rewrite(here), ADDRESS_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [at, position.before, viewer, film]);

  if (!film) return <Pending title="Replay" error={loaded.error} />;
  const { rules, frames, header } = film;
  const shownSeq = position.before ? seqBefore(film, at) : at;
  const hole = frames[shownSeq - 1]?.view.hole;
  const cast = { names: namesOf(frames[0]?.occupants ?? []) };
  const holes = frames
    .slice(0, shownSeq)
    .flatMap(({ event: { kind } }) => (kind.case === "holeScored" ? [kind.value] : []));
  const judged = moves.find((move) => move.at === at);
  const seek = (seq: number): void => setWanted({ at: seq });
  // On a phone the links that lead here lie below the table.
  const jump = (to: Position): void => {
    setWanted(to);
    scrollTo(0, 0);
  };
  const onKey = (key: string): boolean => {
    const to = stepFor(key, film, position);
    if (to !== undefined) seek(to);
    return to !== undefined;
  };
  const facts = ["Replay", hole && `Hole ${hole}`, !source.match && source.fileName];

  return (
    <Page
      title={titleOf(rules)}
      subtitle={facts.filter(Boolean).join(" · ")}
      class="course replay"
      onKey={onKey}
      actions={
        <>
          <RulesButton rules={rules} label="Rules" />
          <ShareButton {...{ source, verdict }} title={titleOf(rules)} route={here} />
        </>
      }
    >
      <div class="stage">
        <div class="green">
          <div>
            <Warning source={source} verdict={verdict} />
            <Problem error={loaded.error} />
          </div>
          {loaded.value && <Table {...{ film, position, shownSeq, judged }} />}
        </div>
        <Timeline {...{ film, position, cast, viewer }} onSeek={seek} onViewer={setViewer}>
          <ForkButton {...{ source, film, position, judged, viewer }} />
        </Timeline>
      </div>
      <div class="side">
        <Verdict verdict={verdict} />
        {header.fork && (
          <p class="paper">
            This match is a fork: other players made the moves up to{" "}
            <button type="button" class="link" onClick={() => jump({ at: header.fork?.seq ?? 1 })}>
              event {header.fork.seq}
            </button>
            .
          </p>
        )}
        {loaded.value && <Moment {...{ film, position, judged }} onJump={jump} />}
        <Review {...{ film, cast, review, moves }} at={shownSeq} onSeek={seek} onJump={jump} />
        <Scorecard rules={rules} cast={cast} holes={holes} />
      </div>
    </Page>
  );
}

interface TableProps {
  film: Film;
  position: Position;
  shownSeq: number;
  judged: Judged | undefined;
}

/** The better move is starred only on the table where it could be made. */
function Table({ film, position, shownSeq, judged }: TableProps): JSX.Element | null {
  const frame = film.frames[shownSeq - 1];
  if (!frame) return null;
  const { event, view } = frame;
  const cast = castAt(film, position.at);
  const chosen = position.before && judged;
  const mistake = judged?.isMistake ? judged : undefined;
  return (
    <Board
      {...{ view, cast }}
      rules={film.rules}
      event={position.before ? undefined : event}
      hinted={chosen && mistake?.best ? spotsOf(mistake.best, mistake.seat) : undefined}
    >
      <div class="prompt" role="status">
        <p>
          {chosen
            ? `${who(cast, chosen.seat)} will choose: ${tellMove(chosen.played)}.`
            : tellEvent(event, castAt(film, shownSeq))}
        </p>
        <p class="hint">
          {mistake &&
            `Cost ${mistake.cost.toFixed(1)}. ${chosen ? "★ " : ""}Best: ${tellMove(mistake.best)}.`}
        </p>
      </div>
    </Board>
  );
}
