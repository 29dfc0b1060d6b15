// A client that inserts rows through psql, and records each one that the server acknowledged.
import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import { pause } from "../waiting";
import type { Write } from "./measure";

export const TABLE = "boardwise_drill";

const EVERY_MS = 250;
const RECONNECT_MS = 500;

/** The name of a WAL file starts with its timeline. */
function insert(id: string): string {
  return `insert into ${TABLE} values ('${id}') returning left(pg_walfile_name(pg_current_wal_lsn()), 8);\n`;
}

export interface WriterOptions {
  /** Starts psql so that it reads statements, prints bare rows and ends at the first error. */
  readonly connect: () => ChildProcessWithoutNullStreams | undefined;
  /** How long to wait for an answer before connecting again. Without it, the connection is held for as long as it lasts. */
  readonly patienceMs?: number;
}

export class Writer {
  readonly writes: Write[] = [];
  private readonly stopping = new AbortController();
  private readonly running: Promise<void>;

  constructor(private readonly options: WriterOptions) {
    this.running = this.keepWriting();
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.running;
  }

  private async keepWriting(): Promise<void> {
    const { signal } = this.stopping;
    while (!signal.aborted) {
      const psql = this.options.connect();
      if (psql) await this.writeThrough(psql);
      await pause(RECONNECT_MS, signal);
    }
  }

  private async writeThrough(psql: ChildProcessWithoutNullStreams): Promise<void> {
    const { signal } = this.stopping;
    const { patienceMs } = this.options;
    const hangUp = (): void => void psql.kill("SIGKILL");
    signal.addEventListener("abort", hangUp);
    // Errors are what an outage looks like from here. The missing acknowledgements record them.
    psql.stdin.on("error", () => {});
    psql.stderr.resume();
    const answers = createInterface({ input: psql.stdout })[Symbol.asyncIterator]();
    while (!signal.aborted) {
      const [id, sentAt] = [randomUUID(), performance.now()];
      const timer = patienceMs === undefined ? undefined : setTimeout(hangUp, patienceMs);
      psql.stdin.write(insert(id));
      const answer = await answers.next();
      clearTimeout(timer);
      if (answer.done) break;
      this.writes.push({ id, sentAt, acknowledgedAt: performance.now(), timeline: Number.parseInt(answer.value, 16) });
      await pause(EVERY_MS, signal);
    }
    signal.removeEventListener("abort", hangUp);
    hangUp();
  }
}
