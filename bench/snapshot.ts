// A busy cluster as `kubectl get -A -o json` prints it, with 30 pods a node.
import type { PodSpec } from "kubernetes-types/core/v1";
import { MARKER_VALUE, markerOf } from "../core/config/topology";
import { API_VERSIONS, type Kind } from "../core/kubernetes/kinds";
import { CONTROL_PLANE_LABEL, HOSTNAME_LABEL } from "../core/kubernetes/labels";
import { type KubeObject, type Labels, nameOf, namespaceOf } from "../core/kubernetes/objects";
import { container, metadata, ownedBy, runningPod } from "./pods";
import { Random } from "./random";
import { BOARD_LABEL, nodeName, type Size } from "./stacks";

const PODS_PER_NODE = 30;

class Generator {
  readonly items: KubeObject[] = [];
  private readonly random = new Random(30);
  private readonly nodes: string[] = [];
  private pods = 0;

  constructor(private readonly size: Size) {
    for (let board = 0; board < size.boards; board++) {
      for (let index = 0; index < size.nodesPerBoard; index++) this.addNode(board, index);
    }
    this.add("StorageClass", "", "local", { provisioner: "rancher.io/local-path" });
    this.addDeployment("cnpg-system", "cloudnative-pg", 2);
    for (const name of ["network", "logs", "metrics"]) this.addDaemonSet(name);
    for (let index = 0; index < this.nodes.length / 10; index++) this.addCluster(`team-${index % 40}`, `db-${index}`);
    for (let index = 0; this.pods < this.nodes.length * PODS_PER_NODE; index++) {
      const namespace = `team-${this.random.below(40)}`;
      const replicas = Math.min(
        this.random.pick([1, 1, 2, 3, 3, 5, 8, 20]),
        this.nodes.length * PODS_PER_NODE - this.pods,
      );
      if (this.random.oneIn(10)) this.addStatefulSet(namespace, `store-${index}`, Math.min(replicas, 3));
      else this.addDeployment(namespace, `app-${index}`, replicas);
    }
  }

  private add(kind: Kind, namespace: string, name: string, fields: object, extra: object = {}): KubeObject {
    const meta = { ...metadata(this.random, name, namespace || undefined), ...extra };
    const object = { apiVersion: API_VERSIONS[kind], kind, metadata: meta, ...fields };
    this.items.push(object);
    return object;
  }

  private addNode(board: number, index: number): void {
    const name = nodeName(board, index);
    const labels = {
      [HOSTNAME_LABEL]: name,
      "kubernetes.io/os": "linux",
      [BOARD_LABEL]: `rack${board}`,
      [markerOf(BOARD_LABEL, `rack${board}`)]: MARKER_VALUE,
      ...(board < 3 && index === 0 && { [CONTROL_PLANE_LABEL]: "" }),
    };
    const cores = this.random.pick([16, 16, 32]);
    const capacity = { cpu: String(cores), memory: `${cores * 4}Gi`, pods: "110" };
    const status = { capacity, allocatable: capacity, conditions: [{ type: "Ready", status: "True" }] };
    this.add("Node", "", name, { spec: {}, status }, { labels });
    this.add("NodeMetrics", "", name, { usage: { cpu: `${this.random.below(8000)}m`, memory: "12Gi" } });
    this.nodes.push(name);
  }

  private addPod(owner: KubeObject, name: string, labels: Labels, spec: PodSpec, node: string): void {
    const meta = { ...metadata(this.random, name, namespaceOf(owner), labels), ...ownedBy(owner) };
    this.items.push(runningPod(this.random, meta, spec, node));
    this.pods++;
  }

  /** Adds a volume that only this node can mount. */
  private withVolume(spec: PodSpec, namespace: string, claimName: string, node: string, labels: Labels): PodSpec {
    const volumeName = `pvc-${this.random.hex(16)}`;
    const nodeSelectorTerms = [{ matchExpressions: [{ key: HOSTNAME_LABEL, operator: "In", values: [node] }] }];
    const shared = { storageClassName: "local", accessModes: ["ReadWriteOnce"] };
    this.add("PersistentVolume", "", volumeName, {
      spec: { ...shared, claimRef: { namespace, name: claimName }, nodeAffinity: { required: { nodeSelectorTerms } } },
    });
    const claim = { spec: { ...shared, volumeName }, status: { phase: "Bound" } };
    this.add("PersistentVolumeClaim", namespace, claimName, claim, { labels });
    return { ...spec, volumes: [{ name: "data", persistentVolumeClaim: { claimName } }] };
  }

