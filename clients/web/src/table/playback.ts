// Plays a match's updates out at a pace that people can follow. Bots answer in microseconds, so
// the page runs behind the server, and offers a decision only once it has caught up.

import {
  type HoleScored,
  type MatchEnded,
  Phase,
  type Player,
  PlayerKind,
  type Rules,
  SeatChange,
  type SeenEvent,
  type View,
} from "backnine";
import type { WatchMatchResponse } from "backnine/proto/match_service";
import type { Decision } from "backnine/proto/view";
import { seatOf } from "../board/words.js";
import { fold } from "./fold.js";

export const COMMENTARY_LENGTH = 40;
/** How long a hole's result stays up for someone who is not asked to dismiss it. */
const RESULT_MS = 5000;
/** With this many events waiting, the page offers to skip them. */
const FAR_BEHIND = 30;
const WAIT_BEFORE_MS: Partial<Record<NonNullable<SeenEvent["kind"]["case"]>, number>> = {
  drew: 750,
  took: 950,
  swapped: 850,
  discarded: 850,
  flipped: 850,
  knocked: 850,
  reshuffled: 600,
  cleared: 600,
  wentOut: 400,
  revealed: 300,
  holeScored: 1300,
};

/** The match as far as it has been shown. */
export interface Scene {
  players: Player[];
  view: View;
  scorecard: HoleScored[];
  /** The latest events, oldest first. */
  commentary: SeenEvent[];
  decision?: Decision;
  /** When the decision's time runs out, by `performance.now()`. */
  deadline?: number;
  /** The hole whose result is up. */
  result?: HoleScored;
  ending?: MatchEnded;
  farBehind?: boolean;
}

export class Playback {
  /** Multiplies every wait: 1 is relaxed, 0 instant. */
  pace = 1;
  private readonly queue: SeenEvent[] = [];
  private latest: Pick<Scene, "decision" | "deadline"> & { view?: View } = {};
  private answered?: number;
  private timer?: number;
  /** An event could not be folded, so the board stands still until the server's view replaces it. */
  private stale = false;

  constructor(
    private readonly rules: Rules,
    public scene: Scene,
    private readonly onChange: () => void,
  ) {}

  push({ events, view, decision }: WatchMatchResponse): void {
    for (const event of events) {
      // What came before the first view is only told.
      if (event.seq <= this.scene.view.seq) this.tell(event);
      else this.queue.push(event);
    }
    const left = decision?.timeLeftMs;
    const deadline = left === undefined ? undefined : performance.now() + left;
    this.latest = { view, decision, deadline };
    if (decision?.decisionId !== this.scene.decision?.decisionId)
      this.change({ decision: undefined });
    // The new decision's clock may leave less time for a result than it was given.
    if (this.scene.result && deadline !== undefined && events.length > 0) this.stop();
    this.advance();
  }

  /** Withdraws a decision while its move is on the way; with none, offers it again. */
  answer(decision?: Decision): void {
    this.answered = decision?.decisionId;
    this.change({ decision: undefined });
    this.advance();
  }

  dismissResult(): void {
    this.stop();
    this.change({ result: undefined });
    this.advance();
  }

  skipAhead(): void {
    for (const event of this.queue.splice(0)) this.show(event);
    this.dismissResult();
  }

  stop(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  private advance(): void {
    while (this.timer === undefined) {
      const [event] = this.queue;
      if (this.scene.result && event?.kind.case !== "matchEnded") {
        this.holdResult();
        break;
      }
      if (!event) {
        this.catchUp();
        break;
      }
      const wait = this.waitBefore(event);
      const step = (): void => {
        this.timer = undefined;
        this.queue.shift();
        this.show(event);
      };
      if (wait === 0) step();
      else {
        this.timer = setTimeout(() => {
          step();
          this.advance();
        }, wait);
      }
    }
    this.change({ farBehind: this.queue.length > FAR_BEHIND });
  }

  private holdResult(): void {
    const { seat, grids } = this.scene.view;
    const playing = seat !== undefined && !grids[seat]?.left;
    if (playing && this.latest.deadline === undefined) return;
    this.timer = setTimeout(() => this.dismissResult(), Math.min(RESULT_MS, this.spareMs()));
  }

  private catchUp(): void {
    const { view, decision, deadline } = this.latest;
    if (view?.seq !== this.scene.view.seq) return;
    this.stale = false;
    const open = decision?.decisionId === this.answered ? undefined : decision;
    this.change({ view, decision: open, deadline });
  }

  private waitBefore(event: SeenEvent): number {
    const { kind } = event;
    const { view } = this.scene;
    if (document.hidden || !kind.case || view.phase === Phase.TEE_OFF) return 0;
    const own = view.seat !== undefined && seatOf(event) === view.seat;
    if (own && !["cleared", "wentOut", "revealed"].includes(kind.case)) return 0;
    const wait = (WAIT_BEFORE_MS[kind.case] ?? 0) * this.pace;
    return Math.min(wait, this.spareMs() / this.queue.length);
  }

  /** The time that showing things may take out of the player's own clock. */
  private spareMs(): number {
    const { deadline = Number.POSITIVE_INFINITY } = this.latest;
    return Math.max(0, deadline - performance.now()) / 5;
  }

  private show(event: SeenEvent): void {
    const { kind } = event;
    const { players, view, scorecard } = this.scene;
    const folded = this.stale ? undefined : fold(this.rules, view, event);
    this.stale = !folded;
    this.change({ view: folded ?? { ...view, seq: event.seq } });
    this.tell(event);
    if (kind.case === "holeScored") {
      this.change({ scorecard: [...scorecard, kind.value], result: kind.value });
    } else if (kind.case === "joined") {
      const { seat, name } = kind.value;
      const joined = (player: Player): Player => ({ ...player, name, awaited: false });
      this.change({ players: players.map((old, at) => (at === seat ? joined(old) : old)) });
    } else if (kind.case === "seatChanged") {
      const { seat, name, change } = kind.value;
      const awaited = change === SeatChange.FREED;
      const isBot = change === SeatChange.BOT || change === SeatChange.STAND_IN;
      const now = awaited ? PlayerKind.OPEN : isBot ? PlayerKind.BOT : PlayerKind.RESERVED;
      const changed = (player: Player): Player => ({ ...player, kind: now, name, awaited });
      this.change({ players: players.map((old, at) => (at === seat ? changed(old) : old)) });
    } else if (kind.case === "seatsDropped") {
      this.change({ players: players.filter((_, at) => !kind.value.seats.includes(at)) });
    }
  }

  private tell(event: SeenEvent): void {
    this.change({ commentary: [...this.scene.commentary, event].slice(-COMMENTARY_LENGTH) });
    if (event.kind.case === "matchEnded")
      this.change({ ending: event.kind.value, result: undefined });
  }

  private change(changes: Partial<Scene>): void {
    this.scene = { ...this.scene, ...changes };
    this.onChange();
  }
}
