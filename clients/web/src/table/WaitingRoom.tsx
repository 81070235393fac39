// Before the first deal: who is still to come, their links, and taking a seat.

import { PlayerKind } from "backnine";
import type { JSX } from "preact";
import { CopyLink } from "../app/CopyLink.js";
import { useAction } from "../app/calls.js";
import { Problem } from "../app/Page.js";
import { go } from "../app/route.js";
import { prefer, preference, savedMatch } from "../app/saved.js";
import { SeatName } from "../board/SeatGrid.js";
import type { Cast } from "../board/words.js";
import type { Sitting } from "./TablePage.js";

export function WaitingRoom({
  match,
  join,
  playback,
  cast,
}: Sitting & { cast: Cast }): JSX.Element {
  const { players } = playback.scene;
  const { matchId } = match;
  const joining = useAction();
  const mine = cast.me === undefined ? undefined : players[cast.me];
  const open = players.some(({ kind, awaited }) => awaited && kind === PlayerKind.OPEN);

  const submit = (event: JSX.TargetedSubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const name = String(new FormData(event.currentTarget).get("name")).trim();
    prefer("name", name);
    joining.run(async () => {
      const { number: seat, token } = await join({ name });
      if (!mine) go({ page: "match", matchId, seat, token });
    });
  };

  return (
    <section class="paper result stack">
      <h2>On the first tee</h2>
      <ul class="standings">
        {players.map(({ awaited }, seat) => (
          <li key={seat}>
            <SeatName cast={cast} seat={seat} />
            <span class={awaited ? "tag" : "tag live"}>{awaited ? "awaited" : "ready"}</span>
          </li>
        ))}
      </ul>
      {(mine ? mine.awaited : open) && (
        <form class="copy" onSubmit={submit}>
          <label>
            Your name
            <input name="name" maxLength={64} defaultValue={mine?.name || preference("name")} />
          </label>
          <button type="submit" class="primary" aria-disabled={joining.busy}>
            Take your seat
          </button>
        </form>
      )}
      <Problem error={joining.error} />
      <Invitations matchId={matchId} cast={cast} wanted={(seat) => players[seat]?.awaited} />
      <p class="soft">The cards are dealt as soon as everyone is here.</p>
    </section>
  );
}

interface InvitationsProps {
  matchId: string;
  cast: Cast;
  wanted?: (seat: number) => boolean | undefined;
}

/** A link for each other seat whose token this browser has. */
export function Invitations({ matchId, cast, wanted = () => true }: InvitationsProps): JSX.Element {
  const tokens = savedMatch(matchId)?.seatTokens ?? {};
  const seats = Object.keys(tokens).map(Number);
  return (
    <>
      {seats
        .filter((seat) => seat !== cast.me && wanted(seat))
        .map((seat) => (
          <CopyLink
            key={seat}
            label={`Link for ${cast.names[seat]}`}
            route={{ page: "match", matchId, token: tokens[seat] }}
          />
        ))}
    </>
  );
}
