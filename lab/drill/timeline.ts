// The story of a drill: what changed in the cluster, and what the writers saw.
import { gapsIn, SILENCE_MS, toSeconds, type Write, type Writes } from "./measure";

export interface Happening {
  readonly at: number;
  readonly what: string;
}

export interface TimelineEntry {
  /** Since the outage began. */
  readonly seconds: number;
  readonly what: string;
}

/** Short statements of how things stand, each under a key that names its subject. */
export type Facts = ReadonlyMap<string, string>;

export function newFacts(before: Facts, after: Facts): string[] {
  return [...after].filter(([key, fact]) => before.get(key) !== fact).map(([, fact]) => fact);
}

const WRITERS: Record<keyof Writes, string> = {
  address: "through the address",
  service: "inside the cluster",
  beside: "beside the first primary",
};

function breaksIn(where: string, writes: readonly Write[], until: number): Happening[] {
  const stop = (write: Write): Happening => ({ at: write.acknowledgedAt, what: `writes ${where} stop` });
  const breaks = gapsIn(writes)
    .filter(({ before, after, ms }) => ms > SILENCE_MS || after.timeline !== before.timeline)
    .flatMap(({ before, after }) => [
      stop(before),
      {
        at: after.acknowledgedAt,
        what: `writes ${where} resume, on ${after.timeline === before.timeline ? "the same" : "another"} primary`,
      },
    ]);
  const last = writes.at(-1);
  return last && until - last.acknowledgedAt > SILENCE_MS ? [...breaks, stop(last)] : breaks;
}

export function timeline(
  happenings: readonly Happening[],
  writes: Writes,
  from: number,
  until: number,
): TimelineEntry[] {
  const breaks = (Object.keys(WRITERS) as (keyof Writes)[]).flatMap((writer) =>
    breaksIn(WRITERS[writer], writes[writer] ?? [], until),
  );
  return [...happenings, ...breaks]
    .filter(({ at }) => at >= from - SILENCE_MS)
    .map(({ at, what }) => ({ at: Math.max(at, from), what }))
    .sort((a, b) => a.at - b.at)
    .map(({ at, what }) => ({ seconds: toSeconds(at - from), what }));
}
