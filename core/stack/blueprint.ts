// All that `up` creates, as plain data. The components register these very manifests, and the rules judge them.
import type { Namespace } from "kubernetes-types/core/v1";
import type { Stack } from "../config/stack";
import type { KubeObject } from "../kubernetes/objects";
import { type Charts, chartsOf } from "./charts";
import { type ClusterBlueprint, clusterBlueprint } from "./cluster";
import { metadata } from "./metadata";

export interface NamespaceBlueprint {
  readonly manifest: Namespace;
  readonly protect: boolean;
}

export interface Blueprint {
  readonly stack: Stack;
  readonly charts: Charts;
  readonly namespaces: readonly NamespaceBlueprint[];
  readonly clusters: readonly ClusterBlueprint[];
}

/** MetalLB's speakers need the host's network, which Talos's default Pod Security level forbids. */
const PRIVILEGED = Object.fromEntries(
  ["enforce", "audit", "warn"].map((mode) => [`pod-security.kubernetes.io/${mode}`, "privileged"]),
);

function namespacesOf({ clusters, metallb, operator }: Stack): NamespaceBlueprint[] {
  const isGiven = (name: string): boolean =>
    ["default", "kube-system", operator.namespace].includes(name) ||
    clusters.some((cluster) => cluster.namespace === name && cluster.createNamespace === false);
  const names = [...(metallb.install ? [metallb.namespace] : []), ...clusters.map((cluster) => cluster.namespace)];
  return [...new Set(names)]
    .filter((name) => !isGiven(name))
    .map((name) => ({
      manifest: {
        apiVersion: "v1",
        kind: "Namespace",
        metadata: metadata(name, undefined, { labels: name === metallb.namespace ? PRIVILEGED : {} }),
      },
      protect: clusters.some((cluster) => cluster.namespace === name && cluster.protect),
    }));
}

export function blueprintOf(stack: Stack): Blueprint {
  return {
    stack,
    charts: chartsOf(stack),
    namespaces: namespacesOf(stack),
    clusters: stack.clusters.map((config) => clusterBlueprint(stack, config)),
  };
}

/** The Kubernetes objects, without the Secrets, in an order in which they can be applied. */
export function publicObjects({ namespaces, clusters }: Blueprint): KubeObject[] {
  const ofClusters = clusters.flatMap((cluster) => [
    ...cluster.pool,
    cluster.backupArchive?.store,
    cluster.sourceArchive?.store,
    cluster.manifest,
    ...cluster.services,
    ...cluster.databases,
    cluster.pooler,
    cluster.scheduledBackup,
    ...cluster.alerts,
  ]);
  return [...namespaces.map((namespace) => namespace.manifest), ...ofClusters.filter((object) => object !== undefined)];
}
