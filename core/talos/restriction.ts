// A worker updates its Node with the kubelet's identity, so Kubernetes' NodeRestriction applies to it.
import { isReservedLabel, labelPrefix } from "../kubernetes/labels";

const KUBELET_LABELS = new Set([
  "kubernetes.io/hostname",
  "kubernetes.io/os",
  "kubernetes.io/arch",
  "topology.kubernetes.io/zone",
  "topology.kubernetes.io/region",
  "beta.kubernetes.io/os",
  "beta.kubernetes.io/arch",
  "beta.kubernetes.io/instance-type",
  "failure-domain.beta.kubernetes.io/zone",
  "failure-domain.beta.kubernetes.io/region",
]);

export function workerMaySet(labelKey: string): boolean {
  return (
    !isReservedLabel(labelKey) ||
    KUBELET_LABELS.has(labelKey) ||
    /(^|\.)(node|kubelet)\.kubernetes\.io$/.test(labelPrefix(labelKey) ?? "")
  );
}
