import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../core/errors";

/** Asks again, ever less often, until the answer is yes. */
export async function waitUntil(holds: () => Promise<boolean>, seconds: number, failure: string): Promise<void> {
  const deadline = Date.now() + seconds * 1000;
  for (let pauseMs = 100; !(await holds()); pauseMs = Math.min(pauseMs * 2, 2000)) {
    if (Date.now() > deadline) throw new UserError(failure);
    await sleep(pauseMs);
  }
}
