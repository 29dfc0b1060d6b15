// What Talos's NodeApplyController does to a Node.
import { isDeepStrictEqual } from "node:util";
import type { Node } from "kubernetes-types/core/v1";
import type { Labels } from "../../core/kubernetes/objects";
import { readSection } from "../../core/talos/documents";

const OWNED_LABELS = "talos.dev/owned-labels";
const OWNED_TAINTS = "talos.dev/owned-taints";

/** A different value that Talos does not own is left alone, silently. */
function applyOwned(current: Labels, wanted: Labels, annotation = "[]"): { values: Labels; owned: string | null } {
  const owned = new Set<string>(JSON.parse(annotation));
  const values = new Map(Object.entries(current).filter(([key]) => !owned.has(key)));
  const taken = Object.entries(wanted).filter(([key, value]) => (values.get(key) ?? value) === value);
  return {
    values: Object.fromEntries([...values, ...taken]),
    owned: taken.length > 0 ? JSON.stringify(taken.map(([key]) => key).sort()) : null,
  };
}

/**
 * The merge patch that brings the Node in line with the config, if it needs one. Labels and taints travel together,
 * so one entry that the API server forbids a worker blocks them all.
 */
export function nodeUpdate(node: Node, documents: readonly unknown[]): object | undefined {
  const { labels = {}, annotations = {}, resourceVersion } = node.metadata ?? {};
  const taints = node.spec?.taints ?? [];
  const taintValues = Object.fromEntries(
    taints.map(({ key, value, effect }) => [key, value ? `${value}:${effect}` : effect]),
  );
  const nextLabels = applyOwned(labels, readSection(documents, "labels"), annotations[OWNED_LABELS]);
  const nextTaints = applyOwned(taintValues, readSection(documents, "taints"), annotations[OWNED_TAINTS]);
  const before = [labels, annotations[OWNED_LABELS] ?? null, taintValues, annotations[OWNED_TAINTS] ?? null];
  if (isDeepStrictEqual(before, [nextLabels.values, nextLabels.owned, nextTaints.values, nextTaints.owned])) {
    return undefined;
  }

  const added = Object.entries(nextTaints.values)
    .filter(([key, text]) => taintValues[key] !== text)
    .map(([key, text]) => ({ key, value: text.split(":").at(-2), effect: text.split(":").at(-1) }));
  return {
    metadata: {
      resourceVersion,
      labels: { ...Object.fromEntries(Object.keys(labels).map((key) => [key, null])), ...nextLabels.values },
      annotations: { [OWNED_LABELS]: nextLabels.owned, [OWNED_TAINTS]: nextTaints.owned },
    },
    spec: { taints: [...taints.filter(({ key }) => taintValues[key] === nextTaints.values[key]), ...added] },
  };
}
