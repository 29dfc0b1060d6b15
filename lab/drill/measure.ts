// What the writers' records say about an outage. All times are milliseconds on one clock.

export interface Write {
  readonly id: string;
  readonly sentAt: number;
  readonly acknowledgedAt: number;
  /** PostgreSQL's timeline, which each promotion raises. It tells an old primary from its successor. */
  readonly timeline: number;
}

/** `address` writes from the LAN, `service` from a node that keeps the API, `beside` from next to the first primary. */
export interface Writes {
  readonly address?: readonly Write[];
  readonly service: readonly Write[];
  readonly beside: readonly Write[];
}

export interface Recording {
  readonly writes: Writes;
  readonly startedAt: number;
  /** When the outage was put right. The writers go on until the Cluster has healed. */
  readonly endedAt: number;
  /** When the Cluster's status first named another primary. */
  readonly promotedAt?: number;
  /** The ids in the table at the end. Unset where it could not be read. */
  readonly kept?: ReadonlySet<string>;
}

export interface Measurement {
  readonly writes: "continue" | "fail-over" | "stop";
  /** Null for a Cluster without an address, and where writes stopped, which says nothing of the address. */
  readonly addressAnswers: boolean | null;
  /** The longest wait of a client. Where writes stopped it spans the whole outage; null if they never came back. */
  readonly secondsWithoutWrites: number | null;
  /** Null where the table could not be read. */
  readonly writesLost: number | null;
  readonly writesAcknowledged: number;
  readonly twoPrimaries: boolean;
}

/** A writer is taken to be writing while its last acknowledgement is no older than this. */
export const SILENCE_MS = 3000;

export function toSeconds(milliseconds: number): number {
  return Math.round(milliseconds / 100) / 10;
}

export function lastWriteAt(writes: readonly Write[], time: number): Write | undefined {
  return writes.findLast((write) => write.acknowledgedAt <= time);
}

export function isWriting(writes: readonly Write[], time: number): boolean {
  return time - (lastWriteAt(writes, time)?.acknowledgedAt ?? -Infinity) <= SILENCE_MS;
}

/** Each pair of successive writes. */
export function gapsIn(writes: readonly Write[]): { before: Write; after: Write; ms: number }[] {
  return writes.flatMap((after, index) => {
    const before = writes[index - 1];
    return before ? [{ before, after, ms: after.acknowledgedAt - before.acknowledgedAt }] : [];
  });
}

function longestWait(writes: readonly Write[], { startedAt, endedAt }: Recording): number | null {
  if (!isWriting(writes, endedAt) && !writes.some((write) => write.acknowledgedAt > endedAt)) return null;
  const during = gapsIn(writes).filter(
    ({ before, after }) => after.acknowledgedAt > startedAt && before.acknowledgedAt < endedAt,
  );
  return toSeconds(Math.max(0, ...during.map(({ ms }) => ms)));
}

/** Whether a primary took a write that was sent after its successor had started. */
function overlap(all: readonly Write[], firstTimeline: number, promotedAt = Infinity): boolean {
  const startOf = new Map<number, number>([[firstTimeline + 1, promotedAt]]);
  for (const { timeline, acknowledgedAt } of all) {
    startOf.set(timeline, Math.min(startOf.get(timeline) ?? Infinity, acknowledgedAt));
  }
  return all.some((write) => [...startOf].some(([timeline, at]) => timeline > write.timeline && write.sentAt > at));
}

export function measure(recording: Recording): Measurement {
  const { writes, startedAt, endedAt, promotedAt, kept } = recording;
  const all = [...(writes.address ?? []), ...writes.service, ...writes.beside];
  const firstTimeline = lastWriteAt(writes.service, startedAt)?.timeline ?? 0;
  const hasStopped = !isWriting(writes.service, endedAt);
  const hasMoved = lastWriteAt(writes.service, endedAt)?.timeline !== firstTimeline;
  const addressAnswers = writes.address && !hasStopped ? isWriting(writes.address, endedAt) : null;
  return {
    writes: hasStopped ? "stop" : hasMoved ? "fail-over" : "continue",
    addressAnswers,
    secondsWithoutWrites: longestWait((addressAnswers !== false && writes.address) || writes.service, recording),
    writesLost: kept ? all.filter((write) => !kept.has(write.id)).length : null,
    writesAcknowledged: all.length,
    twoPrimaries: overlap(all, firstTimeline, promotedAt),
  };
}

export function median(values: readonly number[]): number | undefined {
  const sorted = values.toSorted((a, b) => a - b);
  const [low, high] = [sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]];
  return low === undefined || high === undefined ? undefined : (low + high) / 2;
}
