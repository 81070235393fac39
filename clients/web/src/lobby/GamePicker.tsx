// The choice of game: one of the server's, or house rules typed as a rules file.

import type { Rules } from "backnine";
import type { JSX } from "preact";

/** No game can have this name. */
export const HOUSE_RULES = "house rules";

interface Props {
  games: Rules[];
  chosen: string;
  onChoose: (name: string) => void;
}

export function GamePicker({ games, chosen, onChoose }: Props): JSX.Element {
  const tile = (name: string, title: string, detail: string, art: JSX.Element): JSX.Element => (
    <label key={name} class="game">
      <input type="radio" name="game" checked={name === chosen} onChange={() => onChoose(name)} />
      <span class="art" aria-hidden="true">
        {art}
      </span>
      <b>{title}</b>
      <small>{detail}</small>
    </label>
  );
  return (
    <fieldset class="games">
      <legend class="unseen">Game</legend>
      {games.map(({ name, title, seats, grid }) => {
        const { rows = 1, columns = 1 } = grid ?? {};
        const art = (
          <span class="sketch" style={{ "--columns": columns }}>
            {Array.from({ length: rows * columns }, (_, slot) => (
              <i key={slot} />
            ))}
          </span>
        );
        return tile(name, title || name, `${seats?.min}–${seats?.max} players`, art);
      })}
      {tile(HOUSE_RULES, "House rules", "Write your own", <span class="pencil">✎</span>)}
    </fieldset>
  );
}
