import { closeSync, constants, ftruncateSync, openSync, writeSync } from "node:fs";
import { isIPv4 } from "node:net";
import { join } from "node:path";
import type { Namespace, Service } from "kubernetes-types/core/v1";
import { nameOf, namespaceOf } from "../../core/kubernetes/objects";
import type { Api } from "../api";

/** What a pod in `namespace` can look up. A `fixed` name hides a Service's. */
export function hostsFile(namespace: string, services: readonly Service[], fixed: ReadonlyMap<string, string>): string {
  const lines = services.flatMap((service) => {
    const address = service.spec?.clusterIP ?? "";
    const name = `${nameOf(service)}.${namespaceOf(service)}`;
    const short = namespaceOf(service) === namespace ? [nameOf(service)] : [];
    const names = [`${name}.svc.cluster.local`, `${name}.svc`, name, ...short].filter((host) => !fixed.has(host));
    return isIPv4(address) ? [[address, ...names].join(" ")] : [];
  });
  return ["127.0.0.1 localhost", ...[...fixed].map(([name, address]) => `${address} ${name}`), ...lines, ""].join("\n");
}

/** Containers have the file itself mounted, so it cannot be replaced; and it must never be seen empty. */
function overwrite(file: string, contents: string): void {
  const descriptor = openSync(file, constants.O_WRONLY | constants.O_CREAT);
  ftruncateSync(descriptor, writeSync(descriptor, contents));
  closeSync(descriptor);
}

/** Stands in for the cluster's DNS with a hosts file for each namespace. */
export class Hosts {
  private readonly fixed = new Map<string, string>();
  private namespaces: readonly Namespace[] = [];
  private services: readonly Service[] = [];

  constructor(
    readonly folder: string,
    api: Api,
  ) {
    api.watch<Namespace>("/api/v1/namespaces", (latest) => {
      this.namespaces = latest;
      this.write();
    });
    api.watch<Service>("/api/v1/services", (latest) => {
      this.services = latest;
      this.write();
    });
  }

  /** Lets pods find a host that is not a Service. */
  add(name: string, address: string): void {
    this.fixed.set(name, address);
    this.write();
  }

  private write(): void {
    for (const namespace of this.namespaces.map(nameOf)) {
      overwrite(join(this.folder, namespace), hostsFile(namespace, this.services, this.fixed));
    }
  }
}
