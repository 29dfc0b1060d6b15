import { copyFileSync, cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { operatorBuildFor, operatorManifest } from "../tools/cache";

/** The folder of each stand-in chart. */
export type Charts = Readonly<Record<"operator" | "backupPlugin" | "certManager" | "metallb" | "prometheus", string>>;

const sources = join(__dirname, "../charts");

/** Completes the stand-in charts in `folder`. They are put together here because the operator's manifest is built. */
export function assembleCharts(folder: string, operatorVersion: string): Charts {
  const build = operatorBuildFor(operatorVersion);
  const assemble = (name: string, target = join(folder, name)): string => {
    if (existsSync(target)) return target;
    cpSync(join(sources, name), target, { recursive: true });
    copyFileSync(join(sources, "shared.tpl"), join(target, "templates/_shared.tpl"));
    return target;
  };
  const operator = assemble("cloudnative-pg", join(folder, build, "cloudnative-pg"));
  copyFileSync(operatorManifest(build), join(operator, "install-manifest.yaml"));
  return {
    operator,
    backupPlugin: assemble("plugin-barman-cloud"),
    certManager: assemble("cert-manager"),
    metallb: assemble("metallb"),
    prometheus: assemble("prometheus"),
  };
}
