// While seats are empty: taking one, the invitation, and ways to start without the rest.

import type { JSX } from "preact";
import { keepTokens, lookingTokens } from "../app/access.js";
import { CopyLink, QrCode } from "../app/CopyLink.js";
import { useAction } from "../app/calls.js";
import { NameField, ownName } from "../app/NameField.js";
import { Problem } from "../app/Problem.js";
import { go, type MatchRoute } from "../app/route.js";
import { savedMatch, saveMatch } from "../app/saved.js";
import { USUAL_BOT } from "../app/seating.js";
import { client } from "../app/server.js";
import { type Cast, counted, listed, titleOf, who } from "../board/words.js";
import { Players } from "./Players.js";
import type { Sitting } from "./sitting.js";
import { Terms } from "./Terms.js";

export function WaitingRoom({ sitting, cast }: { sitting: Sitting; cast: Cast }): JSX.Element {
  const { access, playback } = sitting;
  const { occupants, me } = playback.scene.story;
  const free = occupants.filter(({ isFree }) => isFree).length;
  const named = occupants.flatMap(({ awaited, isFree }, seat) =>
    awaited && !isFree ? [seat === me ? "you" : who(cast, seat)] : [],
  );
  const missing = listed(free > 0 ? [...named, counted(free, "more player")] : named);
  const maySit = me === undefined ? free > 0 : occupants[me]?.awaited;
  const { matchId } = access;
  const invitation: MatchRoute = {
    page: "match",
    matchId,
    tokens: access.spectatorToken ? [access.spectatorToken] : lookingTokens(access),
  };
  return (
    <section class="paper result stack">
      <h2>On the first tee</h2>
      <p role="status">Waiting for {missing}. Play starts as soon as every seat is taken.</p>
      {maySit && <TakeSeat {...sitting} />}
      <Players sitting={sitting} cast={cast} />
      <WaysOn {...sitting} />
      {free > 0 && (me !== undefined || sitting.host) && (
        <>
          <CopyLink label="Invitation: one link for everyone" route={invitation} />
          <QrCode label="The invitation as a QR code" route={invitation} />
        </>
      )}
      <Terms match={access.match} />
    </section>
  );
}

function TakeSeat({ access, reload }: Sitting): JSX.Element {
  const { matchId, bearer, rules } = access;
  const joining = useAction();
  const submit = (event: Event): void => {
    event.preventDefault();
    joining.run(async () => {
      if (access.seatToken) keepTokens(access);
      // Another tab may have sat down since this one was opened.
      const own = savedMatch(matchId)?.seatToken;
      const { token } = await client().join(matchId, own ?? bearer, { name: ownName() });
      saveMatch(matchId, { title: titleOf(rules), seatToken: token });
      reload();
    });
  };
  return (
    <>
      <form class="copy" onSubmit={submit}>
        <NameField required={!access.match.players[access.now.seat ?? -1]?.name} />
        <button type="submit" class="primary" aria-disabled={joining.busy}>
          Take your seat
        </button>
      </form>
      <Problem error={joining.error} />
    </>
  );
}

function WaysOn({ access, playback, controls, seat }: Sitting): JSX.Element {
  const { story, view } = playback.scene;
  const here = story.occupants.filter(({ awaited }) => !awaited);
  const isSeated = story.me !== undefined && !story.occupants[story.me]?.awaited;
  // A fork's cards are dealt to all its seats already.
  const canDrop = view.hole === 0 && here.length >= (access.rules.seats?.min ?? 2);
  const action = useAction();
  const button = (label: string, act: () => Promise<unknown>): JSX.Element => (
    <button type="button" aria-disabled={action.busy} onClick={() => action.run(act)}>
      {label}
    </button>
  );
  const leave = async (): Promise<void> => {
    await (await seat()).resign();
    saveMatch(access.matchId, { seatToken: undefined });
    if (location.hash.includes(access.matchId)) go({ page: "lobby" });
  };
  return (
    <>
      <div class="actions">
        {controls && canDrop && button("Start without them", () => controls.start())}
        {controls &&
          button("Start with bots instead", () => controls.start({ fillWith: USUAL_BOT }))}
        {isSeated && button("Leave", leave)}
      </div>
      <Problem error={action.error} />
    </>
  );
}
