// Opens a match with the right token, and asks before it takes over a seat that someone has used.

import { MatchState, type SeenEvent } from "backnine";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { type Access, findAccess } from "../app/access.js";
import { useLoad } from "../app/calls.js";
import { Page, Pending } from "../app/Page.js";
import type { MatchRoute } from "../app/route.js";
import { isolated, seatOf, titleOf } from "../board/words.js";
import { historyOf } from "./follow.js";
import { LiveTable } from "./LiveTable.js";
import { useSitting } from "./sitting.js";
import { castOf, recall, splitInherited } from "./story.js";

interface Arrival {
  access: Access;
  history: SeenEvent[];
}

export function TablePage({ route }: { route: MatchRoute }): JSX.Element {
  const [confirmed, setConfirmed] = useState(false);
  const { value: arrival, error } = useLoad<Arrival>(async (signal) => {
    const access = await findAccess(route.matchId, route.tokens ?? [], signal);
    return { access, history: await historyOf(access, signal) };
  });
  if (!arrival) return <Pending title="Match" error={error} />;
  if (!confirmed && isInUse(arrival))
    return <SeatInUse {...arrival} onConfirm={() => setConfirmed(true)} />;
  return <Table {...arrival} />;
}

function isInUse({ access: { isNewSeat, match, now }, history }: Arrival): boolean {
  if (!isNewSeat || match.state === MatchState.ENDED) return false;
  // A seat sees remarks on just the moves that its own player made, even those with no note.
  const isOwnDoing = (event: SeenEvent): boolean =>
    event.kind.case === "joined" || (event.remarks !== undefined && !event.timedOut);
  const standsIn = match.players[now.seat ?? 0]?.standIn;
  const renumbered = history.some(({ kind }) => kind.case === "seatsDropped");
  const { own } = splitInherited(match, history);
  return standsIn || renumbered || own.some((it) => seatOf(it) === now.seat && isOwnDoing(it));
}

function SeatInUse({
  access,
  history,
  onConfirm,
}: Arrival & { onConfirm: () => void }): JSX.Element {
  const { match, now, rules, hostToken } = access;
  const { names } = castOf(recall(match, now.seat, history));
  const name = isolated(names[now.seat ?? 0]);
  return (
    <Page title={titleOf(rules)}>
      <section class="paper narrow stack">
        <h2>This seat is taken by {name}</h2>
        <p>
          If that is you, you can play on here{hostToken && ", with the host's controls"}. If not,
          ask a player for the invitation.
        </p>
        <div class="actions">
          <button type="button" class="primary" onClick={onConfirm}>
            That is me: play on this device
          </button>
          <a class="button" href="#/">
            That is not me
          </a>
        </div>
      </section>
    </Page>
  );
}

function Table({ access, history }: Arrival): JSX.Element {
  const { value: sitting, error } = useSitting(access, history);
  return sitting && !error ? <LiveTable {...sitting} /> : <Pending title="Match" error={error} />;
}
