import { spawnSync } from "node:child_process";
import { closeSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** A whole process to time. */
export interface Job {
  readonly command: readonly [string, ...string[]];
  readonly cwd: string;
  /** Called before each run, outside the time. It returns variables to add. */
  readonly prepare?: () => NodeJS.ProcessEnv;
  /** What the output of a run that did its work holds. A quick failure must not pass for speed. */
  readonly prints: RegExp;
}

function secondsOf({ command: [program, ...args], cwd, prepare, prints }: Job, scratch: string): number {
  // With extra certificates, Node 20 spends 50 ms on them before it runs any script. No job here uses TLS.
  const { NODE_EXTRA_CA_CERTS, ...inherited } = process.env;
  const env = { ...inherited, KUBECONFIG: join(scratch, "no-kubeconfig"), ...prepare?.() };
  const log = join(scratch, "output");
  const output = openSync(log, "w");
  const started = performance.now();
  const { error } = spawnSync(program, args, { cwd, env, stdio: ["ignore", output, output] });
  const seconds = (performance.now() - started) / 1000;
  closeSync(output);
  const printed = readFileSync(log, "utf8");
  if (error || !prints.test(printed)) {
    throw new Error(`${program} ${args.join(" ")} did not print ${prints}:\n${error ?? printed.slice(-2000)}`);
  }
  return seconds;
}

/** Each job's median time after one run to warm up. The jobs take turns, so that noise falls on all alike. */
export function medianSeconds(jobs: readonly Job[], runs: number, scratch: string): Map<Job, number> {
  const rounds = Array.from({ length: runs + 1 }, () => jobs.map((job) => secondsOf(job, scratch))).slice(1);
  const median = (index: number): number =>
    rounds.map((round) => round[index] ?? 0).sort((a, b) => a - b)[runs >> 1] ?? 0;
  return new Map(jobs.map((job, index) => [job, median(index)]));
}

/** The peak resident memory of a Node process. */
export function peakMebibytes({ command: [node, ...args], cwd }: Job): number {
  const report = "data:text/javascript,process.on('exit', () => console.error(process.resourceUsage().maxRSS))";
  const { stderr } = spawnSync(node, ["--import", report, ...args], { cwd, stdio: ["ignore", "ignore", "pipe"] });
  return Number(/(\d+)\s*$/.exec(stderr.toString())?.[1]) / 1024;
}
