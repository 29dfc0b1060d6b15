import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { root } from "./stacks";

export const cliPath = join(root, "launch", "cli.js");

/** Runs the real command line, by default in the checkout, where the homelab is the only stack. */
export function boardwise(args: string[], { cwd = root, input = "", env = {} } = {}) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [cliPath, ...args], {
    cwd,
    input,
    encoding: "utf8",
    maxBuffer: 2 ** 28,
    // No test may reach the user's own cluster.
    env: { ...process.env, KUBECONFIG: join(tmpdir(), "boardwise-no-kubeconfig"), ...env },
  });
  return {
    status,
    stdout,
    stderr,
    get json(): any {
      return JSON.parse(stdout);
    },
  };
}

let scratch: string | undefined;

/** A new folder with these files, removed when the tests end. Anything but text or bytes is written as JSON. */
export function folderWith(files: Record<string, unknown> = {}): string {
  if (!scratch) {
    const made = mkdtempSync(join(tmpdir(), "boardwise-test-"));
    process.once("exit", () => rmSync(made, { recursive: true, force: true }));
    scratch = made;
  }
  const folder = mkdtempSync(join(scratch, "case-"));
  for (const [name, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    const isRaw = typeof contents === "string" || contents instanceof Uint8Array;
    writeFileSync(join(folder, name), isRaw ? contents : JSON.stringify(contents, undefined, 2));
  }
  return folder;
}

/** The contents of a stack file, from config by key. */
export function stackFileOf(config: Record<string, unknown>) {
  return { config: Object.fromEntries(Object.entries(config).map(([key, value]) => [`boardwise:${key}`, value])) };
}
