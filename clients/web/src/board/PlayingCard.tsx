// One card, face up or down. Its colour says at a glance how good it is to hold.

import type { Card, Rules } from "backnine";
import type { JSX } from "preact";
import { figure } from "./words.js";

export type Face = Pick<Card, "name" | "value">;

interface Props {
  rules: Rules;
  /** Absent if the viewer does not know it. */
  card?: Face;
  /** It lies face down, though the viewer may know it. */
  down?: boolean;
  /** It lies under another, and shows only while that one flies in. */
  buried?: boolean;
}

export function PlayingCard({ rules, card, down, buried }: Props): JSX.Element {
  if (!card) return <span class="card back" aria-hidden="true" />;
  const name = figure(card.name);
  const value = figure(card.value);
  return (
    <span
      class={`card ${down ? "back known" : "face"} ${band(rules, card.value ?? 0)}`}
      style={{ "--letters": Math.max(2, [...name].length) }}
      aria-hidden="true"
    >
      {buried ? <b data-name={name} /> : <b>{name}</b>}
      {name !== value && !buried && <small>{value}</small>}
    </span>
  );
}

export function faceOf(rules: Rules, name: string): Face {
  return { name, value: rules.cards.find((kind) => kind.name === name)?.value };
}

export function tellCard({ name, value }: Face): string {
  return name === String(value) ? figure(name) : `${name}, worth ${figure(value)}`;
}

function band(rules: Rules, value: number): string {
  if (value <= 0) return value < 0 ? "minus" : "zero";
  const share = value / Math.max(...rules.cards.map((kind) => kind.value ?? 0));
  return share < 0.35 ? "low" : share < 0.7 ? "middle" : "high";
}
