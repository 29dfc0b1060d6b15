import type { Problem } from "../findings";

/** A problem that is yet to be given its subject. */
export type Fault = Omit<Problem, "subject">;

/** Checks that found nothing give `undefined`, and are left out. */
export function about(subject: string, faults: readonly (Fault | undefined)[]): Problem[] {
  return faults.filter((fault) => fault !== undefined).map((fault) => ({ subject, ...fault }));
}
