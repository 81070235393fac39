// The form that starts a match.

import { players, type Rules } from "backnine";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useAction, useLoad } from "../app/calls.js";
import { Problem } from "../app/Page.js";
import { prefer, preference } from "../app/saved.js";
import { OpponentField, playerOf, sitDown, useOpponents } from "../app/seating.js";
import { client, withKey } from "../app/server.js";
import { RulesButton } from "../board/RulesButton.js";
import { GamePicker, HOUSE_RULES } from "./GamePicker.js";

const FIRST_GAME = "play-nine";
const FIRST_OPPONENT = "greedy";
const TYPING_PAUSE_MS = 300;
const SAMPLE = `extends = "play-nine"
name = "ten-cards"
title = "Ten cards"

[grid]
rows = 2
columns = 5
`;

export function NewMatch({ games }: { games: Rules[] }): JSX.Element {
  const [game, setGame] = useState(
    () => games.find(({ name }) => name === preference("game"))?.name ?? FIRST_GAME,
  );
  const [toml, setToml] = useState(SAMPLE);
  const [wanted, setWanted] = useState([FIRST_OPPONENT]);
  const start = useAction();

  const isHouse = game === HOUSE_RULES;
  const house = useLoad(async (signal) => {
    await new Promise((resolve) => setTimeout(resolve, TYPING_PAUSE_MS));
    return isHouse ? (await client("").getRules({ toml }, { signal })).rules : undefined;
  }, isHouse && toml);
  const rules = isHouse ? house.value : games.find(({ name }) => name === game);
  const opponents = useOpponents(rules?.name ?? "");
  const { min = 2, max = 2 } = rules?.seats ?? {};
  const chosen = Array.from(
    { length: Math.min(max - 1, Math.max(min - 1, wanted.length)) },
    (_, at) => opponents.find(({ name }) => name === wanted[at])?.name ?? FIRST_OPPONENT,
  );

  const submit = (event: JSX.TargetedSubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    const name = String(form.get("name")).trim();
    const seconds = Number(form.get("clock"));
    prefer("name", name);
    prefer("game", game);
    start.run(async () => {
      const match = await withKey((client) =>
        client.createMatch({
          game: isHouse ? { toml } : game,
          players: [players.reserved(name), ...chosen.map(playerOf)],
          holes: Number(form.get("holes")) || undefined,
          clock: seconds ? { decisionMs: seconds * 1000 } : undefined,
          practice: form.has("practice") ? {} : undefined,
          listed: form.has("listed"),
          awaitNonces: true,
        }),
      );
      await match.join(0);
      sitDown(match.tickets, 0, rules?.title || game);
    });
  };

  return (
    <form class="stack" onSubmit={submit}>
      <GamePicker games={games} chosen={game} onChoose={setGame} />
      {isHouse && (
        <label>
          Rules file
          <textarea
            rows={8}
            spellcheck={false}
            value={toml}
            onInput={(event) => setToml(event.currentTarget.value)}
          />
        </label>
      )}
      <Problem error={isHouse && house.error} />
      {rules && (
        <p class="about">
          {rules.description} <RulesButton rules={rules} label="How to play" />
        </p>
      )}
      <div class="fields">
        <label>
          Your name
          <input name="name" maxLength={64} defaultValue={preference("name")} />
        </label>
        {chosen.map((name, at) => (
          <div key={at} class="copy">
            <OpponentField
              label={`Opponent ${at + 1}`}
              opponents={opponents}
              value={name}
              onChange={(other) => setWanted(chosen.with(at, other))}
            />
            {chosen.length >= min && (
              <button
                type="button"
                aria-label={`Remove opponent ${at + 1}`}
                onClick={() => setWanted(chosen.toSpliced(at, 1))}
              >
                ×
              </button>
            )}
          </div>
        ))}
        {chosen.length + 1 < max && (
          <button type="button" onClick={() => setWanted([...chosen, FIRST_OPPONENT])}>
            Add an opponent
          </button>
        )}
      </div>
      <Terms rules={rules} />
      <Problem error={start.error} />
      <button type="submit" class="primary" aria-disabled={start.busy}>
        Start match
      </button>
    </form>
  );
}

function Terms({ rules }: { rules: Rules | undefined }): JSX.Element {
  const { holes, target } = rules?.match ?? {};
  const usual = holes ?? (target === undefined ? "" : `until someone has ${target}`);
  return (
    <>
      <div class="fields">
        <label>
          Holes
          <select name="holes">
            <option value="">As in the rules{usual && ` (${usual})`}</option>
            {[1, 3, 9, 18].map((count) => (
              <option key={count}>{count}</option>
            ))}
          </select>
        </label>
        <label>
          Clock
          <select name="clock">
            <option value="">No time limit</option>
            {[15, 30, 60].map((seconds) => (
              <option key={seconds} value={seconds}>
                {seconds} seconds a move
              </option>
            ))}
          </select>
        </label>
      </div>
      <label class="tick">
        <input type="checkbox" name="practice" />
        Practice: offers hints, and lets you look at every card
      </label>
      <label class="tick">
        <input type="checkbox" name="listed" />
        Listed: anyone on this server can watch
      </label>
    </>
  );
}
