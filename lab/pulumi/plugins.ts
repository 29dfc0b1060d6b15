import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { shellCommand } from "../../core/shell";
import { run } from "../processes";
import { cacheFolder } from "../tools/cache";

/** The engine looks for the provider under the version of the SDK that asks for it. */
export const providerVersion: string = require("@pulumi/kubernetes/package.json").version;

const downloads = join(cacheFolder, "pulumi");

function pluginFile(home: string, kind: string, name: string, version: string): string {
  return join(home, "plugins", `${kind}-${name}-v${version}`, `pulumi-${kind}-${name}`);
}

export const downloadedProvider = pluginFile(downloads, "resource", "kubernetes", providerVersion);

/** Fetches the released provider with the user's own `pulumi`. This needs the internet, so it comes before the lab. */
export async function downloadProvider(pulumi: string): Promise<void> {
  await run(pulumi, ["plugin", "install", "resource", "kubernetes", providerVersion], {
    env: { PULUMI_HOME: downloads },
  });
}

function writeLauncher(file: string, nodeArguments: readonly string[]): void {
  mkdirSync(dirname(file), { recursive: true });
  const command = shellCommand([process.execPath, ...nodeArguments]);
  writeFileSync(file, `#!/bin/sh\nexec ${command} "$@"\n`, { mode: 0o755 });
}

/** A released `pulumi` prefers the Node plugins that come with it to these. */
export function installPlugins(home: string, kubernetesProvider: string | undefined): void {
  const host = ["--require", require.resolve("tsx/cjs"), join(__dirname, "language-host.ts")];
  writeLauncher(pluginFile(home, "language", "nodejs", "0.0.0"), host);
  writeLauncher(pluginFile(home, "analyzer", "policy", "0.0.0"), [
    require.resolve("@pulumi/pulumi/cmd/run-policy-pack"),
  ]);
  writeLauncher(pluginFile(home, "resource", "pulumi-nodejs", "0.0.0"), [
    require.resolve("@pulumi/pulumi/cmd/dynamic-provider"),
  ]);
  if (!kubernetesProvider) return;
  const link = pluginFile(home, "resource", "kubernetes", providerVersion);
  mkdirSync(dirname(link));
  symlinkSync(kubernetesProvider, link);
}
