// Ctrl-C for running bots: the first lets them finish their matches, and the second quits.

const drains = new Set<() => void>();

function interrupted(): void {
  // A listener added since the bots started means that the program decides.
  if (process.listenerCount("SIGINT") > 0) return;
  console.error("finishing the bot's matches; Ctrl-C again quits");
  for (const drain of drains) drain();
}

/** Returns the function that undoes it. */
export function drainOnInterrupt(drain: () => void): () => void {
  if (drains.size === 0 && process.listenerCount("SIGINT") === 0) {
    process.once("SIGINT", interrupted);
  }
  drains.add(drain);
  return () => {
    drains.delete(drain);
    if (drains.size === 0) process.off("SIGINT", interrupted);
  };
}
