import { join } from "node:path";
import { binFolder, goArch, operatorBuildFor, operatorProgram } from "../tools/cache";
import { findPgBouncer } from "../tools/pgbouncer";

/** What an image holds beyond the machine's /usr and the lab's conda environment. */
export interface Image {
  readonly entrypoint: readonly string[];
  /** The machine's file for each path in the container. */
  readonly files: Readonly<Record<string, string>>;
}

function singleProgram(path: string, program: string): Image {
  return { entrypoint: [path], files: { [path]: join(binFolder, program) } };
}

/** The programs that stand for an image, chosen by its name. Any other image runs no process. */
export function imageFor(reference: string): Image | undefined {
  const [, repository = "", tag = ""] = /^(.*?)(?::([\w.-]+))?(?:@.*)?$/.exec(reference) ?? [];
  const isNamed = (...names: string[]): boolean => names.some((name) => `/${repository}`.endsWith(`/${name}`));
  if (isNamed("cloudnative-pg")) {
    const manager = operatorProgram(operatorBuildFor(tag));
    return { entrypoint: ["/manager"], files: { "/manager": manager, [`/operator/manager_${goArch}`]: manager } };
  }
  if (isNamed("postgresql", "postgis")) return { entrypoint: ["postgres"], files: {} };
  if (isNamed("plugin-barman-cloud", "plugin-barman-cloud-sidecar")) {
    return singleProgram("/manager", "plugin-barman-cloud");
  }
  if (isNamed("metallb/controller")) return singleProgram("/controller", "metallb-controller");
  if (isNamed("metallb/speaker")) return singleProgram("/speaker", "metallb-speaker");
  const pgbouncer = isNamed("pgbouncer") && findPgBouncer();
  return pgbouncer ? { entrypoint: ["pgbouncer"], files: { "/usr/bin/pgbouncer": pgbouncer } } : undefined;
}
