import type { Pod } from "kubernetes-types/core/v1";
import { UserError } from "../core/errors";
import { nameOf } from "../core/kubernetes/objects";
import { labelsOf } from "../core/kubernetes/selectors";
import { conditionOf, isPodReady } from "../core/live/status";
import { CLUSTER_LABEL, type Cluster, HEALTHY_PHASE } from "../core/postgres/api";
import { type KubernetesApi, pathOf } from "../io/kubernetes";
import { type Obstacle, waitWhile } from "../io/waiting";
import { type WaitInputs, waitProvider } from "./wait";

export interface ReadyInputs extends WaitInputs {
  readonly name: string;
}

const PATIENCE_SECONDS = 600;
/** A first failure can be a source that was not up yet. Kubernetes would go on trying for ten minutes. */
const BOOTSTRAP_ATTEMPTS = 3;

export function podsOf(api: KubernetesApi, namespace: string, cluster: string): Promise<Pod[]> {
  return api.list<Pod>(`${pathOf("Pod", namespace)}?labelSelector=${CLUSTER_LABEL}=${cluster}`);
}

function isBootstrapping(pod: Pod): boolean {
  const isJob = labelsOf(pod)["cnpg.io/jobRole"] !== undefined && pod.status?.phase === "Running";
  // From 1.31 an init container does the Job's work. Sidecars are init containers too, and never end.
  const steps = pod.spec?.initContainers?.filter((container) => !container.restartPolicy).map(({ name }) => name);
  return (
    isJob || (pod.status?.initContainerStatuses ?? []).some((one) => one.state?.running && steps?.includes(one.name))
  );
}

function refuseFailedBootstrap(cluster: Cluster, pods: readonly Pod[]): void {
  const restarts = (pod: Pod): number =>
    Math.max(0, ...(pod.status?.initContainerStatuses ?? []).map((one) => one.restartCount));
  const failed = pods.filter((pod) => pod.status?.phase === "Failed" || restarts(pod) > 0);
  const [pod] = failed;
  if (!pod || Math.max(failed.length, restarts(pod)) < BOOTSTRAP_ATTEMPTS || cluster.status?.readyInstances) return;
  const { recovery, initdb } = cluster.spec?.bootstrap ?? {};
  const work = recovery ? "restore" : initdb?.import ? "import" : "first start";
  throw new UserError(
    `The ${work} of ${nameOf(cluster)} failed ${BOOTSTRAP_ATTEMPTS} times. ` +
      `See why with: kubectl logs -n ${pod.metadata?.namespace} ${nameOf(pod)} --all-containers`,
  );
}

function notWhole(cluster: Cluster, pods: readonly Pod[]): Obstacle {
  refuseFailedBootstrap(cluster, pods);
  const working = pods.find(isBootstrapping);
  if (working) return { busy: nameOf(working) };
  const stuck = pods.find((pod) => conditionOf(pod, "PodScheduled")?.status === "False");
  if (stuck) return `${nameOf(stuck)} has no node: ${conditionOf(stuck, "PodScheduled")?.message}`;
  const { phase = "not seen by the operator yet", readyInstances = 0 } = cluster.status ?? {};
  const isWhole = phase === HEALTHY_PHASE && readyInstances === cluster.spec?.instances;
  return isWhole ? undefined : `${readyInstances} of ${cluster.spec?.instances} instances are ready (${phase})`;
}

function noPrimary({ status }: Cluster, pods: readonly Pod[]): Obstacle {
  const primary = pods.find((pod) => nameOf(pod) === status?.currentPrimary);
  return primary && isPodReady(primary) ? undefined : `it has no ready primary (${status?.phase})`;
}

/** Reads the Cluster and its pods until `obstacle` finds nothing in the way. */
export function awaitCluster(
  api: KubernetesApi,
  { name, namespace }: ReadyInputs,
  obstacle: (cluster: Cluster, pods: readonly Pod[]) => Obstacle | Promise<Obstacle>,
): Promise<void> {
  return waitWhile(
    async () => {
      const [cluster, pods] = await Promise.all([
        api.get<Cluster>(pathOf("Cluster", namespace, name)),
        podsOf(api, namespace, name),
      ]);
      return cluster ? obstacle(cluster, pods) : "it does not exist";
    },
    PATIENCE_SECONDS,
    (found) => `The Cluster ${namespace}/${name} is not ready: ${found.trim()}. Run \`boardwise audit\` to see more.`,
  );
}

export const ready = waitProvider<ReadyInputs>(async (api, inputs, before) => {
  await awaitCluster(api, inputs, before?.namespace === inputs.namespace ? noPrimary : notWhole);
  return {};
});
