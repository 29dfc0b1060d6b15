// Previews of the homelab outside the lab. Helm fetches a chart even to preview it, so they use the stand-in charts.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { readStackFile } from "../io/stack-file";
import { checkout } from "./folders";
import { run } from "./processes";
import { writeStackFile } from "./project";
import { findKubernetesProvider, findPulumi, preparePulumi } from "./pulumi";
import { assembleCharts } from "./services/charts";
import { labConfig } from "./stack-copy";
import { operatorBuildFor, operatorManifest } from "./tools/cache";

const homelabFile = join(checkout, "Pulumi.homelab.yaml");

/** Whether the tools are there, as they are once the lab has run. */
export async function canPreview(): Promise<boolean> {
  const { stack } = await readStackFile(homelabFile);
  const manifest = operatorManifest(operatorBuildFor(stack.operator.version));
  return findPulumi() !== undefined && findKubernetesProvider() !== undefined && existsSync(manifest);
}

/** Gives the project a copy of a stack file, and returns the variables with which `pulumi` previews it. */
export async function preparePreview(
  project: string,
  folder: string,
  file = homelabFile,
): Promise<Record<string, string>> {
  const { config, stack } = await readStackFile(file);
  const prepared = await preparePulumi({ folder, project, stackName: "preview" });
  const env = { ...prepared, KUBECONFIG: join(folder, "no-kubeconfig") };
  const charts = assembleCharts(join(folder, "charts"), stack.operator.version);
  writeStackFile(join(project, "Pulumi.preview.yaml"), labConfig(config, stack, charts));
  const keys = ["backupAccessKeyId", "backupSecretAccessKey"].flatMap((key) => ["--secret", `boardwise:${key}=none`]);
  await run("pulumi", ["config", "set-all", ...keys], { cwd: project, env });
  return env;
}
