// Plays a match's updates out at a pace that people can follow. Bots answer in microseconds, so
// the page runs behind the server, and offers a decision only once it has caught up.

import {
  EndReason,
  type HoleScored,
  type MatchEnded,
  Phase,
  type Rules,
  type SeenEvent,
  type View,
} from "backnine";
import type { Clock } from "backnine/proto/match";
import type { WatchMatchResponse } from "backnine/proto/match_service";
import type { Decision } from "backnine/proto/view";
import { isMove, seatOf } from "../board/words.js";
import { fold } from "./fold.js";
import { type Look, looksAfter } from "./looks.js";
import { follow, type Story } from "./story.js";

/** How long a hole's result stays up for someone who is not asked to dismiss it. */
const RESULT_MS = 5000;
/** With this many events waiting, the page offers to skip them. */
const FAR_BEHIND = 30;
/** Every move waits, so that none hides the one before it. */
const WAIT_BEFORE_MOVE_MS = 850;
const WAIT_BEFORE_MS: Partial<Record<NonNullable<SeenEvent["kind"]["case"]>, number>> = {
  drew: 750,
  took: 950,
  reshuffled: 600,
  cleared: 600,
  wentOut: 400,
  revealed: 300,
  holeScored: 1300,
};

/** The match as far as it has been shown. */
export interface Scene {
  view: View;
  story: Story;
  scorecard: HoleScored[];
  /** The event that led to the view. */
  event?: SeenEvent;
  looks?: Look[];
  decision?: Decision;
  /** The hole whose result is up. */
  result?: HoleScored;
  ending?: MatchEnded;
}

/** The match as the server last told it. */
interface Latest {
  view?: View;
  decision?: Decision;
  /** When the decision's time runs out, by `performance.now()`. */
  deadline?: number;
}

export class Playback {
  /** Multiplies every wait: 1 is relaxed, 0 instant. */
  pace = 1;
  private readonly queue: SeenEvent[] = [];
  private latest: Latest = {};
  private answered?: number;
  private timer?: number;
  private resultSince = performance.now();
  /** An event could not be folded, so the board stands still until the server's view replaces it. */
  private stale = false;

  constructor(
    private readonly rules: Rules,
    private readonly clock: Clock | undefined,
    public scene: Scene,
    private readonly onChange: () => void,
  ) {}

  /** The server's last event, which may not have been shown yet. */
  get latestSeq(): number {
    return this.queue.at(-1)?.seq ?? this.scene.view.seq;
  }

  /** The match waits for this player, whatever is being shown. */
  get isAwaited(): boolean {
    return this.latest.decision !== undefined && !this.isSending;
  }

  get isSending(): boolean {
    return this.answered !== undefined && this.latest.decision?.decisionId === this.answered;
  }

  get isFarBehind(): boolean {
    return this.queue.length > FAR_BEHIND;
  }

  /** Whose move comes next on the screen. */
  get mover(): number | undefined {
    const next = this.queue.find(isMove);
    return next ? seatOf(next) : (this.latest.view ?? this.scene.view).turn;
  }

  push({ events, view, decision }: WatchMatchResponse): void {
    this.queue.push(...events);
    const left = decision?.timeLeftMs;
    const deadline = left === undefined ? undefined : performance.now() + left;
    this.latest = { view, decision, deadline };
    if (decision?.decisionId !== this.scene.decision?.decisionId)
      this.change({ decision: undefined });
    // How long a result may stay depends on the deadline.
    if (this.scene.result) this.stop();
    if (events.some((event) => this.isUrgent(event))) this.skipAhead();
    else this.advance();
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

  change(changes: Partial<Scene>): void {
    this.scene = { ...this.scene, ...changes };
    this.onChange();
  }

  /** Whatever cuts the match short, or takes or returns the player's seat, waits for nothing. */
  private isUrgent({ kind }: SeenEvent): boolean {
    if (kind.case === "matchEnded")
      return ![EndReason.COMPLETED, EndReason.HOLE_CAP].includes(kind.value.reason);
    const changesSeat = kind.case === "left" || kind.case === "seatChanged";
    return changesSeat && kind.value.seat === this.scene.story.me;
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
    this.onChange();
  }

  /** A player's result stays until it is dismissed, or until that player's own time starts. */
  private holdResult(): void {
    const { me, occupants } = this.scene.story;
    const own = me === undefined ? undefined : occupants[me];
    const { deadline } = this.latest;
    if (own && !own.isBot && !own.left && deadline === undefined) return;
    const { decisionMs = 0, bankMs = 0 } = this.clock ?? {};
    const until = Math.max(
      (deadline ?? 0) - decisionMs - bankMs,
      this.resultSince + Math.min(RESULT_MS, this.spareMs()),
    );
    this.timer = setTimeout(() => this.dismissResult(), until - performance.now());
  }

  private catchUp(): void {
    const { view, decision } = this.latest;
    if (view?.seq !== this.scene.view.seq) return;
    this.stale = false;
    this.change({ view, decision: this.isSending ? undefined : decision });
  }

  private waitBefore(event: SeenEvent): number {
    const { kind } = event;
    const { view } = this.scene;
    if (document.hidden || !kind.case || view.phase === Phase.TEE_OFF) return 0;
    if (view.seat !== undefined && seatOf(event) === view.seat && isMove(event)) return 0;
    const wait = WAIT_BEFORE_MS[kind.case] ?? (isMove(event) ? WAIT_BEFORE_MOVE_MS : 0);
    return Math.min(wait * this.pace, this.spareMs() / this.queue.length);
  }

  /** The time that showing things may take out of the player's own clock. */
  private spareMs(): number {
    const { deadline = Number.POSITIVE_INFINITY } = this.latest;
    return Math.max(0, deadline - performance.now()) / 5;
  }

  private show(event: SeenEvent): void {
    const { kind } = event;
    const { view, story, scorecard, looks = [] } = this.scene;
    const folded = this.stale ? undefined : fold(this.rules, view, event);
    this.stale = !folded;
    this.change({
      event,
      looks: looksAfter(looks, event),
      view: folded ?? { ...view, seq: event.seq },
      story: follow(story, event, this.clock),
    });
    if (kind.case === "holeScored") {
      this.resultSince = performance.now();
      this.change({ scorecard: [...scorecard, kind.value], result: kind.value });
    } else if (kind.case === "matchEnded") {
      this.change({ ending: kind.value, result: undefined });
    }
  }
}
