// Pods with the bulk that `kubectl get` prints: most of it is of no interest to any analysis.
import type { Container, Pod, PodSpec } from "kubernetes-types/core/v1";
import type { ObjectMeta } from "kubernetes-types/meta/v1";
import type { KubeObject, Labels } from "../core/kubernetes/objects";
import type { Random } from "./random";

const CREATED = "2027-01-01T00:00:00Z";

export function metadata(random: Random, name: string, namespace?: string, labels?: Labels): ObjectMeta {
  const uid = [8, 4, 4, 4, 12].map((length) => random.hex(length)).join("-");
  return { name, namespace, labels, uid, resourceVersion: String(random.below(1e8)), creationTimestamp: CREATED };
}

export function ownedBy({ apiVersion = "", kind = "", metadata }: KubeObject): Pick<ObjectMeta, "ownerReferences"> {
  const { name = "", uid = "" } = metadata ?? {};
  return { ownerReferences: [{ apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true }] };
}

export function container(random: Random, name: string): Container {
  const memory = `${64 * (1 + random.below(8))}Mi`;
  return {
    name,
    image: `registry.example/${name}:1.${random.below(40)}.0`,
    imagePullPolicy: "IfNotPresent",
    env: Array.from({ length: random.below(8) }, (_, index) => ({ name: `SETTING_${index}`, value: random.hex(12) })),
    ports: [{ containerPort: 8080, name: "http", protocol: "TCP" }],
    readinessProbe: { httpGet: { path: "/ready", port: 8080, scheme: "HTTP" }, periodSeconds: 10, failureThreshold: 3 },
    resources: { requests: { cpu: `${50 * (1 + random.below(8))}m`, memory }, limits: { memory } },
    terminationMessagePath: "/dev/termination-log",
    terminationMessagePolicy: "File",
  };
}

export function runningPod(random: Random, meta: ObjectMeta, spec: PodSpec, nodeName: string): Pod {
  const tolerations = ["not-ready", "unreachable"].map((state) => ({
    key: `node.kubernetes.io/${state}`,
    operator: "Exists",
    effect: "NoExecute",
    tolerationSeconds: 300,
  }));
  const token = {
    name: `kube-api-access-${random.hex(5)}`,
    projected: {
      defaultMode: 420,
      sources: [
        { serviceAccountToken: { expirationSeconds: 3607, path: "token" } },
        { configMap: { name: "kube-root-ca.crt", items: [{ key: "ca.crt", path: "ca.crt" }] } },
      ],
    },
  };
  const conditions = ["PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled"];
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: meta,
    spec: {
      dnsPolicy: "ClusterFirst",
      restartPolicy: "Always",
      schedulerName: "default-scheduler",
      serviceAccountName: "default",
      terminationGracePeriodSeconds: 30,
      tolerations,
      ...spec,
      nodeName,
      volumes: [...(spec.volumes ?? []), token],
    },
    status: {
      phase: "Running",
      qosClass: "Burstable",
      startTime: CREATED,
      conditions: conditions.map((type) => ({ type, status: "True", lastTransitionTime: CREATED })),
      containerStatuses: spec.containers.map(({ name, image = "" }) => ({
        name,
        image,
        imageID: `${image}@sha256:${random.hex(64)}`,
        containerID: `containerd://${random.hex(64)}`,
        ready: true,
        restartCount: 0,
        state: { running: { startedAt: CREATED } },
      })),
    },
  };
}
