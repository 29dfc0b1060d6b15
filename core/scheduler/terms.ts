// A pod's hard rules about other pods, as the API server stores them.
import type { Pod, PodAffinityTerm, TopologySpreadConstraint } from "kubernetes-types/core/v1";
import type { LabelSelector } from "kubernetes-types/meta/v1";
import { type Labels, namespaceOf } from "../kubernetes/objects";
import { labelOf, labelsOf, matchesSelector } from "../kubernetes/selectors";

export type NamespaceLabels = (namespace: string) => Labels;

interface Selecting {
  readonly labelSelector?: LabelSelector;
  readonly matchLabelKeys?: string[];
  readonly mismatchLabelKeys?: string[];
}

/** The one label that every namespace is known to have. */
export function implicitNamespaceLabels(namespace: string): Labels {
  return { "kubernetes.io/metadata.name": namespace };
}

export function withLabelKeys<T extends Selecting>(term: T, pod: Pod): T {
  const { labelSelector, matchLabelKeys, mismatchLabelKeys } = term;
  if (!labelSelector || !(matchLabelKeys || mismatchLabelKeys)) return term;
  const matchExpressions = [...(labelSelector.matchExpressions ?? [])];
  for (const [operator, keys] of Object.entries({ In: matchLabelKeys, NotIn: mismatchLabelKeys })) {
    for (const key of keys ?? []) {
      const value = labelOf(labelsOf(pod), key);
      if (value !== undefined) matchExpressions.push({ key, operator, values: [value] });
    }
  }
  return { ...term, labelSelector: { ...labelSelector, matchExpressions } };
}

export function requiredTerms(pod: Pod, kind: "podAffinity" | "podAntiAffinity"): PodAffinityTerm[] {
  const terms = pod.spec?.affinity?.[kind]?.requiredDuringSchedulingIgnoredDuringExecution;
  return terms?.map((term) => withLabelKeys(term, pod)) ?? [];
}

export function hardSpreads(pod: Pod): TopologySpreadConstraint[] {
  return (pod.spec?.topologySpreadConstraints ?? [])
    .filter((spread) => spread.whenUnsatisfiable !== "ScheduleAnyway")
    .map((spread) => withLabelKeys(spread, pod));
}

/** Whether a term of `owner` selects `other`. */
export function termSelects(term: PodAffinityTerm, owner: Pod, other: Pod, namespaceLabels: NamespaceLabels): boolean {
  if (!matchesSelector(term.labelSelector, labelsOf(other))) return false;
  const namespace = namespaceOf(other);
  if (!term.namespaces?.length && !term.namespaceSelector) return namespace === namespaceOf(owner);
  return term.namespaces?.includes(namespace) || matchesSelector(term.namespaceSelector, namespaceLabels(namespace));
}

/** Whether a spread of `owner` counts `other` once that is on a node. An empty selector counts no pod. */
export function spreadCounts({ labelSelector }: TopologySpreadConstraint, owner: Pod, other: Pod): boolean {
  return (
    matchesSelector(labelSelector, labelsOf(other)) &&
    namespaceOf(other) === namespaceOf(owner) &&
    !other.metadata?.deletionTimestamp &&
    Boolean(labelSelector?.matchExpressions?.length || Object.keys(labelSelector?.matchLabels ?? {}).length)
  );
}
