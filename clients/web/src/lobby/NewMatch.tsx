// The form that starts a match.

import { type MatchOptions, players, type Rules } from "backnine";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { sleep, useAction, useLoad } from "../app/calls.js";
import { NameField, ownName } from "../app/NameField.js";
import { Problem } from "../app/Problem.js";
import { prefer, preference } from "../app/saved.js";
import {
  FRIEND,
  OpponentField,
  playerOf,
  sitDown,
  USUAL_BOT,
  useOpponents,
} from "../app/seating.js";
import { client, withKey } from "../app/server.js";
import { RulesButton } from "../board/RulesButton.js";
import { GamePicker, HOUSE_RULES } from "./GamePicker.js";
import { HouseRules, SAMPLE_RULES } from "./HouseRules.js";

const FIRST_GAME = "play-nine";
const TYPING_PAUSE_MS = 300;
const BETWEEN_HOLES_MS = 30_000;

export function NewMatch({ games }: { games: Rules[] }): JSX.Element {
  const names = [...games.map(({ name }) => name), HOUSE_RULES];
  const [game, setGame] = useState(names.find((name) => name === preference("game")) ?? FIRST_GAME);
  const [toml, setToml] = useState(() => preference("rules") || SAMPLE_RULES);
  const [wanted, setWanted] = useState([USUAL_BOT]);
  const start = useAction();

  const isHouse = game === HOUSE_RULES;
  const house = useLoad(async (signal) => {
    await sleep(TYPING_PAUSE_MS, signal);
    return isHouse ? (await client().getRules({ toml }, { signal })).rules : undefined;
  }, isHouse && toml);
  const rules = isHouse ? house.value : games.find(({ name }) => name === game);
  const opponents = useOpponents(rules?.name ?? "");
  const { min = 2, max = wanted.length + 1 } = rules?.seats ?? {};
  const chosen = Array.from(
    { length: Math.min(max - 1, Math.max(min - 1, wanted.length)) },
    (_, at) => opponents.find(({ name }) => name === wanted[at])?.name ?? USUAL_BOT,
  );
  const hasFriends = chosen.includes(FRIEND);

  const submit = (event: JSX.TargetedSubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const options: MatchOptions = {
      ...settingsOf(new FormData(event.currentTarget), hasFriends),
      game: isHouse ? { toml } : game,
      players: [players.reserved(ownName()), ...chosen.map(playerOf)],
      awaitNonces: true,
    };
    start.run(async (signal) => {
      const match = await withKey((keyed) => keyed.createMatch({ ...options, signal }));
      sitDown(match.tickets, 0, (await match.join(0)).rules, signal);
    });
  };
  // The form has more to fill in after any field, so Enter does not start the match from one.
  const keepOpen = (event: KeyboardEvent): void => {
    if (event.key === "Enter" && event.target instanceof HTMLInputElement) event.preventDefault();
  };
  const remember = (name: "game" | "rules", set: (value: string) => void) => (value: string) => {
    prefer(name, value);
    set(value);
  };

  return (
    <form class="stack" onSubmit={submit} onKeyDown={keepOpen} onInput={start.clearError}>
      <GamePicker games={games} chosen={game} onChoose={remember("game", setGame)} />
      {isHouse && <HouseRules toml={toml} onInput={remember("rules", setToml)} />}
      <Problem error={house.error} />
      <p class="about">
        {rules?.description} {rules && <RulesButton rules={rules} label="How to play" />}
      </p>
      <div class="fields">
        <NameField required={hasFriends} />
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
          <button type="button" onClick={() => setWanted([...chosen, chosen.at(-1) ?? USUAL_BOT])}>
            Add an opponent
          </button>
        )}
      </div>
      <Settings rules={rules} hasFriends={hasFriends} />
      <Problem error={start.error} />
      <button type="submit" class="primary" aria-disabled={start.busy}>
        Start match
      </button>
    </form>
  );
}

function settingsOf(form: FormData, hasFriends: boolean): Partial<MatchOptions> {
  const decisionMs = Number(form.get("clock")) * 1000;
  const clock = { decisionMs, finishTurn: true, betweenHolesMs: BETWEEN_HOLES_MS };
  return {
    holes: Number(form.get("holes")) || undefined,
    clock: decisionMs ? clock : undefined,
    timeoutBot: decisionMs && hasFriends ? USUAL_BOT : undefined,
    practice: form.has("practice") ? {} : undefined,
    listed: form.has("listed"),
    sharedControls: form.has("shared"),
  };
}

function Settings({ rules, hasFriends }: { rules?: Rules; hasFriends: boolean }): JSX.Element {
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
      {hasFriends && (
        <label class="tick">
          <input type="checkbox" name="shared" defaultChecked />
          Any player may start, pause, or let a bot play for someone who is away
        </label>
      )}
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