  private addBudget(namespace: string, name: string, matchLabels: Labels, pods: number, minAvailable: number): void {
    this.add("PodDisruptionBudget", namespace, name, {
      spec: { selector: { matchLabels }, minAvailable },
      status: {
        currentHealthy: pods,
        expectedPods: pods,
        desiredHealthy: minAvailable,
        disruptionsAllowed: pods - minAvailable,
      },
    });
  }

  private addWorkload(kind: Kind, namespace: string, name: string, replicas: number, spec: PodSpec): KubeObject {
    const labels = { "app.kubernetes.io/name": name };
    return this.add(kind, namespace, name, {
      spec: { replicas, selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
      status: { replicas, readyReplicas: replicas },
    });
  }

  private addDeployment(namespace: string, name: string, replicas: number): void {
    const { random } = this;
    const labelSelector = { matchLabels: { "app.kubernetes.io/name": name } };
    const apart = { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: HOSTNAME_LABEL, labelSelector }] };
    const spread = { maxSkew: 2, topologyKey: BOARD_LABEL, whenUnsatisfiable: "DoNotSchedule", labelSelector };
    const spec = {
      containers: [container(random, name), ...(random.oneIn(4) ? [container(random, "proxy")] : [])],
      ...(random.oneIn(5) && replicas < this.nodes.length && { affinity: { podAntiAffinity: apart } }),
      ...(random.oneIn(5) && { topologySpreadConstraints: [spread] }),
    };
    const deployment = this.addWorkload("Deployment", namespace, name, replicas, spec);
    const hash = random.hex(10);
    const set = this.add("ReplicaSet", namespace, `${name}-${hash}`, { spec: { replicas } }, ownedBy(deployment));
    const labels = { ...labelSelector.matchLabels, "pod-template-hash": hash };
    for (const node of this.distinctNodes(replicas)) {
      this.addPod(set, `${nameOf(set)}-${random.hex(5)}`, labels, spec, node);
    }
    if (replicas > 1 && random.oneIn(3))
      this.addBudget(namespace, name, labelSelector.matchLabels, replicas, replicas - 1);
  }

  private addStatefulSet(namespace: string, name: string, replicas: number): void {
    const spec = { containers: [container(this.random, name)] };
    const set = this.addWorkload("StatefulSet", namespace, name, replicas, spec);
    const labels = { "app.kubernetes.io/name": name };
    this.distinctNodes(replicas).forEach((node, index) => {
      this.addPod(
        set,
        `${name}-${index}`,
        labels,
        this.withVolume(spec, namespace, `data-${name}-${index}`, node, labels),
        node,
      );
    });
  }

  private addDaemonSet(name: string): void {
    const spec = { containers: [container(this.random, name)], tolerations: [{ operator: "Exists" }] };
    const set = this.addWorkload("DaemonSet", "kube-system", name, this.nodes.length, spec);
    for (const node of this.nodes)
      this.addPod(set, `${name}-${this.random.hex(5)}`, { "app.kubernetes.io/name": name }, spec, node);
  }

  private addCluster(namespace: string, name: string): void {
    const instanceNames = [1, 2, 3].map((serial) => `${name}-${serial}`);
    const primary = instanceNames[0];
    const cluster = this.add("Cluster", namespace, name, {
      spec: {
        instances: 3,
        storage: { size: "10Gi", storageClass: "local" },
        affinity: { podAntiAffinityType: "required" },
      },
      status: {
        phase: "Cluster in healthy state",
        instances: 3,
        readyInstances: 3,
        instanceNames,
        currentPrimary: primary,
        targetPrimary: primary,
      },
    });
    const inRole = (role: string): Labels => ({ "cnpg.io/cluster": name, "cnpg.io/instanceRole": role });
    const spec = { containers: [container(this.random, "postgres")] };
    this.distinctNodes(3).forEach((node, index) => {
      const instance = `${name}-${index + 1}`;
      const role = inRole(index === 0 ? "primary" : "replica");
      const labels = { ...role, "cnpg.io/podRole": "instance", "cnpg.io/instanceName": instance };
      this.addPod(cluster, instance, labels, this.withVolume(spec, namespace, instance, node, labels), node);
    });
    this.addBudget(namespace, name, inRole("replica"), 2, 1);
    this.addBudget(namespace, `${name}-primary`, inRole("primary"), 1, 1);
  }

  /** Goes round the boards, as a scheduler that spreads would. */
  private distinctNodes(count: number): string[] {
    const { boards, nodesPerBoard } = this.size;
    const first = this.random.below(this.nodes.length);
    return Array.from({ length: count }, (_, step) =>
      nodeName((first + step) % boards, Math.floor((first + step) / boards) % nodesPerBoard),
    );
  }
}

export function snapshot(size: Size): string {
  return JSON.stringify({ apiVersion: "v1", kind: "List", items: new Generator(size).items }, undefined, 4);
}
