// The first page: start a match, go back to one, watch one, or open a log.

import type { Rules } from "backnine";
import type { JSX } from "preact";
import { useLoad } from "../app/calls.js";
import { LogPicker } from "../app/logFile.js";
import { Page } from "../app/Page.js";
import { Problem } from "../app/Problem.js";
import { client } from "../app/server.js";
import { ListedMatches } from "./ListedMatches.js";
import { NewMatch } from "./NewMatch.js";
import { OwnMatches, useOwnMatches } from "./OwnMatches.js";

export function Lobby(): JSX.Element {
  const games = useLoad(async (signal) => {
    const all: Rules[] = [];
    for await (const rules of client().listGames({ signal })) all.push(rules);
    return all;
  });
  const own = useOwnMatches();
  return (
    <Page
      alert={own.isAwaited ? "Your move" : undefined}
      title="Lobby"
      subtitle="Golf with cards: the lowest score wins"
      class="lobby"
    >
      <section class="paper">
        <h2>Tee off</h2>
        <Problem error={games.error} />
        {games.value && <NewMatch games={games.value} />}
      </section>
      <div class="side">
        <OwnMatches {...own} />
        <ListedMatches />
        <section class="paper">
          <h2>Replay a log</h2>
          <LogPicker />
        </section>
      </div>
    </Page>
  );
}
