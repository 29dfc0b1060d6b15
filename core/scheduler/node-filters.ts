// The filters that look at one node alone.
import type { ContainerPort, Node, NodeSelector, Pod, PodSpec } from "kubernetes-types/core/v1";
import { nameOf } from "../kubernetes/objects";
import {
  hasLabels,
  labelOf,
  labelsOf,
  matchesNodeSelector,
  meets,
  requirementsOf,
  unmetRequirements,
} from "../kubernetes/selectors";
import { type BoundPods, podId } from "./bound-pods";
import { type Filter, PASSES, type Reason } from "./reasons";
import { podRequests, type Resources } from "./resources";
import { blockingTaints, CORDON_TAINT, tolerates } from "./taints";

export function requiredNodeAffinity(spec: PodSpec | undefined): NodeSelector | undefined {
  return spec?.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
}

/** Whether the pod's `nodeSelector` and required node affinity allow the node. */
export function selectsNode(spec: PodSpec | undefined, node: Node): boolean {
  return hasLabels(spec?.nodeSelector, labelsOf(node)) && matchesNodeSelector(requiredNodeAffinity(spec), node);
}

/** Whether the node's name, labels and taints allow the pod, whatever else runs there. */
export function admits(node: Node, spec: PodSpec | undefined): boolean {
  return (
    (!spec?.nodeName || spec.nodeName === nameOf(node)) &&
    selectsNode(spec, node) &&
    blockingTaints(node, spec?.tolerations).length === 0
  );
}

function labelReasons(spec: PodSpec | undefined, node: Node): Reason[] {
  const labels = labelsOf(node);
  const reasons = requirementsOf({ matchLabels: spec?.nodeSelector })
    .filter((requirement) => !meets(requirement, labels))
    .map((requirement): Reason => ({ kind: "node-selector", requirement, actual: labelOf(labels, requirement.key) }));
  const affinity = requiredNodeAffinity(spec);
  if (matchesNodeSelector(affinity, node)) return reasons;
  // Terms are alternatives, so the one that comes closest is the one worth telling.
  const [closest] = (affinity?.nodeSelectorTerms ?? [])
    .map((term) => unmetRequirements(term, node))
    .filter((unmet) => unmet.length > 0)
    .sort((a, b) => a.length - b.length);
  if (!closest) reasons.push({ kind: "empty-affinity" });
  for (const requirement of closest ?? []) {
    reasons.push({ kind: "node-affinity", requirement, actual: labelOf(labels, requirement.key) });
  }
  return reasons;
}

export function admissionFilter({ spec }: Pod): Filter {
  const ignoresCordon = tolerates(spec?.tolerations, CORDON_TAINT);
  return (node: Node): readonly Reason[] => {
    const cordoned = node.spec?.unschedulable && !ignoresCordon;
    if (!cordoned && admits(node, spec)) return PASSES;
    const reasons: Reason[] = cordoned ? [{ kind: "cordoned" }] : [];
    if (spec?.nodeName && spec.nodeName !== nameOf(node)) reasons.push({ kind: "node-name", wanted: spec.nodeName });
    for (const taint of blockingTaints(node, spec?.tolerations)) {
      if (!cordoned || taint.key !== CORDON_TAINT.key) reasons.push({ kind: "taint", taint });
    }
    return [...reasons, ...labelReasons(spec, node)];
  };
}

export function resourceFilter(pod: Pod, bound: BoundPods, sizeOf: (node: Node) => Resources | undefined): Filter {
  const requests = Object.entries(podRequests(pod.spec)).filter(([, amount]) => amount > 0);
  return (node: Node): readonly Reason[] => {
    const size = sizeOf(node);
    if (!size) return PASSES;
    const reasons: Reason[] = [];
    if (bound.on(nameOf(node)).size >= (size.pods ?? Infinity)) {
      reasons.push({ kind: "resources", resource: "pods", requested: 1, free: 0 });
    }
    for (const [resource, requested] of requests) {
      const free = (size[resource] ?? 0) - (bound.requestedOn(nameOf(node))[resource] ?? 0);
      if (requested > free) reasons.push({ kind: "resources", resource, requested, free });
    }
    return reasons;
  };
}

type HostPort = Required<Pick<ContainerPort, "hostIP" | "hostPort" | "protocol">>;

const EVERY_ADDRESS = "0.0.0.0";

export function hostPortsOf(spec: PodSpec | undefined): HostPort[] {
  if (!spec?.initContainers && !spec?.containers?.some(({ ports }) => ports)) return [];
  const sidecars = spec?.initContainers?.filter(({ restartPolicy }) => restartPolicy === "Always") ?? [];
  return [...(spec?.containers ?? []), ...sidecars]
    .flatMap((container) => container.ports ?? [])
    .map(({ hostIP, hostPort, containerPort, protocol }) => ({
      hostIP: hostIP || EVERY_ADDRESS,
      hostPort: hostPort || (spec?.hostNetwork ? containerPort : 0),
      protocol: protocol ?? "TCP",
    }))
    .filter(({ hostPort }) => hostPort > 0);
}

function clash(a: HostPort, b: HostPort): boolean {
  const sameAddress = a.hostIP === b.hostIP || a.hostIP === EVERY_ADDRESS || b.hostIP === EVERY_ADDRESS;
  return a.hostPort === b.hostPort && a.protocol === b.protocol && sameAddress;
}

export function hostPortFilters(pod: Pod, bound: BoundPods): Filter[] {
  return hostPortsOf(pod.spec).map((wanted) => (node) => {
    const holder = [...bound.on(nameOf(node))].find((other) =>
      hostPortsOf(other.spec).some((port) => clash(port, wanted)),
    );
    return holder ? [{ kind: "host-port", port: wanted.hostPort, pod: podId(holder) }] : PASSES;
  });
}
