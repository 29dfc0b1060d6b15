import type { Stack } from "../../core/config/stack";
import { attempt, run } from "../processes";
import { waitFor } from "../waiting";
import type { Charts } from "./charts";
import { existingObjects, existingReleases, namespaceObject, type Release, type StoreAccess } from "./surroundings";

/** Leaves alone what is already there. A webhook that was just installed may need a few tries. */
async function createMissing(items: readonly object[]): Promise<void> {
  const input = JSON.stringify({ apiVersion: "v1", kind: "List", items });
  await waitFor("the stack's surroundings", async () => {
    const { stderr } = await attempt("kubectl", ["create", "--validate=false", "--filename=-"], { input });
    const failures = stderr.split("\n").filter((line) => /^error/i.test(line) && !line.includes("(AlreadyExists)"));
    if (failures.length > 0) throw new Error(failures.join("\n"));
    return true;
  });
}

async function installMissing({ name, namespace, chart, values }: Release): Promise<void> {
  if ((await attempt("helm", ["status", name, "--namespace", namespace])).code === 0) return;
  // MetalLB's speakers need the host's network.
  await createMissing([namespaceObject(namespace, { "pod-security.kubernetes.io/enforce": "privileged" })]);
  const input = JSON.stringify(values);
  await run("helm", ["install", name, chart, "--namespace", namespace, "--values=-", "--wait"], { input });
}

/** Puts into the cluster what the stack says is already there. */
export async function preinstall(stack: Stack, charts: Charts, access?: StoreAccess): Promise<void> {
  for (const release of existingReleases(stack, charts)) await installMissing(release);
  await createMissing(existingObjects(stack, access));
}
