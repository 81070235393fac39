// The page changes under a finger, so the second half of a double tap would press something else.

const DOUBLE_TAP_MS = 500;
const DOUBLE_TAP_PX = 16;

/** Lets only the first tap count, but within an element that has `data-repeats`. */
export function ignoreDoubleTaps(): void {
  let last: MouseEvent | undefined;
  const ignore = (event: Event): void => {
    if (!(event.target instanceof Element)) return;
    if (!event.target.closest("button, a") || event.target.closest("[data-repeats]")) return;
    event.preventDefault();
    event.stopPropagation();
  };
  const tap = (event: MouseEvent): void => {
    // A click by keyboard or by a screen reader has no count.
    if (event.detail === 0) return;
    const again =
      last !== undefined &&
      event.timeStamp - last.timeStamp < DOUBLE_TAP_MS &&
      Math.hypot(event.clientX - last.clientX, event.clientY - last.clientY) < DOUBLE_TAP_PX;
    if (again) ignore(event);
    else last = event;
  };
  const hold = (event: KeyboardEvent): void => {
    if (event.repeat && event.key === "Enter") ignore(event);
  };
  addEventListener("click", tap, { capture: true });
  addEventListener("keydown", hold, { capture: true });
}
