import { setTimeout as sleep } from "node:timers/promises";

export interface WaitOptions {
  /** @default 120 */
  readonly seconds?: number;
  /** @default 500 */
  readonly everyMs?: number;
}

type Falsy = false | undefined | null | "" | 0;

/** Returns the first truthy answer of `check`. One that throws means "not yet", and is reported if time runs out. */
export async function waitFor<T>(
  what: string,
  check: () => T | Falsy | Promise<T | Falsy>,
  { seconds = 120, everyMs = 500 }: WaitOptions = {},
): Promise<T> {
  const deadline = Date.now() + seconds * 1000;
  for (;;) {
    let lastError = "";
    try {
      const answer = await check();
      if (answer) return answer;
    } catch (error) {
      lastError = ` ${error}`;
    }
    if (Date.now() > deadline) throw new Error(`Waited ${seconds} s for ${what}.${lastError}`);
    await sleep(everyMs);
  }
}

/** Sleeps, and wakes early without an error when the signal aborts. */
export async function pause(ms: number, signal?: AbortSignal): Promise<void> {
  await sleep(ms, undefined, { signal }).catch(() => {});
}

/**
 * Wraps a task that makes the world match the latest state. Runs never overlap, calls made during a run cause one
 * more, and a run that fails is repeated.
 */
export function reconciler(task: () => Promise<void>, onError: (error: unknown) => void): () => void {
  let running = false;
  let wanted = false;
  async function drain(): Promise<void> {
    running = true;
    while (wanted) {
      wanted = false;
      try {
        await task();
      } catch (error) {
        onError(error);
        wanted = true;
        await sleep(1000);
      }
    }
    running = false;
  }
  return () => {
    wanted = true;
    if (!running) void drain();
  };
}
