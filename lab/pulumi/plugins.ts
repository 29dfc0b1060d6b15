import { mkdirSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { run } from "../processes";
import { writeLauncher } from "../project";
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

function installNodePlugin(file: string, nodeArguments: readonly string[]): void {
  mkdirSync(dirname(file), { recursive: true });
  writeLauncher(dirname(file), basename(file), [process.execPath, ...nodeArguments]);
}

/** A released `pulumi` prefers the Node plugins that come with it to these. */
export function installPlugins(home: string, kubernetesProvider: string | undefined): void {
  const host = ["--require", require.resolve("tsx/cjs"), join(__dirname, "language-host.ts")];
  installNodePlugin(pluginFile(home, "language", "nodejs", "0.0.0"), host);
  installNodePlugin(pluginFile(home, "analyzer", "policy", "0.0.0"), [
    require.resolve("@pulumi/pulumi/cmd/run-policy-pack"),
  ]);
  installNodePlugin(pluginFile(home, "resource", "pulumi-nodejs", "0.0.0"), [
    require.resolve("@pulumi/pulumi/cmd/dynamic-provider"),
  ]);
  if (!kubernetesProvider) return;
  const link = pluginFile(home, "resource", "kubernetes", providerVersion);
  mkdirSync(dirname(link));
  symlinkSync(kubernetesProvider, link);
}
