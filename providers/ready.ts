// Waits for a Cluster: a new one until it is whole, a changed one only until its primary serves the change.
import { isDeepStrictEqual } from "node:util";
import type { dynamic } from "@pulumi/pulumi";
import type { Pod, Secret, Service } from "kubernetes-types/core/v1";
import { UserError } from "../core/errors";
import { ADDRESS_ANNOTATION } from "../core/kubernetes/metallb";
import { nameOf } from "../core/kubernetes/objects";
import { labelsOf } from "../core/kubernetes/selectors";
import { conditionOf, isPodReady } from "../core/live/status";
import { CLUSTER_LABEL, type Cluster, type Database, HEALTHY_PHASE, POOLER_NAME_LABEL } from "../core/postgres/api";
import { connect, type KubernetesApi, pathOf } from "../io/kubernetes";
import { type Obstacle, waitWhile } from "../io/waiting";
import { type WaitInputs, waitProvider } from "./wait";

interface Role {
  readonly name: string;
  readonly secret: string;
  /** Whether the Secret is the user's own, so that the program cannot know the password. */
  readonly isUsers: boolean;
}

export interface ReadyInputs extends WaitInputs {
  readonly name: string;
  readonly roles: readonly Role[];
  readonly databases: readonly string[];
  readonly services: readonly string[];
  readonly pooler?: string;
}

const PATIENCE_SECONDS = 600;
/** A first failure can be a source that was not up yet. Kubernetes would go on trying for ten minutes. */
const BOOTSTRAP_ATTEMPTS = 3;

export function podsOf(api: KubernetesApi, namespace: string, cluster: string): Promise<Pod[]> {
  return api.list<Pod>(`${pathOf("Pod", namespace)}?labelSelector=${CLUSTER_LABEL}=${cluster}`);
}

function decoded(secret: Secret | undefined, key: string): string {
  return Buffer.from(secret?.data?.[key] ?? "", "base64").toString();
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

function notWhole(cluster: Cluster, pods: readonly Pod[], { pooler }: ReadyInputs): Obstacle {
  refuseFailedBootstrap(cluster, pods);
  const working = pods.find(isBootstrapping);
  if (working) return { busy: nameOf(working) };
  const stuck = pods.find((pod) => conditionOf(pod, "PodScheduled")?.status === "False");
  if (stuck) return `${nameOf(stuck)} has no node: ${conditionOf(stuck, "PodScheduled")?.message}`;
  const { phase = "not seen by the operator yet", readyInstances = 0 } = cluster.status ?? {};
  if (phase !== HEALTHY_PHASE || readyInstances !== cluster.spec?.instances) {
    return `${readyInstances} of ${cluster.spec?.instances} instances are ready (${phase})`;
  }
  const isServing = (pod: Pod): boolean => labelsOf(pod)[POOLER_NAME_LABEL] === pooler && isPodReady(pod);
  return pooler && !pods.some(isServing) ? `no pod of the pooler ${pooler} is ready` : undefined;
}

function noPrimary({ status }: Cluster, pods: readonly Pod[]): Obstacle {
  const primary = pods.find((pod) => nameOf(pod) === status?.currentPrimary);
  return primary && isPodReady(primary) ? undefined : `it has no ready primary (${status?.phase})`;
}

async function notServing(api: KubernetesApi, cluster: Cluster, inputs: ReadyInputs): Promise<Obstacle> {
  const { namespace } = inputs;
  const { passwordStatus, cannotReconcile } = cluster.status?.managedRolesStatus ?? {};
  for (const role of inputs.roles) {
    const secret = await api.get<Secret>(pathOf("Secret", namespace, role.secret));
    if (decoded(secret, "username") !== role.name) return `the Secret ${role.secret} lacks the username ${role.name}`;
    if (passwordStatus?.[role.name]?.resourceVersion !== secret?.metadata?.resourceVersion) {
      return `the role ${role.name} does not have its password yet ${cannotReconcile?.[role.name] ?? ""}`;
    }
  }
  for (const name of inputs.databases) {
    const { status, metadata, spec } = (await api.get<Database>(pathOf("Database", namespace, name))) ?? {};
    if (!status?.applied || status.observedGeneration !== metadata?.generation) {
      return `the database ${spec?.name ?? name} is not there yet ${status?.message ?? ""}`;
    }
  }
  for (const name of inputs.services) {
    const service = await api.get<Service>(pathOf("Service", namespace, name));
    if (!service?.status?.loadBalancer?.ingress?.length) {
      return `MetalLB has not given the Service ${name} the address ${service?.metadata?.annotations?.[ADDRESS_ANNOTATION]}`;
    }
  }
  return undefined;
}

interface Credentials {
  readonly ca: string;
  readonly passwords: Readonly<Record<string, string>>;
}

async function credentialsOf(api: KubernetesApi, { name, namespace, roles }: ReadyInputs): Promise<Credentials> {
  const read = async (secret: string, key: string): Promise<string> =>
    decoded(await api.get<Secret>(pathOf("Secret", namespace, secret)), key);
  const cluster = await api.get<Cluster>(pathOf("Cluster", namespace, name));
  const users = roles.filter((role) => role.isUsers);
  const passwords = await Promise.all(users.map(async ({ secret }) => [secret, await read(secret, "password")]));
  const ca = await read(cluster?.status?.certificates?.serverCASecret ?? `${name}-ca`, "ca.crt");
  return { ca, passwords: Object.fromEntries(passwords) };
}

const awaitCluster = waitProvider<ReadyInputs>(async (api, inputs, before) => {
  const { name, namespace } = inputs;
  const readCluster = (): Promise<Cluster | undefined> => api.get<Cluster>(pathOf("Cluster", namespace, name));
  const isNew = before?.name !== name || before.namespace !== namespace;
  await waitWhile(
    async () => {
      const [cluster, pods] = await Promise.all([readCluster(), podsOf(api, namespace, name)]);
      if (!cluster) return "it does not exist";
      return (isNew ? notWhole(cluster, pods, inputs) : noPrimary(cluster, pods)) ?? notServing(api, cluster, inputs);
    },
    PATIENCE_SECONDS,
    (obstacle) =>
      `The Cluster ${namespace}/${name} is not ready: ${obstacle.trim()}. Run \`boardwise audit\` to see more.`,
  );

  return credentialsOf(api, inputs);
});

/** The operator renews its authority, and users change their own Secrets, while the stack stays as it is. */
async function haveCredentialsChanged(known: Credentials, inputs: ReadyInputs): Promise<boolean> {
  try {
    const { ca, passwords } = await credentialsOf(await connect({ ...inputs.kubernetes, timeoutSeconds: 3 }), inputs);
    return ca !== known.ca || !isDeepStrictEqual(passwords, known.passwords);
  } catch (error) {
    // A preview needs no cluster.
    if (error instanceof UserError) return false;
    throw error;
  }
}

export const ready: dynamic.ResourceProvider = {
  ...awaitCluster,
  async diff(_id: string, known: ReadyInputs & Credentials, inputs: ReadyInputs): Promise<dynamic.DiffResult> {
    const keys = Object.keys(inputs) as (keyof ReadyInputs)[];
    const isEdited = keys.some((key) => !isDeepStrictEqual(known[key], inputs[key]));
    return { changes: isEdited || (await haveCredentialsChanged(known, inputs)) };
  },
};
