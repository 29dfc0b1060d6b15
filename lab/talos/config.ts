import { dump } from "js-yaml";
import type { Topology } from "../../core/config/topology";
import { EXCLUDE_FROM_LOAD_BALANCERS_LABEL } from "../../core/kubernetes/labels";

/** Every machine config holds this where a real one holds its keys, so that tests can search for leaks. */
export const PLANTED_SECRET = "planted-machine-secret";

/** `documents` is what Talos 1.14 generates. Only a talosctl of that version can patch it. */
export type ConfigShape = "classic" | "documents";

/** A config with the fields, order and second document of a generated one, but no usable keys. */
export function machineConfig(
  topology: Topology,
  node: { readonly name: string; readonly controlPlane: boolean },
  shape: ConfigShape = "classic",
): string {
  const isExcluded = node.controlPlane && topology.labelThrough === "talos";
  const labels = isExcluded ? { [EXCLUDE_FROM_LOAD_BALANCERS_LABEL]: "" } : undefined;
  const main = {
    version: "v1alpha1",
    machine: {
      type: node.controlPlane ? "controlplane" : "worker",
      token: PLANTED_SECRET,
      certSANs: [],
      install: { disk: "/dev/mmcblk0", wipe: false },
      ...(shape === "classic" && labels && { nodeLabels: labels }),
    },
    cluster: {
      id: "lab",
      secret: PLANTED_SECRET,
      controlPlane: { endpoint: "https://192.0.2.1:6443" },
      ...(node.controlPlane && { allowSchedulingOnControlPlanes: topology.scheduleOnControlPlane }),
    },
  };
  const own = [
    { kind: "HostnameConfig", hostname: node.name },
    ...(shape === "documents" ? [{ kind: "KubeNodeConfig", ...(labels && { labels }) }] : []),
    ...(shape === "documents" && node.controlPlane ? [{ kind: "KubeControllerManagerConfig" }] : []),
  ];
  return [main, ...own.map((fields) => ({ apiVersion: "v1alpha1", ...fields }))]
    .map((part) => dump(part))
    .join("---\n");
}
