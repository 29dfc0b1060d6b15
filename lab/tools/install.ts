import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../core/errors";
import { binFolder, cacheFolder } from "./cache";
import { checkMachine } from "./machine";
import { installSteps, type Step } from "./steps";

const receiptsFolder = join(cacheFolder, "installed");

function receiptFile(step: Step): string {
  return join(receiptsFolder, step.name.toLowerCase().replace(/[^\w.]+/g, "-"));
}

function receipt(step: Step): string {
  return createHash("sha256").update(step.recipe.join("\n")).digest("hex");
}

function isMissing(step: Step): boolean {
  return !existsSync(receiptFile(step)) || readFileSync(receiptFile(step), "utf8") !== receipt(step);
}

/** The lock is held by a process that ends with ours, so a killed install leaves none behind. */
async function withLock(task: () => Promise<void>): Promise<void> {
  const holder = spawn("flock", [join(cacheFolder, "lock"), "cat"], { stdio: ["pipe", "pipe", "inherit"] });
  const notice = setTimeout(() => console.error("Waiting for another run to finish installing the tools."), 1000);
  holder.stdin.write("\n");
  await once(holder.stdout, "data");
  clearTimeout(notice);
  try {
    await task();
  } finally {
    holder.stdin.end();
  }
}

async function install(step: Step, position: string): Promise<void> {
  const started = Date.now();
  const elapsed = (): string => `${Math.round((Date.now() - started) / 1000)} s`;
  console.error(`[${position}] ${step.name} (about ${step.minutes} min)`);
  const ticker = setInterval(() => console.error(`      still working, ${elapsed()}`), 30_000);
  try {
    rmSync(receiptFile(step), { force: true });
    await step.install();
    writeFileSync(receiptFile(step), receipt(step));
    console.error(`      done in ${elapsed()}`);
  } catch (error) {
    throw new UserError(`Could not install ${step.name}. Run the same command again to resume.\n${error}`);
  } finally {
    clearInterval(ticker);
  }
}

/** Checks that the lab can run here, and installs whatever the cache lacks. */
export async function ensureTools(operatorBuilds: readonly string[]): Promise<void> {
  const steps = installSteps(operatorBuilds);
  await checkMachine(steps.filter(isMissing).map((step) => step.builder));
  if (!steps.some(isMissing)) return;
  for (const folder of [binFolder, receiptsFolder]) mkdirSync(folder, { recursive: true });
  await withLock(async () => {
    const missing = steps.filter(isMissing);
    if (missing.length === 0) return;
    const minutes = missing.reduce((sum, step) => sum + step.minutes, 0);
    console.error(`Installing the lab's tools into ${cacheFolder}.`);
    console.error(`This happens once and takes about ${minutes} min on two cores. If interrupted, it resumes.`);
    for (const [index, step] of missing.entries()) await install(step, `${index + 1}/${missing.length}`);
  });
}
