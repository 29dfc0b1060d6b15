import { existsSync, readdirSync } from "node:fs";
import { UserError } from "../core/errors";
import { isIsolated, isolate, nodeWithTsx } from "./isolation";
import { operatorBuildFor } from "./tools/cache";
import { ensureTools } from "./tools/install";

/**
 * Installs the tools, runs this script again in isolation, and exits with its code. So it returns only in the
 * isolated process, where a lab can start.
 */
export async function enterIsolation(operatorVersions: readonly string[]): Promise<void> {
  if (isIsolated()) return;
  await ensureTools(operatorVersions.map(operatorBuildFor));
  // Ctrl-C reaches the isolated process too. This one stays to remove its files.
  process.on("SIGINT", () => {});
  const { child, ended } = isolate([...nodeWithTsx, ...process.argv.slice(1)], "inherit");
  for (const signal of ["SIGTERM", "SIGHUP"] as const) process.on(signal, () => child.kill("SIGKILL"));
  const { code, logs } = await ended;
  if (existsSync(logs) && readdirSync(logs).length > 0) console.error(`The lab's logs are kept in ${logs}.`);
  process.exit(code);
}

/** Runs a script's main function and exits with the code that it returns, since a lab never goes idle. */
export function runScript(main: () => Promise<number>): void {
  main().then(process.exit, (error: unknown) => {
    console.error(error instanceof UserError ? error.message : error);
    process.exit(error instanceof UserError ? 2 : 1);
  });
}
