// What a match's events have told so far, beyond the cards: who sits where, who has run out of
// time, and the commentary. Each line is worded once, with the names of its moment.

import type { SeenEvent } from "backnine";
import { SeatChangeCause } from "backnine/proto/event";
import type { Clock, Match } from "backnine/proto/match";
import { NOBODY, type Occupant, occupantOf, occupantsAfter } from "../board/occupants.js";
import {
  type Cast,
  isMove,
  namelessCast,
  namesOf,
  seatOf,
  tellEvent,
  who,
} from "../board/words.js";

const COMMENTARY_LENGTH = 40;
/** How many events an announcement outlasts. */
const NEWS_EVENTS = 6;

export interface Line {
  seq: number;
  seat: number | undefined;
  text: string;
}

export interface Story {
  occupants: Occupant[];
  /** The browser's own seat, even while a bot stands in. */
  me: number | undefined;
  paused: boolean;
  /** The timeouts that count against the browser's own seat. */
  timeouts: number;
  /** The seat's last move, if the server made it. */
  lastTimeout?: SeenEvent;
  /** The latest, oldest first. */
  lines: Line[];
  /** Something recent that nobody should miss. */
  news?: Line;
}

export function castOf({ occupants, me }: Story): Cast {
  return { names: namesOf(occupants), me };
}

/** `history` is every event so far. The match says only how things stand after them. */
export function recall(match: Match, me: number | undefined, history: SeenEvent[]): Story {
  const present = match.players.map(occupantOf);
  const { inherited, own: events } = splitInherited(match, history);
  const nameless = namelessCast(present.length);
  let story: Story = {
    occupants: firstOccupants(present, events),
    me,
    paused: false,
    timeouts: 0,
    lines: inherited.slice(-COMMENTARY_LENGTH).map((event) => lineOf(event, nameless)),
  };
  for (const event of events) story = { ...follow(story, event, match.clock), me };
  const occupants = present.map((occupant, seat) => {
    const { absent, left } = story.occupants[seat] ?? NOBODY;
    return { ...occupant, left, absent: absent ?? occupant.absent };
  });
  return { ...story, occupants, paused: match.paused };
}

/** A fork's first events are another match's, and so are older than the fork itself. */
export function splitInherited(
  match: Match,
  history: SeenEvent[],
): Record<"inherited" | "own", SeenEvent[]> {
  const first = history.findIndex(({ time }) => millis(time) >= millis(match.createTime));
  const inherited = first < 0 ? history : history.slice(0, first);
  return { inherited, own: history.slice(inherited.length) };
}

/** Puts back the dropped seats, and forgets the names that came later. */
function firstOccupants(present: Occupant[], events: SeenEvent[]): Occupant[] {
  const seats = [...present];
  for (const { kind } of events.toReversed()) {
    if (kind.case === "seatChanged") seats[kind.value.seat ?? 0] = NOBODY;
    if (kind.case !== "seatsDropped") continue;
    for (const seat of kind.value.seats) seats.splice(seat, 0, NOBODY);
  }
  return seats;
}

export function follow(before: Story, event: SeenEvent, clock: Clock | undefined): Story {
  const { kind, seq } = event;
  const { me } = before;
  const cast = castOf(before);
  const isOwn = me !== undefined && seatOf(event) === me;
  // What a bot does in one's place is not one's own doing.
  const byBot = isOwn && isMove(event) && before.occupants[me]?.isBot;
  const line = lineOf(event, byBot ? { names: cast.names } : cast);
  const story = {
    ...before,
    occupants: occupantsAfter(before.occupants, event),
    lines: [...before.lines, line].slice(-COMMENTARY_LENGTH),
    news: before.news && seq - before.news.seq <= NEWS_EVENTS ? before.news : undefined,
  };
  if (kind.case === "seatsDropped" && me !== undefined) {
    story.me = me - kind.value.seats.filter((gone) => gone < me).length;
  } else if (kind.case === "clockChanged") {
    const change = kind.value.change.case;
    if (change !== "added") story.paused = change === "paused";
    story.news = story.paused ? undefined : line;
  } else if (kind.case === "left" || kind.case === "seatChanged") {
    story.news = isOwn ? undefined : line;
    const forgiven = kind.case === "seatChanged" && kind.value.cause === SeatChangeCause.HOST;
    if (isOwn) Object.assign(story, { lastTimeout: undefined }, forgiven && { timeouts: 0 });
  } else if (isOwn && isMove(event)) {
    if (event.timedOut && !finishesTurn(event, before.lastTimeout, clock)) story.timeouts++;
    story.lastTimeout = event.timedOut ? event : undefined;
  } else if (event.timedOut) {
    story.news = { ...line, text: `${who(cast, line.seat)} ran out of time, so the server moved.` };
  }
  return story;
}

/** The moves with which the server finishes a turn are made at once, and count as one timeout. */
function finishesTurn(event: SeenEvent, last?: SeenEvent, clock?: Clock): boolean {
  return (
    !!clock?.finishTurn && last?.seq === event.seq - 1 && millis(last.time) === millis(event.time)
  );
}

function lineOf(event: SeenEvent, cast: Cast): Line {
  return { seq: event.seq, seat: seatOf(event), text: tellEvent(event, cast) };
}

export function millis(time: SeenEvent["time"]): number {
  return time ? Number(time.seconds) * 1000 + time.nanos / 1e6 : 0;
}
