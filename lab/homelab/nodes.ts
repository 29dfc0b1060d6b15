// The homelab's nodes: their sizes, what `kubectl top nodes` shows of them, and the control plane's own pods.
import type { Node } from "kubernetes-types/core/v1";
import { API_VERSIONS } from "../../core/kubernetes/kinds";
import { nameOf } from "../../core/kubernetes/objects";
import { container } from "./workloads";

interface Figures {
  readonly allocatable: { readonly cpu: string; readonly memory: string };
  readonly usage: { readonly cpu: string; readonly memory: string };
}

function figures(cpuUsed: string, memoryUsed: string, memory = "7885Mi"): Figures {
  return { allocatable: { cpu: "7950m", memory }, usage: { cpu: cpuUsed, memory: memoryUsed } };
}

export const NODES: Readonly<Record<string, Figures>> = {
  rock1: figures("520m", "2480Mi"),
  rock2: figures("610m", "3470Mi"),
  rock3: figures("580m", "3650Mi"),
  rock4: figures("210m", "1840Mi"),
  rock5: figures("240m", "2350Mi", "16690Mi"),
  rock6: figures("190m", "2350Mi"),
  rock7: figures("170m", "1840Mi"),
};

/** Its use is far above its requests. The figures are fixed, so new pods keep off it: their requests would hide that. */
export const BUSY_NODE = "rock2";

/** A definition stands in for metrics-server, so that the API server itself serves the figures. */
export const METRICS_DEFINITION = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "nodes.metrics.k8s.io", annotations: { "api-approved.kubernetes.io": "unapproved, a stand-in" } },
  spec: {
    group: "metrics.k8s.io",
    scope: "Cluster",
    names: { kind: "NodeMetrics", plural: "nodes", singular: "nodemetrics" },
    versions: [
      {
        name: "v1beta1",
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
      },
    ],
  },
};

export const METRICS = Object.entries(NODES).map(([name, { usage }]) => ({
  apiVersion: API_VERSIONS.NodeMetrics,
  kind: "NodeMetrics",
  metadata: { name },
  usage,
}));

const CONTROL_PLANE_REQUESTS = {
  "kube-apiserver": { cpu: "200m", memory: "512Mi" },
  "kube-controller-manager": { cpu: "50m", memory: "256Mi" },
  "kube-scheduler": { cpu: "10m", memory: "64Mi" },
};

/** As static pods do, they belong to their node and stay through a drain. */
export function controlPlanePods(node: Node): object[] {
  const nodeName = nameOf(node);
  const owner = { apiVersion: "v1", kind: "Node", name: nodeName, uid: node.metadata?.uid, controller: true };
  return Object.entries(CONTROL_PLANE_REQUESTS).map(([name, requests]) => ({
    apiVersion: "v1",
    kind: "Pod",
    metadata: {
      namespace: "kube-system",
      name: `${name}-${nodeName}`,
      annotations: { "kubernetes.io/config.mirror": name },
      ownerReferences: [owner],
    },
    spec: { nodeName, containers: [container({ name, requests })], tolerations: [{ operator: "Exists" }] },
  }));
}
