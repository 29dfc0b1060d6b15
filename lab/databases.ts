// Talks to what `pulumi up` built.
import { inNetwork } from "./namespaces";
import { run } from "./processes";

export interface ClusterOutput {
  readonly address?: string;
  readonly uri?: string;
  readonly ca?: string;
}

export function pulumiUp(...extra: string[]): string[] {
  return ["up", "--yes", "--policy-pack", "policy", ...extra];
}

/** The stack's `clusters` output, with its secrets. */
export async function clusterOutputs(): Promise<Record<string, ClusterOutput>> {
  return JSON.parse(await run("pulumi", ["stack", "output", "--json", "--show-secrets"])).clusters ?? {};
}

/** The arguments with which `psql` prints bare rows, with `|` between columns, and stops at the first error. */
export function psqlArguments(uri: string): string[] {
  return ["--no-psqlrc", "--quiet", "--tuples-only", "--no-align", "--set=ON_ERROR_STOP=1", `--dbname=${uri}`];
}

/** Asks from the workstation, or from the given network. Only nodes and pods reach a Service's inner address. */
export async function query(uri: string, sql: string, network?: string): Promise<string> {
  const args = psqlArguments(uri);
  const command: [string, string[]] = network ? inNetwork(network, ["psql", ...args]) : ["psql", args];
  return (await run(...command, { input: sql, env: { PGCONNECT_TIMEOUT: "5" } })).trim();
}
